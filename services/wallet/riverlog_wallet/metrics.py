"""What the wallet measures."""

import asyncio
from contextlib import suppress

from prometheus_client import Counter, Gauge

from riverlog.errors import Refusal
from riverlog_runtime.postgres.database import Database

TRANSACTIONS = Counter("riverlog_wallet_transactions", "Transactions committed.", ["kind"])
WITHDRAWALS_HELD = Gauge(
    "riverlog_wallet_withdrawals_held", "1 from a restore until the payments are reconciled."
)

_ESCROW = Gauge("riverlog_wallet_escrow_win", "WIN at all tables; the same on every replica.")
_SITTINGS = Gauge("riverlog_wallet_funded_sittings", "Sittings with WIN in escrow.")

_INTERVAL_S = 5.0
# The index `funded_escrows` holds only the sittings of the moment, however long the ledger.
_IN_ESCROW = """
    SELECT coalesce(sum(balance), 0), count(*) FROM accounts WHERE funded AND kind = 'escrow'
"""


async def sample_escrow(database: Database) -> None:
    while True:
        with suppress(Refusal):
            [(win, sittings)] = await database.scan(_IN_ESCROW)
            _ESCROW.set(float(win))
            _SITTINGS.set(sittings)
        await asyncio.sleep(_INTERVAL_S)
