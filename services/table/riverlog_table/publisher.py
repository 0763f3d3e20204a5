"""Publishes committed events to JetStream, in order for each table and at least once.

A table's mark moves only when JetStream has acknowledged. Messages wait in a short queue; after an
outage or a change of owner, whatever lies beyond the mark is read from the log.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import structlog

from riverlog.cardroom.views import tell
from riverlog.errors import Refusal, unavailable
from riverlog.v1.stream_pb2 import TableBatch
from riverlog_runtime.nats.bus import KeptStream, table_subject
from riverlog_runtime.process.clock import now_ms
from riverlog_table.log.doubts import Doubts
from riverlog_table.log.reader import LogReader
from riverlog_table.tables.owned_table import Message, OwnedTable
from riverlog_table.worklist import Worklist

log = structlog.get_logger()

_TABLES_PER_ROUND = 500
_EVENTS_PER_MESSAGE = 200
"""When catching up. An event is under 4 KiB, and NATS takes 1 MiB."""
_REST_S, _MAX_REST_S = 0.005, 0.03
"""For each table of a round, which costs NATS and every subscriber far more than a message does."""
_RETRY_S = 0.25


class Publisher:
    def __init__(self, stream: KeptStream, reader: LogReader, doubts: Doubts) -> None:
        self.on_progress: Callable[[OwnedTable], None] = lambda _: None
        self.on_loss: Callable[[OwnedTable], None] = lambda _: None
        """Gets a table whose log turns out to lack what the stream holds."""
        self.failing = False
        self.work = Worklist()
        self._doubts = doubts
        self._reader = reader
        self._stream = stream

    async def run(self) -> None:
        while True:
            tables = await self.work.take(_TABLES_PER_ROUND)
            self.failing = not await self._publish(tables)
            if self.failing:
                await asyncio.sleep(_RETRY_S)
            for owned in tables:
                if owned.published_seq < owned.committed_seq:
                    self.work.add(owned)
            if len(tables) < _TABLES_PER_ROUND:
                await asyncio.sleep(min(_REST_S * len(tables), _MAX_REST_S))

    async def _publish(self, tables: list[OwnedTable]) -> bool:
        sent: list[tuple[OwnedTable, Message]] = []
        complete = False
        with suppress(Refusal):
            for owned in tables:
                sent += [(owned, message) for message in await self._next_messages(owned)]
            complete = True
        stored = await self._stream.publish([(table_subject(t.id), m.data) for t, m in sent])
        for (owned, message), is_stored in zip(sent, stored, strict=True):
            if is_stored and message.first_seq == owned.published_seq + 1:
                owned.published_seq = message.last_seq
                self.on_progress(owned)
        return complete and all(stored)

    async def _next_messages(self, owned: OwnedTable) -> list[Message]:
        if owned.unchecked_after_ms is not None:  # Publishing would cover the evidence up.
            if await self._doubts.stream_proves_loss(owned, owned.unchecked_after_ms):
                self.on_loss(owned)
                return []
            owned.unchecked_after_ms = None
        queue = owned.unpublished
        while queue and queue[0].last_seq <= owned.published_seq:
            queue.popleft()
        if queue and queue[0].first_seq == owned.published_seq + 1:
            return list(queue)
        if owned.published_seq >= owned.committed_seq:
            return []
        first_seq = owned.published_seq + 1
        last_seq = min(owned.committed_seq, owned.published_seq + _EVENTS_PER_MESSAGE)
        batch = owned.committed_picture() if last_seq == owned.committed_seq else TableBatch()
        rows = await self._reader.rows(owned.id, owned.published_seq, last_seq)
        if not rows or rows[-1].event.seq not in (0, last_seq):  # A damaged row has no number.
            raise unavailable("The log")  # It has gone back, and the table is about to be let go.
        update = batch.update
        update.table_id, update.time_ms = owned.id, now_ms()
        update.first_seq, update.last_seq = first_seq, last_seq
        tell(update, (row.event for row in rows))
        for row in rows:
            batch.events.add(payload=row.payload, hash=row.hash)
        return [Message(first_seq, last_seq, batch.SerializeToString())]
