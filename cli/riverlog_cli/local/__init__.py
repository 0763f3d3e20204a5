"""The local stack: every process of a card room on one machine, kept in one folder.

`stack` is the life of `riverlog up`. It keeps its files in a `data_dir` (with `secrets` and
`copy_detection`), finds `programs` and `ports` for its `servers` or tries an `external_nats`, and
has the `supervisor` run each service with its `process_settings`. `readiness` asks one process
whether it is ready, and `report` asks them all.
"""
