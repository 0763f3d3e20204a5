"""Writes, lazily, what only saves work after a restart: marks, snapshots and retirement."""

import asyncio
from collections.abc import Callable

from riverlog.errors import Refusal
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.postgres.restores import DATABASE_INSTANCE
from riverlog_table.log.snapshots import FORMAT
from riverlog_table.tables.owned_table import OwnedTable
from riverlog_table.worklist import Worklist

_INTERVAL_S = 1.0
_TABLES_PER_WRITE = 100
_WRITES_FOR_ALL = 10
"""Where more are waiting, a write takes a tenth of them: a mark costs the same however old."""


class Marks:
    def __init__(self, database: Database) -> None:
        self.on_retire: Callable[[OwnedTable], None] = lambda _: None
        self.work = Worklist()
        self._database = database

    async def run(self) -> None:
        while True:
            share = len(self.work) // _WRITES_FOR_ALL
            tables = await self.work.take(max(_TABLES_PER_WRITE, share))
            try:
                await self._save_snapshots(tables)
                await self._save_marks(tables)
            except Refusal:
                for owned in tables:
                    self.work.add(owned)
            await asyncio.sleep(_INTERVAL_S)

    async def _save_snapshots(self, tables: list[OwnedTable]) -> None:
        taken = [(owned, owned.unsaved_snapshot) for owned in tables if owned.unsaved_snapshot]
        if not taken:
            return
        rows = [(owned.id, *snapshot) for owned, snapshot in taken]
        await self._database.fetch(
            """
            INSERT INTO snapshots (table_id, seq, hash, state, format)
            SELECT *, %s FROM unnest(%b::text[], %b::bigint[], %b::bytea[], %b::bytea[])
            ON CONFLICT (table_id) DO UPDATE
            SET (seq, hash, state, format)
                = (excluded.seq, excluded.hash, excluded.state, excluded.format)
            """,
            [FORMAT, *map(list, zip(*rows, strict=True))],
        )
        for owned, snapshot in taken:
            if owned.unsaved_snapshot is snapshot:
                owned.unsaved_snapshot = None

    async def _save_marks(self, tables: list[OwnedTable]) -> None:
        # These are facts about committed events, so even a former owner's are true. But
        # they are not true of a database that has lost those events.
        rows = [(owned.id, owned.published_seq, owned.paid_seq, owned.finished) for owned in tables]
        await self._database.fetch(
            f"""
            UPDATE tables t
            SET published_seq = greatest(t.published_seq, given.published_seq),
                paid_seq = greatest(t.paid_seq, given.paid_seq),
                retired = t.retired OR given.retired
            FROM unnest(%b::text[], %b::bigint[], %b::bigint[], %b::boolean[])
                AS given (table_id, published_seq, paid_seq, retired)
            WHERE t.table_id = given.table_id AND {DATABASE_INSTANCE} = %s
            """,
            [*map(list, zip(*rows, strict=True)), tables[0].era.instance],
        )
        for owned, (*_, retired) in zip(tables, rows, strict=True):
            if retired:
                self.on_retire(owned)
