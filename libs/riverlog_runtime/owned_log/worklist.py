"""The logs that have work for one background task, each at most once."""

from typing import Generic

from riverlog_runtime.owned_log.log import L
from riverlog_runtime.process.batch_queue import BatchQueue


class Worklist(Generic[L]):
    def __init__(self) -> None:
        self._listed: set[L] = set()
        self._queue: BatchQueue[L] = BatchQueue()

    def __len__(self) -> int:
        return len(self._listed)

    def add(self, owned: L) -> None:
        if owned not in self._listed:
            self._listed.add(owned)
            self._queue.put(owned)

    async def take(self, most: int) -> list[L]:
        """Wait for work, and take the logs that have waited longest."""
        while True:
            taken = await self._queue.take(most)
            self._listed.difference_update(taken)
            if logs := [owned for owned in taken if not owned.gone]:
                return logs
