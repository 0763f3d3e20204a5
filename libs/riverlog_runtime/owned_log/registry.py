"""The logs that a replica has in memory. Letting one go never waits for anything."""

from collections.abc import Collection
from typing import Generic

from riverlog_runtime.owned_log.former_heads import FormerHeads
from riverlog_runtime.owned_log.log import L


class LogRegistry(Generic[L]):
    def __init__(self) -> None:
        self.former = FormerHeads()
        self._logs: dict[str, L] = {}

    def __contains__(self, log_id: str) -> bool:
        return log_id in self._logs

    def get(self, log_id: str) -> L | None:
        return self._logs.get(log_id)

    def all(self) -> Collection[L]:
        return self._logs.values()

    def add(self, owned: L) -> None:
        self._logs[owned.id] = owned
        self.former.of_this_era.pop(owned.id, None)

    def release(self, owned: L) -> None:
        if self._logs.get(owned.id) is owned:
            del self._logs[owned.id]
            if head := owned.former_head():
                self.former.of_this_era[owned.id] = head
        owned.gone = True
        owned.stop()

    def release_partitions(self, partitions: Collection[int]) -> None:
        for owned in [owned for owned in self._logs.values() if owned.partition in partitions]:
            self.release(owned)
