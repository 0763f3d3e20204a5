"""Bots fill private tables, play a number of hands, cash out, and check that the WIN adds up.

Each seat has a client and a task of its own. A fault that the SDK rides out is no error, and nor is
what a recovery undoes. Anything else is reported, and a seat that cannot go on ends the run.
"""

import asyncio
from collections.abc import Callable
from itertools import repeat
from random import Random

from riverlog.client import Client, Refusal, Table
from riverlog.client.bots.bot import Bot, Broke
from riverlog.client.bots.complaints import describe, sdk_warnings_to
from riverlog.client.bots.games import mixed_options
from riverlog.client.bots.recount import Recount
from riverlog.client.bots.tally import Tally, Totals
from riverlog.client.bots.venue import Guest, Venue
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1.game_pb2 import GAME_UNSPECIFIED, Game, TableOptions
from riverlog.v1.lobby_pb2 import Room
from riverlog.v1.view_pb2 import Update

_PATIENCE_S = 60.0
_FIRST_CALL_PATIENCE_S = 15.0
_STALL_S = 120.0
_RECOUNT_S = 15.0
"""How long the history and lost welcome grants get to catch up after a recovery."""
_RECOUNT_PAUSE_S = 1.0
_ARRIVALS_AT_ONCE = 16
_TICK_S = 0.05


class Simulation:
    """`connect` makes a client with the given patience. Call `prepare`, and then `run`."""

    def __init__(
        self, connect: Callable[[float], Client], seed: int, on_error: Callable[[str], None]
    ) -> None:
        self.totals = Totals()
        self.stop = asyncio.Event()
        """Set it to have everybody cash out now."""
        self._connect = connect
        self._room = Room()
        self._first_guest_token = ""
        self._seed = seed
        self._on_error = on_error
        self._arrivals = asyncio.Semaphore(_ARRIVALS_AT_ONCE)
        self._seated: set[str] = set()
        self._venues: list[Venue] = []
        self._cut_off = False

    @property
    def table_ids(self) -> list[str]:
        """Without those that a recovery has undone."""
        return [venue.table_id for venue in self._venues if venue.table_id]

    async def prepare(self) -> None:
        """Find the room with the lowest stakes. Raises `Refusal` soon if no bot could play."""
        async with self._connect(_FIRST_CALL_PATIENCE_S) as client:
            await client.create_guest(bot=True)
            self._first_guest_token = client.refresh_token
            self._room = min(await client.rooms(), key=lambda room: room.min_stake)
            granted = await Bot(client, Random(self._seed)).welcome_grant()
        if granted < (least := self._room.min_stake * self._room.min_buy_in_stakes):
            message = (
                f"A new guest gets {granted:,} WIN, and the smallest buy-in is {least:,}. "
                "Bots need play money; see RIVERLOG_PLAY_MONEY and RIVERLOG_WELCOME_GRANT."
            )
            raise Refusal(reasons.REASON_NOT_ENOUGH_WIN, message, limit=granted)

    async def run(
        self,
        tables: int,
        seats: int,
        hands: int,
        *,
        game: Game.ValueType = GAME_UNSPECIFIED,
        mixed: bool = False,
    ) -> None:
        """With `mixed`, the tables have options, and any game unless one is named."""
        dice = Random(f"{self._seed}/options")
        options = (
            mixed_options(dice, self._room, game) if mixed else repeat(TableOptions(game=game))
        )
        with sdk_warnings_to(self._complain):
            async with asyncio.TaskGroup() as group:
                for number in range(1, tables + 1):
                    self._venues.append(venue := Venue(self._room, seats, next(options)))
                    for seat in range(1, seats + 1):
                        label = f"{seat} of table {number}"
                        group.create_task(self._fill_seat(label, venue))
                await self._await_hands(hands, tables * seats)
        try:
            if not self._cut_off:  # Else a wallet could not be read, which is an error already.
                await self._check_sum()
        except* (Refusal, TimeoutError) as faults:
            self._complain(f"The wallets could not be counted. {_describe(faults.exceptions[0])}")
        self.totals.recoveries = self._recoveries()

    async def _await_hands(self, hands: int, seats: int) -> None:
        loop, progress = asyncio.get_running_loop(), (0, 0)
        try:
            async with asyncio.timeout(_STALL_S) as stall:
                while not self.stop.is_set() and progress != (hands, seats):
                    await asyncio.sleep(_TICK_S)
                    if progress != (progress := (min(self.totals.hands, hands), len(self._seated))):
                        stall.reschedule(loop.time() + _STALL_S)
        except TimeoutError:
            self._complain(f"No hand has ended and no bot has sat down for {_STALL_S:.0f} s.")
        self.stop.set()

    async def _fill_seat(self, label: str, venue: Venue) -> None:
        """Keep one seat played, by a fresh guest each time that the last is broke."""
        dice = Random(f"{self._seed}/{label}")
        guest: Guest | None = None
        try:
            while not self.stop.is_set():
                async with self._connect(_PATIENCE_S) as client:
                    bot = Bot(client, dice)
                    async with self._arrivals:
                        if self.stop.is_set():
                            return
                        is_new = False
                        if guest is None or not await guest.resume(client):
                            guest, is_new = await self._sign_up(bot, venue), True
                    if await self._visit(bot, label, venue, guest, is_new=is_new):
                        venue.retired.append(guest)
                        guest = None
        except (Refusal, TimeoutError) as fault:
            self._cut_off = True
            self._fail(label, _describe(fault))

    async def _sign_up(self, bot: Bot, venue: Venue) -> Guest:
        guest = Guest(self._first_guest_token)
        self._first_guest_token = ""
        if not (guest.refresh_token and await guest.resume(bot.client)):
            await bot.client.create_guest(bot=True)
            guest = Guest(bot.client.refresh_token)
        venue.guests.append(guest)
        self.totals.players += 1
        return guest

    async def _visit(
        self, bot: Bot, label: str, venue: Venue, guest: Guest, *, is_new: bool
    ) -> bool:
        """Play until the guest has cashed out. Returns False if a refusal came first."""
        table, tables_lost = None, venue.tables_lost
        tally = Tally(bot.client.player_id, self.totals, self._complain)

        def observe(update: Update) -> None:
            venue.note(guest, update.table.recovery.id)
            tally.count(update)

        try:
            try:
                async with self._arrivals:
                    if is_new:
                        guest.granted = await bot.welcome_grant()
                    table = await venue.enter(bot)
                await self._sit(bot, table, venue, guest)
                is_new = False
                self._seated.add(label)
                while await self._play(bot, table, observe):
                    await self._sit(bot, table, venue, guest)
            except Broke:
                if is_new:
                    raise
            await self._cash_out(bot, table, venue, guest)
            return True
        except Broke:
            problem = "A new guest cannot pay a buy-in."
        except Refusal as refusal:
            if refusal.error.retryable:
                raise  # The stack is gone, and a cash-out would only wait as long again.
            if refusal.reason == reasons.REASON_TABLE_NOT_FOUND and table is None:
                venue.tables_lost += 1  # It went before its creator could watch it.
            problem = _describe(refusal)
        finally:
            self.totals.rebuys += bot.rebuys
            guest.granted += bot.refilled
        if table is not None:
            table.unwatch()
        # A refusal can come before the news of the recovery that caused it, so look afresh.
        before = guest.fate
        await self._call_back(venue, guest)
        if guest.fate == before and venue.tables_lost == tables_lost:
            self._fail(label, problem)
        return False

    async def _sit(self, bot: Bot, table: Table, venue: Venue, guest: Guest) -> None:
        venue.note(guest, recovery_id := table.view.recovery.id)
        if table.own.seat:
            return
        async with venue.calling_back:
            for retired in venue.retired[::-1]:
                if retired.recovery_id != recovery_id and not retired.gone:
                    await self._call_back(venue, retired)
        # A guest who is gone may still have a token and a wallet, but could never be counted.
        await bot.client.resume(bot.client.refresh_token)
        await bot.sit(table)

    async def _play(self, bot: Bot, table: Table, observe: Callable[[Update], None]) -> bool:
        """Play until the seat is gone. Returns whether the run goes on."""
        playing = asyncio.create_task(bot.play(table, observe))
        stopping = asyncio.create_task(self.stop.wait())
        try:
            await asyncio.wait((playing, stopping), return_when=asyncio.FIRST_COMPLETED)
            if not playing.done():
                await bot.leave(table)
            # The bot reads on until its seat is gone, so the last hand is counted too.
            async with asyncio.timeout(_PATIENCE_S):
                await playing
        finally:
            playing.cancel()
            stopping.cancel()
            await asyncio.gather(playing, stopping, return_exceptions=True)
        return not self.stop.is_set()

    async def _cash_out(self, bot: Bot, table: Table | None, venue: Venue, guest: Guest) -> None:
        async with asyncio.timeout(_PATIENCE_S):
            guest.cashed = await bot.cash_out(table)
        guest.stray_seats += bot.stray_seats
        if table is not None:
            venue.note(guest, table.view.recovery.id)

    async def _call_back(self, venue: Venue, guest: Guest, recount: Recount | None = None) -> None:
        """Cash the guest out again, if its account is still there."""
        async with self._arrivals, self._connect(_PATIENCE_S) as client:
            if not await guest.resume(client):
                return
            await self._cash_out(
                Bot(client, Random(self._seed)), await venue.watch(client), venue, guest
            )
            if recount is not None:
                await recount.add(client, guest.cashed)

    async def _check_sum(self) -> None:
        guests = [guest for venue in self._venues for guest in venue.guests]
        cashed = sum(guest.cashed for guest in guests)
        expected = sum(guest.granted for guest in guests) - self.totals.rake
        if cashed != expected or self._recoveries():
            # This also finds a recovery that came after the bots had stopped watching.
            recount, overdue = await self._recount(), asyncio.Event()
            asyncio.get_running_loop().call_later(_RECOUNT_S, overdue.set)
            while self._recoveries():
                cashed, expected = recount.cashed, recount.expected
                if cashed == expected or overdue.is_set():
                    break
                await asyncio.sleep(_RECOUNT_PAUSE_S)
                recount = await self._recount()
        if cashed != expected:
            self._complain(
                f"The bots' wallets hold {cashed:,} WIN, but their grants less the rake "
                f"come to {expected:,}."
            )
        if not self._recoveries():
            if any(guest.gone for guest in guests):
                self._complain("A bot's session has ended, though no table has recovered.")
            if any(guest.stray_seats for guest in guests):
                self._complain("A bot had a seat that it was never told of.")

    async def _recount(self) -> Recount:
        recount = Recount(raked=self._room.rake_bp > 0)
        async with asyncio.TaskGroup() as group:
            for venue in self._venues:
                for guest in venue.guests:
                    group.create_task(self._call_back(venue, guest, recount))
        return recount

    def _recoveries(self) -> int:
        return sum(len(venue.recovery_ids) + venue.tables_lost for venue in self._venues)

    def _fail(self, label: str, sentence: str) -> None:
        self._complain(f"Bot {label}: {sentence}")
        self.stop.set()

    def _complain(self, sentence: str) -> None:
        self.totals.errors += 1
        self._on_error(sentence)


def _describe(refusal: BaseException) -> str:
    if not isinstance(refusal, Refusal):
        return f"It was not paid out in time ({_PATIENCE_S:.0f} s)."
    return describe(refusal)
