"""Where the ledger is kept. A store reads, locks and writes, and decides nothing.

`protocol` is what the wallet asks of one, in terms of `rows`. `postgres` has the SQL, with
`postgres_limits` for players' limits and `payment_list` for the cashier's list.
"""
