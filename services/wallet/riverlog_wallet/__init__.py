"""The wallet service: the double-entry ledger. Internal.

    api/          the gRPC calls
    table_money/  WIN moving within the ledger: buy-ins, settlements and cash-outs
    payments/     WIN entering or leaving it: deposits, withdrawals, grants and refills
    ledger/       what those two share: the kinds of transaction, posting, accounts, statements
    store/        the rows, the store's protocol, and its SQL

A new kind of transaction starts in `ledger/kinds.py`, which lists the steps.
"""
