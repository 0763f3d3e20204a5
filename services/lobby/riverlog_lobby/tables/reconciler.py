"""Makes the store agree with the tables, and the live list with the store, whatever was missed.

It goes round the unclosed rows a page at a time, evenly spread, and compares the digests of those
in its own partitions with the owners'. Only a table that differs is read. So a round costs the same
however much has been played, and however many tables have closed.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from riverlog.clock import Clock
from riverlog.errors import Refusal
from riverlog.ids import partition_of
from riverlog_lobby.metrics import CHECKED_TABLES, SEATING_CHANGES
from riverlog_lobby.tables.live_list import LiveList
from riverlog_lobby.tables.occupancy import occupancy_of
from riverlog_lobby.tables.projection import Projection
from riverlog_lobby.tables.store import TableListStore, UnclosedTable

_ROUND_S = 2.0
_TABLES_PER_PAGE = 400
_READS_PER_S = 250
_READS_AT_ONCE = 5
_RETRY_S = 0.25
_AFTER_EVERY_ID = "~"


class Reconciler:
    def __init__(
        self,
        store: TableListStore,
        held: Callable[[], list[int]],
        projection: Projection,
        live: LiveList,
        clock: Clock,
    ) -> None:
        self.loaded = False
        """The live list has had every table."""
        self._store = store
        self._held = held
        self._projection = projection
        self._tables = projection.tables
        self._live = live
        self._clock = clock

    async def run(self) -> None:
        page_count = len([None async for _ in self._pages()])
        self.loaded = True
        while True:
            pause_s, page_count = _ROUND_S / page_count, 0
            async for rows, after_id, last_id in self._pages():
                with suppress(Refusal):
                    await self._check(rows, after_id, last_id)
                page_count += 1
                await asyncio.sleep(pause_s)

    async def _pages(self) -> AsyncIterator[tuple[list[UnclosedTable], str, str]]:
        """One round of rows, each page with the range of ids that it covers."""
        began, after_id, open_ids = self._clock.monotonic_s(), "", set[str]()
        while after_id != _AFTER_EVERY_ID:
            try:
                rows = await self._store.unclosed_tables(after_id, _TABLES_PER_PAGE)
                if differing := self._live.differing(rows):
                    self._live.load(await self._store.open_tables(differing))
            except Refusal:
                await asyncio.sleep(_RETRY_S)
                continue
            open_ids.update(row.table_id for row in rows if row.version.seq)
            last_id = rows[-1].table_id if len(rows) == _TABLES_PER_PAGE else _AFTER_EVERY_ID
            yield rows, after_id, last_id
            after_id = last_id
        self._live.keep_only(open_ids, began)

    async def _check(self, page: list[UnclosedTable], after_id: str, last_id: str) -> None:
        held = set(partitions := self._held())
        rows = {row.table_id: row for row in page if partition_of(row.table_id) in held}
        digests = await self._tables.seating_digests(partitions, after_id, last_id)
        CHECKED_TABLES.inc(len(rows))
        await self._mend(
            [i for i in digests if i not in rows or rows[i].digest != digests[i]], rows
        )

        # These have closed, are lost, have yet to open, or have no owner that answers.
        silent = [table_id for table_id in rows if table_id not in digests]
        heads = await self._tables.heads(silent)
        await self._mend(
            [i for i in silent if i in heads and heads[i] != rows[i].version.seq], rows
        )
        if lost := [i for i in silent if i not in heads and rows[i].version.seq]:
            await self._store.delete_lost(lost)

    async def _mend(self, table_ids: list[str], rows: dict[str, UnclosedTable]) -> None:
        for start in range(0, len(table_ids), _READS_AT_ONCE):
            some = table_ids[start : start + _READS_AT_ONCE]
            pause = asyncio.sleep(len(some) / _READS_PER_S)
            await asyncio.gather(pause, *(self._read(i, rows.get(i)) for i in some))

    async def _read(self, table_id: str, row: UnclosedTable | None) -> None:
        with suppress(Refusal):
            table = occupancy_of((await self._tables.read(table_id)).update)
            if row and row.version > table.version:
                # The row was read first, so it is from a stretch that the log has lost.
                await self._store.rewind(table_id, row.version, table.version)
            if row is None or row.digest != table.digest:
                SEATING_CHANGES.inc()
            self._projection.write_soon(table)
