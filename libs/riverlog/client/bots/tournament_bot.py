"""A bot in tournaments. It takes time and chance from its client's `World` and its dice alone.

Give it a client that is signed in and has the WIN for an entry:

    await client.create_guest(bot=True)
    await Bot(client, dice).welcome_grant()
    entry = await TournamentBot(client, dice).run(tournament_id, invitation_code, re_entries=1)

`run` is `enter`, perhaps `withdraw`, and `play`, which can also be called apart. They try for ever
after a fault that may pass, whatever the client's patience, so bound them with a timeout. Any other
refusal is raised, such as too little WIN, or a session or tournament that a recovery has undone.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import partial
from random import Random
from typing import TypeVar

from riverlog.cardroom.options import variant_of
from riverlog.client import Client, Refusal, Table
from riverlog.client.backoff import may_pass
from riverlog.client.bots.bot import OVERTAKEN, recovers, think
from riverlog.client.bots.strategy import choose_action
from riverlog.client.followed_entry import LIVE
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1.tournament_pb2 import (
    ENTRY_STATUS_PLACED,
    ENTRY_STATUS_REFUNDED,
    Entry,
    TournamentView,
)
from riverlog.v1.view_pb2 import SEAT_STATUS_SITTING_OUT, Turn, Update

_RETRY_S = 1.0
_SHORT_STACK_BLINDS = 10
_SHORT_STACK_BOLDNESS = 0.9
_TOO_LATE = (reasons.REASON_TOURNAMENT_STARTED, reasons.REASON_TOURNAMENT_OVER)
_SHUT_OUT = (
    *_TOO_LATE,
    reasons.REASON_ENTRY_CLOSED,
    reasons.REASON_TOURNAMENT_FULL,
    reasons.REASON_NO_MORE_ENTRIES,
)
_SEAT_GONE = (reasons.REASON_TABLE_CLOSED, reasons.REASON_TABLE_NOT_FOUND, reasons.REASON_MOVED)

T = TypeVar("T")


class TournamentBot:
    """A bot that is not `lifelike` acts at once, and goes all-in with most fair hands.

    `observe` gets every update of the tables at which it sits.
    """

    def __init__(
        self,
        client: Client,
        dice: Random,
        *,
        lifelike: bool = False,
        observe: Callable[[Update], None] = lambda _: None,
    ) -> None:
        self.client = client
        self.entry_ids: list[str] = []
        """All that it has paid for, the latest last."""
        self.moves = 0
        self.time_outs = 0
        self._dice = dice
        self._lifelike = lifelike
        self._observe = observe
        self._boldness = dice.uniform(0.05, 0.15) if lifelike else dice.uniform(0.3, 0.7)

    async def run(
        self,
        tournament_id: str,
        invitation_code: str = "",
        *,
        withdraws: bool = False,
        re_entries: int = 0,
    ) -> Entry | None:
        """Returns its last entry, once final (perhaps refunded); or None if it could not get in.

        One that `withdraws` does so at once, and plays only if the start came first.
        """
        if not (entry := await self.enter(tournament_id, invitation_code)):
            return None
        if withdraws and await self.withdraw(entry.tournament_id):
            entry.status, entry.final = ENTRY_STATUS_REFUNDED, True
            return entry
        return await self.play(entry.tournament_id, re_entries=re_entries)

    async def enter(self, tournament_id: str, invitation_code: str = "") -> Entry | None:
        """Returns None if the tournament is full, or takes no more entries from this player."""
        while True:
            try:
                entry = await self.client.tournaments.enter(tournament_id, invitation_code)
                break
            except Refusal as refusal:
                reason = refusal.reason
                if not (
                    may_pass(refusal) or reason in (*_SHUT_OUT, reasons.REASON_ALREADY_ENTERED)
                ):
                    raise
            # A try whose answer was lost may have made the entry.
            entry = (await self.look(tournament_id, invitation_code)).own
            if entry.status in LIVE or entry.entry_id not in ("", *self.entry_ids):
                break
            if reason in _SHUT_OUT:
                return None
            await asyncio.sleep(_RETRY_S)
        if entry.entry_id not in self.entry_ids:
            self.entry_ids.append(entry.entry_id)
        return entry

    async def withdraw(self, tournament_id: str) -> bool:
        """Returns False if it was too late."""
        try:
            await persist(partial(self.client.tournaments.withdraw, tournament_id))
        except Refusal as refusal:
            if refusal.reason in _TOO_LATE:
                return False
            if refusal.reason != reasons.REASON_NOT_ENTERED:
                raise
        return True

    async def play(self, tournament_id: str, *, re_entries: int = 0) -> Entry:
        """Play the entry that it has, and up to `re_entries` more. Returns the last, once final."""
        await self.play_until_out(tournament_id)
        for _ in range(re_entries):
            is_out = (await self.look(tournament_id)).own.status == ENTRY_STATUS_PLACED
            if not (is_out and await self.enter(tournament_id)):
                break
            await self.play_until_out(tournament_id)
        return await persist(partial(self.client.tournaments.result, tournament_id))

    async def play_until_out(self, tournament_id: str) -> None:
        """Or until it has won or is refunded. Its place may still change."""
        last_table_id = ""

        async def follow() -> None:
            nonlocal last_table_id
            async with contextlib.aclosing(self.client.tournaments.play(tournament_id)) as tables:
                async for table in tables:
                    self.moves += last_table_id not in ("", table.id)
                    last_table_id = table.id
                    await self._play_at(table)

        await persist(follow)

    async def look(self, tournament_id: str, invitation_code: str = "") -> TournamentView:
        return await persist(partial(self.client.tournaments.get, tournament_id, invitation_code))

    async def _play_at(self, table: Table) -> None:
        try:
            async for update in table:
                self._observe(update)
                recovery_id, seat = update.table.recovery.id, update.own.seat
                self.time_outs += sum(
                    each.acted.timed_out and each.acted.seat == seat for each in update.happenings
                )
                if (recovery_id, update.last_seq) == (table.view.recovery.id, table.seq):
                    await self._answer(table, recovery_id)
        except Refusal as refusal:
            if refusal.reason not in _SEAT_GONE:
                raise
        finally:
            table.unwatch()  # So that another try starts from a snapshot.

    async def _answer(self, table: Table, recovery_id: str) -> None:
        try:
            if turn := table.turn:
                await self._take_turn(table, turn)
            elif (seat := table.seat) and seat.status == SEAT_STATUS_SITTING_OUT:
                await table.sit_in()
        except Refusal as refusal:
            if refusal.reason in OVERTAKEN:
                return
            is_plain = may_pass(refusal) or refusal.reason in _SEAT_GONE
            if is_plain or not await recovers(table, recovery_id):
                raise

    async def _take_turn(self, table: Table, turn: Turn) -> None:
        settings, seat = table.view.settings, table.seat
        is_short = seat is not None and seat.stack <= _SHORT_STACK_BLINDS * settings.stake
        boldness = _SHORT_STACK_BOLDNESS if is_short else self._boldness
        kind, amount = choose_action(
            self._dice, table.view.hand, table.own.cards, boldness, variant_of(settings)
        )
        if self._lifelike:
            await think(self._dice, settings)
        await table.act(kind, amount, turn=turn)


async def persist(work: Callable[[], Awaitable[T]]) -> T:
    """Do the work again after each fault that may pass."""
    while True:
        try:
            return await work()
        except Refusal as refusal:
            if not may_pass(refusal):
                raise
        await asyncio.sleep(_RETRY_S)
