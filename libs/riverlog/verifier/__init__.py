"""Checks the log and the ledger from a stream of evidence, with no server and no key. Internal.

`verifier` takes the stream, live or from a `bundle`, and gathers `findings`. For each `table` of
the open `tables` it checks the hash `chain`, the `rules` (by running their `steps` again, for the
`commands` that the events imply) and the `money`. For each `tournament` it checks the chain, the
rules, the `chips`, the prize `pool`, and its `exchange` with each of its tables. Across them all it
checks `checkpoints`, `cashier` and `escrow`.
"""
