"""The main path in Firefox. main_path.mjs is the player, and the SDK the opponent."""

import asyncio
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from riverlog.v1.game_pb2 import ACTION_KIND_CALL, ACTION_KIND_CHECK
from tests.browser.playing import UNHURRIED_MS

MAIN_PATH = Path(__file__).with_name("main_path.mjs")


@pytest.fixture(scope="module")
def room(start_stack):
    timing = {"turn_ms": UNHURRIED_MS, "hand_pause_ms": UNHURRIED_MS, "street_pause_ms": 0}
    return start_stack(timing=timing)


def play_in_firefox(url, table_name):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox-esr", path=".tools/bin")
    assert firefox, "firefox-esr is not on the PATH; `make test` installs it."
    command = ["node", MAIN_PATH, Path(firefox).absolute(), url, table_name]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


async def check_or_call(table):
    while True:
        await table.until(lambda table: table.turn)
        await table.act(ACTION_KIND_CALL if table.seat.to_call else ACTION_KIND_CHECK)


async def test_a_guest_sits_plays_reloads_and_verifies_the_deal(room, sdk):
    opponent = await sdk("Bình")
    table = await opponent.create_table("binh-dan", 1_000, 10_000, name="Foxhole", seats=2)
    async with asyncio.TaskGroup() as tasks:
        playing = tasks.create_task(check_or_call(table))
        seen = await asyncio.to_thread(play_in_firefox, room.http_url, "Foxhole")
        playing.cancel()

    await table.until(lambda table: table.view.hand.over)
    board = list(table.view.hand.board)
    assert "Firefox/" in seen["browser"]
    assert (seen["flop"], seen["board"], seen["pot"]) == (board[:3], board, "Pot 2,000")
    assert seen["heldAfterReload"] == seen["held"]
    assert seen["verdict"] == "The deal is valid"
    assert seen["errors"] == seen["layoutFaults"] == []
