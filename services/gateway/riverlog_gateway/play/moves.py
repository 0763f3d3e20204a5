"""Follows one stream's player from table to table in a tournament.

A move begins when a watch has been sent the update in which its player leaves the table, which is
after the end of their last hand. Where they have gone comes from the tournament (`entry`) or from
the lobby (`places`). Either can be missing, late or early, and nothing orders the two. So news only
names tables to look at, and the move ends at the one whose own picture has the player in a seat.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from riverlog.cardroom.own_view import seat_of
from riverlog.errors import Refusal
from riverlog.v1 import tournament_pb2
from riverlog.v1.game_pb2 import LEAVE_REASON_MOVED
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import PlayerUpdate
from riverlog_gateway.background import BackgroundTasks
from riverlog_gateway.recent import remember
from riverlog_gateway.watch.tournament_seats import TournamentSeats

MAX_WAIT_S = 600.0
"""For a new table, once the old one has closed. A move waits while its tournament is down."""
OUT_WAIT_S = 2.0
"""The same, if the player is said to be out. That news may be of an earlier entry of theirs."""

_MAX_REMEMBERED = 128
_RETRY_S = 0.25
_OUT = (tournament_pb2.ENTRY_STATUS_PLACED, tournament_pb2.ENTRY_STATUS_SHARED_OUT)


@dataclass(slots=True)
class _Move:
    tournament_id: str
    reads: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    """By the table that is being looked at."""
    timer: asyncio.TimerHandle | None = None
    """Set once the old table has closed."""


class MoveFollower:
    """A move is known by the id of the table that it leaves."""

    __slots__ = (
        "_conclude",
        "_expected",
        "_moves",
        "_named",
        "_out",
        "_player_id",
        "_read",
        "_tasks",
    )

    def __init__(
        self,
        player_id: str,
        read: Callable[[str], Awaitable[TableBatch]],
        tasks: BackgroundTasks,
        conclude: Callable[[str, str | None], None],
    ) -> None:
        """`conclude` gets the old table and the new, or None if the old has closed in vain."""
        self._player_id = player_id
        self._read = read
        self._tasks = tasks
        self._conclude = conclude
        self._named: dict[str, str] = {}
        """The tables that news has named, each with its tournament, oldest news first."""
        self._out: dict[str, None] = {}
        """The tournaments that the player is said to be out of."""
        self._expected: dict[str, None] = {}
        """The tables whose first picture should have the player in it."""
        self._moves: dict[str, _Move] = {}

    def hear(self, update: PlayerUpdate) -> None:
        if update.HasField("places"):
            for place in update.places.places:
                if tournament_id := place.table.settings.tournament.tournament_id:
                    self._name(place.table.table_id, tournament_id)
        if update.HasField("entry"):
            entry = update.entry
            if entry.status in _OUT:
                remember(self._out, entry.tournament_id, None, _MAX_REMEMBERED)
                for table_id, move in self._moves.items():
                    if move.timer and move.tournament_id == entry.tournament_id:
                        self.outlasts_table(table_id)
            elif entry.table_id:
                self._name(entry.table_id, entry.tournament_id)

    def begin_watch(self, table_id: str, seated: bool) -> None:
        """The player may be moved on between the news of a table and their first sight of it."""
        latest = {tournament_id: named for named, tournament_id in self._named.items()}
        if seated or table_id in latest.values():
            self._expected[table_id] = None

    def see(self, table_id: str, seats: TournamentSeats) -> None:
        """The watch of that table has been sent an update."""
        player_id, expected = self._player_id, table_id in self._expected
        if player_id in seats.seated:
            self._out.pop(seats.tournament_id, None)
            self.forget(table_id)
        elif expected or player_id in seats.left:
            self._named.pop(table_id, None)
            self.forget(table_id)
            if seats.left.get(player_id, LEAVE_REASON_MOVED) == LEAVE_REASON_MOVED:
                self._moves[table_id] = _Move(seats.tournament_id)
                for named, tournament_id in self._named.items():
                    if tournament_id == seats.tournament_id:
                        self._look(table_id, named)

    def outlasts_table(self, table_id: str) -> bool:
        """That table has closed. If a move from it is under way, its watch ends with the move."""
        if (move := self._moves.get(table_id)) is None:
            return False
        if move.timer:
            move.timer.cancel()
        wait_s = OUT_WAIT_S if move.tournament_id in self._out else MAX_WAIT_S
        move.timer = asyncio.get_running_loop().call_later(wait_s, self._end, table_id, None)
        return True

    def forget(self, table_id: str) -> None:
        self._expected.pop(table_id, None)
        if move := self._moves.pop(table_id, None):
            if move.timer:
                move.timer.cancel()
            while move.reads:
                move.reads.popitem()[1].cancel()

    def _name(self, named: str, tournament_id: str) -> None:
        remember(self._named, named, tournament_id, _MAX_REMEMBERED)
        for table_id, move in self._moves.items():
            if move.tournament_id == tournament_id and table_id != named:
                self._look(table_id, named)

    def _look(self, table_id: str, named: str) -> None:
        """A read that is under way began before this news, and may lack the seat."""
        reads = self._moves[table_id].reads
        if earlier := reads.get(named):
            earlier.cancel()
        reads[named] = self._tasks.start(self._end_if_seated(table_id, named))

    async def _end_if_seated(self, table_id: str, named: str) -> None:
        seated = await self._is_seated(named)
        del self._moves[table_id].reads[named]
        if seated:
            self._end(table_id, named)
        else:
            self._named.pop(named, None)

    async def _is_seated(self, table_id: str) -> bool:
        while True:
            try:
                table = (await self._read(table_id)).update.table
            except Refusal as refusal:
                if not refusal.error.retryable:
                    return False
                await asyncio.sleep(_RETRY_S)
            else:
                return seat_of(table, self._player_id) is not None

    def _end(self, table_id: str, new_table_id: str | None) -> None:
        self.forget(table_id)
        self._conclude(table_id, new_table_id)
