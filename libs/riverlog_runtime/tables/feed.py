"""Follows tables with no gap and no repeat, although NATS promises neither.

The feed keeps a sequence number per table. It skips what it has seen, and fills a gap from the
table service. A lost last message leaves no gap to see, so it also asks for the tables' heads: all
of them after each reconnect, and now and then those of the tables that have been quiet.

A table's log can go back in time, and use its sequence numbers again. The table then recovers, and
its pictures say when, which tells them from those of the lost history.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.view_pb2 import TableView, Update
from riverlog_runtime.nats.bus import table_subject
from riverlog_runtime.process.host import Host
from riverlog_runtime.tables.client import LATE_S, TableClient

_OVERTAKE_S = 0.05
"""How long a gap may be only a message that another has overtaken."""
_IN_TRANSIT_S = 0.5
"""How long NATS may take over what Postgres already has, before reading it is worth the work."""
_RETRY_S = 0.25
_MAX_EARLY = 64
_MAX_ANSWERED = 8
_MAX_READS = 32


def trim(update: Update, after_seq: int) -> None:
    """Drop from an update what a reader who is at `after_seq` has already had."""
    if update.first_seq <= after_seq:
        update.first_seq = after_seq + 1
        del update.happenings[: sum(h.seq <= after_seq for h in update.happenings)]


@dataclass(slots=True)
class _Cursor:
    seq: int
    recovered_ms: int
    """The time of the recovery that `seq` comes after, if there has been one."""
    head: int = 0
    """The highest sequence number known to exist."""
    checked_seq: int | None = None
    """Where it stood at the last check of heads."""
    early: list[TableBatch] = field(default_factory=list)
    answered: list[bytes] = field(default_factory=list)
    """The batches that came with answers, and are still to come from NATS."""
    filling: asyncio.Task[None] | None = None

    @property
    def behind(self) -> bool:
        return self.seq < self.head


class TableFeed:
    """Calls `deliver` with each followed table's batches, in order, each with a picture.

    Each batch starts where the last one ended, but for a snapshot. That comes when a gap is too
    long to fill, and when the log has gone back or the table has recovered. A table that the log
    has lost altogether ends with a snapshot that is closed, and has the sequence number 0.
    """

    def __init__(
        self,
        addresses: str,
        host: Host,
        deliver: Callable[[TableBatch], None],
        heads_interval_s: float,
    ) -> None:
        self.client = TableClient(addresses, host, self._receive_answered)
        """Send commands through this one, and their batches are delivered before their answers."""
        self._heads_interval_s = heads_interval_s
        self._bus = host.bus
        self._deliver = deliver
        self._cursors: dict[str, _Cursor] = {}
        self._reads = asyncio.Semaphore(_MAX_READS)
        self._doubt = asyncio.Event()
        host.bus.listen_for_gaps(self._doubt.set)
        host.spawn(self._check_heads)

    async def follow(self, after: Update) -> None:
        """Follow a table from an update of it, unless it is followed."""
        table_id = after.table_id
        if table_id in self._cursors:
            return
        cursor = self._cursors[table_id] = _Cursor(after.last_seq, after.table.recovery.time_ms)
        await self._bus.subscribe(table_subject(table_id), partial(self._hear, table_id))
        self._start_filling(table_id, cursor)

    async def unfollow(self, table_id: str) -> None:
        cursor = self._cursors.pop(table_id, None)
        if cursor and cursor.filling:
            cursor.filling.cancel()
            cursor.filling = None  # Its traceback refers to the cursor.
        await self._bus.unsubscribe(table_subject(table_id))

    def _receive_answered(self, data: bytes) -> None:
        batch = TableBatch.FromString(data)
        update = batch.update
        if (cursor := self._cursors.get(update.table_id)) is None:
            return
        if update.last_seq > cursor.head:
            cursor.answered.append(data)
            del cursor.answered[:-_MAX_ANSWERED]
        self._receive(cursor, batch)

    def _hear(self, table_id: str, data: bytes) -> None:
        """The second copy of a batch is known by its bytes, and is not decoded."""
        if (cursor := self._cursors.get(table_id)) is None:
            return
        if data in cursor.answered:
            del cursor.answered[: cursor.answered.index(data) + 1]
        else:
            self._receive(cursor, TableBatch.FromString(data))

    def _receive(self, cursor: _Cursor, batch: TableBatch) -> None:
        update = batch.update
        cursor.head = max(cursor.head, update.last_seq)
        if update.HasField("table"):
            self._offer(cursor, batch)
        if cursor.behind:
            self._start_filling(update.table_id, cursor, _OVERTAKE_S)

    def _offer(self, cursor: _Cursor, batch: TableBatch) -> None:
        if not self._take(cursor, batch):
            cursor.early.append(batch)
            del cursor.early[:-_MAX_EARLY]
        elif cursor.early:
            early = sorted(cursor.early, key=lambda waiting: waiting.update.first_seq)
            cursor.early.clear()
            cursor.early.extend([waiting for waiting in early if not self._take(cursor, waiting)])

    def _take(self, cursor: _Cursor, batch: TableBatch) -> bool:
        """Deliver or skip a batch, unless there is a gap before it."""
        update = batch.update
        recovered_ms = update.table.recovery.time_ms
        if recovered_ms > cursor.recovered_ms:
            self._start_over(cursor, batch)
            return True
        if recovered_ms < cursor.recovered_ms or update.last_seq <= cursor.seq:
            return True
        if update.first_seq > cursor.seq + 1:
            return False
        if not update.snapshot:
            trim(update, cursor.seq)
        cursor.seq = update.last_seq
        self._deliver(batch)
        return True

    def _start_over(self, cursor: _Cursor, batch: TableBatch) -> None:
        update = batch.update
        update.snapshot, update.first_seq = True, 1
        update.ClearField("happenings")
        cursor.seq = cursor.head = update.last_seq
        cursor.recovered_ms = update.table.recovery.time_ms
        cursor.early.clear()
        self._deliver(batch)

    def _start_filling(self, table_id: str, cursor: _Cursor, delay_s: float | None = None) -> None:
        if cursor.filling is None or cursor.filling.done():
            cursor.filling = asyncio.create_task(self._fill(table_id, cursor, delay_s))

    async def _fill(self, table_id: str, cursor: _Cursor, delay_s: float | None) -> None:
        """Read what is missing: at once, or after `delay_s` if it is still missing then."""
        while self._cursors.get(table_id) is cursor:
            if delay_s is not None:
                await asyncio.sleep(delay_s)
                if not cursor.behind:
                    return
            try:
                async with self._reads:
                    seq, head = cursor.seq, cursor.head
                    batch = await self._read(table_id, seq)
            except Refusal as refusal:
                if refusal.reason == errors_pb2.REASON_TABLE_NOT_FOUND:
                    self._lose(table_id)
                if not refusal.error.retryable:
                    return  # The check of heads tries again, if the table exists.
                delay_s = _RETRY_S
            else:
                self._take_read(cursor, batch, seq, head)
                delay_s = _OVERTAKE_S

    def _take_read(self, cursor: _Cursor, batch: TableBatch, seq: int, head: int) -> None:
        """`seq` and `head` were known before the read. If it falls short of them, they are lost."""
        update = batch.update
        if update.happenings and update.time_ms - update.happenings[0].time_ms > LATE_S * 1000:
            self.client.note_late(update.table_id)
        if cursor.head == head:
            cursor.head = update.last_seq
        if cursor.seq == seq and update.last_seq < seq:
            self._start_over(cursor, batch)
        else:
            self._offer(cursor, batch)

    def _lose(self, table_id: str) -> None:
        del self._cursors[table_id]
        update = Update(table_id=table_id, snapshot=True, table=TableView(closed=True))
        self._deliver(TableBatch(update=update))

    async def _read(self, table_id: str, after_seq: int) -> TableBatch:
        try:
            return await self.client.read(table_id, after_seq)
        except Refusal as refusal:
            if refusal.reason != errors_pb2.REASON_CANNOT_RESUME:
                raise
            return await self.client.read(table_id)

    @property
    def _hearing(self) -> bool:
        return self._bus.connected and not self.client.publishing_fails

    async def _check_heads(self) -> None:
        while True:
            with suppress(TimeoutError):
                interval_s = self._heads_interval_s if self._hearing else _RETRY_S
                await asyncio.wait_for(self._doubt.wait(), interval_s)
            trusting = self._hearing and not self._doubt.is_set()
            self._doubt.clear()
            asked = {}
            for table_id, cursor in self._cursors.items():
                if cursor.seq == cursor.checked_seq or not trusting:
                    asked[table_id] = cursor.seq
                cursor.checked_seq = cursor.seq
            with suppress(Refusal):
                heads = await self.client.heads(list(asked))
                await asyncio.sleep(_IN_TRANSIT_S if trusting else 0)
                self._compare(asked, heads)

    def _compare(self, asked: dict[str, int], heads: dict[str, int]) -> None:
        for table_id, seq in asked.items():
            cursor, head = self._cursors.get(table_id), heads.get(table_id, 0)
            if cursor is None:
                continue
            cursor.head = max(cursor.head, head)
            if head < seq:
                self._start_filling(table_id, cursor)
            elif head and cursor.behind:
                self._start_filling(table_id, cursor, _OVERTAKE_S)
