"""WIN entering or leaving the ledger, through the account named `outside`.

`payment` posts one, and adds it to the hash chain. `cashier` (payments and rake) and
`play_money` (grants and refills) decide whether to. `restores` holds withdrawals back after the
database has gone back in time.
"""
