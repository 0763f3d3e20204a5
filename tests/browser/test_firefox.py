"""The main path in Firefox. main_path.mjs is the player, and the SDK the opponent."""

import asyncio
import json
import shutil
import signal
from asyncio.subprocess import PIPE
from pathlib import Path

import pytest

from riverlog.v1.game_pb2 import ACTION_KIND_CALL, ACTION_KIND_CHECK
from tests.browser.playing import UNHURRIED_MS
from tests.harness.waiting import eventually

pytestmark = pytest.mark.long

MAIN_PATH = Path(__file__).with_name("main_path.mjs")
TABLE_NAME = "Foxhole"


@pytest.fixture(scope="module")
def room(start_stack):
    timing = {"turn_ms": UNHURRIED_MS, "hand_pause_ms": UNHURRIED_MS, "street_pause_ms": 0}
    return start_stack(timing=timing)


@pytest.fixture
async def player(room):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox-esr", path=".tools/bin")
    assert firefox, "firefox-esr is not on the PATH; `make test` installs it."
    command = ["node", MAIN_PATH, Path.cwd() / firefox, room.http_url, TABLE_NAME]
    process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
    yield process
    if process.returncode is None:
        process.send_signal(signal.SIGINT)  # Puppeteer then takes Firefox with it.
        await process.wait()


async def test_a_guest_sits_plays_reloads_and_verifies_the_deal(sdk, player):
    opponent = await sdk("Bình")
    table = await opponent.create_table("binh-dan", 1_000, 10_000, name=TABLE_NAME, seats=2)

    async def oppose():
        while await table.until(lambda table: table.turn or table.view.hand.over) and table.turn:
            await table.act(ACTION_KIND_CALL if table.seat.to_call else ACTION_KIND_CHECK)
        await eventually(opponent.hands)
        player.stdin.close()

    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(oppose())
        printed = await player.stdout.read()
        assert await player.wait() == 0

    seen = json.loads(printed)
    board = list(table.view.hand.board)
    assert "Firefox/" in seen["browser"]
    assert (seen["flop"], seen["board"], seen["pot"]) == (board[:3], board, "Pot 2,000")
    assert seen["heldAfterReload"] == seen["held"]
    assert seen["verdict"] == "The deal is valid"
    assert seen["errors"] == seen["layoutFaults"] == []
