"""All of this gateway's watches of one table, each of which gets every sequence number once.

A watch begins with its own read of the table. The live batches that come meanwhile are kept for
it, and what the read already covered is trimmed from them. If they do not reach back to the read,
it reads again. From then on it is live, and shares each update's bytes with the rest.
"""

import asyncio
from collections import deque

from riverlog.cardroom.admission import why_shut_out
from riverlog.errors import Refusal
from riverlog.internal.v1.directory_pb2 import Audience
from riverlog.v1 import errors_pb2
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import ChatLine, PlayResponse
from riverlog.v1.view_pb2 import TableView, Update
from riverlog_gateway.watch.tournament_seats import tournament_seats
from riverlog_gateway.watch.update_builder import Parts, UpdateBuilder, UpdateSources
from riverlog_gateway.watch.watch import Watch
from riverlog_runtime.tables.feed import trim

_MAX_KEPT_BATCHES = 256
_MAX_REMEMBERED_LINES = 256


class TableWatchers:
    def __init__(self, sources: UpdateSources) -> None:
        self.builder = UpdateBuilder(sources)
        self.seq = 0
        """The last sequence number shown to the live watches."""
        self.picture: TableView | None = None
        """The newest known, which may not have been shown yet. None until the table is followed."""
        self.picture_seq = 0
        self.seated: dict[int, str] = {}
        """The player in each of the picture's seats."""
        self.viewers: dict[str, int] = {}
        self._tasks = sources.tasks
        self._live: dict[Watch, None] = {}
        self._joining: dict[Watch, deque[TableBatch]] = {}
        self._held: list[tuple[TableBatch, list[asyncio.Future[None]]]] = []
        self._lines: dict[tuple[str, str], None] = {}

    def receive(self, batch: TableBatch) -> None:
        """Take the table's next batch. It is held while a name or a balance is on its way."""
        update = batch.update
        if update.snapshot and (update.last_seq < self.picture_seq or self.differs_from(update)):
            self.end_all()
            return
        self.picture, self.picture_seq = update.table, update.last_seq
        parts = self.builder.build(batch, self.viewers)
        self.seated = parts.seated
        if not parts.arrivals and not self._held:
            self._show(batch, parts)
            return
        self._held.append((batch, parts.arrivals))
        if len(self._held) == 1:
            self._tasks.start(self._show_held())

    async def _show_held(self) -> None:
        while self._held:
            batch, arrivals = self._held[0]
            if waiting := [arrival for arrival in arrivals if not arrival.done()]:
                await asyncio.wait(waiting)
            del self._held[0]
            self._show(batch, self.builder.build(batch, self.viewers))

    def _show(self, batch: TableBatch, parts: Parts) -> None:
        update = batch.update
        last_seq, closed, seats = update.last_seq, update.table.closed, tournament_seats(update)
        follows_seq = -1 if update.snapshot else update.first_seq - 1
        self.seq = last_seq
        to_spectators = b""
        for watch in list(self._live):
            if watch.seq != follows_seq:
                if not self._send_rest(watch, batch):
                    message = "The gateway lost track of the table; watch it again."
                    watch.end(Refusal(errors_pb2.REASON_RESUME, message))
            elif watch.player_id in parts.own:
                watch.send(parts.seen_by(watch.player_id), last_seq, closed, seats)
            else:
                to_spectators = to_spectators or parts.seen_by(watch.player_id)
                watch.send(to_spectators, last_seq, closed, seats)
        for kept in self._joining.values():
            kept.append(batch)
        hosting = update.table.hosting
        if hosting.no_spectators or hosting.barred_player_ids:
            for watch in list(self._live):
                self._end_if_shut_out(watch, update)

    def _end_if_shut_out(self, watch: Watch, update: Update) -> None:
        """The watch has had the update that says why, and any that pays its player out."""
        if watch.seq == update.last_seq and (why := why_shut_out(update.table, watch.player_id)):
            watch.end(why)

    def _send_rest(self, watch: Watch, batch: TableBatch) -> bool:
        """Send the part of a batch that the watch has not had. False if a gap lies before it."""
        update = batch.update
        if update.last_seq <= watch.seq:
            return True
        if update.snapshot or update.first_seq > watch.seq + 1:
            return False
        rest = TableBatch(update=update, cards=batch.cards)
        trim(rest.update, watch.seq)
        part = self.builder.build(rest, (watch.player_id,)).seen_by(watch.player_id)
        watch.send(part, update.last_seq, update.table.closed, tournament_seats(rest.update))
        return True

    def begin_at(self, batch: TableBatch) -> None:
        self.seq = self.picture_seq = batch.update.last_seq
        self.picture = batch.update.table
        self.seated = {seat.seat: seat.player_id for seat in self.picture.seats}

    def differs_from(self, update: Update) -> bool:
        """Whether a recovery lies between this update and what is shown here."""
        return self.picture is not None and self.picture.recovery != update.table.recovery

    def end_all(self) -> None:
        """End every watch, as nothing that comes next follows from what they have seen."""
        message = "The table's log has gone back, or may have; ask for a snapshot."
        for watch in [*self._live, *self._joining]:
            reason = errors_pb2.REASON_CANNOT_RESUME if watch.seq else errors_pb2.REASON_RESUME
            watch.end(Refusal(reason, message))

    def add(self, watch: Watch) -> None:
        self._joining[watch] = deque(maxlen=_MAX_KEPT_BATCHES)
        self.viewers[watch.player_id] = self.viewers.get(watch.player_id, 0) + 1

    def remove(self, watch: Watch) -> None:
        self._joining.pop(watch, None)
        self._live.pop(watch, None)
        self.viewers[watch.player_id] -= 1
        if not self.viewers[watch.player_id]:
            del self.viewers[watch.player_id]

    def catch_up(self, watch: Watch) -> bool:
        """Send a joining watch what was kept for it. False if it must read again."""
        kept = self._joining.get(watch)
        while kept and not watch.ended and self._send_rest(watch, kept[0]):
            self._end_if_shut_out(watch, kept.popleft().update)
        if watch.ended:
            return True
        if watch.seq < self.seq:
            return False
        del self._joining[watch]
        self._live[watch] = None
        return True

    def receive_chat(self, data: bytes) -> None:
        line = ChatLine.FromString(data)
        # A retry through another gateway is published a second time.
        if (line.player_id, line.command_id) in self._lines:
            return
        self._lines[line.player_id, line.command_id] = None
        if len(self._lines) > _MAX_REMEMBERED_LINES:
            del self._lines[next(iter(self._lines))]
        hidden_from = set(Audience.FromString(data).hidden_from)
        line.DiscardUnknownFields()
        part = PlayResponse(chat=[line]).SerializeToString()
        for watch in list(self._live):
            if watch.player_id not in hidden_from:
                watch.send(part, watch.seq, False)
