"""WIN moving between wallets, the escrow of sittings and rake, at the table service's request.

`holds` answers a buy-in, by the balance and `buy_in_checks`. `apply` takes the tables' numbered
settlements and releases, each exactly once, and `record_batch` judges each of them and turns it
into a transaction.
"""
