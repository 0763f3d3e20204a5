"""Feeds `riverlog.verifier`, which holds the checks themselves.

`evidence` is the stream that a verifier reads, made of `table_evidence`, `ledger_evidence` and the
signatures of the `checkpointer`. `continuous` verifies it as it grows, and writes to `finding_log`.
"""
