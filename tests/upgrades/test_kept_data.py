"""What each release stored opens in this one. `kept/N` is format N, and is never changed.

To keep a new format, set RIVERLOG_KEEP_FORMAT to its number and run this file. The keys and
passwords in these folders were made for them alone.
"""

import asyncio
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from random import Random

import pytest

from riverlog.client import Client
from riverlog.client.bots.tournament_bot import TournamentBot
from riverlog.v1.care_pb2 import LIMIT_KIND_LOSS, LIMIT_PERIOD_WEEK
from riverlog.v1.tournament_pb2 import TournamentPlan
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.sealing import HoleCardSeal
from tests.audit.auditing import audit, audit_json
from tests.harness.backups import all_paid_out, dump, restore, secrets_of
from tests.harness.players import Game, Player
from tests.harness.stack import riverlog
from tests.harness.stored_events import events_of
from tests.harness.waiting import eventually

KEPT = Path(__file__).with_name("kept")
FORMATS = sorted(KEPT.iterdir())
ALL_ARCHIVED = "SELECT FROM riverlog_table.tables WHERE retired AND waiting_since_ms IS NULL"
NAME, PASSWORD = "Trần Thị Bích", "mật khẩu dài"


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
async def test_a_dump_loads_migrates_verifies_and_plays_on(
    start_stack, postgres_server, folder, tmp_path
):
    facts = json.loads((folder / "facts.json").read_text())
    archive = {}
    if (folder / "archive").exists():
        archive["archive_url"] = shutil.copytree(folder / "archive", tmp_path / "archive")
    stack = start_stack(
        postgres_dsn=restore(
            postgres_server, gzip.decompress((folder / "dump.sql.gz").read_bytes())
        ),
        kept_secrets=json.loads((folder / "secrets.json").read_text()),
        play_money=True,  # Its ledger has both grants and a deposit.
        **archive,
    )
    kept = ["--checkpoints", folder / "checkpoints.jsonl", "--public-key", folder / "key.txt"]
    report = audit_json(stack, "verify", *kept)
    assert (report["hands"], report["skipped"]) == (facts["hands"], [])
    exported = tomllib.loads(audit(stack, "export", "--format", "phh"))
    assert exported == tomllib.loads((folder / "hands.phhs").read_text())

    players = [Player(stack) for _ in facts["refresh_tokens"]]
    for player, token in zip(players, facts["refresh_tokens"], strict=True):
        await player.resume(token)
    game = Game(facts["table_id"], players)
    # A dump is a restore, so its hand is voided. Its sealed cards must open all the same.
    await game.until(lambda table: table.recovery.id and table.hand.turn.id)
    assert stack.sql("SELECT id <> '' FROM riverlog_table.latest_restore") == [(True,)]
    [voided] = events_of(stack, game.id, "hand_voided")
    [started] = [
        e.hand_started for e in events_of(stack, game.id, "hand_started") if e.hand == voided.hand
    ]
    seal = HoleCardSeal(KeyRing.parse(stack.settings("gateway")["RIVERLOG_HOLE_CARD_KEYS"]))
    dealt = sorted(started.players, key=lambda player: player.seat)
    opened = [list(seal.open(started.hand_id, p.seat, p.player_id, p.cards)) for p in dealt]
    assert opened == facts["cards"]
    await game.finish_hand()
    assert await game.cash_out() == facts["win"]
    if "tournament" in facts:
        await finish_tournament(stack, **facts["tournament"])
    await all_paid_out(stack)
    async with Client(stack.grpc_address) as client:
        await client.sign_in(NAME, PASSWORD)
        assert (await client.statement())[0].reference == "bank-1"
        if "break_until_ms" in facts:
            assert (await client.care.choices()).break_until_ms == facts["break_until_ms"]
            assert [limit.amount for limit in await client.care.limits()] == [777]
    for player in players:
        await player.close()


async def finish_tournament(stack, tournament_id, refresh_tokens):
    async def play(token):
        async with Client(stack.grpc_address) as client:
            await client.resume(token)
            return (await TournamentBot(client, Random(token)).play(tournament_id)).prize

    assert sorted(await asyncio.gather(*map(play, refresh_tokens))) == [0, 0, 3_000]


async def begin_tournament(stack):
    """Two tables: one in its first hand, and one with a player who waits for an opponent."""
    pace = {"turn_ms": 600_000, "hand_pause_ms": 0, "street_pause_ms": 0, "call_ms": 0}
    plan = TournamentPlan(
        name="Kept", buy_in=1_000, max_entries=3, seats=2, starting_stack=200, pace=pace
    )
    view, tokens = None, []
    for _ in range(plan.max_entries):
        async with Client(stack.grpc_address) as client:
            await client.create_guest()
            view = view or await client.tournaments.create_private(plan)
            await client.tournaments.enter(view.listing.tournament_id, view.invitation_code)
            tokens.append(client.refresh_token)
    return {"tournament_id": view.listing.tournament_id, "refresh_tokens": tokens}


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_a_bundle_and_an_export_still_open(folder):
    hands = json.loads((folder / "facts.json").read_text())["hands"]
    checked = riverlog("audit", "verify", "--bundle", folder / "all.bundle", "--json")
    assert (checked.returncode, json.loads(checked.stdout)["hands"]) == (0, hands)
    judged = riverlog("replay", folder / "hands.phhs", "--json")
    assert (judged.returncode, len(judged.stdout.splitlines())) == (0, hands)


if number := os.environ.get("RIVERLOG_KEEP_FORMAT"):

    async def test_keeping_a_new_format(start_stack, join):
        (archive := (folder := KEPT / number) / "archive").mkdir(parents=True)
        archiving = {"archive_url": archive, "archive_after_s": 1, "checkpoint_interval_s": 1}
        stack = start_stack(timing={"turn_ms": 600_000, "idle_ms": 100}, **archiving)
        cash = ("--tables", 2, "--seats", 4, "--hands", 20)
        for arguments in (
            cash,
            (*cash, "--game", "omaha", "--options", "mixed"),
            ("--tournament", 11),
        ):
            assert stack.cli("simulate", *arguments).returncode == 0
        funding = ("fund-house", 5_000, "--reference", "house-1", "--why", "Guarantees")
        assert stack.cli("admin", *funding).returncode == 0
        tournament = await begin_tournament(stack)
        async with Client(stack.grpc_address) as client:
            await client.register(NAME, PASSWORD)
            stack.cli("admin", "deposit", client.player_id, 123, "--reference", "bank-1")
            await client.care.set_limit(LIMIT_KIND_LOSS, LIMIT_PERIOD_WEEK, 777)
            break_until_ms = await client.care.take_break(876_600)
        players = [await join(stack), await join(stack)]
        game = await Game.start(players, no_pauses=True)
        await game.finish_hand()
        await game.act("RAISE", 1_500)
        await eventually(lambda: stack.sql(ALL_ARCHIVED))

        for name, arguments in {
            "checkpoints.jsonl": ["checkpoints"],
            "key.txt": ["public-key"],
            "hands.phhs": ["export", "--format", "phh"],
        }.items():
            (folder / name).write_text(audit(stack, *arguments))
        audit(stack, "bundle", folder / "all.bundle")
        facts = {
            "hands": audit_json(stack, "verify")["hands"],
            "table_id": game.id,
            "refresh_tokens": [player.refresh_token for player in players],
            "cards": [list((await player.look(game.id)).own.cards) for player in players],
            "win": 2_000_000,
            "break_until_ms": break_until_ms,
            "tournament": tournament,
        }
        (folder / "facts.json").write_text(json.dumps(facts, indent=2))
        (folder / "secrets.json").write_text(json.dumps(secrets_of(stack), indent=2))
        # Older psql releases do not know these two lines.
        portable = re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", dump(stack))
        (folder / "dump.sql.gz").write_bytes(gzip.compress(portable, mtime=0))
        buf = [Path(sys.executable).with_name("buf"), "build", "--exclude-source-info"]
        subprocess.run([*buf, "-o", folder / "protos.binpb"], check=True)  # noqa: ASYNC221
