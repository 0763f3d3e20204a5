"""A data folder that is started again goes on with its hand, and a copy of it does not."""

import os
import shutil
import time

import pytest

from riverlog.v1 import game_pb2
from riverlog_cli.local.copy_detection import Stamp
from tests.harness.players import Game, Player

pytestmark = [pytest.mark.long, pytest.mark.timeout(300)]


async def test_a_copy_deals_no_card_that_was_seen_after_it_was_made(start_stack, tmp_path):
    stack = start_stack(own_servers=True, timing={"turn_ms": 3_600_000, "hand_pause_ms": 0})
    players = [Player(stack), Player(stack)]
    for player in players:
        await player.sign_up("")
    game = await Game.start(players)
    await game.turn()
    before = await game.view()

    async def start_again():
        stack.start()
        for player in players:
            await player.close()
            player.connect(stack)

    stack.stop()
    shutil.copytree(stack.data_dir, tmp_path / "copy")
    await start_again()
    assert (await game.view()).hand.commitment == before.hand.commitment
    await game.act("FOLD")
    second = await game.until(lambda table: table.hand.number == 2)
    assert second.hand.commitment == before.next_commitment and not second.HasField("recovery")

    stack.stop()
    shutil.rmtree(stack.data_dir)
    shutil.move(tmp_path / "copy", stack.data_dir)
    await start_again()
    table = await game.until(lambda table: table.hand.number == 2)
    assert table.recovery.doubt == game_pb2.DOUBT_OTHER_DATABASE
    assert table.hand.commitment not in (second.hand.commitment, second.next_commitment)
    assert {seat.stack + seat.bet for seat in table.seats} == {20_000}
    assert stack.sql("SELECT id <> '' FROM riverlog_table.latest_restore") == [(True,)]
    for player in players:
        await player.close()


def stamp_in(folder):
    return Stamp(folder / "stamp", folder / "postgres")


def test_a_stamp_tells_a_copy_from_a_folder_that_was_moved(tmp_path, monkeypatch):
    (folder := tmp_path / "data").mkdir()
    assert not stamp_in(folder).is_copy()
    stamp_in(folder).write()
    folder = folder.rename(tmp_path / "moved")
    assert not stamp_in(folder).is_copy()
    assert stamp_in(shutil.copytree(folder, tmp_path / "copy")).is_copy()

    # Written a minute ago, and now put back over itself with its times kept.
    then = time.time() - 60
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: then)
        stamp_in(folder).write()
    os.utime(folder / "stamp", (then, then))
    assert stamp_in(folder).is_copy()
