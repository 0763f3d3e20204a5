"""Tables that failed or cannot be loaded. One never stops the rest, and each is tried again."""

import asyncio
from collections.abc import AsyncIterator

from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_runtime.process.batch_queue import BatchQueue
from riverlog_table.tables.owned_table import OwnedTable

_SET_ASIDE_S = 5.0


class SetAside:
    def __init__(self, registry: LogRegistry[OwnedTable]) -> None:
        self._registry = registry
        self._table_ids: set[str] = set()
        self._rested: BatchQueue[tuple[str, OwnedTable | None]] = BatchQueue()

    def __len__(self) -> int:
        return len(self._table_ids)

    def __contains__(self, table_id: str) -> bool:
        return table_id in self._table_ids

    def add(self, table_id: str, last: OwnedTable | None = None) -> None:
        """`last` is the table in memory, if it got that far. It is let go."""
        if last is not None:
            self._registry.release(last)
        self._table_ids.add(table_id)
        asyncio.get_running_loop().call_later(_SET_ASIDE_S, self._rested.put, (table_id, last))

    async def due(self) -> AsyncIterator[str]:
        """Hand back each table when it is time to load it again."""
        while True:
            for table_id, last in await self._rested.take():
                if last is not None and last.steps_in_flight:  # Its log may yet grow.
                    self.add(table_id, last)
                else:
                    self._table_ids.discard(table_id)
                    yield table_id
