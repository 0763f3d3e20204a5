"""Whether players may bring WIN to tables, whatever their wallets hold."""

from collections.abc import Sequence
from typing import NamedTuple

from riverlog.internal.v1.escrow_pb2 import HoldResponse
from riverlog.v1 import errors_pb2
from riverlog.v1.care_pb2 import LIMIT_KIND_LOSS
from riverlog_wallet.ledger.player_limits import least_left, measure
from riverlog_wallet.ledger.player_status import read_statuses, why_no_buy_in
from riverlog_wallet.store.protocol import LedgerSession


class BuyIn(NamedTuple):
    player_id: str
    table_id: str
    amount: int
    seated: bool
    """It is a top-up."""
    coming: int = 0
    """The WIN that first comes off another table."""


async def find_bars(
    session: LedgerSession, buy_ins: Sequence[BuyIn], now_ms: int, *, lock: bool
) -> list[HoldResponse | None]:
    """The refusal of each, if it has one. Only with the wallets locked is the answer final."""
    player_ids = [buy_in.player_id for buy_in in buy_ins]
    statuses = await read_statuses(session, player_ids, lock=lock)
    seating = await session.seating_bars([buy_in.table_id for buy_in in buy_ins], player_ids)
    limits = await session.read_limits(player_ids)
    refusals: list[HoldResponse | None] = []
    for (player_id, _, amount, seated, coming), bars in zip(buy_ins, seating, strict=True):
        reason, left = why_no_buy_in(statuses[player_id]), None
        if not reason and bars.maintenance and not seated:
            reason = errors_pb2.REASON_MAINTENANCE
        if not reason and bars.shared_address:
            reason = errors_pb2.REASON_SHARED_ADDRESS
        if not reason and (own := limits.get(player_id)):
            left = least_left(
                await measure(session, player_id, own, LIMIT_KIND_LOSS, now_ms, coming)
            )
            if left is not None and amount > left:
                reason = errors_pb2.REASON_LOSS_LIMIT
        refusals.append(HoldResponse(available=left or 0, reason=reason) if reason else None)
    return refusals
