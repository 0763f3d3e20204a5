"""The load: the same players for Riverlog and for the floor.

They use the protos and no SDK, to take little of the machine. Each parses every frame, checks that
its updates have no gap, and sends a seed for every hand.
"""

import asyncio
import itertools
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from bench.load.connections import Connection
from bench.stack import Failed
from riverlog.v1 import game_pb2 as game
from riverlog.v1.table_pb2 import Command, PlayRequest, PlayResponse, Result, WatchRequest
from riverlog.v1.view_pb2 import TableView, Update

SEATS = 6

_RETRY_S = 0.1
_FOLDS, _RAISES = 0.45, 0.12
_RAISING = (game.ACTION_KIND_BET, game.ACTION_KIND_RAISE)


@dataclass
class Tally:
    actions: int = 0
    errors: list[str] = field(default_factory=list)
    retrying: bool = False
    """While a replica comes or goes, a refusal that asks for a retry gets one, and is no error."""
    retries: int = 0

    def check(self) -> None:
        if self.errors:
            raise Failed(f"{len(self.errors):,} errors, of which the first was: {self.errors[0]}")


class Player:
    def __init__(self, connection: Connection, tally: Tally) -> None:
        self.on_turn: Callable[[Player, TableView], None] = lambda _player, _view: None
        self._connection = connection
        self._tally = tally
        self._table_id = ""
        self._seq = self._turn_id = 0
        self._seeded = b""
        self._ids = itertools.count(1)
        self._watching = asyncio.Event()
        self._answer: asyncio.Future[Result] = asyncio.Future()
        self._reading = asyncio.create_task(self._read())

    async def watch(self, token: str, table_id: str) -> None:
        self._table_id = table_id
        await self._connection.send(PlayRequest(token=token).SerializeToString())
        watching = PlayRequest(watch=WatchRequest(table_id=table_id))
        await self._connection.send(watching.SerializeToString())
        await self._watching.wait()

    async def ask(self, command: Command) -> None:
        """Return when the answer has come, which is never before the command's update."""
        command.id, command.table_id = f"c{next(self._ids)}", self._table_id
        while True:
            self._answer = asyncio.Future()
            await self._connection.send(PlayRequest(command=command).SerializeToString())
            if not (result := await self._answer).HasField("error"):
                return
            if not (result.error.retryable and self._tally.retrying):
                self._tally.errors.append(result.error.message)
                return
            self._tally.retries += 1
            await asyncio.sleep(_RETRY_S)

    async def act(self, view: TableView, chance: random.Random) -> None:
        turn, draw = view.hand.turn, chance.random()
        fold, chosen, *others = turn.actions
        if draw < _FOLDS and chosen.kind == game.ACTION_KIND_CALL:
            chosen = fold
        elif draw > 1 - _RAISES and others and others[0].kind in _RAISING:
            chosen = others[0]
        command = Command()
        act = command.act
        act.turn, act.kind, act.amount = turn.id, chosen.kind, chosen.min_amount
        if view.next_commitment != self._seeded:
            self._seeded = command.seed.commitment = view.next_commitment
            command.seed.value = chance.randbytes(32)
        await self.ask(command)

    async def close(self) -> None:
        self._reading.cancel()
        await self._connection.close()

    async def _read(self) -> None:
        try:
            async for frame in self._connection:
                response = PlayResponse.FromString(frame)
                for update in response.updates:
                    self._see(update)
                for result in response.results:
                    if not self._answer.done():
                        self._answer.set_result(result)
                if response.errors or response.watches_ended:
                    self._tally.errors.append(f"{response.errors}{response.watches_ended}")
            self._tally.errors.append("A stream ended.")
        except Exception as failure:
            self._tally.errors.append(repr(failure))

    def _see(self, update: Update) -> None:
        if update.snapshot:
            self._watching.set()
        elif update.first_seq != self._seq + 1:
            self._tally.errors.append(f"Update {update.first_seq} came after {self._seq}.")
        self._seq = update.last_seq
        turn = update.table.hand.turn
        if turn.seat == update.own.seat and turn.id > self._turn_id:
            self._turn_id = turn.id
            self.on_turn(self, update.table)


class Table:
    """Has its players act: at once, or one action in every `interval_s`, however late the last."""

    def __init__(self, table_id: str, tally: Tally, chance: random.Random) -> None:
        self.id = table_id
        self.players: list[Player] = []
        self.latencies_s: list[float] = []
        """From when each action was due until its player saw it."""
        self.answered_at: list[float] = []
        """When each of those actions was answered."""
        self._tally = tally
        self._chance = chance
        self._turn: tuple[Player, TableView] | None = None
        self._turn_has_come = asyncio.Event()
        self.interval_s = self._due = 0.0
        self._playing: asyncio.Task[None] | None = None
        self._stopping = False

    def add(self, player: Player) -> None:
        self.players.append(player)
        player.on_turn = self._note_turn

    def play(self, interval_s: float) -> None:
        """Start, or change pace from the next action on. Tables are spread over one interval."""
        self.interval_s = interval_s
        self._due = max(self._due, time.perf_counter()) + self._chance.random() * interval_s
        if self._playing is None:
            self._stopping, self._playing = False, asyncio.create_task(self._play())

    async def stop(self) -> None:
        """Return once no action is on its way."""
        self._stopping = True
        self._turn_has_come.set()
        if self._playing is not None:
            await self._playing
        self._playing = None

    def _note_turn(self, player: Player, view: TableView) -> None:
        self._turn = player, view
        self._turn_has_come.set()

    async def _play(self) -> None:
        while not self._stopping:
            now = time.perf_counter()
            if self._due > now:
                await asyncio.sleep(self._due - now)
            elif self._turn is None:
                self._turn_has_come.clear()
                await self._turn_has_come.wait()
            else:
                due = self._due if self.interval_s else now
                (player, view), self._turn, self._due = self._turn, None, due + self.interval_s
                await player.act(view, self._chance)
                self._tally.actions += 1
                self.answered_at.append(now := time.perf_counter())
                self.latencies_s.append(now - due)
