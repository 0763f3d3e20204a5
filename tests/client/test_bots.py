"""The bots of `riverlog up --bots`, and the example bot playing against them."""

import asyncio
import json
import signal
import stat
import subprocess
import sys
from contextlib import aclosing
from pathlib import Path

import pytest

from riverlog.v1 import tournament_pb2, view_pb2
from riverlog_cli.commands.bots import AccountsFile
from tests.client.playing import logged
from tests.harness.stack import environment_with
from tests.harness.waiting import eventually

EXAMPLE = Path(__file__).parents[2] / "examples" / "bot.py"
# The bots think for at most half a turn, and the time bank covers a slow machine.
TIMING = {"turn_ms": 100, "hand_pause_ms": 50, "street_pause_ms": 1}


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack("--bots", 4, timing=TIMING)


@pytest.fixture
async def table(stack, guest):
    """The bots' table, as a spectator sees it once all four are seated."""
    client = await guest(stack.grpc_address)
    [listing] = await eventually(client.tables)
    table = await client.watch(listing.table_id)
    await table.until(lambda table: len(bots_at(table)) == len(table.view.seats) == 4)
    return table


def bots_at(table):
    return {seat.player_id: seat for seat in table.view.seats if seat.bot}


async def next_hand(table):
    number = table.view.hand.number
    await table.until(lambda table: table.view.hand.number > number + 1)


async def test_the_example_plays_against_labelled_bots_and_cashes_out(stack, table):
    assert (table.view.settings.stake, table.view.settings.seats) == (500, 6)
    assert "Quốc Bảo" in {seat.name for seat in table.view.seats}
    regulars = bots_at(table).keys()
    finished = await asyncio.to_thread(
        subprocess.run,
        [sys.executable, EXAMPLE, stack.grpc_address],
        env=environment_with(),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (finished.returncode, finished.stderr) == (0, "")
    [left] = [out for out in logged(stack, table.id, "cashed_out") if out.player_id not in regulars]
    lines = finished.stdout.splitlines()
    assert all(line.startswith("Hand ") for line in lines)
    assert len(lines) >= 5 or (lines and left.amount < 500)


async def test_after_a_restart_they_have_the_same_accounts_and_sit_back_in(stack, table, connect):
    before, file = bots_at(table).keys(), stack.data_dir / "bots.json"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    tokens = json.loads(file.read_text())
    stack.kill("bots", signal.SIGTERM)
    second_device = await connect(stack.grpc_address)
    await second_device.resume(tokens["0"])
    await (await second_device.watch(table.id)).sit_out()
    await next_hand(table)
    playing = view_pb2.SEAT_STATUS_PLAYING
    await table.until(lambda table: bots_at(table)[second_device.player_id].status == playing)
    assert bots_at(table).keys() == before and json.loads(file.read_text()) == tokens
    assert stack.log("bots") == ""


async def test_a_bot_stands_up_when_people_fill_the_table(stack, table, guest):
    people = [await (await guest(stack.grpc_address)).watch(table.id) for _ in range(2)]

    async def sit_and_watch(seat):
        await seat.take_seat(5_000)
        await seat.sit_out()
        await seat.until(lambda seat: seat.turn or not seat.seat.dealt_in)
        if turn := seat.turn:
            await seat.act(turn.actions[0].kind)

    await asyncio.gather(*map(sit_and_watch, people))
    await table.until(lambda table: (len(bots_at(table)), len(table.view.seats)) == (3, 5))
    for seat in people:
        await seat.leave()
    await table.until(lambda table: len(bots_at(table)) == len(table.view.seats) == 4)


@pytest.mark.long
async def test_bots_fill_a_sit_and_go_for_a_person_and_play_on_after_a_restart(stack, table, guest):
    person, bot = await guest(stack.grpc_address), await guest(stack.grpc_address, bot=True)
    [listing] = await eventually(person.tournaments.listings)
    for client in (bot, person):
        await eventually(lambda client=client: client.statement())
    await person.tournaments.enter(listing.tournament_id)
    async with aclosing(person.tournaments.play(listing.tournament_id)) as tables:
        seat = await anext(tables)
        await seat.sit_out()
        await seat.until(lambda seat: len(bots_at(seat)) == listing.plan.max_entries - 1)

    async def its_successor():
        return (await person.tournaments.get(listing.tournament_id)).next_tournament_id

    await bot.tournaments.enter(successor := await eventually(its_successor))
    stack.kill("bots", signal.SIGTERM)
    seat.unwatch()
    async for update in await person.watch(seat.id):
        if any(happening.acted.paid for happening in update.happenings):
            break
    await next_hand(table)
    waiting = (await bot.tournaments.get(successor)).listing
    assert (waiting.status, waiting.entries) == (tournament_pb2.TOURNAMENT_STATUS_OPEN, 1)
    assert stack.log("bots") == ""


@pytest.mark.parametrize("contents", ["", "[1]", '{"x": "y"}', "\udcff"])
def test_a_damaged_accounts_file_gives_new_accounts(tmp_path, contents):
    path = tmp_path / "bots.json"
    path.write_text(contents, errors="surrogateescape")
    AccountsFile(path).keep(3, "token")
    assert AccountsFile(path).tokens == {3: "token"}
