"""The table `sweeps`, and what the sweep must know of tables besides their logs and ledgers."""

from collections.abc import Sequence

from riverlog_audit.log.postgres import HEAD_OF_GIVEN
from riverlog_audit.store.protocols import KnownTable, Signed, SweepMark
from riverlog_runtime.postgres.database import Database

_TABLE_IDS = """
    (SELECT table_id FROM riverlog_table.log_tables
        WHERE table_id > %(after)s ORDER BY table_id LIMIT %(most)s)
    UNION (SELECT table_id FROM riverlog_tournament.log_tables
        WHERE table_id > %(after)s ORDER BY table_id LIMIT %(most)s)
    UNION (SELECT table_id FROM riverlog_wallet.ledger_tables
        WHERE table_id > %(after)s ORDER BY table_id LIMIT %(most)s)
    UNION (SELECT table_id FROM heads WHERE table_id > %(after)s ORDER BY table_id LIMIT %(most)s)
    ORDER BY table_id LIMIT %(most)s
"""
_TABLES = f"""
    SELECT table_id, {HEAD_OF_GIVEN},
        (SELECT true FROM riverlog_tournament.log_tables WHERE table_id = given.table_id) IS TRUE,
        signed.*
    FROM unnest(%b::text[]) WITH ORDINALITY AS given (table_id, place)
    LEFT JOIN LATERAL (
        SELECT seq, hash, checkpoint FROM heads WHERE table_id = given.table_id OFFSET 0
    ) signed ON true
    ORDER BY place
"""
_SAME_PASS = "(partition, started_ms) IN (SELECT * FROM unnest(%(p)s::int[], %(ms)s::bigint[]))"


def _passes(marks: Sequence[SweepMark]) -> dict[str, list[int]]:
    return {"p": [mark.partition for mark in marks], "ms": [mark.started_ms for mark in marks]}


class PostgresSweepStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def marks(self, partitions: Sequence[int]) -> list[SweepMark]:
        found = await self._database.fetch(
            """
            SELECT partition, started_ms, after_id FROM sweeps
            WHERE partition = ANY(%s::smallint[]) ORDER BY partition
            """,
            (list(partitions),),
        )
        return list(map(SweepMark._make, found))

    async def begin(self, marks: Sequence[SweepMark], now_ms: int) -> None:
        await self._database.fetch(
            f"UPDATE sweeps SET started_ms = %(now)s, after_id = '' WHERE {_SAME_PASS}",
            {"now": now_ms, **_passes(marks)},
        )

    async def advance(self, marks: Sequence[SweepMark], after_id: str | None) -> None:
        await self._database.fetch(
            f"""
            UPDATE sweeps SET after_id = %(after)s
            WHERE {_SAME_PASS} AND coalesce(after_id < %(after)s::text, after_id IS NOT NULL)
            """,
            {"after": after_id, **_passes(marks)},
        )

    async def table_ids(self, after_id: str, most: int) -> list[str]:
        found = await self._database.fetch(_TABLE_IDS, {"after": after_id, "most": most})
        return [table_id for (table_id,) in found]

    async def tables(self, table_ids: Sequence[str]) -> list[KnownTable]:
        found = await self._database.fetch(_TABLES, (list(table_ids),))
        return [
            KnownTable(table_id, head, None if signed[0] is None else Signed(*signed), tournament)
            for table_id, head, tournament, *signed in found
        ]

    async def escrow(self, table_ids: Sequence[str]) -> dict[str, int]:
        found = await self._database.fetch(
            """
            SELECT table_id, least(sum(balance), 9223372036854775807)::bigint
            FROM riverlog_wallet.ledger_accounts
            WHERE table_id = ANY(%b::text[]) AND kind IN ('escrow', 'prize_pool') AND balance > 0
            GROUP BY table_id
            """,
            (list(table_ids),),
        )
        return dict(found)
