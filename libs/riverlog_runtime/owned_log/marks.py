"""Writes, lazily, what only saves work after a restart: marks, snapshots and retirement."""

import asyncio
from typing import Generic

from riverlog.errors import Refusal
from riverlog_runtime.owned_log.log import L
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_runtime.owned_log.store import LogStore, Mark, Snapshot
from riverlog_runtime.owned_log.worklist import Worklist

_INTERVAL_S = 1.0
_LOGS_PER_WRITE = 100
_WRITES_FOR_ALL = 10
"""Where more are waiting, a write takes a tenth of them: a mark costs the same however old."""


class MarkWriter(Generic[L]):
    def __init__(self, store: LogStore, registry: LogRegistry[L], snapshot_form: str) -> None:
        self._work: Worklist[L] = Worklist()
        self._store = store
        self._registry = registry
        self._snapshot_form = snapshot_form

    def add(self, owned: L, snapshot: Snapshot | None = None) -> None:
        """Save its marks soon, and the snapshot, which must be of committed events."""
        owned.unsaved_snapshot = snapshot or owned.unsaved_snapshot
        self._work.add(owned)

    async def run(self) -> None:
        while True:
            share = len(self._work) // _WRITES_FOR_ALL
            logs = await self._work.take(max(_LOGS_PER_WRITE, share))
            try:
                await self._save_snapshots(logs)
                await self._save_marks(logs)
            except Refusal:
                for owned in logs:
                    self._work.add(owned)
            await asyncio.sleep(_INTERVAL_S)

    async def _save_snapshots(self, logs: list[L]) -> None:
        taken = [(owned, owned.unsaved_snapshot) for owned in logs if owned.unsaved_snapshot]
        if not taken:
            return
        snapshots = [(owned.id, snapshot) for owned, snapshot in taken]
        await self._store.save_snapshots(self._snapshot_form, snapshots)
        for owned, snapshot in taken:
            if owned.unsaved_snapshot is snapshot:
                owned.unsaved_snapshot = None

    async def _save_marks(self, logs: list[L]) -> None:
        # These are facts about committed events, so even a former owner's are true. But
        # they are not true of a database that has lost those events.
        marks = [Mark(o.id, o.published_seq, o.paid_seq, o.finished) for o in logs]
        await self._store.save_marks(logs[0].era, marks)
        for owned, mark in zip(logs, marks, strict=True):
            if mark.retired:
                self._registry.release(owned)
