"""Logs that failed or cannot be loaded. One never stops the rest, and each is tried again."""

import asyncio
from collections.abc import AsyncIterator
from typing import Generic

from riverlog_runtime.owned_log.log import L
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_runtime.process.batch_queue import BatchQueue

_SET_ASIDE_S = 5.0


class SetAside(Generic[L]):
    def __init__(self, registry: LogRegistry[L]) -> None:
        self._registry = registry
        self._log_ids: set[str] = set()
        self._rested: BatchQueue[tuple[str, L | None]] = BatchQueue()

    def __len__(self) -> int:
        return len(self._log_ids)

    def __contains__(self, log_id: str) -> bool:
        return log_id in self._log_ids

    def add(self, log_id: str, last: L | None = None) -> None:
        """`last` is the log in memory, if it got that far. It is let go."""
        if last is not None:
            self._registry.release(last)
        self._log_ids.add(log_id)
        asyncio.get_running_loop().call_later(_SET_ASIDE_S, self._rested.put, (log_id, last))

    async def due(self) -> AsyncIterator[str]:
        """Hand back each log when it is time to load it again."""
        while True:
            for log_id, last in await self._rested.take():
                if last is not None and last.steps_in_flight:  # It may yet grow.
                    self.add(log_id, last)
                else:
                    self._log_ids.discard(log_id)
                    yield log_id
