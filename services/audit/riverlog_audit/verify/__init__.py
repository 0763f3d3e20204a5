"""Feeds `riverlog.verifier`, which holds the checks themselves.

`evidence` is the stream that a verifier reads, made of `table_evidence`, `tournament_evidence`,
`ledger_evidence` and the `checkpoint_reader`. The `checkpointer` signs. `continuous` verifies what
is new: each `followed_table` and `followed_tournament`, in `batches`, and the `cashier_chain`.
"""
