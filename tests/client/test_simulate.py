"""`riverlog simulate`, on a stack whose grants are so small that bots go broke."""

import asyncio
import json
import signal
import subprocess
from dataclasses import asdict
from random import Random

import pytest

from riverlog.client import Client
from riverlog.client.bots.simulation import Simulation
from riverlog.client.bots.strategy import choose_action
from riverlog.client.bots.tally import Tally, Totals
from riverlog.v1 import game_pb2 as game
from riverlog.v1.view_pb2 import HandView, Update
from tests.client.playing import logged
from tests.harness.stack import RIVERLOG, environment_with, riverlog
from tests.harness.stored_events import count_query, events_of
from tests.harness.waiting import eventually, wait_until

pytestmark = pytest.mark.long

ROOM = {"room_id": "raked", "name": "Raked", "min_stake": 500, "max_stake": 500, "rake_bp": 250}


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack(rooms=[ROOM], welcome_grant=8_000, refill_amount=5_000)


def hands_logged(stack):
    return stack.sql(count_query("hand_settled"))[0][0]


def assert_matches_the_log(stack, report):
    def events(kind):
        return [event for table in report["table_ids"] for event in logged(stack, table, kind)]

    hands = events("hand_settled")
    assert report["hands"] == len(hands)
    assert report["actions"] == len(events("player_acted"))
    assert report["side_pots"] == sum(len(hand.pots) - 1 for hand in hands)
    assert report["rake"] == sum(hand.rake for hand in hands)
    shown = (e for table in report["table_ids"] for e in events_of(stack, table, "cards_shown"))
    assert report["showdowns"] == len({(event.table_id, event.hand) for event in shown})
    bought = sum(event.amount for event in events("bought_in"))
    paid = sum(event.amount for event in events("cashed_out") + events("buy_in_returned"))
    assert bought == paid + report["rake"]


def test_the_report_matches_the_log(stack):
    finished = stack.cli("simulate", "--tables", 2, "--hands", 20, "--seed", 7, "--json")
    assert (finished.returncode, finished.stderr) == (0, "")
    report = json.loads(finished.stdout)
    assert (report["errors"], report["seed"]) == (0, 7)
    assert report["hands"] >= 20 and report["players"] >= 12
    assert_matches_the_log(stack, report)
    assert stack.sql("SELECT DISTINCT bot FROM riverlog_lobby.players WHERE role = 1") == [(True,)]


def test_it_rides_through_the_death_of_each_service_and_cashes_out_on_ctrl_c(stack):
    command = [*RIVERLOG, "simulate", "--tables", "1", "--hands", "1000000", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment_with(data_dir=stack.data_dir), **pipes) as run:
        try:
            for services in (["gateway", "lobby"], ["wallet", "table"], []):
                enough = hands_logged(stack) + 5
                wait_until(lambda n=enough: run.poll() or hands_logged(stack) >= n, timeout_s=90)
                for service in services:
                    stack.kill(service)
            run.send_signal(signal.SIGINT)
            output, errors = run.communicate(timeout=90)
        finally:
            run.kill()
    assert (run.returncode, errors) == (130, "Cashing out. Press Ctrl-C again to quit at once.\n")
    assert_matches_the_log(stack, json.loads(output))


async def start(connect, errors, seats=2):
    simulation = Simulation(connect, 1, errors.append)
    await simulation.prepare()
    running = asyncio.create_task(simulation.run(1, seats, 1_000_000))
    await eventually(lambda: simulation.totals.hands)
    return simulation, running


async def test_broke_bots_are_refilled_and_then_replaced(stack):
    errors = []
    simulation, running = await start(lambda _: Client(stack.grpc_address), errors, seats=6)
    totals = simulation.totals
    await eventually(
        lambda: (
            errors or (totals.players > 6 and totals.side_pots and totals.rebuys and totals.rake)
        ),
        timeout_s=150,
    )
    simulation.stop.set()
    await running
    assert errors == []
    assert_matches_the_log(stack, asdict(totals) | {"table_ids": simulation.table_ids})
    assert stack.sql("SELECT 1 FROM riverlog_wallet.transactions WHERE kind = 'refill' LIMIT 1")


async def test_win_that_does_not_add_up_is_an_error(stack):
    errors = []
    simulation, running = await start(lambda _: Client(stack.grpc_address), errors)
    simulation.totals.rake += 1
    simulation.stop.set()
    await running
    assert len(errors) == simulation.totals.errors == 1
    assert "wallets hold" in errors[0]


async def test_a_seat_that_a_bot_was_never_told_of_is_left_and_is_an_error(stack):
    errors = []
    simulation = Simulation(lambda _: Client(stack.grpc_address), 1, errors.append)
    await simulation.prepare()
    async with Client(stack.grpc_address) as second_device:
        await second_device.resume(simulation._first_guest_token)
        stray = await second_device.create_table("raked", 500, 5_000, private=True)
        await simulation.run(1, 2, 1)
        await stray.until(lambda table: table.seat is None)
    assert "A bot had a seat that it was never told of." in errors


async def test_it_ends_with_errors_when_the_stack_is_gone(link):
    errors, clients = [], []

    def connect(patience_s):
        clients.append(Client(link.address, patience_s=patience_s))
        return clients[-1]

    simulation, running = await start(connect, errors)
    for client in clients:
        client._login.patience_s = 1
    link.cut(stay_down=True)
    await running
    assert errors and len(errors) == simulation.totals.errors
    assert all("UNAVAILABLE" in error or "in time" in error for error in errors), errors


def test_a_time_out_and_a_missed_event_are_errors():
    errors, totals = [], Totals()
    tally = Tally("player", totals, errors.append)
    late = [{"seq": seq, "acted": {"seat": seq, "timed_out": True}} for seq in (3, 4)]
    tally.count(Update(snapshot=True, first_seq=1, last_seq=2, own={"seat": 3}))
    tally.count(Update(first_seq=3, last_seq=4, happenings=late))
    tally.count(Update(snapshot=True, first_seq=1, last_seq=9))
    tally.count(Update(first_seq=10, last_seq=10))
    assert totals.actions == 1 and len(errors) == 2
    assert "timed out" in errors[0] and "missed events after 4" in errors[1]


def test_a_snapshot_is_no_error_if_a_recovery_comes_with_it():
    errors = []
    tally, recovered = Tally("player", Totals(), errors.append), {"recovery": {"id": "first"}}
    tally.count(Update(snapshot=True, first_seq=1, last_seq=9))
    tally.count(Update(snapshot=True, first_seq=1, last_seq=4, table=recovered))
    tally.count(Update(first_seq=5, last_seq=6, table=recovered))
    assert errors == []
    tally.count(Update(snapshot=True, first_seq=1, last_seq=9, table=recovered))
    tally.count(Update(first_seq=10, last_seq=10, table=recovered))
    assert len(errors) == 1


@pytest.mark.parametrize(
    ("next_update", "complaints"),
    [
        ({"snapshot": True, "first_seq": 1, "table": {"recovery": {"id": "first"}}}, 0),
        ({"first_seq": 5}, 1),
    ],
)
def test_a_log_that_goes_back_must_recover_before_it_goes_on(next_update, complaints):
    errors = []
    tally = Tally("player", Totals(), errors.append)
    for last_seq in (9, 4):
        tally.count(Update(snapshot=True, first_seq=1, last_seq=last_seq))
    tally.count(Update(last_seq=6, **next_update))
    assert len(errors) == complaints


def test_the_same_seed_makes_the_same_choices_and_only_legal_ones():
    fold, call = {"kind": game.ACTION_KIND_FOLD}, {"kind": game.ACTION_KIND_CALL, "min_amount": 500}
    check, all_in = {"kind": game.ACTION_KIND_CHECK}, {"kind": game.ACTION_KIND_ALL_IN}
    bounds = {"min_amount": 1_000, "max_amount": 1_300}
    bet, raise_ = ({"kind": k, **bounds} for k in (game.ACTION_KIND_BET, game.ACTION_KIND_RAISE))

    def choices(actions):
        dice, hand = Random(1), HandView(total_pot=1_500, turn={"actions": actions})
        return [choose_action(dice, hand, ["Kh", "6d"], 0.2) for _ in range(300)]

    for actions in ([fold, call], [fold, call, raise_, all_in], [fold, check, bet, all_in]):
        made = choices(actions)
        assert made == choices(actions)
        assert {kind for kind, _ in made} == {a["kind"] for a in actions[check in actions :]}
        assert all(1_000 <= n <= 1_300 for kind, n in made if kind in (bet["kind"], raise_["kind"]))


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        ("--tables 0 --hands 1", "--tables must be at least 1, not 0."),
        ("--tables 1 --hands -5", "--hands must be at least 1, not -5."),
        ("--tables 1 --hands 1 --seats 10", "--seats must be 2 to 9, not 10."),
        ("--tables 900 --hands 1", "--tables can be at most 833."),
        ("--tables 1 --hands 1", "No stack is running"),
        ("--tables 1", "Give both --tables and --hands, or else --tournament."),
        ("--tournament 1", "--tournament must be 2 to 10,000, not 1."),
        ("--tournament 10001", "--tournament must be 2 to 10,000, not 10001."),
        ("--tournament 9 --tables 1", "--tables is for cash tables"),
        ("--tournament 9 --hands 1", "--hands is for cash tables"),
        ("--tournament 9 --options mixed", "--options mixed is for cash tables"),
    ],
)
def test_bad_arguments_get_a_sentence(tmp_path, arguments, sentence):
    finished = riverlog("simulate", "--json", *arguments.split(), data_dir=tmp_path)
    assert (finished.returncode, finished.stdout) == (2, "")
    assert sentence in finished.stderr and finished.stderr.count("\n") == 1
