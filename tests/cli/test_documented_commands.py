"""The shell commands of the manual's pages, run as they stand."""

import json

import pytest
from pydantic import TypeAdapter

from riverlog_lobby.settings import RoomSettings
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.tokens import public_ring
from riverlog_runtime.tables.timing import TimingSettings
from tests.audit.auditing import audit, audit_json
from tests.harness.manual import blocks, filled_in, shell
from tests.harness.players import Game
from tests.harness.waiting import eventually

pytestmark = pytest.mark.long


def test_openssl_makes_a_pair_of_token_keys(tmp_path):
    made = shell(blocks("running.md", "Services one by one")[-1], tmp_path)
    signing, public = made.stdout.splitlines()
    assert public_ring(KeyRing.parse(signing)).to_setting() == public


def test_the_example_rooms_and_clocks_are_valid(tmp_path):
    [script] = blocks("lobby.md", "Rooms and clocks")
    printed = shell(f'{script}echo "[$RIVERLOG_ROOMS, $RIVERLOG_TIMING]"', tmp_path).stdout
    kind = TypeAdapter(tuple[list[RoomSettings], TimingSettings])
    [room], timing = kind.validate_json(printed)
    assert room.timing != TimingSettings() != timing


async def test_an_auditor_follows_a_complaint_and_keeps_checkpoints(start_stack, join, tmp_path):
    stack = start_stack(checkpoint_interval_s=1, timing={"hand_pause_ms": 600_000})
    game = await Game.start([await join(stack), await join(stack)], [50_000] * 2)
    await game.act("RAISE", 25_000)
    await game.act("CALL")
    await game.act("BET", 500)
    await game.act("FOLD")
    await eventually(lambda: audit_json(stack, "search")["hands"] and audit(stack, "checkpoints"))
    local = {"RIVERLOG_DATA_DIR": str(stack.data_dir)}

    [script] = blocks("audit.md", "From a complaint to a verified hand")
    ids = {"PLAYER_ID": game.players[1].id, "HAND_ID": f"{game.id}-1", "TABLE_ID": game.id}
    assert "1 ok" in shell(filled_in(script, **ids), tmp_path, local).stdout
    shell(*blocks("audit.md", "Checkpoints"), tmp_path, local)
    assert json.loads((tmp_path / "checkpoints.jsonl").read_text().splitlines()[0])["number"] == 1
