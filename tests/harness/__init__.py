"""What tests of several subjects share. The benchmarks start their stacks with it too.

To start things: `stack` (a whole `riverlog up`), `servers` (Postgres and NATS alone),
`shell_postgres` and `certificates`. To act on them: `players`, `proxy`, `backups`, and `manual`
(the commands in the docs). To look at them: `waiting`, `stored_events`, `metrics_port` and
`card_leaks`. The fixtures on top of these are in `tests/conftest.py`.
"""
