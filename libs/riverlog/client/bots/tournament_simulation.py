"""Bots play one private sit-and-go to its end, and check that its prizes reach their wallets.

Each entry has a client and a task of its own. Bots try for ever through faults, so the run ends
early only if one is refused for good, or if nothing has happened for a long time.
"""

import asyncio
import contextlib
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from riverlog.client import Client, Refusal
from riverlog.client.bots.bot import Bot
from riverlog.client.bots.complaints import describe, sdk_warnings_to
from riverlog.client.bots.tournament_bot import TournamentBot, persist
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.game_pb2 import GAME_UNSPECIFIED, Game
from riverlog.v1.view_pb2 import Update

BUY_IN = 1_000
_STARTING_STACK = 10_000
_FIRST_LEVEL = pb.Level(small_blind=25, big_blind=50, ante=50, length_ms=6_000)
"""The others double it."""
_FIRST_CALL_PATIENCE_S = 15.0
_STALL_S = 120.0
_CANCEL_S = 5.0
_ARRIVALS_AT_ONCE = 16
_TICK_S = 0.25


@dataclass(slots=True)
class TournamentTotals:
    entries: int = 0
    buy_in: int = BUY_IN
    prize_pool: int = 0
    hands: int = 0
    moves: int = 0
    time_outs: int = 0
    errors: int = 0


@dataclass(slots=True)
class _Entrant:
    player_id: str
    refresh_token: str
    granted: int


class TournamentSimulation:
    """`connect` makes a client with the given patience. Call `prepare`, and then `run`."""

    def __init__(
        self, connect: Callable[[float], Client], seed: int, on_error: Callable[[str], None]
    ) -> None:
        self.totals = TournamentTotals()
        self.stop = asyncio.Event()
        """Set it to give up. A tournament that has not started is then called off."""
        self.view = pb.TournamentView()
        self.standings: list[pb.Entry] = []
        """Empty until all is paid out."""
        self.entries_out = 0
        self._connect = connect
        self._seed = seed
        self._on_error = on_error
        self._creator_token = ""
        self._arrivals = asyncio.Semaphore(_ARRIVALS_AT_ONCE)
        self._entrants: list[_Entrant] = []
        self._wallets_checked = 0
        self._last_hands: Counter[str] = Counter()

    @property
    def tournament_id(self) -> str:
        return self.view.listing.tournament_id

    async def prepare(self) -> None:
        """Raises `Refusal` soon if no bot could play."""
        async with self._connect(_FIRST_CALL_PATIENCE_S) as client:
            await client.create_guest(bot=True)
            self._creator_token = client.refresh_token
            granted = await Bot(client, Random(self._seed)).welcome_grant()
        if granted < BUY_IN:
            message = (
                f"A new guest gets {granted:,} WIN, and the buy-in is {BUY_IN:,}. "
                "Bots need play money; see RIVERLOG_PLAY_MONEY and RIVERLOG_WELCOME_GRANT."
            )
            raise Refusal(reasons.REASON_NOT_ENOUGH_WIN, message, limit=granted)

    async def run(
        self, entries: int, *, seats: int = 9, game: Game.ValueType = GAME_UNSPECIFIED
    ) -> None:
        async with self._connect(math.inf) as creator:
            with sdk_warnings_to(self._complain):
                playing = asyncio.create_task(self._play(creator, _plan(entries, seats, game)))
                try:
                    await self._watch_over(playing)
                finally:
                    playing.cancel()
                    await asyncio.wait([playing])
            if not playing.cancelled():
                playing.result()
            if self.tournament_id and self.totals.entries < entries:
                with contextlib.suppress(Refusal, TimeoutError):
                    async with asyncio.timeout(_CANCEL_S):
                        await creator.tournaments.cancel_private(self.tournament_id)

    async def _watch_over(self, playing: asyncio.Task[None]) -> None:
        totals, progress, quiet_s = self.totals, 0, 0.0
        while not (playing.done() or self.stop.is_set()):
            await asyncio.wait([playing], timeout=_TICK_S)
            steps = totals.entries + totals.hands + self.entries_out + self._wallets_checked
            progress, quiet_s = steps, (quiet_s + _TICK_S if steps == progress else 0.0)
            if quiet_s >= _STALL_S:
                self._fail(f"No bot has entered, been dealt in or been paid for {_STALL_S:.0f} s.")

    async def _play(self, creator: Client, plan: pb.TournamentPlan) -> None:
        tournaments = creator.tournaments
        try:
            await persist(partial(creator.resume, self._creator_token))
            self.view = await persist(partial(tournaments.create_private, plan))
            async with asyncio.TaskGroup() as bots:
                for number in range(1, plan.max_entries + 1):
                    bots.create_task(self._play_entry(number))
            while not self.view.paid_out:
                await asyncio.sleep(_TICK_S)
                self.view = await persist(partial(tournaments.get, self.tournament_id))
            self.totals.prize_pool = self.view.listing.prize_pool
            self.standings = await persist(
                partial(tournaments.standings, self.tournament_id, limit=plan.max_entries + 1)
            )
            for sentence in unsound_results(self.view.listing, self.standings, plan.max_entries):
                self._complain(sentence)
            prizes = {entry.player_id: entry.prize for entry in self.standings}
            async with asyncio.TaskGroup() as checks:
                for each in self._entrants:
                    checks.create_task(self._check_wallet(each, prizes.get(each.player_id, 0)))
        except* Refusal as refusals:
            [refusal, *_] = refusals.exceptions
            self._fail(describe(refusal) if isinstance(refusal, Refusal) else str(refusal))

    async def _play_entry(self, number: int) -> None:
        dice = Random(f"{self._seed}/{number}")
        async with contextlib.AsyncExitStack() as resources:
            async with self._arrivals:
                client = await resources.enter_async_context(self._connect(math.inf))
                bot = TournamentBot(client, dice, observe=self._count_hands)
                await persist(partial(client.create_guest, bot=True))
                granted = await persist(Bot(client, dice).welcome_grant)
                if not await bot.enter(self.tournament_id, self.view.invitation_code):
                    self._fail(f"Bot {number} found no room in the tournament.")
                    return
                self._entrants.append(_Entrant(client.player_id, client.refresh_token, granted))
                self.totals.entries += 1
            await bot.play_until_out(self.tournament_id)
        self.entries_out += 1
        self.totals.moves += bot.moves
        self.totals.time_outs += bot.time_outs

    def _count_hands(self, update: Update) -> None:
        """A table numbers its hands from 1, so this also counts those that no bot saw."""
        if (new := update.table.hand.number - self._last_hands[update.table_id]) > 0:
            self._last_hands[update.table_id] += new
            self.totals.hands += new

    async def _check_wallet(self, entrant: _Entrant, prize: int) -> None:
        async with self._arrivals, self._connect(math.inf) as client:
            await persist(partial(client.resume, entrant.refresh_token))
            balance = await persist(client.balance)
        self._wallets_checked += 1
        expected = entrant.granted - BUY_IN + prize
        if (balance.available, balance.at_tables) != (expected, 0):
            self._complain(
                f"Player {entrant.player_id} has {balance.available:,} WIN, and "
                f"{balance.at_tables:,} in escrow, but should have {expected:,} and none."
            )

    def _fail(self, sentence: str) -> None:
        self._complain(sentence)
        self.stop.set()

    def _complain(self, sentence: str) -> None:
        self.totals.errors += 1
        self._on_error(sentence)


def unsound_results(
    listing: pb.TournamentListing, standings: Sequence[pb.Entry], entries: int
) -> Iterator[str]:
    """A sentence for each thing that is wrong with a tournament that `entries` have paid for."""
    if listing.status != pb.TOURNAMENT_STATUS_FINISHED:
        yield "The tournament ended with no winner."
        return
    if len(standings) != entries or not all(entry.final for entry in standings):
        yield f"{sum(entry.final for entry in standings):,} of {entries:,} entries have a place."
    places = sorted(entry.place for entry in standings)
    # Entries that tie all have the best of their places.
    if any(place not in (n + 1, places[n - 1] if n > 1 else -1) for n, place in enumerate(places)):
        yield "The places have a gap, or there is not just one winner."
    pool = max(entries * listing.plan.buy_in, listing.plan.guarantee)
    if not (paid := sum(entry.prize for entry in standings)) == listing.prize_pool == pool:
        yield f"The prizes are {paid:,} WIN and the pool {listing.prize_pool:,}, not {pool:,}."


def _plan(entries: int, seats: int, game: Game.ValueType) -> pb.TournamentPlan:
    return pb.TournamentPlan(
        name="Simulation",
        buy_in=BUY_IN,
        max_entries=entries,
        seats=seats,
        game=game,
        starting_stack=_STARTING_STACK,
        levels=[_FIRST_LEVEL],
        pace=pb.Pace(hand_pause_ms=0, street_pause_ms=0, call_ms=0),
    )
