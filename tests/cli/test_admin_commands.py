"""Each of the operator's commands, on a running stack."""

import asyncio
import json
import signal
import subprocess

import nats
import pytest

from riverlog.client import Client, Refusal
from riverlog.v1 import errors_pb2, game_pb2
from riverlog.v1.events_pb2 import Event
from riverlog.v1.stream_pb2 import TableBatch
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.nats.bus import TABLE_STREAM, table_subject
from tests.audit.auditing import audit_json
from tests.harness.players import WELCOME_GRANT, Game
from tests.harness.stack import RIVERLOG, environment_with, riverlog
from tests.harness.stored_events import events_of, rewrite
from tests.harness.waiting import eventually

STRONG = "mực tàu, giấy đỏ bên phố"


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack(timing={"turn_ms": 600_000, "hand_pause_ms": 0})


@pytest.fixture
async def game(stack, join):
    return await Game.start([await join(stack), await join(stack)])


def admin(stack, *arguments, status=0):
    finished = stack.cli("admin", *arguments, "--why", "vì lý do [riêng]")
    assert finished.returncode == status, finished.stderr
    return finished.stderr or finished.stdout


def last_recorded(stack):
    [action] = json.loads(stack.cli("admin", "log", "--limit", 1, "--json").stdout)["actions"]
    assert (action["operator"]["name"], action["why"]) == ("operator", "vì lý do [riêng]")
    return action["action"], action["target"]


def with_password(password, *arguments, **settings):
    command, environment = [*RIVERLOG, "admin", *arguments], environment_with(**settings)
    return subprocess.run(command, env=environment, input=password, capture_output=True, text=True)


async def test_a_paused_table_ends_its_hand_and_deals_no_more_until_resumed(stack, game):
    admin(stack, "pause", game.id)
    assert last_recorded(stack) == ("pause", game.id)
    await game.act("FOLD")
    table = await game.view()
    assert (table.paused, table.hand.number, table.hand.over) == (True, 1, True)
    admin(stack, "resume", game.id)
    assert (await game.view()).hand.number == 2


async def test_a_voided_hand_gives_every_bet_back_and_play_goes_on(stack, game):
    await game.act("RAISE", 5_000)
    for _ in range(2):
        admin(stack, "void", f"{game.id}-1")
    [voided] = events_of(stack, game.id, "hand_voided")
    assert voided.hand_voided.by.why == "vì lý do [riêng]"
    table = await game.view()
    assert (table.hand.number, [s.stack + s.bet for s in table.seats]) == (2, [20_000] * 2)
    await game.finish_hand()
    assert "not in play" in admin(stack, "void", f"{game.id}-2", status=2)
    assert audit_json(stack, "verify", "--table", game.id)["hands"] == 1


async def test_a_closing_table_ends_its_hand_takes_nobody_and_pays_everybody(stack, game, join):
    admin(stack, "close", game.id)
    await (await join(stack)).refused(game.id, "TABLE_CLOSED", take_seat={"buy_in": 9_000})
    await game.act("FOLD")
    assert (await game.view()).closed
    reasons = [event.cashed_out.reason for event in events_of(stack, game.id, "cashed_out")]
    assert reasons == [game_pb2.LEAVE_REASON_TABLE_CLOSED] * 2
    wallets = sorted([await player.paid_out() for player in game.players.values()])
    assert wallets == [WELCOME_GRANT - 250, WELCOME_GRANT + 250]


async def test_a_suspended_guest_is_cut_off_and_gets_the_wallet_back_when_reinstated(stack, game):
    async with Client(stack.grpc_address) as client, Client(stack.grpc_address) as later:
        await client.create_guest()
        player_id, refresh_token = client.player_id, client.refresh_token
        table = await client.watch(game.id)
        await asyncio.to_thread(admin, stack, "suspend", player_id)
        for call in (table.until(lambda _: False), client.balance(), later.resume(refresh_token)):
            with pytest.raises(Refusal) as caught:
                await asyncio.wait_for(call, 30)
            assert caught.value.reason == errors_pb2.REASON_SUSPENDED
        assert last_recorded(stack) == ("suspend", player_id)
        admin(stack, "reinstate", player_id)
        await later.resume(refresh_token)
        assert (await later.balance()).available == WELCOME_GRANT


async def test_a_role_is_given_and_taken_back_from_tokens_too(stack, join):
    async with Client(stack.grpc_address) as client:
        await client.register("Lê Thị Hạnh", STRONG)
        player_id = client.player_id
    admin(stack, "role", player_id, "auditor")
    there = ["--address", stack.grpc_address]
    token = with_password(f"{STRONG}\n", "sign-in", "Lê Thị Hạnh", *there).stdout.strip()
    assert riverlog("audit", "looks", *there, token=token).returncode == 0
    assert "FORBIDDEN" in riverlog("admin", "log", *there, token=token).stderr
    admin(stack, "role", player_id, "player")
    await eventually(
        lambda: "TOKEN_INVALID" in riverlog("audit", "looks", *there, token=token).stderr
    )
    assert "has none" in admin(stack, "role", (await join(stack)).id, "operator", status=2)
    assert "PLAYER_NOT_FOUND" in admin(stack, "suspend", "nobody", status=2)


async def test_a_role_is_refused_for_a_weak_password_and_to_somebody_seated(stack, game):
    async with Client(stack.grpc_address) as client:
        await client.register("Thủ quỹ", "password123")
        giving = ("role", client.player_id, "operator")
        assert "too easy to guess" in admin(stack, *giving, status=2)
        await client.change_password("password123", STRONG)
        forget = "UPDATE riverlog_lobby.players SET strong_password = NULL WHERE player_id = %s"
        stack.sql(forget, [client.player_id])
        assert "sign in once" in admin(stack, *giving, status=2)
        await client.sign_in("Thủ quỹ", STRONG)
        there = await client.watch(game.id)
        await there.take_seat(10_000)
        assert "ACCOUNT_IN_USE" in admin(stack, *giving, status=2)
        await there.leave()
        await eventually(lambda: not stack.cli("admin", *giving, "--why", "hired").returncode)
        admin(stack, "role", client.player_id, "player")


async def test_an_act_on_a_table_is_recorded_before_the_table_hears_of_it(stack, game):
    recorded = "SELECT FROM riverlog_lobby.admin_actions WHERE target = %s"
    stack.kill("table", signal.SIGSTOP)
    try:
        pausing = asyncio.create_task(asyncio.to_thread(admin, stack, "pause", game.id))
        await eventually(lambda: stack.sql(recorded, [game.id]))
    finally:
        stack.kill("table", signal.SIGCONT)
    await pausing


async def test_a_statement_names_the_operator_who_paid(stack, join):
    player = await join(stack)
    admin(stack, "deposit", player.id, 5, "--reference", player.id)
    [(operator_id,)] = stack.sql(
        "SELECT player_id FROM riverlog_lobby.players WHERE name = 'operator'"
    )
    assert f"operator ({operator_id})" in stack.cli("admin", "statement", player.id).stdout
    assert "FORBIDDEN" in admin(stack, "deposit", operator_id, 5, "--reference", "own", status=2)


def test_the_first_operator_can_be_made_only_while_there_is_none(stack):
    lobby = stack.settings("lobby")
    beside = {
        name.lower(): lobby[f"RIVERLOG_{name}"] for name in ("LISTEN_ADDRESS", "SERVICE_TOKEN")
    }
    assert "one already" in with_password(STRONG, "create-operator", "Chủ", **beside).stderr
    stack.sql("UPDATE riverlog_lobby.players SET suspended = true WHERE name = 'operator'")
    made = with_password(f"{STRONG}\r\n", "create-operator", "Chủ", "--json", **beside)
    stack.sql("UPDATE riverlog_lobby.players SET suspended = false WHERE name = 'operator'")
    there = ["--address", stack.grpc_address]
    token = with_password(STRONG, "sign-in", "Chủ", *there).stdout.strip()
    own = ["admin", "suspend", json.loads(made.stdout)["player_id"], "--why", "x", *there]
    assert "their own account" in riverlog(*own, token=token).stderr


def test_elsewhere_a_key_is_first_accepted_and_then_used(stack):
    old = KeyRing.generate()
    command = ["admin", "rotate-keys", "token", "--why", "yearly", "--address", stack.grpc_address]
    token, ring, orders = stack.operator_token(), old.to_setting(), []
    for step in ([], ["--promote"]):
        printed = riverlog(*command, *step, token=token, token_signing_keys=ring).stdout
        settings = dict(line.split("=", 1) for line in printed.splitlines())
        ring = settings["RIVERLOG_TOKEN_SIGNING_KEYS"]
        orders.append(list(KeyRing.parse(ring).keys))
        assert list(KeyRing.parse(settings["RIVERLOG_TOKEN_PUBLIC_KEYS"]).keys) == orders[-1]
    assert orders[0][0] == old.current_id
    assert orders[1] == orders[0][::-1]


async def test_after_a_rotation_old_hands_open_and_new_ones_use_the_new_keys(stack, game, join):
    await game.finish_hand()
    new = {
        ring: json.loads(admin(stack, "rotate-keys", ring, "--json"))["key_id"]
        for ring in ("deck", "hole-card")
    }
    assert last_recorded(stack) == ("promote hole-card key", new["hole-card"])
    stack.stop()
    stack.start()
    for player in game.players.values():
        player.connect(stack)
    assert len((await game.players[1].look(game.id)).own.cards) == 2
    for _ in range(2):
        await game.finish_hand()
    started = events_of(stack, game.id, "hand_started")[-1].hand_started
    assert (started.secret.key_id, started.players[0].cards.key_id) == tuple(new.values())
    report = audit_json(stack, "verify", "--table", game.id)
    assert report["hands"] == 3
    assert not any("key" in check for check in report["skipped"])


async def purge_from_stream(stack, table_id, last_event):
    """Or the stream would show that the log was edited, and the table would recover by itself."""
    async with await nats.connect(stack.nats_url) as client:
        stream, subject = client.jetstream(), table_subject(table_id)

        async def published():
            batch = TableBatch.FromString((await stream.get_last_msg(TABLE_STREAM, subject)).data)
            return Event.FromString(batch.events[-1].payload) == last_event

        await eventually(published)
        await stream.purge_stream(TABLE_STREAM, subject=subject)


async def test_a_hand_that_cannot_be_replayed_is_voided_from_its_start(stack, game):
    await game.act("RAISE", 5_000)
    events = events_of(stack, game.id)
    await purge_from_stream(stack, game.id, events[-1])
    next(event for event in events if event.HasField("player_acted")).player_acted.to = 501
    rewrite(stack, events)
    stack.kill("table-0")
    await eventually(lambda: f"{game.id}-1" in stack.log("table-0"))
    assert not (await game.view()).hand.turn.id
    admin(stack, "void", f"{game.id}-1")
    await game.finish_hand()
    assert await game.cash_out() == 2 * WELCOME_GRANT


async def test_all_tables_are_closed_by_one_command(stack, game):
    assert json.loads(admin(stack, "close-all", "--json"))["ok"]
    assert (await game.view()).closed
