"""Publishes committed events to JetStream, in order for each table and at least once.

A table's mark moves only when JetStream has acknowledged. Messages wait in a short queue; after an
outage or a change of owner, whatever lies beyond the mark is read from the log.
"""

import asyncio
from collections.abc import Callable

import nats.errors
import structlog
from nats.js import JetStreamContext
from nats.js.api import DiscardPolicy, PubAck, StreamConfig
from nats.js.errors import NotFoundError

from riverlog.cardroom.views import tell
from riverlog.errors import Refusal, unavailable
from riverlog.v1.stream_pb2 import TableBatch
from riverlog_runtime.bus import ALL_TABLES, TABLE_STREAM, Bus, table_subject
from riverlog_runtime.clock import now_ms
from riverlog_table.doubts import Doubts
from riverlog_table.owned import Message, OwnedTable
from riverlog_table.reading import LogReader
from riverlog_table.settings import TableServiceSettings
from riverlog_table.worklist import Worklist

log = structlog.get_logger()

STREAM_MAX_AGE_S = 7 * 24 * 3600

_TABLES_PER_ROUND = 500
_EVENTS_PER_MESSAGE = 200
"""When catching up. An event is under 4 KiB, and NATS takes 1 MiB."""
_SEND_TIMEOUT_S = 10.0
_ACK_TIMEOUT_S = 2.0
_REST_S, _MAX_REST_S = 0.005, 0.03
"""For each table of a round, which costs NATS and every subscriber far more than a message does."""
_RETRY_S = 0.25


class Publisher:
    def __init__(
        self, bus: Bus, reader: LogReader, doubts: Doubts, settings: TableServiceSettings
    ) -> None:
        self.on_progress: Callable[[OwnedTable], None] = lambda _: None
        self.on_loss: Callable[[OwnedTable], None] = lambda _: None
        """Gets a table whose log turns out to lack what the stream holds."""
        self.failing = False
        self.work = Worklist()
        self._doubts = doubts
        self._bus = bus
        self._reader = reader
        self._stream = StreamConfig(
            name=TABLE_STREAM,
            subjects=[ALL_TABLES],
            max_bytes=settings.stream_max_bytes,
            max_age=STREAM_MAX_AGE_S,
            discard=DiscardPolicy.OLD,
            num_replicas=settings.stream_replicas,
        )
        self._jetstream: JetStreamContext | None = None
        self._client = bus.client
        self._last_fault = ""

    async def run(self) -> None:
        while True:
            tables = await self.work.take(_TABLES_PER_ROUND)
            try:
                await self._publish(tables)
                self._last_fault, self.failing = "", False
            except (nats.errors.Error, Refusal, TimeoutError) as fault:
                self.failing = True
                if repr(fault) != self._last_fault:
                    self._last_fault = repr(fault)
                    log.warning("publishing failed", error=self._last_fault)
                await asyncio.sleep(_RETRY_S)
            for owned in tables:
                if owned.published_seq < owned.committed_seq:
                    self.work.add(owned)
            if len(tables) < _TABLES_PER_ROUND:
                await asyncio.sleep(min(_REST_S * len(tables), _MAX_REST_S))

    async def _publish(self, tables: list[OwnedTable]) -> None:
        jetstream = await self._connect()
        sent: list[tuple[OwnedTable, Message, asyncio.Future[PubAck]]] = []
        try:
            # One limit for all: the client's own would cost a task for each message.
            async with asyncio.timeout(_SEND_TIMEOUT_S):
                for owned in tables:
                    for message in await self._next_messages(owned):
                        ack = await jetstream.publish_async(table_subject(owned.id), message.data)
                        sent.append((owned, message, ack))
            if sent:
                await asyncio.wait([ack for _, _, ack in sent], timeout=_ACK_TIMEOUT_S)
        finally:
            unacknowledged = 0
            for owned, message, ack in sent:
                if ack.cancel() or ack.exception() is not None:
                    unacknowledged += 1
                elif message.first_seq == owned.published_seq + 1:
                    owned.published_seq = message.last_seq
                    self.on_progress(owned)
        if unacknowledged:
            raise TimeoutError("JetStream did not acknowledge")

    async def _connect(self) -> JetStreamContext:
        if not self._bus.connected:
            raise nats.errors.NoServersError
        if self._jetstream is None or self._client is not self._bus.client:
            self._client = self._bus.client
            self._jetstream = self._client.jetstream(timeout=_ACK_TIMEOUT_S)
            self._last_fault = "not started"
        if self._last_fault:  # NATS may have lost its storage.
            try:
                await self._jetstream.update_stream(self._stream)
            except NotFoundError:
                await self._jetstream.add_stream(self._stream)
        return self._jetstream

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
