"""The part of a `LedgerSession` in Postgres that players' limits need."""

from collections.abc import Sequence
from typing import LiteralString

from riverlog_runtime.postgres.database import Connection
from riverlog_wallet.store.rows import StoredLimit

_LIMIT = "kind, period, amount, changes_ms, next_amount"
_READ = f"SELECT player_id, {_LIMIT} FROM limits WHERE player_id = ANY(%b::text[]) ORDER BY 2, 3"
_RESULTS = """
    SELECT time_ms, amount FROM entries e, LATERAL (
        SELECT time_ms, kind FROM transactions WHERE transaction_id = e.transaction_id LIMIT 1
    ) t
    WHERE player_id = %(player)s AND amount <> 0
        AND kind IN ('settlement', 'entry_taken', 'prize', 'fee_refund')
        AND transaction_id >= (SELECT first_transaction_from(%(earliest)s))
"""
_DEPOSITS = """
    SELECT time_ms, amount FROM answers
    WHERE scope = 'cashier' AND player_id = %(player)s AND amount > 0
        AND transaction_id >= (SELECT first_transaction_from(%(earliest)s))
"""


class LimitQueries:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def read_limits(self, player_ids: list[str]) -> dict[str, list[StoredLimit]]:
        limits: dict[str, list[StoredLimit]] = {}
        rows = await self._connection.execute(_READ, (player_ids,))
        for player_id, *limit in await rows.fetchall():
            limits.setdefault(player_id, []).append(StoredLimit(*limit))
        return limits

    async def save_limits(self, player_id: str, limits: Sequence[StoredLimit]) -> None:
        await self._connection.execute("DELETE FROM limits WHERE player_id = %s", (player_id,))
        await self._connection.cursor().executemany(
            f"INSERT INTO limits (player_id, {_LIMIT}) VALUES (%s, %s, %s, %s, %s, %s)",
            [(player_id, *limit) for limit in limits],
        )

    async def net_results(self, player_id: str, since_ms: list[int]) -> list[int]:
        return await self._sums(_RESULTS, player_id, since_ms)

    async def deposits(self, player_id: str, since_ms: list[int]) -> list[int]:
        return await self._sums(_DEPOSITS, player_id, since_ms)

    async def _sums(self, moves: LiteralString, player_id: str, since_ms: list[int]) -> list[int]:
        rows = await self._connection.execute(
            f"""
            WITH moves AS MATERIALIZED ({moves})
            SELECT (SELECT coalesce(sum(amount), 0) FROM moves WHERE time_ms > since_ms)
            FROM unnest(%(since)s::bigint[]) WITH ORDINALITY AS given (since_ms, place)
            ORDER BY place
            """,
            {"player": player_id, "earliest": min(since_ms), "since": since_ms},
        )
        return [int(total) for (total,) in await rows.fetchall()]
