"""Starts a watch: reads the table, checks the invitation, and catches up with the live batches.

A table is followed for as long as somebody here watches it.
"""

import asyncio
from collections.abc import Callable
from functools import partial

from riverlog.cardroom.admission import check_may_watch
from riverlog.errors import Refusal
from riverlog.ids import check_table_id
from riverlog.v1 import errors_pb2
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import WatchRequest
from riverlog.v1.view_pb2 import Update
from riverlog_gateway.auth.rates import Buckets
from riverlog_gateway.watch.registry import WatchRegistry
from riverlog_gateway.watch.send_queue import SendQueue
from riverlog_gateway.watch.table_reads import TableReads
from riverlog_gateway.watch.table_watchers import TableWatchers
from riverlog_gateway.watch.tournament_seats import tournament_seats
from riverlog_gateway.watch.update_builder import UpdateBuilder, UpdateSources
from riverlog_gateway.watch.watch import Watch
from riverlog_runtime.nats.bus import Bus, chat_subject
from riverlog_runtime.rpc.methods import as_refusal
from riverlog_runtime.tables.feed import TableFeed

_AHEAD_FOR_MS = 10 * 60_000
"""For how long after a recovery a watch that names none may have seen the lost history."""
_EVENTS_PER_REQUEST = 100
"""A resume reads the log, so a long one counts as many requests."""


class WatchStarter:
    def __init__(
        self,
        registry: WatchRegistry,
        feed: TableFeed,
        bus: Bus,
        sources: UpdateSources,
        rate: Buckets,
    ) -> None:
        self._registry = registry
        self._feed = feed
        self._bus = bus
        self._sources = sources
        self._tasks = sources.tasks
        self._rate = rate
        self._joins: dict[Watch, asyncio.Task[None]] = {}
        self._followed: dict[str, asyncio.Task[None]] = {}
        """By table, the task that subscribes to its chat."""
        self.read = TableReads(feed.client, sources.tasks).read

    async def snapshot(self, table_id: str, player_id: str, invitation_code: str) -> bytes:
        """The player's snapshot, as a serialised `GetTableResponse`."""
        check_table_id(table_id)
        batch = await self.read(table_id)
        check_may_watch(batch, player_id, invitation_code)
        return await UpdateBuilder(self._sources).build_for(batch, player_id)

    def start(
        self,
        player_id: str,
        request: WatchRequest,
        queue: SendQueue,
        report_end: Callable[[Refusal], None],
        admitted: bool = False,
    ) -> Watch:
        """Start a watch of a table whose id is well formed. Any refusal goes to `report_end`.

        A player is `admitted` who has just been seen in a seat there, and so needs no invitation.
        """
        watch = Watch(player_id, queue, partial(self._release, request.table_id), report_end)
        watchers = self._registry.add(request.table_id, watch)
        self._joins[watch] = self._tasks.start(self._join(watchers, watch, request, admitted))
        return watch

    def _release(self, table_id: str, watch: Watch) -> None:
        if joining := self._joins.pop(watch, None):
            joining.cancel()
        self._registry.remove(table_id, watch)
        if table_id in self._followed and table_id not in self._registry.by_table:
            self._unfollow(table_id)

    async def _join(
        self, watchers: TableWatchers, watch: Watch, request: WatchRequest, admitted: bool
    ) -> None:
        table_id = request.table_id
        try:
            seq_before = watchers.picture_seq
            if admitted:
                batch = await self.read(table_id)
            else:
                batch = await self._first_read(watch.player_id, request)
            if table_id not in self._followed:
                watchers.begin_at(batch)
                self._follow(batch.update, watchers)
            await asyncio.shield(self._followed[table_id])
            # A read that falls short of what was shown before it is of a log that has gone back.
            while batch.update.last_seq >= seq_before and not watchers.differs_from(batch.update):
                part = await watchers.builder.build_for(batch, watch.player_id)
                update = batch.update
                watch.send(part, update.last_seq, update.table.closed, tournament_seats(update))
                if watchers.catch_up(watch):
                    return
                seq_before = watchers.picture_seq
                batch = await self.read(table_id, watch.seq)
                if not admitted:
                    check_may_watch(batch, watch.player_id, request.invitation_code)
            watchers.end_all()
        except Exception as failure:
            watch.end(as_refusal(failure, player=watch.player_id, table=table_id))
        finally:
            self._joins.pop(watch, None)

    async def _first_read(self, player_id: str, request: WatchRequest) -> TableBatch:
        after_seq = request.after_seq if request.HasField("after_seq") else None
        try:
            batch = await self.read(request.table_id, after_seq)
        except Refusal as refusal:
            # That refusal says how far the table has got, which is not for strangers.
            if refusal.reason == errors_pb2.REASON_CANNOT_RESUME:
                check_may_watch(
                    await self.read(request.table_id), player_id, request.invitation_code
                )
            raise
        if after_seq is not None:
            self._rate.charge(player_id, (batch.update.last_seq - after_seq) // _EVENTS_PER_REQUEST)
        check_may_watch(batch, player_id, request.invitation_code)
        if after_seq is not None and _may_be_ahead(request, batch.update):
            message = "The table has recovered from a log in doubt; ask for a snapshot."
            raise Refusal(errors_pb2.REASON_CANNOT_RESUME, message, field="after_seq")
        return batch

    # Each of these tasks takes effect as it begins, so a quick leave and return keep their order.
    def _follow(self, after: Update, watchers: TableWatchers) -> None:
        self._tasks.start(self._feed.follow(after))
        subscribing = self._bus.subscribe(chat_subject(after.table_id), watchers.receive_chat)
        self._followed[after.table_id] = self._tasks.start(subscribing)

    def _unfollow(self, table_id: str) -> None:
        del self._followed[table_id]
        self._tasks.start(self._feed.unfollow(table_id))
        self._tasks.start(self._bus.unsubscribe(chat_subject(table_id)))


def _may_be_ahead(request: WatchRequest, update: Update) -> bool:
    """The log may since have grown past the watcher again, with other events."""
    recovery = update.table.recovery
    if request.HasField("recovery_id"):
        return request.recovery_id != recovery.id
    return request.after_seq >= recovery.seq and update.time_ms - recovery.time_ms < _AHEAD_FOR_MS
