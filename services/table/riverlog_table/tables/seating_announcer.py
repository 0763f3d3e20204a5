"""Tells the lobby when a table's committed seating changes.

A message may be lost. The lobby finds that out by asking for the digests, so nothing is sent again.
"""

import asyncio
from collections.abc import Collection

from riverlog_runtime.nats.bus import SEATING_SUBJECT, Bus
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_runtime.owned_log.worklist import Worklist
from riverlog_runtime.tables.seating import seating_digest
from riverlog_table.tables.owned_table import OwnedTable

_TABLES_PER_ROUND = 100
_GATHER_S = 0.02
"""A buy-in is two steps, which then make one message."""


class SeatingAnnouncer:
    def __init__(self, bus: Bus, registry: LogRegistry[OwnedTable]) -> None:
        self._bus = bus
        self._registry = registry
        self._work: Worklist[OwnedTable] = Worklist()

    def add(self, owned: OwnedTable) -> None:
        """Its seating may have changed."""
        self._work.add(owned)

    def digests(self, partitions: Collection[int], after_id: str, last_id: str) -> dict[str, bytes]:
        """Of the open tables in those partitions and that range of ids."""
        return {
            owned.id: owned.seating_digest
            for owned in self._registry.all()
            if after_id < owned.id <= last_id
            and owned.partition in partitions
            and owned.seating_digest
            and not owned.closed
        }

    async def run(self) -> None:
        while True:
            tables = await self._work.take(_TABLES_PER_ROUND)
            await asyncio.sleep(_GATHER_S if len(tables) < _TABLES_PER_ROUND else 0)
            for owned in tables:
                await self._announce(owned)

    async def _announce(self, owned: OwnedTable) -> None:
        update = owned.committed_picture().update
        digest = seating_digest(update.table)
        if digest != owned.seating_digest:
            owned.seating_digest = digest
            update.table.ClearField("hand")
            await self._bus.announce(SEATING_SUBJECT, update.SerializeToString())
