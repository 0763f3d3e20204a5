"""Writes the tables' seating to the store, as the table list and the players' places.

Every replica hears every change, and writes those of its own partitions. It also writes any table
at which it has seated somebody, before it answers. Where two write one row, the later `Version`
wins, so nothing here rests on the leases being exact. What fails is left to the reconciler.
"""

import asyncio
from dataclasses import dataclass, field

from riverlog.errors import Refusal, unavailable
from riverlog.ids import partition_of
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.view_pb2 import Update
from riverlog_lobby.metrics import SEATING_CHANGES
from riverlog_lobby.tables.live_list import LiveList
from riverlog_lobby.tables.occupancy import Occupancy, occupancy_of
from riverlog_lobby.tables.store import TableListStore
from riverlog_runtime.nats.bus import SEATING_SUBJECT
from riverlog_runtime.partitions.leases import Leases
from riverlog_runtime.partitions.store import LeaseConnection
from riverlog_runtime.process.host import Host
from riverlog_runtime.tables.client import TableClient

_TABLES_PER_WRITE = 200
_GATHER_S, _BUSY_GATHER_S = 0.01, 0.05
"""How long changes gather, unless a caller waits for one: the longer just after a write."""
_CATCH_UP_S = 5.0
_RETRY_S = 0.25


@dataclass(slots=True)
class _Round:
    """What is written together: at most one picture of each table."""

    tables: dict[str, Occupancy] = field(default_factory=dict)
    over: asyncio.Event = field(default_factory=asyncio.Event)
    written: bool = False


class Projection:
    def __init__(
        self,
        store: TableListStore,
        table_address: str,
        leases: Leases[LeaseConnection],
        live: LiveList,
        host: Host,
    ) -> None:
        self.tables = TableClient(table_address, host, self._hear_answer)
        """The pictures that come with its answers are written too."""
        self._store = store
        self._leases = leases
        self._live = live
        self._bus = host.bus
        self._clock = host.clock
        self._next = _Round()
        self._due = asyncio.Event()
        self._busy_until = 0.0

    def write_soon(self, table: Occupancy) -> None:
        self._live.hear(table)
        self._queue(table)

    async def catch_up(self, table_id: str, answered_seq: int = 0) -> None:
        """Return once the store shows the table as it is now, or later.

        With the number from an answer that `tables` has just given, its picture will do for now.
        """
        deadline = self._clock.monotonic_s() + _CATCH_UP_S
        while True:
            queued = self._next.tables.get(table_id)
            if queued is None or not 0 < answered_seq <= queued.version.seq:
                self.write_soon(occupancy_of((await self.tables.read(table_id)).update))
            awaited = self._next
            self._due.set()
            await awaited.over.wait()
            if awaited.written:
                return
            if self._clock.monotonic_s() >= deadline:
                raise unavailable("The table list")
            answered_seq = 0
            await asyncio.sleep(_RETRY_S)

    async def listen(self) -> None:
        await self._bus.subscribe(SEATING_SUBJECT, self._hear_announcement)

    async def run(self) -> None:
        while True:
            await self._due.wait()
            self._due.clear()
            current, self._next = self._next, _Round()
            current.written = await self._write(list(current.tables.values()))
            current.over.set()
            self._busy_until = self._clock.monotonic_s() + _BUSY_GATHER_S

    def _hear_announcement(self, data: bytes) -> None:
        table = occupancy_of(update := Update.FromString(data))
        is_unwritten = self._live.hear(table)
        if self._leases.epoch_of(partition_of(update.table_id)) is not None:
            SEATING_CHANGES.inc()
            if is_unwritten:
                self._queue(table)

    def _hear_answer(self, data: bytes) -> None:
        update = TableBatch.FromString(data).update
        if update.HasField("table"):
            self.write_soon(occupancy_of(update))

    def _queue(self, table: Occupancy) -> None:
        queue, table_id = self._next.tables, table.listing.table_id
        if not queue:
            delay_s = max(_GATHER_S, self._busy_until - self._clock.monotonic_s())
            asyncio.get_running_loop().call_later(delay_s, self._due.set)
        if table_id not in queue or queue[table_id].version <= table.version:
            queue[table_id] = table

    async def _write(self, tables: list[Occupancy]) -> bool:
        for start in range(0, len(tables), _TABLES_PER_WRITE):
            try:
                await self._store.write(some := tables[start : start + _TABLES_PER_WRITE])
            except Refusal:
                return False
            for table in some:
                self._live.note_stored(table)
        return True
