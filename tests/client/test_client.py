"""The SDK against a stack that works."""

import asyncio
import secrets
import subprocess
import sys

import pytest

from riverlog.client import Client, Table, watch
from riverlog.client.channel import is_loopback
from riverlog.fairness import Status
from riverlog.v1 import game_pb2 as game
from riverlog.v1 import table_pb2, view_pb2, wallet_pb2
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


@pytest.fixture
async def pair(stack, guest):
    return await guest(stack.grpc_address), await guest(stack.grpc_address)


def test_every_kind_of_command_has_a_method():
    kinds = table_pb2.Command.DESCRIPTOR.oneofs_by_name["kind"].fields
    assert [kind.name for kind in kinds if not callable(getattr(Table, kind.name, None))] == []


def test_the_sdk_needs_nothing_of_the_services():
    code = "import sys, riverlog.client; print([m for m in sys.modules if 'riverlog_' in m])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_only_loopback_addresses_go_past_a_proxy():
    local = ["127.0.0.1:1", "127.9.9.9:1", "[::1]:1", "LOCALHOST:1", "dns:///localhost:1"]
    assert all(map(is_loopback, local))
    assert not any(map(is_loopback, ["10.0.0.1:1", "localhost.example:1", "127.example:1"]))


async def test_a_dead_proxy_does_not_stand_before_loopback(stack, guest, link, monkeypatch):
    link.cut(stay_down=True)
    for name in ("no_proxy", "no_grpc_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("grpc_proxy", f"http://{link.address}")
    assert (await guest(stack.grpc_address, patience_s=20)).player_id


async def test_an_account_from_guest_to_deletion(stack, guest, connect):
    client, other = await guest(stack.grpc_address), await connect(stack.grpc_address)
    player_id, name = client.player_id, f"Nguyễn {secrets.token_hex(4)}"
    assert (await other.resume(client.refresh_token)).profile.player_id == player_id
    account = await client.register(name, "first password")
    assert (account.profile.player_id, account.profile.guest) == (player_id, False)
    await client.change_password("first password", "second password")
    await client.sign_out()
    assert client.player_id == client.access_token == ""
    with refused("TOKEN_MISSING"):
        await client.balance()
    with refused("WRONG_CREDENTIALS"):
        await client.sign_in(name, "first password")
    await client.sign_in(name, "second password")
    assert (await client.balance()).available == GRANT
    await client.delete_account("second password")
    with refused("WRONG_CREDENTIALS"):
        await other.sign_in(name, "second password")


async def test_the_wallet_the_lists_and_the_feed_follow_a_seat(stack, guest):
    client, stake = await guest(stack.grpc_address), 1_234
    feed = client.feed()
    assert [room.room_id for room in await client.rooms()] == ["binh-dan", "dai-gia", "vip"]
    table = await client.create_table("binh-dan", stake, BUY_IN, seats=3)
    assert (table.own.seat, table.seat.stack) == (1, BUY_IN)
    assert await client.watch(table.id) is table
    async for change in feed:
        if change.balance.at_tables:
            assert change.balance.available == GRANT - BUY_IN
            break
    [place] = await eventually(client.places)
    [listing] = await eventually(lambda: client.tables(min_stake=stake, max_stake=stake))
    assert place.table.table_id == listing.table_id == table.id
    kinds = [wallet_pb2.TRANSACTION_KIND_BUY_IN, wallet_pb2.TRANSACTION_KIND_WELCOME_GRANT]
    assert [entry.kind for entry in await client.statement()] == kinds
    assert [entry.kind for entry in await client.statement(limit=1)] == kinds[:1]
    with refused("REFILL_NOT_DUE"):
        await client.claim_refill()

    moved = await client.move(table, 2 * BUY_IN)
    assert moved.id != table.id and moved.seat.stack == 2 * BUY_IN
    assert_gapless([update async for update in table])
    await moved.leave()


async def test_a_command_returns_when_the_picture_shows_it(pair):
    first, second = pair
    table = await first.create_table("binh-dan", 500, BUY_IN, seats=2, private=True)
    await table.top_up(1_000)
    assert table.seat.stack == BUY_IN + 1_000
    await table.set_auto_top_up(BUY_IN)
    assert table.seat.auto_top_up_to == BUY_IN
    await table.sit_out()
    assert table.seat.status == view_pb2.SEAT_STATUS_SITTING_OUT
    await table.sit_in()
    assert table.seat.status == view_pb2.SEAT_STATUS_PLAYING

    with refused("INVITATION_REQUIRED"):
        await second.watch(table.id)
    found = await eventually(lambda: second.find_invitation(table.invitation_code))
    seen = await second.watch(found.table_id, table.invitation_code)
    await seen.join_waiting_list()
    assert seen.seat.status == view_pb2.SEAT_STATUS_OFFERED
    await seen.leave_waiting_list()
    assert seen.seat is None
    await table.chat("Xin chào")
    assert (await anext(seen.chat_lines())).text == "Xin chào"
    await table.leave()
    assert table.seat is None


async def test_refusals_name_their_cause_and_leave_the_stream_open(pair):
    acting, waiting = await heads_up(*pair)
    with refused("NOT_YOUR_TURN"):
        await waiting.act(game.ACTION_KIND_FOLD)
    with refused("AMOUNT_TOO_SMALL") as caught:
        await acting.act(game.ACTION_KIND_RAISE, 501)
    assert caught.value.error.limit == 1_000
    with refused("MESSAGE_TOO_LARGE"):
        await acting.chat("x" * 10_000_000)
    for table_id in ("a" * 16, "a" * 1_000):
        with refused("TABLE_NOT_FOUND"):
            await pair[0].watch(table_id)
    await acting.act(game.ACTION_KIND_RAISE, 1_000)
    assert acting.seat.bet == 1_000


async def test_an_action_never_lands_in_a_turn_that_the_caller_has_not_seen(stack, pair):
    acting, waiting = await heads_up(*pair)
    seen = acting.turn
    await acting.act(game.ACTION_KIND_CALL)
    await waiting.until(lambda table: table.turn)
    await waiting.act(game.ACTION_KIND_RAISE, 2_000)
    await acting.until(lambda table: table.view.hand.turn.seat == table.own.seat)
    with refused("STALE_TURN"):
        await acting.act(game.ACTION_KIND_CALL)
    assert acting.turn.id > seen.id
    with refused("STALE_TURN"):
        await acting.act(game.ACTION_KIND_CALL, turn=seen)
    assert len(logged(stack, acting.id, "player_acted")) == 2


async def test_each_hand_is_shuffled_with_the_seeds_that_the_client_remembers(stack, pair):
    tables = await heads_up(*pair)
    while tables[0].view.hand.number < 4:
        await check_or_call((await by_turn(*tables))[0])
    hands = logged(stack, tables[0].id, "hand_started")
    for table in tables:
        sent = {seed.hand_number: seed for seed in table.seeds}
        assert len({seed.seed for seed in sent.values()}) == len(table.seeds)
        for number, hand in enumerate(hands, 1):
            used = {seed.seat: seed.value for seed in hand.seeds}
            assert sent[number] == (number, hand.commitment, used[table.own.seat])


async def test_a_seed_goes_alone_when_no_turn_can_carry_it(stack, guest):
    for send_seeds in (False, True):
        client = await guest(stack.grpc_address, send_seeds=send_seeds)
        table = await client.create_table("binh-dan", 500, BUY_IN, private=True)
        await table.leave()
        given = [seed.value for seed in logged(stack, table.id, "seed_given")]
        assert len(given) == send_seeds
        assert given == [sent.seed for sent in table.seeds]


async def test_a_reader_who_falls_behind_gets_a_snapshot_and_goes_on(pair, monkeypatch):
    monkeypatch.setattr(watch, "MAX_UNREAD_UPDATES", 4)
    table = await pair[0].create_table("binh-dan", 500, BUY_IN, private=True)
    for _ in range(11):
        await table.top_up(1)
    updates = await read_to_now(table)
    assert len(updates) <= 4 and not updates[0].happenings
    assert_gapless(updates)
    assert updates[-1].table.seats[0].stack == BUY_IN + 11


async def test_closing_ends_readers_and_waiters_and_leaves_no_task(stack):
    before = asyncio.all_tasks()
    async with Client(stack.grpc_address) as client:
        await client.create_guest()
        table = await client.create_table("binh-dan", 500, BUY_IN, private=True)
        waiting = asyncio.create_task(table.until(lambda table: table.turn))
        faulty = asyncio.create_task(table.until(lambda table: 1 / len(table.view.seats) > 1))
        await table.leave()
        with pytest.raises(ZeroDivisionError):
            await faulty
    assert_gapless([update async for update in table])
    for call in (waiting, table.sit_out(), client.balance(), client.create_guest()):
        with refused("TOKEN_MISSING") as caught:
            await call
        assert "closed" in str(caught.value)
    await eventually(lambda: asyncio.all_tasks() <= before)


async def test_a_session_that_ends_elsewhere_ends_the_tables(stack, guest, connect):
    client, other = await guest(stack.grpc_address), await connect(stack.grpc_address)
    table = await client.create_table("binh-dan", 500, BUY_IN, private=True)
    await other.resume(client.refresh_token)
    await other.sign_out()
    with refused("TOKEN_INVALID"):
        async for _ in table:
            pass


async def test_on_a_second_device_the_seed_is_from_elsewhere(stack, pair, connect):
    tables = await heads_up(*pair)
    phone = await connect(stack.grpc_address)
    await phone.resume(pair[0].refresh_token)
    on_laptop = next(table for table in tables if table.seat.player_id == phone.player_id)
    on_phone = await phone.watch(on_laptop.id, on_laptop.invitation_code)
    for table in (on_laptop, on_phone):
        await table.set_auto_top_up(BUY_IN)  # Any command carries a seed.
    for _ in range(2):
        await (await by_turn(*tables))[0].act(game.ACTION_KIND_FOLD)
    await on_phone.until(lambda table: table.view.hand.number == 3)
    proof = await phone.proof(f"{on_phone.id}-2")
    assert on_laptop.check_deal(proof).status is Status.VALID
    verdict = on_phone.check_deal(proof)
    assert verdict.status is Status.SEED_FROM_ELSEWHERE
    assert "another device" in verdict.reason and "the house" in verdict.reason


async def test_a_refused_choice_leaves_no_earlier_one_standing(pair):
    acting, waiting = await heads_up(*pair)
    await waiting.choose_in_advance(table_pb2.CHOICE_CALL_ANY)
    with refused("STALE_TURN"):
        await waiting.choose_in_advance(table_pb2.CHOICE_CALL, 1)
    await acting.act(game.ACTION_KIND_RAISE, 3_000)
    assert (acting.view.hand.street, acting.view.hand.turn.seat) == (
        game.STREET_PREFLOP,
        waiting.own.seat,
    )


async def test_a_choice_that_crosses_ones_own_action_does_not_stand_for_the_next_turn(pair):
    acting, waiting = await heads_up(*pair)
    await asyncio.gather(
        acting.act(game.ACTION_KIND_CALL), acting.choose_in_advance(table_pb2.CHOICE_CALL_ANY)
    )
    await waiting.until(lambda table: table.turn)
    await waiting.act(game.ACTION_KIND_RAISE, 3_000)
    assert (waiting.view.hand.street, waiting.view.hand.turn.seat) == (
        game.STREET_PREFLOP,
        acting.own.seat,
    )
