"""The kinds of transaction.

To add one:

1. Name it here, and in `TransactionKind` in `wallet.proto`.
2. Allow it in the constraint `transaction_has_its_source`, with a migration.
3. Post it: from `payments/` if WIN comes from the outside or goes there, from `table_money/` if it
   comes from a table's log, or from `tournament_money/`. If it touches a prize pool or the house,
   the trigger `post_entries` must list its route.
4. Teach it to `riverlog.verifier`, or the audit will report it, and to the simulator's store.
"""

from typing import Literal

from riverlog.v1.wallet_pb2 import TransactionKind

Kind = Literal[
    "deposit",
    "withdrawal",
    "welcome_grant",
    "refill",
    "buy_in",
    "settlement",
    "cash_out",
    "buy_in_return",
    "rake_collection",
    "entry_taken",
    "prize",
    "fee_refund",
    "guarantee",
    "guarantee_return",
    "fees",
    "house_funding",
]


def public_kind(kind: str) -> TransactionKind.ValueType:
    return TransactionKind.Value(f"TRANSACTION_KIND_{kind.upper()}")
