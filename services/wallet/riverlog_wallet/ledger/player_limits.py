"""A player's own limits on deposits and losses: what is left of them, and how they change.

Whoever moves WIN asks with the player's wallet locked, so no race gets round a limit.
"""

from collections.abc import Sequence

from riverlog.v1 import care_pb2 as pb
from riverlog_wallet.ledger.accounts import read_balance
from riverlog_wallet.store.protocol import LedgerSession
from riverlog_wallet.store.rows import StoredLimit

_DAY_MS = 24 * 60 * 60 * 1000

LOOSENING_MS = _DAY_MS
WINDOWS_MS = {
    pb.LIMIT_PERIOD_DAY: _DAY_MS,
    pb.LIMIT_PERIOD_WEEK: 7 * _DAY_MS,
    pb.LIMIT_PERIOD_MONTH: 30 * _DAY_MS,
}


def in_force(stored: Sequence[StoredLimit], now_ms: int) -> list[StoredLimit]:
    """With every change that is due made."""
    limits = []
    for limit in stored:
        if not 0 < limit.changes_ms <= now_ms:
            limits.append(limit)
        elif limit.next_amount is not None:
            limits.append(StoredLimit(limit.kind, limit.period, limit.next_amount))
    return limits


def changed(
    stored: Sequence[StoredLimit], asked: pb.SetLimitRequest, now_ms: int
) -> list[StoredLimit]:
    limits = {(limit.kind, limit.period): limit for limit in in_force(stored, now_ms)}
    key, amount = (asked.kind, asked.period), asked.amount if asked.HasField("amount") else None
    old = limits.get(key)
    if amount is not None and (old is None or amount <= old.amount):
        limits[key] = StoredLimit(*key, amount)
    elif old is not None and not (old.changes_ms and old.next_amount == amount):
        limits[key] = old._replace(changes_ms=now_ms + LOOSENING_MS, next_amount=amount)
    return [limits[key] for key in sorted(limits)]


async def measure(
    session: LedgerSession,
    player_id: str,
    stored: Sequence[StoredLimit],
    kind: pb.LimitKind.ValueType,
    now_ms: int,
    coming: int = 0,
) -> list[pb.Limit]:
    """The limits of one kind, with what is left of each once `coming` has left its table."""
    limits = [limit for limit in in_force(stored, now_ms) if limit.kind == kind]
    if not limits:
        return []
    since_ms = [now_ms - WINDOWS_MS[limit.period] for limit in limits]
    if kind == pb.LIMIT_KIND_DEPOSIT:
        used = await session.deposits(player_id, since_ms)
    else:
        at_tables = max(0, (await read_balance(session, player_id)).at_tables - coming)
        used = [max(0, -net) + at_tables for net in await session.net_results(player_id, since_ms)]
    return [
        pb.Limit(**limit._asdict(), left=max(0, limit.amount - spent))
        for limit, spent in zip(limits, used, strict=True)
    ]


def least_left(limits: Sequence[pb.Limit]) -> int | None:
    return min((limit.left for limit in limits), default=None)
