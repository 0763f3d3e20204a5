"""The SDK while services are killed and the network fails. Tokens here last two seconds."""

import asyncio
import secrets
import signal
import time

import jwt
import pytest

from riverlog.client import stream
from riverlog.v1 import game_pb2 as game
from riverlog.v1.table_pb2 import CHOICE_CALL_ANY
from tests.client.playing import (
    BUY_IN,
    GRANT,
    assert_gapless,
    by_turn,
    check_or_call,
    heads_up,
    logged,
    read_to_now,
    refused,
)
from tests.harness.waiting import eventually


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack(access_token_s=2)


@pytest.fixture(autouse=True)
def whole_again(stack):
    yield
    stack.wait_ready()


def has_expired(token):
    return jwt.decode(token, options={"verify_signature": False})["exp"] < time.time()


async def test_a_game_goes_on_with_no_gap_when_the_gateway_is_killed(stack, guest):
    tables = await heads_up(await guest(stack.grpc_address), await guest(stack.grpc_address))
    cards = [list(table.own.cards) for table in tables]
    stack.kill("gateway")
    for _ in range(3):
        await check_or_call((await by_turn(*tables))[0])
    assert [list(table.own.cards) for table in tables] == cards
    assert len(logged(stack, tables[0].id, "player_acted")) == 3
    for table in tables:
        assert_gapless(await read_to_now(table))


async def test_a_choice_in_advance_outlives_the_table_service(stack, guest):
    acting, waiting = await heads_up(*[await guest(stack.grpc_address) for _ in range(2)])
    await waiting.choose_in_advance(CHOICE_CALL_ANY)
    stack.kill("table")
    await acting.act(game.ACTION_KIND_RAISE, 3_000)
    await waiting.until(lambda table: table.view.hand.street == game.STREET_FLOP)
    actions = logged(stack, acting.id, "player_acted")
    assert [(action.kind, action.to) for action in actions] == [
        (game.ACTION_KIND_RAISE, 3_000),
        (game.ACTION_KIND_CALL, 3_000),
    ]


async def test_a_choice_that_was_played_unseen_is_not_played_again(stack, guest, link):
    away, present = await guest(link.address), await guest(stack.grpc_address)
    tables = await heads_up(away, present)
    if tables[0].seat.player_id != away.player_id:
        for table in tables:
            await check_or_call(table)
    first, second = await by_turn(*tables)
    assert first.seat.player_id == away.player_id
    link.lose_answers()
    choosing = asyncio.create_task(first.choose_in_advance(CHOICE_CALL_ANY))
    await second.until(lambda table: table.turn)
    await second.act(game.ACTION_KIND_ALL_IN)
    link.cut()
    await choosing
    await first.sit_out()
    assert first.turn and logged(stack, first.id, "player_acted")[-1].seat == second.own.seat


async def test_a_command_whose_answer_was_lost_counts_once(stack, guest, link):
    client = await guest(link.address)
    table = await client.create_table("binh-dan", 500, BUY_IN, private=True)
    link.lose_answers()
    topping_up = asyncio.create_task(table.top_up(1_000))
    await eventually(lambda: len(logged(stack, table.id, "bought_in")) == 2)
    assert not topping_up.done()
    link.cut()
    await topping_up
    assert table.seat.stack == BUY_IN + 1_000
    assert (await client.balance()).available == GRANT - BUY_IN - 1_000
    assert_gapless(await read_to_now(table))


async def test_a_connection_that_goes_silent_is_replaced_well_within_the_tables_hold(guest, link):
    table = await (await guest(link.address)).create_table("binh-dan", 500, BUY_IN, private=True)
    connections, started_s = link.connections, time.monotonic()
    link.lose_answers()
    await eventually(lambda: link.connections > connections)
    assert time.monotonic() - started_s < 15
    await table.top_up(1)
    assert table.seat.stack == BUY_IN + 1


async def test_a_registration_whose_answer_was_lost_still_signs_in(stack, guest, link):
    client, name = await guest(link.address), f"Trần {secrets.token_hex(4)}"
    player_id = client.player_id
    link.lose_answers()
    registering = asyncio.create_task(client.register(name, "a long password"))
    await eventually(
        lambda: stack.sql("SELECT 1 FROM riverlog_lobby.players WHERE name = %s", [name])
    )
    link.cut()
    profile = (await registering).profile
    assert (profile.player_id, profile.name, profile.guest) == (player_id, name, False)


async def test_tokens_are_renewed_without_breaking_the_stream(stack, guest, monkeypatch):
    conversations, converse = [], stream.PlayStream._converse

    def count(self, token):
        conversations.append(token)
        return converse(self, token)

    monkeypatch.setattr(stream.PlayStream, "_converse", count)
    client = await guest(stack.grpc_address)
    table = await client.create_table("binh-dan", 500, BUY_IN, private=True)

    # On a busy machine one renewal may come too late, so any stream may be the one.
    async def has_outlived_its_token():
        first_token = conversations[-1]
        await eventually(lambda: has_expired(first_token))
        await table.top_up(1)
        return conversations[-1] == first_token

    await eventually(has_outlived_its_token)


async def test_a_token_that_expired_while_the_lobby_stood_still_is_replaced(stack, guest):
    client = await guest(stack.grpc_address)
    table = await client.create_table("binh-dan", 500, BUY_IN, private=True)
    stack.kill("lobby", signal.SIGSTOP)
    try:
        await eventually(lambda: has_expired(client.access_token))
        calls = asyncio.gather(table.top_up(1), client.statement())
    finally:
        stack.kill("lobby", signal.SIGCONT)
    await calls
    assert table.seat.stack == BUY_IN + 1
    assert_gapless(await read_to_now(table))


async def test_a_hand_goes_on_and_reconnects_while_the_lobby_cannot_renew(stack, guest, link):
    clients = await guest(link.address), await guest(stack.grpc_address)
    tables = await heads_up(*clients)
    stack.kill("lobby", signal.SIGSTOP)
    try:
        await eventually(lambda: all(has_expired(client.access_token) for client in clients))
        for _ in range(2):
            await check_or_call((await by_turn(*tables))[0])
            link.cut()
        await check_or_call((await by_turn(*tables))[0])
    finally:
        stack.kill("lobby", signal.SIGCONT)
    for client, table in zip(clients, tables, strict=True):
        await eventually(lambda client=client: not has_expired(client.access_token))
        assert_gapless(await read_to_now(table))


async def test_a_client_whose_clock_is_behind_recovers_from_expiry(stack, connect):
    client = await connect(stack.grpc_address)
    client._login.server_ahead_s = -3_600
    await client.create_guest()
    await eventually(lambda: has_expired(client.access_token))
    assert (await client.balance()).available == GRANT


async def test_when_the_patience_ends_everybody_is_told_and_a_later_call_starts_over(guest, link):
    client = await guest(link.address)
    table = await client.create_table("binh-dan", 500, BUY_IN, private=True)
    client._login.patience_s = 1
    link.cut(stay_down=True)
    for call in (table.top_up(1), client.balance()):
        with refused("UNAVAILABLE"):
            await call
    with refused("UNAVAILABLE"):
        await table.until(lambda table: table.turn)
    client._login.patience_s, link.down = 60, False
    again = await client.watch(table.id)
    assert again is not table and again.seat.stack == BUY_IN


async def test_closing_refuses_a_call_that_is_under_way(guest, link):
    client = await guest(link.address)
    link.lose_answers()
    asking = asyncio.create_task(client.balance())
    await asyncio.sleep(0)
    await client.close()
    with refused("TOKEN_MISSING"):
        await asking
