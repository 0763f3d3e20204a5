"""One seed's run of tournaments: several at a time, one after another, while faults strike."""

import asyncio
import itertools
import math
from contextlib import nullcontext

import grpc

from riverlog.client import Refusal
from riverlog.client.bots.bot import Bot
from riverlog.client.bots.tournament_bot import TournamentBot, persist
from riverlog.status import refusal_of
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.account_pb2 import ROLE_OPERATOR
from riverlog.v1.cashier_pb2 import FundHouseRequest
from riverlog.v1.cashier_pb2_grpc import CashierServiceStub
from riverlog.v1.errors_pb2 import REASON_TOURNAMENT_NOT_FOUND, REASON_TOURNAMENT_OVER
from riverlog.v1.tournament_pb2_grpc import TournamentAdminServiceStub
from riverlog_runtime.rpc.callers import Caller
from tests.chaos.tournament_checks import parts, results_stand
from tests.simulator import faults
from tests.simulator.checks import check_run
from tests.simulator.cluster import NAMES_FOR_TOURNAMENTS, Cluster
from tests.simulator.recorder import Recorder
from tests.simulator.run import FAULTS_PER_RUN, Outcome, connector
from tests.simulator.safeguards import SAFEGUARDS
from tests.simulator.tournament_checks import check_tournaments, tournament_logs
from tests.simulator.world.host import World
from tests.simulator.world.loop import Process, VirtualLoop

_AT_ONCE = 3
_OPERATOR = Caller("operatoroperator", ROLE_OPERATOR)
_BETWEEN_FAULTS_S = 2.0
_LONGEST_STEP_BACK_S = 9.0
_END_WAIT_S = 600
"""After a restore no clock runs out for a while, and bots whose accounts it undid are gone."""


def run_tournament_seed(seed, fault_count=FAULTS_PER_RUN, without=None):
    loop = VirtualLoop()
    with SAFEGUARDS[without]() if without else nullcontext():
        return loop.run(_run(seed, fault_count, loop))


async def _run(seed, fault_count, loop):
    world = World(seed)
    dice, recorder = world.dice("scenario"), Recorder(world)
    world.database.synchronous = dice.random() < 0.5
    world.network.taps.append(recorder)
    cluster, struck = Cluster(world, {}, NAMES_FOR_TOURNAMENTS), 0
    with recorder.reading_logs():
        keeping_alive = asyncio.create_task(world.network.keep_alive())
        for name in cluster.names:
            cluster.start(name)
        organiser = Organiser(cluster, recorder)
        await organiser.fund_the_house()
        playing = asyncio.gather(*map(organiser.run_series, range(_AT_ONCE)))
        while struck < fault_count:
            await asyncio.sleep(dice.uniform(0, _BETWEEN_FAULTS_S))
            names = faults.draw(dice, faults.GROUPS_FOR_TOURNAMENTS)
            await faults.strike(names, cluster, recorder, dice)
            struck += len(names)
        wrong = await organiser.finish(playing)
        keeping_alive.cancel()
        for host in cluster.hosts.values():
            host.kill()
        await asyncio.sleep(0.1)

    logs = tournament_logs(world.database)
    hands, broken = check_run(cluster, recorder, check_tournaments, organiser.excuses(logs))
    wrong += broken + list(organiser.false_results(logs))
    wrong += [f"Audit has the finding {each}." for each in world.database.table("audit.findings")]
    wrong += [f"A service logged a traceback: {line}" for line in recorder.surprises]
    wrong += [f"A service crashed: {fault!r}" for fault in cluster.crashes()]
    wrong += [f"Nobody handled {fault!r}: {message}" for message, fault in loop.faults]
    played = sum(bool(parts(events, "started")) for events in logs.values())
    return Outcome(recorder.digest.hexdigest(), struck, hands, wrong, recorder.trace, {}, played)


class Organiser:
    """It calls the tournament service as the lobby does, since the simulator has no back office."""

    def __init__(self, cluster, recorder):
        self._cluster, self._recorder, self._world = cluster, recorder, cluster.world
        self._connect, self._numbers = connector(cluster.world), itertools.count()
        self._process, self._stopping = Process("organiser"), False
        self._admin = TournamentAdminServiceStub(self._channel("tournament:1"))
        self._wrong, self._results = [], {}
        self._undone = set()
        """The tournaments during which the database lost commits."""

    async def fund_the_house(self):
        funds = FundHouseRequest(amount=10**9, reference="house", why="Guarantees")
        await self._call(CashierServiceStub(self._channel("wallet:1")).FundHouse, funds)
        await asyncio.sleep(_LONGEST_STEP_BACK_S)

    async def run_series(self, number):
        dice = self._world.dice(f"series {number}")
        while not self._stopping:
            await self._run_one(dice)

    async def finish(self, playing):
        self._stopping = True
        unretired = self._world.database.table("tournament.unretired")
        try:
            async with asyncio.timeout(_END_WAIT_S):
                await self._release_what_came_back(playing, unretired)
                while unretired:  # noqa: ASYNC110
                    await asyncio.sleep(0.5)
        except TimeoutError:
            self._wrong.append(f"These tournaments have not ended: {sorted(unretired)}.")
        return self._wrong

    async def _release_what_came_back(self, playing, unretired):
        await playing
        for tournament_id in sorted(self._undone.intersection(unretired)):
            await self._cancel(tournament_id)

    def excuses(self, logs):
        tables = {d.table_id for t in self._undone for d in parts(logs.get(t, []), "directed")}
        known = {d.table_id for events in logs.values() for d in parts(events, "directed")}
        return lambda table_id: table_id in tables or table_id not in known

    def false_results(self, logs):
        for tournament_id, results in self._results.items():
            if tournament_id not in self._undone:
                yield from results_stand(logs[tournament_id], results)

    async def _run_one(self, dice):
        losses, tournament_id = self._losses(), ""
        bots = [
            TournamentBot(self._connect(math.inf), self._world.dice(f"bot {next(self._numbers)}"))
            for _ in range(dice.randint(4, 8))
        ]
        playing = []
        try:
            for bot in bots:
                await bot.client.create_guest(bot=True)
                await Bot(bot.client, dice).welcome_grant()
            plan = self._plan(dice, len(bots))
            tournament_id = await self._create(plan)
            playing = [asyncio.create_task(self._meddle(tournament_id, dice))]
            playing += [
                asyncio.create_task(self._play(bot, tournament_id, plan, dice)) for bot in bots
            ]
            await asyncio.wait(playing, return_when=asyncio.FIRST_EXCEPTION)
            self._results[tournament_id] = [t.result() for t in playing if t.done() and t.result()]
        except Refusal as refusal:
            if self._losses() == losses:
                self._wrong.append(f"A bot in {tournament_id} was refused: {refusal}")
            await self._cancel(tournament_id)
        finally:
            for task in playing:
                task.cancel()
            await asyncio.gather(*playing, return_exceptions=True)
            for bot in bots:
                await bot.client.close()
        self._world_may_undo(tournament_id, losses)

    def _world_may_undo(self, tournament_id, losses):
        """A step back can also bring back a tournament that has just ended."""

        def judge():
            if self._losses() > losses:
                self._undone.add(tournament_id)

        judge()
        asyncio.get_running_loop().call_later(_LONGEST_STEP_BACK_S, judge)

    def _losses(self):
        return sum(step.excuses_recovery for step in self._recorder.steps_back)

    def _plan(self, dice, bots):
        plan = pb.TournamentPlan(
            name="Simulated",
            buy_in=1_001,
            fee=dice.choice((0, 100)),
            guarantee=dice.choice((0, 0, 5_000, 20_000)),
            seats=dice.choice((2, 3, 3, 4)),
            starting_stack=200,
            levels=[{"small_blind": 10, "big_blind": 20, "ante": 20, "length_ms": 1_500}],
            prizes_bp=dice.choice(((), (4_000, 3_000, 2_000, 1_000))),
            once=True,
            pace={"turn_ms": 15_000, "time_bank_ms": 0, "street_pause_ms": 0, "call_ms": 0},
        )
        plan.pace.hand_pause_ms = dice.choice((0, 150))
        if dice.random() < 0.5:
            plan.max_entries = max(bots - 1, 4)  # So that entries race for the last seat.
        else:
            plan.late_entry_levels = plan.re_entries = 1
        return plan

    async def _create(self, plan):
        while True:
            if not plan.max_entries:
                plan.starts_ms = self._world.database.now_ms() + 1_000
            create = pb.CreateTournamentRequest(command_id=f"c{next(self._numbers)}", plan=plan)
            try:
                answer = await self._call(self._admin.CreateTournament, create)
                return answer.tournament.listing.tournament_id
            except Refusal as refusal:
                if refusal.error.field != "plan.starts_ms":  # A fault has outlasted it.
                    raise
                await asyncio.sleep(0.5)

    async def _play(self, bot, tournament_id, plan, dice):
        scheduled = bool(plan.starts_ms)
        await asyncio.sleep(dice.uniform(0, 1.2 if scheduled else 0.02))
        withdraws = scheduled and dice.random() < 0.2
        return await bot.run(tournament_id, withdraws=withdraws, re_entries=dice.randint(0, 1))

    async def _meddle(self, tournament_id, dice):
        roll = dice.random()
        await asyncio.sleep(dice.uniform(0, 2.5))
        if roll < 0.15:
            await self._cancel(tournament_id)
        elif roll < 0.3:
            pause = self._admin.PauseTournament, pb.PauseTournamentRequest, tournament_id
            await self._order(*pause, paused=True, command_id="pause")
            await asyncio.sleep(dice.uniform(0, 1))
            await self._order(*pause, paused=False, command_id="resume")

    async def _cancel(self, tournament_id):
        await self._order(self._admin.CancelTournament, pb.CancelTournamentRequest, tournament_id)

    async def _order(self, method, kind, tournament_id, **more):
        try:
            if tournament_id:
                await self._call(method, kind(tournament_id=tournament_id, why="A test", **more))
        except Refusal as refusal:
            if refusal.reason not in (REASON_TOURNAMENT_OVER, REASON_TOURNAMENT_NOT_FOUND):
                raise

    async def _call(self, method, request):
        metadata = self._cluster.hosts["wallet"].credential.metadata(_OPERATOR)

        async def call():
            try:
                return await method(request, metadata=metadata, timeout=10)
            except grpc.aio.AioRpcError as failure:
                raise refusal_of(failure, "A service") from None

        return await persist(call)

    def _channel(self, address):
        return self._world.network.channel(self._process, address)
