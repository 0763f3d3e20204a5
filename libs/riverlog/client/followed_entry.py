"""One entry, followed from table to table and to its result.

The feed and the end of a watch tell where the player sits, but such news can be lost or stale. So
it is only a hint, which the table's own picture must bear out. While the player has no seat, the
tournament is also asked now and then.
"""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable

from riverlog.client.stream import PlayStream
from riverlog.client.table import Table
from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.table_pb2 import PlayerUpdate, WatchEnded

WatchTable = Callable[[str], Awaitable[Table]]

LIVE = (pb.ENTRY_STATUS_ENTERED, pb.ENTRY_STATUS_PLAYING)

_NOT_STARTED = (pb.ENTRY_STATUS_ENTERED, pb.ENTRY_STATUS_REFUNDED)
_ASK_EVERY_S = 2.0
_FIELD_ASKS_A_SECOND = 100
"""In a large field each entry asks less often, so that all together stay near this."""
_SEAT_SHOWS_S = 2.0
"""How far the gateway's picture may be behind a hint."""
_NOT_THERE = (
    reasons.REASON_TABLE_NOT_FOUND,
    reasons.REASON_TABLE_CLOSED,
    reasons.REASON_INVITATION_REQUIRED,
    reasons.REASON_MOVED,
)


class FollowedEntry:
    def __init__(
        self,
        tournament_id: str,
        stream: PlayStream,
        look: Callable[[], Awaitable[pb.TournamentView]],
        watch: WatchTable,
    ) -> None:
        self._tournament_id = tournament_id
        self._stream = stream
        self._look = look
        self._watch = watch
        self._entry = pb.Entry()
        self._hint = ""
        self._last_table_id = ""
        self._ask_every_s = _ASK_EVERY_S
        self._news = asyncio.Event()

    async def tables(self) -> AsyncGenerator[Table, None]:
        with self._stream.listening(self._hear):
            while table := await self._next_table():
                self._last_table_id = table.id
                sitting = self._stream.run_in_background(_unwatch_when_unseated(table))
                try:
                    yield table
                    await asyncio.wait([sitting])
                finally:
                    sitting.cancel()
                if table.own.seat and not table.view.closed:
                    self._hint = self._hint or table.id  # The watch may have ended before the seat.
                elif self._hint == table.id:
                    self._hint = ""

    async def result(self) -> pb.Entry:
        with self._stream.listening(self._hear):
            async with self._asking() as next_news:
                while not self._entry.final:
                    await next_news()
        return self._entry

    async def _next_table(self) -> Table | None:
        async with self._asking() as next_news:
            while not self._entry.status or self._entry.status in LIVE:
                table_id, self._hint = self._hint, ""
                if not table_id:
                    await next_news()
                elif table := await self._watch_if_seated(table_id):
                    return table
        return None

    async def _watch_if_seated(self, table_id: str) -> Table | None:
        was_watched, table = table_id in self._stream.watches, None
        try:
            table = await self._watch(table_id)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_SEAT_SHOWS_S):
                    await table.until(lambda table: table.own.seat)
        except Refusal as refusal:
            if refusal.reason not in _NOT_THERE:
                raise
            return None
        if table.own.seat and not table.view.closed:
            return table
        if not was_watched:
            table.unwatch()
        return None

    @contextlib.asynccontextmanager
    async def _asking(self) -> AsyncIterator[Callable[[], Awaitable[None]]]:
        """Ask in a task of its own, as tables play on while their tournament cannot answer."""
        asking = self._stream.run_in_background(self._keep_asking())
        asking.add_done_callback(lambda _: self._news.set())

        async def next_news() -> None:
            if asking.cancelled():
                raise Refusal(reasons.REASON_TOKEN_MISSING, "The player has signed out or hung up.")
            if asking.done():
                asking.result()
            self._news.clear()
            await self._news.wait()

        try:
            yield next_news
        finally:
            if not asking.cancel() and not asking.cancelled():
                asking.exception()  # News has made its failure harmless.

    async def _keep_asking(self) -> None:
        if self._entry.status:
            await self._pause()
        while True:
            self._stream.start()
            view = await self._look()
            self._ask_every_s = max(_ASK_EVERY_S, view.listing.entries / _FIELD_ASKS_A_SECOND)
            self._take(view.own if view.own.entry_id else self._refunded(view))
            await self._pause()

    def _refunded(self, view: pb.TournamentView) -> pb.Entry:
        """A refunded entry is in no view. Raises unless that can be why this one has none."""
        if self._entry.status not in _NOT_STARTED and not view.listing.cancellation:
            message = "The player has no entry in this tournament."
            raise Refusal(reasons.REASON_NOT_ENTERED, message, field="tournament_id")
        return pb.Entry(
            entry_id=self._entry.entry_id,
            tournament_id=self._tournament_id,
            status=pb.ENTRY_STATUS_REFUNDED,
            final=True,
        )

    async def _pause(self) -> None:
        await asyncio.sleep(self._ask_every_s * self._stream.world.dice.uniform(0.75, 1.25))

    def _hear(self, news: PlayerUpdate | WatchEnded) -> None:
        if isinstance(news, WatchEnded):
            if news.table_id == self._last_table_id:
                self._suggest(news.moved_to_table_id)
            return
        for place in news.places.places:
            is_ours = place.table.settings.tournament.tournament_id == self._tournament_id
            if is_ours and place.table.table_id != self._last_table_id:
                self._suggest(place.table.table_id)
        # News of an earlier entry can come after the player has entered again.
        if news.entry.entry_id and news.entry.entry_id == self._entry.entry_id:
            self._take(news.entry)
        elif news.entry.tournament_id == self._tournament_id:
            self._suggest(news.entry.table_id)

    def _take(self, entry: pb.Entry) -> None:
        self._entry.CopyFrom(entry)
        self._suggest(entry.table_id)

    def _suggest(self, table_id: str) -> None:
        self._hint = table_id or self._hint
        self._news.set()


async def _unwatch_when_unseated(table: Table) -> None:
    # The table's reader is told why a watch has failed.
    with contextlib.suppress(Refusal):
        await table.until(lambda table: not table.own.seat)
    table.unwatch()
