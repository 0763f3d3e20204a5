"""The tables that have work for one background task, each at most once."""

from riverlog_runtime.process.batch_queue import BatchQueue
from riverlog_table.tables.owned_table import OwnedTable


class Worklist:
    def __init__(self) -> None:
        self._listed: set[OwnedTable] = set()
        self._queue: BatchQueue[OwnedTable] = BatchQueue()

    def __len__(self) -> int:
        return len(self._listed)

    def add(self, owned: OwnedTable) -> None:
        if owned not in self._listed:
            self._listed.add(owned)
            self._queue.put(owned)

    async def take(self, most: int) -> list[OwnedTable]:
        """Wait for work, and take the tables that have waited longest."""
        while True:
            taken = await self._queue.take(most)
            self._listed.difference_update(taken)
            if tables := [owned for owned in taken if not owned.gone]:
                return tables
