"""Tournaments that run one after another while faults strike, and what their bots were told."""

import asyncio
import math
import secrets
import time
from contextlib import AsyncExitStack, contextmanager
from itertools import count
from random import Random

from riverlog.client import Client, Refusal
from riverlog.client.bots.bot import Bot
from riverlog.client.bots.complaints import describe
from riverlog.client.bots.tournament_bot import TournamentBot, persist
from riverlog.v1 import cashier_pb2
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.cashier_pb2_grpc import CashierServiceStub
from riverlog.v1.tournament_pb2_grpc import TournamentAdminServiceStub
from tests.chaos.staff import create_staff

AT_ONCE = 2
BUY_IN, FEE = 1_001, 100
_EARLY, _LATE = 8, 2
"""Of the early bots, the first withdraws. Every second bot enters again if it can."""
_ENTRY_S = 3
_END_WAIT_S = 180
_UNDONE = (
    reasons.REASON_TOKEN_INVALID,
    reasons.REASON_PLAYER_NOT_FOUND,
    reasons.REASON_NOT_ENOUGH_WIN,
    reasons.REASON_TOURNAMENT_NOT_FOUND,
    reasons.REASON_NOT_ENTERED,
    reasons.REASON_INVITATION_REQUIRED,
)
"""What a bot may be told once the database has gone back."""
_ALL = "SELECT table_id FROM riverlog_tournament.log_tables"


def plan_of(dice):
    """The guarantee is needed in some and not in others. A bot that is gone is soon absent."""
    return pb.TournamentPlan(
        name="Chaos",
        buy_in=BUY_IN,
        fee=FEE,
        guarantee=dice.choice((5, 20)) * BUY_IN,
        starts_ms=int(1000 * (time.time() + _ENTRY_S)),
        seats=3,
        starting_stack=3_000,
        levels=[{"small_blind": 10, "big_blind": 20, "ante": 20, "length_ms": 3_000}],
        late_entry_levels=1,
        re_entries=1,
        pace={
            "turn_ms": 5_000,
            "time_bank_ms": 0,
            "hand_pause_ms": 500,
            "street_pause_ms": 0,
            "call_ms": 0,
        },
    )


class Tournaments:
    """Leaving the block waits until every tournament is paid out."""

    def __init__(self, cluster, seed):
        self.errors = []
        self._results = []
        self._cluster = cluster
        self._seed = seed
        self._stopping = False
        self._signing_in = asyncio.Lock()

    async def __aenter__(self):
        self._password = await create_staff(self._cluster, "operator")
        self._operator = Client(self._cluster.grpc_address, patience_s=math.inf)
        await self._operator.sign_in("operator", self._password)
        channel = self._operator._world.channel
        self._admin = TournamentAdminServiceStub(channel)
        funds = cashier_pb2.FundHouseRequest(
            amount=10**9, reference=secrets.token_hex(8), why="Guarantees"
        )
        await self._operator._login.call(CashierServiceStub(channel).FundHouse, funds)
        self._playing = asyncio.gather(*map(self._play_series, range(AT_ONCE)))
        return self

    async def __aexit__(self, failure, *_):
        self._stopping = True
        try:
            if not failure:
                await self._wait_for_the_end()
        finally:
            self._playing.cancel()
            await asyncio.gather(self._playing, return_exceptions=True)
            await self._operator.close()

    async def _wait_for_the_end(self):
        waiting_for = "the bots' tournaments"
        try:
            async with asyncio.timeout(_END_WAIT_S):
                await self._playing
                # A step back of the database can bring back one that its bots have left.
                for (waiting_for,) in await self._cluster.fetch(_ALL):
                    while not (await self._look(waiting_for)).paid_out:  # noqa: ASYNC110
                        await asyncio.sleep(0.5)
        except TimeoutError:
            self.errors.append(f"Waited {_END_WAIT_S} s in vain for the end of {waiting_for}.")

    async def _look(self, tournament_id):
        return await self._as_operator(lambda: self._operator.tournaments.get(tournament_id))

    async def _as_operator(self, call):
        """A recovery ends the sessions of accounts with passwords."""
        while True:
            token = self._operator.refresh_token
            try:
                return await persist(call)
            except Refusal as refusal:
                if refusal.reason != reasons.REASON_TOKEN_INVALID:
                    raise
            async with self._signing_in:
                if self._operator.refresh_token == token:
                    await persist(lambda: self._operator.sign_in("operator", self._password))

    async def _play_series(self, series):
        for number in count():
            if self._stopping:
                return
            seed, era = f"{self._seed}/{series}/{number}", self._era()
            async with AsyncExitStack() as clients:
                bots = [
                    await clients.enter_async_context(
                        Client(self._cluster.grpc_address, patience_s=math.inf)
                    )
                    for _ in range(_EARLY + _LATE)
                ]
                await asyncio.gather(*(self._sign_up(client, era) for client in bots))
                listing = await self._announce(Random(seed))
                await asyncio.gather(
                    *(self._attend(bot, listing, n, seed, era) for n, bot in enumerate(bots))
                )

    async def _sign_up(self, client, era):
        await persist(lambda: client.create_guest(bot=True))
        with self._noting_refusals("A new bot", era):
            await persist(Bot(client, Random(0)).welcome_grant)

    async def _announce(self, dice):
        def create():
            request = pb.CreateTournamentRequest(
                command_id=secrets.token_hex(8), plan=plan_of(dice), why="Chaos"
            )
            return self._operator._login.call(self._admin.CreateTournament, request)

        while True:
            try:
                return (await self._as_operator(create)).tournament.listing
            except Refusal as refusal:
                if not refusal.error.field.endswith("starts_ms"):  # A fault has outlasted it.
                    raise

    async def _attend(self, client, listing, number, seed, era):
        dice, tournament_id = Random(f"{seed}/{number}"), listing.tournament_id
        if number >= _EARLY:
            await asyncio.sleep(listing.plan.starts_ms / 1000 + dice.random() - time.time())
        with self._noting_refusals(f"A bot in tournament {tournament_id}", era):
            bot = TournamentBot(client, dice)
            if entry := await bot.run(tournament_id, withdraws=number == 0, re_entries=number % 2):
                self._results.append((entry, era))

    @contextmanager
    def _noting_refusals(self, who, era):
        try:
            yield
        except Refusal as refusal:
            if not (self._has_gone_back(era) and refusal.reason in _UNDONE):
                self.errors.append(f"{who}: {describe(refusal)}")

    def sure_results(self):
        """The final entries that bots were told of, unless the database has gone back since."""
        return [entry for entry, era in self._results if not self._has_gone_back(era)]

    def _era(self):
        """A loss is noted a moment before the primary changes."""
        databases = self._cluster.databases
        return len(databases.losses), databases.primary

    def _has_gone_back(self, era):
        return bool(self._cluster.databases.losses) and era != self._era()
