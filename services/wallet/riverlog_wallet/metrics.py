"""What the wallet measures."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from prometheus_client import Counter, Gauge

from riverlog.errors import Refusal

TRANSACTIONS = Counter("riverlog_wallet_transactions", "Transactions committed.", ["kind"])
WITHDRAWALS_HELD = Gauge(
    "riverlog_wallet_withdrawals_held", "1 from a restore until the payments are reconciled."
)

_ESCROW = Gauge("riverlog_wallet_escrow_win", "WIN at all tables; the same on every replica.")
_SITTINGS = Gauge("riverlog_wallet_funded_sittings", "Sittings with WIN in escrow.")

_INTERVAL_S = 5.0


async def sample_escrow(read_totals: Callable[[], Awaitable[tuple[int, int]]]) -> None:
    while True:
        with suppress(Refusal):
            win, sittings = await read_totals()
            _ESCROW.set(win)
            _SITTINGS.set(sittings)
        await asyncio.sleep(_INTERVAL_S)
