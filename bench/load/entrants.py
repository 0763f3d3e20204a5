"""A tournament's field: light players who come when called, and knock each other out.

Only a few tables play a hand at a time, in turn, and the others wait at their first action. So a
large field goes out at the pace of a small one, and gains nothing from larger batches.
"""

import asyncio
import itertools
import time
from typing import NamedTuple

from bench.load.connections import Connection
from bench.load.players import Tally
from riverlog.v1 import game_pb2 as game
from riverlog.v1.table_pb2 import Act, Command, PlayRequest, PlayResponse, WatchRequest
from riverlog.v1.view_pb2 import TableView, Update

_HANDS_AT_ONCE = 4
_ALL_INS_A_HAND = 3


class _Turn(NamedTuple):
    entrant: "Entrant"
    update: Update


class Field:
    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.first_cards_at: list[float] = []
        """For each entrant who has seen any, by the wall clock."""
        self.out = 0
        self._hands_at_once = 0
        self._playing: dict[str, int] = {}
        self._waiting: dict[str, _Turn] = {}

    def play(self) -> None:
        self._hands_at_once = _HANDS_AT_ONCE
        self._start_hands()

    def see(self, update: Update) -> None:
        hand, playing = update.table.hand, self._playing.get(update.table_id)
        if playing is not None and hand.number + hand.over > playing:
            del self._playing[update.table_id]
            self._start_hands()

    def take_turn(self, entrant: "Entrant", update: Update) -> None:
        if update.table_id in self._playing:
            entrant.act(update)
        else:
            self._waiting[update.table_id] = _Turn(entrant, update)
            self._start_hands()

    def _start_hands(self) -> None:
        while self._waiting and len(self._playing) < self._hands_at_once:
            entrant, update = self._waiting.pop(next(iter(self._waiting)))
            self._playing[update.table_id] = update.table.hand.number
            entrant.act(update)


class Entrant:
    """It watches its first table when it is called there. The gateway follows its moves."""

    def __init__(self, connection: Connection, field: Field) -> None:
        self.signed_in = asyncio.Event()
        self._connection = connection
        self._field = field
        self._player_id = ""
        self._is_called = self._has_had_cards = self._is_out = False
        self._last_turn = ("", 0)
        self._ids = itertools.count(1)
        self._sending: set[asyncio.Task[None]] = set()

    async def attend(self, token: str) -> None:
        """Until it is out, or cancelled."""
        try:
            await self._connection.send(PlayRequest(token=token).SerializeToString())
            async for frame in self._connection:
                self._take(PlayResponse.FromString(frame))
                if self._is_out:
                    self._field.out += 1
                    return
            self._field.tally.errors.append("A stream ended.")
        except Exception as failure:
            self._field.tally.errors.append(repr(failure))
        finally:
            await self._connection.close()

    def act(self, update: Update) -> None:
        act = Act(turn=update.table.hand.turn.id, kind=_choose(update.table))
        command = Command(id=f"c{next(self._ids)}", table_id=update.table_id, act=act)
        self._field.tally.actions += 1
        self._send(PlayRequest(command=command))

    def _send(self, request: PlayRequest) -> None:
        task = asyncio.create_task(self._connection.send(request.SerializeToString()))
        self._sending.add(task)
        task.add_done_callback(self._sending.remove)

    def _take(self, response: PlayResponse) -> None:
        if player_id := response.authenticated.player_id:
            self._player_id = player_id
            self.signed_in.set()
        for update in response.updates:
            self._see(update)
        for news in response.player_updates:
            if news.entry.table_id and not self._is_called:
                self._is_called = True
                self._send(PlayRequest(watch=WatchRequest(table_id=news.entry.table_id)))
        if self._is_out:
            return  # Its table may close in the same frame.
        errors = [
            *response.errors,
            *(result.error for result in response.results if result.HasField("error")),
            *(ended.error for ended in response.watches_ended if not ended.moved_to_table_id),
        ]
        self._field.tally.errors += [error.message for error in errors]

    def _see(self, update: Update) -> None:
        self._field.see(update)
        if update.own.cards and not self._has_had_cards:
            self._has_had_cards = True
            self._field.first_cards_at.append(time.time())
        turn = update.table.hand.turn
        if turn.id and turn.seat == update.own.seat:
            if self._last_turn != (update.table_id, turn.id):
                self._last_turn = update.table_id, turn.id
                self._field.take_turn(self, update)
        elif not update.own.seat:
            self._is_out = self._is_out or any(
                each.left.player_id == self._player_id
                and each.left.reason != game.LEAVE_REASON_MOVED
                for each in update.happenings
            )


def _choose(view: TableView) -> game.ActionKind.ValueType:
    """The first few to act put in all that they can, and the others fold."""
    legal = {action.kind for action in view.hand.turn.actions}
    bold = (game.ACTION_KIND_ALL_IN, game.ACTION_KIND_CALL)
    wanted = bold if sum(seat.all_in for seat in view.seats) < _ALL_INS_A_HAND else ()
    return next(k for k in (*wanted, game.ACTION_KIND_CHECK, game.ACTION_KIND_FOLD) if k in legal)
