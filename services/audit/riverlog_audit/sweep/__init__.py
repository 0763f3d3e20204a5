"""Verifies everything again at long intervals, since old rows can be changed too.

`tables` goes through this replica's partitions. On one replica, `ledger` goes through what belongs
to no table: `checkpoints`, the cashier's chain, `strays` and `balances`. Both take bounded steps at
a shared pace, and store a mark after each.
"""
