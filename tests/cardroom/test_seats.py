import pytest

from riverlog.cardroom.receipts import WINDOW_COMMANDS
from riverlog.ids import invitation_hash
from riverlog.v1 import game_pb2, view_pb2
from tests.cardroom.room import Room, with_a_broke_player


@pytest.mark.parametrize(
    ("player", "ask", "reason", "limit"),
    [
        (3, {"buy_in": 999}, "AMOUNT_TOO_SMALL", 1_000),
        (3, {"buy_in": -5}, "AMOUNT_TOO_SMALL", 1_000),
        (3, {"buy_in": 20_001}, "AMOUNT_TOO_LARGE", 20_000),
        (3, {"buy_in": 2**63 - 1}, "AMOUNT_TOO_LARGE", 20_000),
        (3, {"buy_in": 1_000, "seat": 2}, "SEAT_TAKEN", 0),
        (3, {"buy_in": 1_000, "seat": 7}, "INVALID_FIELD", 6),
        (2, {"buy_in": 1_000}, "ALREADY_SEATED", 0),
    ],
)
def test_a_bad_buy_in_is_refused(player, ask, reason, limit):
    assert Room({1: 5_000, 2: 5_000}).refused(player, reason, take_seat=ask).limit == limit


def test_a_private_table_needs_its_code():
    room = Room()
    room.state.invitation_hash = room.log[0].table_opened.invitation_hash = invitation_hash("abc")
    room.refused(2, "INVITATION_REQUIRED", take_seat={"buy_in": 1_000, "invitation_code": "abd"})
    room.refused(2, "INVITATION_REQUIRED", join_waiting_list={})
    room.send(2, take_seat={"buy_in": 1_000, "invitation_code": " ABC "})
    assert room.seat(2).status == view_pb2.SEAT_STATUS_BUYING_IN


def test_a_refused_buy_in_frees_the_seat_and_its_retry_gets_the_same_answer():
    room = Room()
    room.send(2, id="sit", take_seat={"buy_in": 1_000})
    room.deny(available=7)
    events, receipt = room.send(2, id="sit", take_seat={"buy_in": 1_000})
    assert (room.seat(2), events, receipt.available) == (None, [], 7)


def test_a_hold_that_arrives_after_its_player_left_goes_back():
    room = Room()
    room.send(2, take_seat={"buy_in": 1_500})
    room.send(2, leave={})
    room.refused(2, "BUY_IN_PENDING", take_seat={"buy_in": 1_500})
    room.grant()
    assert [returned.amount for returned in room.events("buy_in_returned")] == [1_500]


def test_an_id_is_scoped_to_its_player_and_its_contents():
    room = Room({1: 5_000, 2: 5_000})
    first = room.send(1, id="same", sit_out={})
    room.refused(1, "ID_REUSED", id="same", sit_in={})
    assert room.send(2, id="same", leave={}).events
    for more in range(WINDOW_COMMANDS - 1):
        room.send(1, set_auto_top_up={"to": 1_000 + more})
    seed = {"commitment": room.view.next_commitment, "value": bytes(16)}
    assert room.send(1, id="same", sit_out={}, seed=seed) == ([], first.receipt)


def test_no_answer_to_the_prompt_in_five_seconds_makes_a_spectator():
    room, loser = with_a_broke_player()
    assert room.seat(loser).status == view_pb2.SEAT_STATUS_ASKED_TO_TOP_UP
    room.wait(4_999)
    assert room.seat(loser)
    assert not room.view.hand.over, "the others play on"
    room.wait(1)
    assert room.seat(loser) is None
    assert room.events("cashed_out")[0].reason == game_pb2.LEAVE_REASON_TOP_UP_TOO_LATE


def test_yes_holds_the_seat_for_thirty_seconds_and_no_longer():
    room, loser = with_a_broke_player()
    room.wait(4_000)
    room.send(loser, answer_top_up={"yes": True})
    room.wait(29_999)
    room.send(loser, answer_top_up={"yes": True})
    assert room.seat(loser).status == view_pb2.SEAT_STATUS_TOPPING_UP
    room.wait(1)
    room.refused(loser, "NOT_SEATED", top_up={"amount": 1_000})


def test_a_top_up_asked_in_time_keeps_the_seat_until_the_wallet_answers():
    room, loser = with_a_broke_player()
    assert room.refused(loser, "AMOUNT_TOO_SMALL", top_up={"amount": 999}).limit == 1_000
    room.send(loser, top_up={"amount": 1_000})
    room.wait(40_000)
    room.grant()
    room.play_until_big_blind(loser)
    assert room.seat(loser).dealt_in


def test_a_top_up_joins_the_stack_after_the_hand_and_the_excess_goes_back():
    room = Room({1: 19_000, 2: 19_000, 3: 19_000})
    button = room.turn.seat
    room.send(button, top_up={"amount": 3_000})
    room.grant()
    assert (room.seat(button).stack, room.seat(button).incoming) == (19_000, 3_000)
    room.fold_hand()
    assert (room.seat(button).stack, room.seat(button).incoming) == (20_000, 0)
    assert room.events("buy_in_returned")[0].amount == 2_000
    assert room.refused(button, "AMOUNT_TOO_LARGE", top_up={"amount": 1}).limit == 0


def test_automatic_top_up_refills_until_the_wallet_runs_short():
    room = Room({1: 5_000, 2: 5_000})
    small = room.turn.seat
    room.send(small, set_auto_top_up={"to": 5_000})
    room.fold_hand()
    room.grant()
    assert room.seat(small).stack == 5_000
    room.send(small, set_auto_top_up={"to": 9_000})
    room.deny()
    assert (room.seat(small).auto_top_up_to, room.state.holds) == (0, {})


def test_who_returns_brings_the_same_stack_even_above_the_cap():
    room = Room({1: 20_000, 2: 20_000})
    winner = room.blinds()[2]
    room.fold_hand()
    room.send(winner, leave={})
    room.wait(1_799_999)
    error = room.refused(winner, "RETURNING_WITH_LESS", take_seat={"buy_in": 20_000})
    assert error.limit == 20_050
    room.sit(winner, 20_050)
    assert room.events("chips_added")[-1].amount == 20_050


def test_after_thirty_minutes_a_player_may_return_with_less():
    room = Room({1: 5_000, 2: 5_000})
    room.fold_hand()
    room.send(2, leave={})
    room.wait(1_800_000)
    room.sit(2, 1_000)
    assert room.events("chips_added")[-1].amount == 1_000


def test_a_free_seat_is_offered_down_the_waiting_list():
    room = Room({1: 5_000, 2: 5_000}, seats=2)
    room.refused(3, "TABLE_FULL", take_seat={"buy_in": 1_000})
    for player in (3, 4):
        room.send(player, join_waiting_list={})
    room.fold_hand()
    room.send(2, leave={})
    assert (room.seat(2).player_id, room.seat(2).status) == ("p3", view_pb2.SEAT_STATUS_OFFERED)
    room.refused(4, "SEAT_TAKEN", take_seat={"seat": 2, "buy_in": 1_000})
    room.wait(20_000)
    room.send(4, take_seat={"buy_in": 1_000})
    assert (room.seat(2).player_id, list(room.view.waiting_list)) == ("p4", [])


def test_five_minutes_of_sitting_out_end_the_sitting_and_five_more_close_the_table():
    room = Room()
    room.send(1, sit_out={})
    room.wait(299_999)
    room.send(1, sit_out={})
    room.wait(1)
    assert room.events("cashed_out")[0].reason == game_pb2.LEAVE_REASON_SAT_OUT
    room.wait(299_999)
    assert not room.view.closed
    room.wait(1)
    room.refused(1, "TABLE_CLOSED", take_seat={"buy_in": 5_000})
