"""Kill a process in the middle of a hand, and the hand goes on."""

import asyncio
import os
import signal

import nats
import pytest

from riverlog.cardroom.dealer import deal_of
from riverlog.fairness import deck
from riverlog.v1 import events_pb2, stream_pb2, view_pb2
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.sealing import DeckSeal
from riverlog_runtime.nats.bus import TABLE_STREAM, table_subject
from tests.harness.players import WELCOME_GRANT, Game, seat_of
from tests.harness.stored_events import events_of, rewrite, rows_of
from tests.harness.waiting import eventually


@pytest.fixture(scope="module")
def stack(start_stack):
    rooms = [
        {"room_id": "binh-dan", "name": "Patient", "min_stake": 500, "max_stake": 500},
        {
            "room_id": "hasty",
            "name": "Hasty",
            "min_stake": 500,
            "max_stake": 500,
            "timing": {"turn_ms": 3_000, "time_bank_ms": 0},
        },
        {
            "room_id": "no-bank",
            "name": "No bank",
            "min_stake": 500,
            "max_stake": 500,
            "timing": {"turn_ms": 10_000, "time_bank_ms": 0},
        },
    ]
    return start_stack(own_servers=True, rooms=rooms, timing={"turn_ms": 120_000})


@pytest.fixture
async def game(stack, join):
    stack.wait_ready()
    return await Game.start([await join(stack), await join(stack)])


def planned_board(stack, table_id):
    """The five cards that the first hand's committed deck holds for the board."""
    started = events_of(stack, table_id, "hand_started")[0].hand_started
    seal = DeckSeal(KeyRing.parse(stack.settings("table-0")["RIVERLOG_DECK_KEYS"]))
    secret = seal.open(started.hand_id, started.secret)
    order = deck.hidden_order(secret, deck.hand_context(table_id, 1))
    return deal_of(order, started).board


@pytest.mark.parametrize("victim", ["table-0", "postgres", "nats", "gateway"])
async def test_the_same_hand_goes_on_and_a_retried_action_counts_once(stack, game, victim):
    await game.act("CALL")
    await game.act("CHECK")
    board = planned_board(stack, game.id)
    turn = await game.turn()
    bettor, bet = (
        game.players[turn.seat],
        {"turn": turn.id, "kind": "ACTION_KIND_BET", "amount": 700},
    )
    first_answer = await bettor.send(game.id, "the-bet", act=bet)
    before = [await player.look(game.id) for player in game.players.values()]

    stack.kill(victim)

    assert await bettor.send(game.id, "the-bet", act=bet) == first_answer
    for player, was in zip(game.players.values(), before, strict=True):
        now = await player.look(game.id)
        assert len(now.own.cards) == 2
        assert now.own.cards == was.own.cards
        assert now.table.hand.hand_id == was.table.hand.hand_id
        assert now.table.hand.turn.id == was.table.hand.turn.id
        assert now.table.hand.total_pot == 1_700
    await game.finish_hand()
    events = [event for event in events_of(stack, game.id) if event.hand == 1]
    assert [card for event in events for card in event.board_dealt.cards] == board
    assert [event.seq for event in events if event.cause.command_id == "the-bet"] == [first_answer]
    assert await game.cash_out() == 2 * WELCOME_GRANT


async def test_a_hand_in_rows_of_the_first_release_plays_on_in_new_ones(stack, game):
    await game.act("CALL")
    board, turn = planned_board(stack, game.id), await game.turn()
    stack.kill("table-0", signal.SIGSTOP)
    rewrite(stack, events_of(stack, game.id), as_first_release=True)
    old_rows = rows_of(stack, game.id)
    stack.kill("table-0")

    assert (await game.turn()).id == turn.id
    await game.finish_hand()
    rows = rows_of(stack, game.id)
    assert rows[: len(old_rows)] == old_rows
    assert all(row.event_count for row in rows[len(old_rows) :])
    events = [event for event in events_of(stack, game.id) if event.hand == 1]
    assert [card for event in events for card in event.board_dealt.cards] == board
    assert await game.cash_out() == 2 * WELCOME_GRANT


async def test_an_action_that_is_on_its_way_when_the_table_dies_counts_once(stack, game):
    await game.turn()
    os.kill(stack.pid("table-0"), signal.SIGSTOP)
    turn = (events_of(stack, game.id, "turn_started"))[-1]
    act = {"turn": turn.seq, "kind": "ACTION_KIND_RAISE", "amount": 1_500}
    player = game.players[turn.turn_started.seat]
    attempts = [asyncio.create_task(player.send(game.id, "twice", act=act)) for _ in range(2)]
    await player.balance()  # By now the gateway has both.
    stack.kill("table-0")
    first, second = await asyncio.gather(*attempts)
    assert [event.seq for event in events_of(stack, game.id, "player_acted")] == [first] == [second]


async def test_our_outage_does_not_fold_a_hand(stack, join):
    stack.wait_ready()
    game = await Game.start([await join(stack), await join(stack)], room_id="hasty")
    stack.kill("table-0", signal.SIGSTOP)
    # Stopped until both its lease and the player's clock have run out.
    await eventually(
        lambda: stack.sql("SELECT bool_and(expires_at < now()) FROM riverlog_table.replicas")[0][0]
    )
    stopped_at = events_of(stack, game.id)[-1].seq
    stack.kill("table-0", signal.SIGCONT)
    after = await eventually(lambda: events_of(stack, game.id)[stopped_at:])
    assert after[0].HasField("clock_restarted")
    timed_out = await eventually(lambda: events_of(stack, game.id, "player_acted"))
    assert timed_out[0].player_acted.origin == events_pb2.ORIGIN_TIME_OUT
    assert timed_out[0].time_ms >= after[0].time_ms + 3_000


async def test_a_gateway_that_goes_silent_does_not_fold_a_hand(stack, join):
    stack.wait_ready()
    game = await Game.start([await join(stack), await join(stack)], room_id="no-bank")
    turn = await game.turn()
    stack.kill("gateway", signal.SIGSTOP)
    try:
        after = await eventually(lambda: events_of(stack, game.id)[turn.id :])
    finally:
        stack.kill("gateway")
    assert after[0].WhichOneof("kind") == "clock_restarted"


async def test_with_the_wallet_down_hands_go_on_and_money_catches_up(stack, game, join):
    late = await join(stack)
    stack.kill("wallet", signal.SIGSTOP)
    try:
        sitting = asyncio.create_task(late.send(game.id, take_seat={"seat": 3, "buy_in": 9_000}))
        table = await game.until(lambda table: seat_of(table, 3))
        assert seat_of(table, 3).status == view_pb2.SEAT_STATUS_BUYING_IN
        await game.finish_hand()
        await game.players[2].send(game.id, leave={})
        stack.kill("table-0")
        await game.until(lambda table: not seat_of(table, 2))
    finally:
        stack.kill("wallet")
    await sitting
    game.players[3] = late
    assert await game.cash_out() == 3 * WELCOME_GRANT
    await eventually(lambda: len(events_of(stack, game.id, "paid_out")) == 3)


async def test_jetstream_gets_every_event_though_nats_and_the_table_die(stack, game):
    stack.kill("nats", signal.SIGSTOP)
    await game.finish_hand()
    stack.kill("table-0")
    stack.kill("nats")
    await game.cash_out()
    stack.wait_ready()
    log = events_of(stack, game.id)

    client = await nats.connect(stack.nats_url)
    subscription = await client.jetstream().pull_subscribe(
        table_subject(game.id), "outsider", TABLE_STREAM
    )
    received = []
    while len(received) < len(log):
        [message] = await subscription.fetch(1, timeout=30)
        for stored in stream_pb2.TableBatch.FromString(message.data).events:
            event = events_pb2.Event.FromString(stored.payload)
            if event.seq == len(received) + 1:
                received.append(event)
    await client.close()
    assert received[: len(log)] == log


async def test_an_append_under_an_old_epoch_writes_nothing(stack, game):
    await game.turn()
    [(epoch,)] = stack.sql(
        """
        UPDATE riverlog_table.leases SET epoch = epoch + 1
        WHERE partition = (SELECT partition FROM riverlog_table.tables WHERE table_id = %s)
        RETURNING epoch
        """,
        (game.id,),
    )
    seq = await game.act("CALL")
    query = "SELECT min(epoch) FROM riverlog_table.events WHERE table_id = %s AND seq >= %s"
    assert stack.sql(query, (game.id, seq))[0][0] > epoch


async def test_one_broken_table_does_not_stop_the_rest(stack, game, join):
    broken = await Game.start([await join(stack), await join(stack)])
    flip = """
        UPDATE riverlog_table.events SET hash = set_bit(hash, 0, 1 - get_bit(hash, 0))
        WHERE table_id = %s AND seq = event_count RETURNING seq
    """
    stack.sql(flip, (broken.id,))
    stack.kill("table-0")
    await game.act("CALL")
    await eventually(lambda: "a table cannot be loaded" in stack.log("table-0"))
    stack.sql(flip, (broken.id,))
    await broken.act("CALL")
