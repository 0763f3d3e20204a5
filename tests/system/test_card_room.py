"""Each rule of the room, once, through the gateway. `tests/cardroom` has the finer points."""

import pytest

from riverlog.v1 import game_pb2, view_pb2
from tests.harness.players import WELCOME_GRANT, Game, seat_of
from tests.harness.stored_events import events_of
from tests.harness.waiting import eventually

PATIENT = {"turn_ms": 120_000, "hand_pause_ms": 0, "street_pause_ms": 0}
ROOMS = {
    "binh-dan": {},
    "pausing": {"timing": {"hand_pause_ms": 120_000, "street_pause_ms": 50}},
    "raked": {"rake_bp": 500, "rake_cap": 150},
    "hasty": {"timing": {"turn_ms": 100, "time_bank_ms": 100, "sit_out_ms": 500, "idle_ms": 100}},
    "brief": {"timing": {"top_up_answer_ms": 200, "seat_offer_ms": 200}},
    "lenient": {"timing": {"top_up_answer_ms": 120_000, "top_up_hold_ms": 4_000}},
}


@pytest.fixture(scope="module")
def stack(start_stack):
    rooms = [
        {"room_id": room_id, "name": room_id, "min_stake": 500, "max_stake": 500, **terms}
        for room_id, terms in ROOMS.items()
    ]
    return start_stack(rooms=rooms, timing=PATIENT, deposit_url="https://cashier.example/deposit")


@pytest.fixture
def start(stack, join):
    async def start(players=2, buy_in=20_000, **options):
        return await Game.start(
            [await join(stack) for _ in range(players)], [buy_in] * players, **options
        )

    return start


async def go_all_in_until_one_is_broke(game):
    """Returns the loser's seat. The stacks are equal, so only a split pot needs another hand."""
    while True:
        await game.act("ALL_IN")
        await game.act("CALL")
        hand = (await game.view()).hand
        if hand.over and len(hand.results[0].winners) == 1:
            return 3 - hand.results[0].winners[0].seat


@pytest.mark.parametrize(
    ("who", "command", "code", "reason"),
    [
        ("other", {"act": {"kind": "ACTION_KIND_FOLD"}}, "FAILED_PRECONDITION", "NOT_YOUR_TURN"),
        ("stranger", {"act": {"kind": "ACTION_KIND_FOLD"}}, "FAILED_PRECONDITION", "NOT_SEATED"),
        ("stranger", {"leave": {}}, "FAILED_PRECONDITION", "NOT_SEATED"),
        ("actor", {"act": {"turn": 1, "kind": 1}}, "FAILED_PRECONDITION", "STALE_TURN"),
        ("actor", {"act": {"kind": 99}}, "INVALID_ARGUMENT", "INVALID_FIELD"),
        ("actor", {"act": {"kind": 2}}, "FAILED_PRECONDITION", "ACTION_NOT_ALLOWED"),
        ("actor", {"act": {"kind": 5, "amount": 999}}, "INVALID_ARGUMENT", "AMOUNT_TOO_SMALL"),
        ("actor", {"act": {"kind": 5, "amount": -(2**63)}}, "INVALID_ARGUMENT", "AMOUNT_TOO_SMALL"),
        (
            "actor",
            {"act": {"kind": 5, "amount": 2**63 - 1}},
            "INVALID_ARGUMENT",
            "AMOUNT_TOO_LARGE",
        ),
        ("actor", {"top_up": {"amount": -1}}, "INVALID_ARGUMENT", "AMOUNT_TOO_SMALL"),
        ("actor", {}, "INVALID_ARGUMENT", "INVALID_FIELD"),
        (
            "stranger",
            {"take_seat": {"seat": 1, "buy_in": 9_000}},
            "FAILED_PRECONDITION",
            "SEAT_TAKEN",
        ),
        ("stranger", {"take_seat": {"seat": 2**32 - 1}}, "INVALID_ARGUMENT", "INVALID_FIELD"),
    ],
)
async def test_bad_input_is_named_and_changes_nothing(
    stack, start, join, who, command, code, reason
):
    game = await start()
    turn = await game.turn()
    players = {"actor": game.players[turn.seat], "other": game.players[3 - turn.seat]}
    if "act" in command:
        command = {"act": {"turn": turn.id, **command["act"]}}
    before = events_of(stack, game.id)
    error = await (players.get(who) or await join(stack)).refused(game.id, reason, **command)
    assert error.code == code
    assert error.message.endswith(".")
    assert events_of(stack, game.id) == before


async def test_the_prompt_asks_in_vietnamese_and_a_top_up_deals_the_player_in_again(start):
    game = await start(room_id="lenient")
    seat = await go_all_in_until_one_is_broke(game)
    loser = game.players[seat]
    prompt = (await loser.look(game.id)).own.top_up_prompt
    assert prompt.question == "không đủ WIN, bạn có muốn nạp WIN thêm?"
    assert (prompt.balance, prompt.min_amount) == (WELCOME_GRANT - 20_000, 5_000)
    assert prompt.deposit_url == "https://cashier.example/deposit"
    assert not (await game.players[3 - seat].look(game.id)).own.HasField("top_up_prompt")
    await loser.send(game.id, top_up={"amount": 5_000})
    assert (await game.view()).hand.turn.id
    assert await game.cash_out() == 2 * WELCOME_GRANT


async def test_no_and_silence_both_make_a_spectator(stack, start):
    game = await start(room_id="lenient")
    loser = game.players[await go_all_in_until_one_is_broke(game)]
    await loser.send(game.id, answer_top_up={"yes": False})
    assert (await loser.look(game.id)).own.seat == 0

    game = await start(room_id="brief")
    await go_all_in_until_one_is_broke(game)
    [left] = await eventually(lambda: events_of(stack, game.id, "cashed_out"))
    assert left.cashed_out.reason == game_pb2.LEAVE_REASON_TOP_UP_TOO_LATE


async def test_a_held_seat_has_its_whole_time_again_after_a_restart(stack, start):
    game = await start(room_id="lenient")
    seat = await go_all_in_until_one_is_broke(game)
    await game.players[seat].send(game.id, answer_top_up={"yes": True})
    stack.kill("table-0")
    [accepted] = events_of(stack, game.id, "top_up_accepted")
    [left] = await eventually(lambda: events_of(stack, game.id, "cashed_out"))
    restarted = events_of(stack, game.id, "seat_clocks_restarted")[-1]
    assert accepted.seq < restarted.seq < left.seq
    assert left.time_ms >= restarted.time_ms + 4_000
    stack.wait_ready()


async def test_absent_players_time_out_sit_out_and_are_paid_and_the_table_closes(stack, start):
    game = await start(room_id="hasty")
    [last] = (await game.until(lambda table: len(table.seats) < 2)).seats or [None]
    if last:
        await game.players[last.seat].send(game.id, leave={})
    await game.until(lambda table: table.closed)
    assert events_of(stack, game.id, "player_acted")[0].player_acted.time_bank_used_ms == 100
    assert events_of(stack, game.id, "sat_out")[0].sat_out.timed_out
    assert sum([await player.paid_out() for player in game.players.values()]) == 2 * WELCOME_GRANT
    retired = "SELECT FROM riverlog_table.tables WHERE table_id = %s AND retired"
    await eventually(lambda: stack.sql(retired, (game.id,)))
    await game.players[1].refused(game.id, "TABLE_CLOSED", take_seat={"buy_in": 20_000})


async def test_blinds_follow_players_who_come_sit_out_and_return(start):
    game = await start(3)
    while (await game.view()).hand.big_blind_seat != 3:
        await game.finish_hand(lambda: game.act("FOLD"))
    hand = (await game.view()).hand
    assert (hand.button_seat, hand.small_blind_seat) == (1, 2)
    await game.players[1].send(game.id, sit_out={})
    await game.finish_hand(lambda: game.act("FOLD"))
    hand = (await game.view()).hand
    assert (hand.button_seat, hand.small_blind_seat, hand.big_blind_seat) == (3, 3, 2)
    await game.players[1].send(game.id, sit_in={})
    await game.act("FOLD")
    assert seat_of(await game.view(), 1).status == view_pb2.SEAT_STATUS_WAITING_FOR_BIG_BLIND
    await game.act("FOLD")
    assert (await game.view()).hand.big_blind_seat == 1


async def test_who_leaves_in_mid_hand_is_paid_after_it_and_cannot_return_with_less(start):
    game = await start()
    seat = 3 - (await game.turn()).seat
    leaver = game.players[seat]
    await leaver.send(game.id, leave={})
    assert seat_of(await game.view(), seat).status == view_pb2.SEAT_STATUS_LEAVING
    await game.act("CALL")
    assert await leaver.paid_out() == WELCOME_GRANT - 500
    error = await leaver.refused(game.id, "RETURNING_WITH_LESS", take_seat={"buy_in": 19_499})
    await leaver.send(game.id, take_seat={"buy_in": error.limit})


async def test_top_ups_wait_for_the_hand_and_stop_at_the_cap(start):
    game = await start(buy_in=99_000, room_id="pausing")
    small = (await game.turn()).seat
    await game.players[small].send(game.id, top_up={"amount": 5_000})
    await game.players[3 - small].send(game.id, set_auto_top_up={"to": 100_000})
    assert seat_of(await game.view(), small).incoming == 5_000
    await game.act("FOLD")
    await game.until(lambda table: [seat.stack for seat in table.seats] == [100_000] * 2)
    assert await game.cash_out() == 2 * WELCOME_GRANT


async def test_a_choice_in_advance_is_hidden_played_and_dropped(start):
    game = await start()
    table = await game.view()
    waiter = game.players[3 - table.hand.turn.seat]
    choice = {"hand_id": table.hand.hand_id, "street": table.hand.street, "choice": "CHOICE_CHECK"}
    await waiter.send(game.id, choose_in_advance=choice)
    assert await game.view() == table
    await game.act("CALL")
    assert (await game.view()).hand.street == game_pb2.STREET_FLOP

    waiter = game.players[3 - (await game.turn()).seat]
    await waiter.send(game.id, choose_in_advance={**choice, "street": game_pb2.STREET_FLOP})
    await game.act("BET", 500)
    assert game.players[(await game.turn()).seat] is waiter


async def test_a_winner_may_show_after_the_hand_and_clients_know_the_pause(start):
    game = await start(room_id="pausing")
    seat = 3 - (await game.turn()).seat
    await game.act("FOLD")
    update = await game.players[seat].look(game.id)
    assert update.table.pause_until_ms > update.time_ms
    await game.players[seat].send(game.id, show_cards={"hand_id": update.table.hand.hand_id})
    assert seat_of(await game.view(), seat).shown_cards == update.own.cards


async def test_the_waiting_list_offers_a_seat_for_a_time(stack, start, join):
    for room_id in ("binh-dan", "brief"):
        game = await start(room_id=room_id, seats=2)
        waiter = await join(stack)
        await waiter.refused(game.id, "TABLE_FULL", take_seat={"buy_in": 9_000})
        await waiter.send(game.id, join_waiting_list={})
        seat = (await game.turn()).seat
        await game.players[seat].send(game.id, leave={})
        if room_id == "brief":
            [left] = await eventually(lambda g=game: events_of(stack, g.id, "waiting_list_left"))
            assert left.waiting_list_left.offer_expired
        else:
            assert (await waiter.look(game.id)).own.seat == seat
            await (await join(stack)).refused(game.id, "TABLE_FULL", take_seat={"buy_in": 9_000})
            await waiter.send(game.id, take_seat={"buy_in": 9_000})


async def test_rake_leaves_the_players_wallets(start):
    game = await start(room_id="raked")
    await game.act("RAISE", 5_000)
    await game.finish_hand()
    assert await game.cash_out() == 2 * WELCOME_GRANT - 150
