"""Tournaments through the SDK, its bots and `riverlog simulate --tournament`."""

import asyncio
import json
import signal
import subprocess
from random import Random

import pytest

from riverlog.client import Client
from riverlog.client.bots.tournament_bot import TournamentBot
from riverlog.client.bots.tournament_simulation import TournamentSimulation, unsound_results
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.view_pb2 import SEAT_STATUS_SITTING_OUT
from tests.client.playing import GRANT, logged, refused
from tests.harness.stack import RIVERLOG, environment_with
from tests.harness.stored_events import count_query
from tests.harness.waiting import eventually, wait_until


def plan(entries, **pace):
    return pb.TournamentPlan(
        name="Friends",
        buy_in=1_000,
        max_entries=entries,
        seats=2,
        starting_stack=1_000,
        levels=[{"small_blind": 50, "big_blind": 100, "length_ms": 60_000}],
        pace={"hand_pause_ms": 0, "street_pause_ms": 0, "call_ms": 0, **pace},
    )


@pytest.fixture
def players(stack, guest):
    async def sign_up(count):
        clients = [await guest(stack.grpc_address) for _ in range(count)]
        for client in clients:
            await eventually(client.statement)
        return clients

    return sign_up


async def has(client, amount):
    return (await client.balance()).available == amount


async def test_friends_play_a_private_tournament_to_its_prizes(players):
    clients = await players(4)
    view = await clients[0].tournaments.create_private(plan(4))
    tournament_id, code = view.listing.tournament_id, view.invitation_code
    with refused("INVITATION_REQUIRED"):
        await clients[1].tournaments.enter(tournament_id)
    bots = [TournamentBot(client, Random(seed)) for seed, client in enumerate(clients)]

    results = await asyncio.gather(*(bot.run(tournament_id, code) for bot in bots))

    assert sum(entry.prize for entry in results) == 4_000 and any(bot.moves for bot in bots)
    standings = await clients[0].tournaments.standings(tournament_id)
    assert {e.entry_id: e.place for e in standings} == {e.entry_id: e.place for e in results}
    for client, entry in zip(clients, results, strict=True):
        await eventually(lambda c=client, e=entry: has(c, GRANT - 1_000 + e.prize))
    [listed] = await eventually(clients[0].tournaments.entries)
    assert listed.entry.entry_id == results[0].entry_id


async def test_a_withdrawal_or_a_cancellation_gives_the_buy_in_back(players):
    host, friend = await players(2)
    view = await host.tournaments.create_private(plan(3))
    tournament_id, code = view.listing.tournament_id, view.invitation_code
    withdrawn = await TournamentBot(friend, Random(1)).run(tournament_id, code, withdraws=True)
    await host.tournaments.enter(tournament_id)
    waiting = asyncio.create_task(anext(host.tournaments.play(tournament_id), None))
    await host.tournaments.cancel_private(tournament_id)

    assert withdrawn.status == pb.ENTRY_STATUS_REFUNDED and await waiting is None
    assert await TournamentBot(friend, Random(1)).enter(tournament_id, code) is None
    for client in (host, friend):
        await eventually(lambda client=client: has(client, GRANT))


@pytest.mark.long
async def test_a_bot_that_comes_late_sits_in_again(stack, players):
    clients = await players(2)
    view = await clients[0].tournaments.create_private(plan(2, turn_ms=1_000, time_bank_ms=0))
    tournament_id, bots = view.listing.tournament_id, [TournamentBot(c, Random(1)) for c in clients]
    for bot in bots:
        await bot.enter(tournament_id, view.invitation_code)
    [listing] = await eventually(lambda: clients[0].tournaments.tables(tournament_id))
    table = await anext(clients[0].tournaments.play(tournament_id))
    await table.until(lambda table: table.seat.status == SEAT_STATUS_SITTING_OUT)

    await asyncio.gather(*(bot.play(tournament_id) for bot in bots))

    assert logged(stack, listing.table_id, "sat_in")


@pytest.mark.long
async def test_a_simulation_that_is_stopped_before_the_start_calls_it_off(stack, players):
    errors, [onlooker] = [], await players(1)
    simulation = TournamentSimulation(lambda _: Client(stack.grpc_address), 1, errors.append)
    await simulation.prepare()
    running = asyncio.create_task(simulation.run(1_000))
    await eventually(lambda: simulation.totals.entries)
    simulation.stop.set()
    await running

    view = await onlooker.tournaments.get(invitation_code=simulation.view.invitation_code)
    assert (view.listing.cancellation, errors) == (pb.CANCELLATION_ORDERED, [])


def assert_adds_up(report, entries):
    assert (report["errors"], report["prize_pool"]) == (0, entries * report["buy_in"])
    assert len(report["places"]) == entries and report["places"][0]["place"] == 1
    assert sum(each["prize"] for each in report["places"]) == report["prize_pool"]


@pytest.mark.long
def test_simulate_gets_through_the_death_of_each_service(start_stack):
    stack = start_stack()

    def hands():
        return stack.sql(count_query("hand_started"))[0][0]

    done = stack.cli("simulate", "--tournament", 5, "--game", "omaha", "--json")
    assert (done.returncode, done.stderr) == (0, "")
    assert_adds_up(report := json.loads(done.stdout), 5)
    assert report["hands"] == hands()

    command = [*RIVERLOG, "simulate", "--tournament", "40", "--seats", "3", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment_with(data_dir=stack.data_dir), **pipes) as run:
        try:
            for services in (["tournament", "wallet"], ["gateway", "table"]):
                enough = hands() + 1
                wait_until(lambda n=enough: run.poll() or hands() >= n, timeout_s=90)
                for service in services:
                    stack.kill(service, signal.SIGKILL)
            assert run.poll() is None
            output, errors = run.communicate(timeout=150)
        finally:
            run.kill()
    assert (run.returncode, errors) == (0, "")
    assert_adds_up(json.loads(output), 40)


@pytest.mark.parametrize(
    ("results", "faults"),
    [
        ([(1, 200), (2, 50), (2, 50)], 0),
        ([(1, 300), (3, 0), (3, 0)], 1),
        ([(1, 150), (1, 150), (3, 0)], 1),
        ([(1, 301), (2, 0), (3, 0)], 1),
        ([(1, 300), (2, 0)], 1),
    ],
    ids=["a tie", "a gap", "two winners", "too much", "an entry missing"],
)
def test_results_that_do_not_add_up_are_errors(results, faults):
    listing = pb.TournamentListing(
        status=pb.TOURNAMENT_STATUS_FINISHED, plan={"buy_in": 100}, prize_pool=300
    )
    standings = [pb.Entry(place=place, prize=prize, final=True) for place, prize in results]
    assert len(list(unsound_results(listing, standings, 3))) == faults
