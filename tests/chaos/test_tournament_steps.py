"""A process is killed at a chosen step of an entry, a move or a payout. A proxy holds that step."""

import asyncio
import math

import pytest

from riverlog.client import Client
from riverlog.client.bots.tournament_simulation import TournamentSimulation
from riverlog.v1.game_pb2 import LEAVE_REASON_MOVED
from riverlog.v1.tournament_events_pb2 import MoneyMoved, TournamentEvent
from tests.chaos import checks, tournament_checks
from tests.chaos.appends import append_of
from tests.chaos.cluster import Cluster
from tests.harness.proxy import pg_text

pytestmark = [pytest.mark.long, pytest.mark.timeout(300)]

ENTRIES, SEATS = 6, 3


def tournament_logs(kind, where=lambda _: True):
    return "tournament-postgres", [append_of(kind, where, TournamentEvent)]


def table_logs(kind, where=lambda _: True):
    return "table-postgres", [append_of(kind, where)]


def wallet_posts(kind):
    return "wallet-postgres", [pg_text(kind), b"COMMIT"]


STEPS = {
    "an entry is asked for": tournament_logs("entry_requested"),
    "an entry is held": wallet_posts("buy_in"),
    "the hold is noted": tournament_logs("hold_answered"),
    "an entry is seated": table_logs("seated"),
    "an entry is taken": wallet_posts("entry_taken"),
    "a move is ordered": tournament_logs("directed", lambda d: d.directive.HasField("keep")),
    "a player is lifted": table_logs("unseated", lambda left: left.reason == LEAVE_REASON_MOVED),
    "a player is carried": tournament_logs("heard", lambda heard: heard.report.lifted),
    "a moved player is seated": table_logs("seated", lambda sat: sat.entrant.just_moved),
    "a prize is ordered": tournament_logs("money_moved", lambda m: m.kind == MoneyMoved.KIND_PRIZE),
    "a prize is paid": wallet_posts("prize"),
}
KEEPS = {"before": "request", "after": "answer"}
# The process that commits a step dies on either side of it. Others die while it is under way.
CASES = [
    *((line.split("-")[0], when, step) for step, (line, _) in STEPS.items() for when in KEEPS),
    ("tournament", "after", "an entry is held"),
    ("tournament", "after", "a player is lifted"),
    ("tournament", "after", "a moved player is seated"),
    ("tournament", "after", "a prize is paid"),
    ("table", "after", "a player is carried"),
    ("table", "after", "a prize is ordered"),
    ("wallet", "after", "a player is lifted"),
]


@pytest.fixture(scope="module")
async def cluster(tmp_path_factory):
    async with Cluster(tmp_path_factory.mktemp("tournament-steps"), {}) as cluster:
        yield cluster


@pytest.mark.parametrize(("victim", "when", "step"), CASES)
async def test_a_crash_loses_no_chip_and_no_win(cluster, victim, when, step):
    await cluster.start()
    errors, (line, markers) = [], STEPS[step]
    simulation = TournamentSimulation(
        lambda _: Client(cluster.grpc_address, patience_s=math.inf), 1, errors.append
    )
    await simulation.prepare()
    trap = cluster.proxies[line].trap(*markers, keeps=KEEPS[when])
    playing = asyncio.create_task(simulation.run(ENTRIES, seats=SEATS))
    springing = asyncio.create_task(trap.sprung.wait())
    try:
        await asyncio.wait((playing, springing), return_when=asyncio.FIRST_COMPLETED)
        assert trap.sprung.is_set(), errors
        await cluster.end(f"{victim}-0")
        trap.cut()
        await cluster.start(f"{victim}-0")
        await playing
    finally:
        cluster.proxies[line].traps.clear()
        playing.cancel()
        springing.cancel()

    assert errors == []
    events = tournament_checks.logs_of(cluster)[simulation.tournament_id]
    assert len(tournament_checks.held_entries(events)) == ENTRIES
    assert list(tournament_checks.check_tournament(cluster, events, simulation.standings)) == []
    tables = tournament_checks.table_logs(cluster, events)
    last = max((e for log in tables for e in log if e.HasField("unseated")), key=chips_taken)
    assert chips_taken(last) == ENTRIES * events[0].announced.plan.starting_stack
    assert list(checks.no_tracebacks(cluster)) == []


def chips_taken(event):
    return event.unseated.entrant.stack


async def test_the_audit_finds_nothing_in_all_that(cluster):
    await cluster.start()
    assert await checks.audit_findings(cluster) == []
