"""No clock runs out on a player through an outage of ours, however short the clock is.

Nobody acts in these tests. So each clock does run out in the end, and the log says when.
"""

import asyncio
import json
import signal
import subprocess
from contextlib import ExitStack

import psycopg
import pytest

from riverlog.clock import SystemClock
from riverlog.v1 import events_pb2, game_pb2, table_pb2, wallet_pb2
from riverlog_cli.local.ports import HOST, free_port
from riverlog_cli.local.programs import find_nats
from riverlog_cli.local.readiness import nats_answers
from tests.gateway.visitors import Gateway, another_gateway, bearer, reason, refusal, resigned
from tests.harness.proxy import Proxy
from tests.harness.stored_events import events_of
from tests.harness.waiting import eventually, wait_until

pytestmark = pytest.mark.long

CLOCK = SystemClock()
TURN_MS = 2_500
OUTAGE_S = 4
TIMING = {"turn_ms": TURN_MS, "time_bank_ms": 0, "sit_out_ms": TURN_MS, "seat_offer_ms": TURN_MS}


@pytest.fixture(scope="module")
def nats_nodes(tmp_path_factory):
    """Three servers with JetStream. Clients know of the first alone."""
    folder, routes = tmp_path_factory.mktemp("nats"), [f"{HOST}:{free_port()}" for _ in range(3)]
    nodes = []
    with ExitStack() as resources:
        for number, route in enumerate(routes):
            cluster = {"name": "test", "listen": route, "no_advertise": True}
            configuration = {
                "server_name": f"node-{number}",
                "listen": f"{HOST}:{free_port()}",
                "jetstream": {"store_dir": str(folder / str(number))},
                "cluster": cluster | {"routes": [f"nats://{each}" for each in routes]},
            }
            (path := folder / f"{number}.conf").write_text(json.dumps(configuration, indent=2))
            node = subprocess.Popen([find_nats(), "--config", path], stderr=subprocess.DEVNULL)
            resources.enter_context(node)
            resources.callback(node.kill)
            node.url = f"nats://{configuration['listen']}"
            nodes.append(node)
        wait_until(lambda: all(nats_answers(node.url) for node in nodes))
        yield nodes


@pytest.fixture(scope="module")
def stack(start_stack, nats_nodes):
    return start_stack(timing=TIMING, nats_url=nats_nodes[0].url, stream_replicas=3)


@pytest.fixture
async def gateway(stack):
    stack.wait_ready()
    async with Gateway(stack.grpc_address) as gateway:
        yield gateway


async def check_spared(stack, table_id, began_ms, ended_ms, ran_out=None):
    """A clock that runs out after the outage began has had its whole time since it ended."""

    def first():
        events = [event for event in events_of(stack, table_id) if event.time_ms > began_ms]
        return next(filter(ran_out or timed_out, events), None)

    assert (await eventually(first, 60)).time_ms >= ended_ms + TURN_MS


def timed_out(event):
    return event.player_acted.origin == events_pb2.ORIGIN_TIME_OUT


async def test_a_turn_does_not_start_while_its_append_is_stalled(stack, gateway):
    game = await gateway.heads_up()
    with psycopg.connect(stack.postgres_dsn) as connection:
        connection.execute("LOCK riverlog_table.events IN SHARE MODE")
        began_ms, acting = CLOCK.now_ms(), asyncio.create_task(game.act(game_pb2.ACTION_KIND_CALL))
        await asyncio.sleep(OUTAGE_S)
        ended_ms = CLOCK.now_ms()
    await acting
    await check_spared(stack, game.table_id, began_ms, ended_ms)


@pytest.mark.parametrize("name", ["gateway", "table"])
async def test_a_turn_outlasts_a_hang_across_its_deadline_of_the(stack, gateway, name):
    game = await gateway.heads_up()
    with stack.frozen(name):
        began_ms = CLOCK.now_ms()
        await asyncio.sleep(OUTAGE_S)
        ended_ms = CLOCK.now_ms()
    await check_spared(stack, game.table_id, began_ms, ended_ms)


async def test_a_turn_outlasts_a_gateway_that_cannot_reach_its_table(stack, gateway, tmp_path):
    """Its address is the only one that this gateway is given, so it never links to the table."""
    async with Proxy() as nowhere:
        with another_gateway(stack, tmp_path / "log", table_address=nowhere.address) as address:
            async with Gateway(address) as cut_off:
                await cut_off.health()
                game = await gateway.heads_up()
                stream, turn = await game.in_turn()
                act = {"turn": turn.id, "kind": game_pb2.ACTION_KIND_CALL}
                began_ms = CLOCK.now_ms()
                acting = stream.visitor.at(cut_off).send(game.table_id, act=act)
                await asyncio.sleep(OUTAGE_S)
                ended_ms = CLOCK.now_ms()
                acting.cancel()
    await check_spared(stack, game.table_id, began_ms, ended_ms)


async def test_a_sit_out_and_a_seat_offer_outlast_a_restart(stack, gateway):
    away, leaving, waiting = [await gateway.guest() for _ in range(3)]
    table_id = (await away.create_table(seats=2)).table_id
    await away.send(table_id, sit_out={})
    await leaving.sit(table_id)
    await waiting.send(table_id, join_waiting_list={})
    await leaving.send(table_id, leave={})
    with stack.frozen("table"):
        began_ms = CLOCK.now_ms()
        await asyncio.sleep(TURN_MS / 1000)
        stack.kill("table")

    def restarts():
        found = events_of(stack, table_id, "seat_clocks_restarted")
        return [event.time_ms for event in found if event.time_ms > began_ms]

    ended_ms = (await eventually(restarts, 60))[0]
    for kind in ("cashed_out", "waiting_list_left"):
        await check_spared(stack, table_id, began_ms, ended_ms, lambda e, k=kind: e.HasField(k))


async def test_a_seat_offer_outlasts_the_lobby_that_would_tell_of_it(stack, gateway):
    staying, leaving, waiting = [await gateway.guest() for _ in range(3)]
    table_id = (await staying.create_table(seats=2)).table_id
    await leaving.sit(table_id)
    await waiting.send(table_id, join_waiting_list={})
    with stack.frozen("lobby"):
        await gateway.becomes("NOT_SERVING")
        began_ms = CLOCK.now_ms()
        await leaving.send(table_id, leave={})
        await eventually(lambda: events_of(stack, table_id, "seat_offered"))
        await asyncio.sleep(OUTAGE_S)
        # The last beat that told of the outage came a little before.
        ended_ms = CLOCK.now_ms() - 500
    await check_spared(
        stack, table_id, began_ms, ended_ms, lambda e: e.HasField("waiting_list_left")
    )


async def test_after_a_restore_players_have_two_turns_to_sign_in_again(stack, gateway):
    player = await gateway.guest()
    table_id = (await player.create_table()).table_id
    stack.sql("SELECT riverlog_table.report_loss()")
    [replaced] = await eventually(lambda: events_of(stack, table_id, "deck_replaced"))
    await player.send(table_id, sit_out={})
    [left] = await eventually(lambda: events_of(stack, table_id, "cashed_out"), 60)
    assert left.time_ms >= replaced.time_ms + 2 * TURN_MS


async def test_streams_to_tables_outlast_their_token_while_the_lobby_is_away(stack, gateway):
    player, other = await gateway.guest(), await gateway.guest()
    table_id = (await player.create_table()).table_id
    with stack.frozen("lobby"):
        await gateway.becomes("NOT_SERVING")
        player.metadata = bearer(resigned(stack, player.token, 1))
        early = await player.watching(table_id)
        await eventually(lambda: CLOCK.now_ms() > early.seen.authenticated.expires_ms + 1_000)
        late = await player.watching(table_id)
        seq = (await other.sit(table_id)).seq
        for stream in (early, late):
            await stream.reach(seq)
        assert (await early.command(table_id, sit_out={})).seq
        # It is good for no other call, and one that expired before the outage for none.
        balance = gateway.wallet.GetBalance(
            wallet_pb2.GetBalanceRequest(), metadata=player.metadata
        )
        stale = bearer(resigned(stack, player.token, -1_800))
        look = gateway.tables.GetTable(table_pb2.GetTableRequest(table_id=table_id), metadata=stale)
        assert [reason(await refusal(call)) for call in (balance, look)] == ["TOKEN_EXPIRED"] * 2
    await gateway.becomes("SERVING")
    await early.write(token=player.token)
    await early.until(lambda: early.seen.authenticated.expires_ms > CLOCK.now_ms())


async def test_play_goes_on_and_no_turn_runs_out_while_jetstream_has_no_quorum(
    stack, gateway, nats_nodes
):
    game = await gateway.heads_up()
    for node in nats_nodes[1:]:
        node.send_signal(signal.SIGSTOP)
    try:
        began_ms = CLOCK.now_ms()
        assert nats_answers(nats_nodes[0].url)
        await game.act(game_pb2.ACTION_KIND_CALL)
        await asyncio.sleep(OUTAGE_S)
        await game.act(game_pb2.ACTION_KIND_CHECK, times=2)
        ended_ms = CLOCK.now_ms()
    finally:
        for node in nats_nodes[1:]:
            node.send_signal(signal.SIGCONT)
    await check_spared(stack, game.table_id, began_ms, ended_ms)
