"""Lets viewers in to tables. A table is followed for as long as somebody here watches it."""

import asyncio

from riverlog.cardroom.own_view import seat_of
from riverlog.errors import Refusal, unavailable
from riverlog.ids import check_invitation, check_table_id
from riverlog.v1 import errors_pb2
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import WatchRequest
from riverlog.v1.view_pb2 import Update
from riverlog_gateway import errands
from riverlog_gateway.audience import Audience
from riverlog_gateway.painter import Painter, Palette
from riverlog_gateway.rates import Buckets
from riverlog_gateway.watch import Watch
from riverlog_runtime.nats.bus import chat_subject
from riverlog_runtime.process.host import Host
from riverlog_runtime.rpc.methods import as_refusal
from riverlog_runtime.tables.feed import TableFeed

_MAX_READS = 64
_HEADS_INTERVAL_S = 1.0
"""So that a lost message is found well within the shortest clock, that of the top-up question."""
_AHEAD_FOR_MS = 10 * 60_000
"""For how long after a recovery a watch that names none may have seen the lost history."""
_READ_TIMEOUT_S = 30.0
_EVENTS_PER_REQUEST = 100
"""A resume reads the log, so a long one counts as many requests."""


class Gallery:
    def __init__(self, host: Host, addresses: str, palette: Palette, rate: Buckets) -> None:
        self.audiences: dict[str, Audience] = {}
        self._bus = host.bus
        self._palette = palette
        self._rate = rate
        self._feed = TableFeed(addresses, host, self._deliver, _HEADS_INTERVAL_S)
        self.tables = self._feed.client
        self._reads = asyncio.Semaphore(_MAX_READS)

    async def read(self, table_id: str, after_seq: int | None = None) -> TableBatch:
        try:
            async with asyncio.timeout(_READ_TIMEOUT_S), self._reads:
                return await self.tables.read(table_id, after_seq)
        except TimeoutError:
            raise unavailable("The table") from None

    async def look(self, table_id: str, player_id: str, invitation_code: str) -> bytes:
        """The player's snapshot, as a serialised `GetTableResponse`."""
        check_table_id(table_id)
        batch = await self.read(table_id)
        _check_welcome(batch, player_id, invitation_code)
        return await Painter(self._palette).paint_for(batch, player_id)

    def start(self, watch: Watch, request: WatchRequest) -> None:
        """Start a watch of a table whose id is well formed. Any refusal goes to `watch.on_end`."""
        table_id = request.table_id
        audience = self.audiences.get(table_id)
        if audience is None:
            audience = self.audiences[table_id] = Audience(Painter(self._palette))
        audience.add(watch)
        joining = errands.start(self._join(audience, watch, request))

        def release() -> None:
            joining.cancel()
            audience.remove(watch)
            if not audience.viewers:
                del self.audiences[table_id]
                if audience.following is not None:
                    self._unfollow(table_id)

        watch.release = release

    async def _join(self, audience: Audience, watch: Watch, request: WatchRequest) -> None:
        table_id = request.table_id
        try:
            seq_before = audience.picture_seq
            batch = await self._first_read(watch.player_id, request)
            if audience.following is None:
                audience.begin_at(batch)
                audience.following = self._follow(batch.update, audience)
            await asyncio.shield(audience.following)
            # A read that falls short of what was shown before it is of a log that has gone back.
            while batch.update.last_seq >= seq_before and not audience.differs_from(batch.update):
                part = await audience.painter.paint_for(batch, watch.player_id)
                watch.send(part, batch.update.last_seq, batch.update.table.closed)
                if audience.catch_up(watch):
                    return
                seq_before = audience.picture_seq
                batch = await self.read(table_id, watch.seq)
            audience.dismiss()
        except Exception as failure:
            watch.end(as_refusal(failure, player=watch.player_id, table=table_id))

    async def _first_read(self, player_id: str, request: WatchRequest) -> TableBatch:
        after_seq = request.after_seq if request.HasField("after_seq") else None
        try:
            batch = await self.read(request.table_id, after_seq)
        except Refusal as refusal:
            # That refusal says how far the table has got, which is not for strangers.
            if refusal.reason == errors_pb2.REASON_CANNOT_RESUME:
                _check_welcome(
                    await self.read(request.table_id), player_id, request.invitation_code
                )
            raise
        if after_seq is not None:
            self._rate.charge(player_id, (batch.update.last_seq - after_seq) // _EVENTS_PER_REQUEST)
        _check_welcome(batch, player_id, request.invitation_code)
        if after_seq is not None and _may_be_ahead(request, batch.update):
            message = "The table has recovered from a log in doubt; ask for a snapshot."
            raise Refusal(errors_pb2.REASON_CANNOT_RESUME, message, field="after_seq")
        return batch

    # Each of these errands takes effect as it begins, so a quick leave and return keep their order.
    def _follow(self, after: Update, audience: Audience) -> asyncio.Task[None]:
        errands.start(self._feed.follow(after.table_id, after))
        return errands.start(self._bus.subscribe(chat_subject(after.table_id), audience.hear))

    def _unfollow(self, table_id: str) -> None:
        errands.start(self._feed.unfollow(table_id))
        errands.start(self._bus.unsubscribe(chat_subject(table_id)))

    def _deliver(self, batch: TableBatch) -> None:
        audience = self.audiences.get(batch.update.table_id)
        if audience is not None and audience.following is not None:
            audience.receive(batch)


def _may_be_ahead(request: WatchRequest, update: Update) -> bool:
    """The log may since have grown past the watcher again, with other events."""
    recovery = update.table.recovery
    if request.HasField("recovery_id"):
        return request.recovery_id != recovery.id
    return request.after_seq >= recovery.seq and update.time_ms - recovery.time_ms < _AHEAD_FOR_MS


def _check_welcome(batch: TableBatch, player_id: str, invitation_code: str) -> None:
    table = batch.update.table
    if seat_of(table, player_id) is None and player_id not in table.waiting_list:
        check_invitation(batch.invitation_hash, invitation_code)
