"""WIN moving in and out of prize pools, at the tournament service's request.

A tournament's id stands where a table's would, and an entry is an ordinary hold: see `table_money`.
`guarantees` holds the house's WIN. `apply` takes a tournament's numbered records, each exactly
once, and `pool_batch` judges each of them and turns it into a transaction.
"""
