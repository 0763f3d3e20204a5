import pytest

from riverlog.v1 import view_pb2
from tests.cardroom import dodging
from tests.cardroom.room import Room

FOUR = {1: 5_000, 2: 5_000, 4: 5_000, 6: 5_000}


def dealt_in(room):
    return [seat.seat for seat in room.view.seats if seat.dealt_in]


def waiting(room):
    """Why each seat that waits for the big blind does."""
    return {
        seat.seat: view_pb2.WaitReason.Name(seat.wait_reason).removeprefix("WAIT_REASON_")
        for seat in room.view.seats
        if seat.status == view_pb2.SEAT_STATUS_WAITING_FOR_BIG_BLIND
    }


def comes_in_as_big_blind(room, seat):
    for _ in range(6):
        room.next_hand()
        if seat in dealt_in(room):
            return room.blinds()[2] == seat and not waiting(room)
    return False


def test_button_and_blinds_move_one_player_clockwise():
    room = Room(FOUR)
    room.play_until_big_blind(4)
    positions = []
    for _ in range(4):
        positions.append(room.blinds())
        room.next_hand()
    assert positions == [(1, 2, 4), (2, 4, 6), (4, 6, 1), (6, 1, 2)]


def test_only_the_first_big_blind_is_drawn():
    assert {Room(FOUR, seed=seed).blinds()[2] for seed in range(30)} == set(FOUR)


def test_heads_up_the_button_posts_the_small_blind_and_acts_first_then_last():
    room = Room({1: 5_000, 2: 5_000})
    room.play_until_big_blind(2)
    assert room.blinds() == (1, 1, 2)
    assert (room.turn.seat, room.seat(1).bet, room.seat(2).bet) == (1, 50, 100)
    room.act("CALL")
    room.act("CHECK")
    assert room.turn.seat == 2


def test_nobody_posts_the_big_blind_twice_when_three_become_two():
    for leaver, expected in {1: (3, 3, 2), 2: (3, 3, 1), 3: (2, 2, 1)}.items():
        room = Room({1: 5_000, 2: 5_000, 3: 5_000})
        room.play_until_big_blind(3)
        room.send(leaver, leave={})
        room.next_hand()
        assert room.blinds() == expected


def test_changing_seats_does_not_bring_the_big_blind_back():
    room = Room({1: 5_000, 2: 5_000, 5: 5_000})
    room.play_until_big_blind(2)
    room.fold_hand()
    room.send(2, leave={})
    room.sit(3, 6_000, player="p2")
    room.wait(3_000)
    assert room.blinds()[2] == 5


def test_a_newcomer_is_dealt_into_the_next_hand():
    room = Room(FOUR)
    room.play_until_big_blind(4)
    room.sit(3)
    assert dealt_in(room) == [1, 2, 4, 6]
    room.next_hand()
    assert dealt_in(room) == [1, 2, 3, 4, 6]


def test_a_table_setting_makes_newcomers_wait_for_the_big_blind():
    room = Room(FOUR, newcomers_wait=True)
    room.play_until_big_blind(6)
    room.sit(3)
    for _ in range(2):
        room.next_hand()
        assert waiting(room) == {3: "NEWCOMER"}
        assert 3 not in dealt_in(room)
    room.next_hand()
    assert room.blinds() == (1, 2, 3)


def test_nobody_waits_if_fewer_than_two_others_are_ready():
    room = Room({1: 5_000, 2: 5_000}, newcomers_wait=True)
    room.send(2, leave={})
    room.sit(3)
    room.sit(4)
    assert not any(seat.wait_reason for seat in room.view.seats)
    room.next_hand()
    assert dealt_in(room) == [1, 3, 4]


def test_who_sat_out_while_the_big_blind_passed_waits_for_it():
    room = Room(FOUR)
    room.play_until_big_blind(2)
    room.send(4, sit_out={})
    room.next_hand()
    assert room.blinds() == (1, 2, 6)
    room.send(4, sit_in={})
    for _ in range(2):
        room.next_hand()
        assert 4 not in dealt_in(room)
    room.next_hand()
    assert room.blinds()[2] == 4


def test_who_sat_out_between_big_blinds_comes_straight_back():
    room = Room(FOUR)
    room.play_until_big_blind(4)
    room.send(2, sit_out={})
    room.next_hand()
    assert 2 not in dealt_in(room)
    room.send(2, sit_in={})
    room.next_hand()
    assert (room.blinds()[2], dealt_in(room)) == (1, [1, 2, 4, 6])


@pytest.mark.parametrize(
    "dodge",
    [
        dodging.leave_before_the_big_blind,
        dodging.leave_after_the_big_blind,
        dodging.sit_out_for_the_small_blind,
    ],
)
def test_no_dodger_gets_more_hands_for_a_blind_than_who_stays(dodge):
    dealt, paid = dodging.hands_and_blinds(dodging.played(dodge), 3)
    before_the_first_blind = 4
    assert dealt - before_the_first_blind <= paid * 5 / 1.5


def test_who_sat_out_for_the_small_blind_waits_for_the_big_one():
    room = Room(FOUR)
    room.play_until_big_blind(4)
    room.send(4, sit_out={})
    room.next_hand()
    assert room.blinds() == (1, 2, 6)
    room.send(4, sit_in={})
    assert waiting(room) == {4: "MISSED_BLIND"}
    assert comes_in_as_big_blind(room, 4)


@pytest.mark.parametrize(("loser", "waits"), [(6, True), (4, True), (2, False), (1, False)])
def test_who_is_short_of_chips_for_either_blind_waits(loser, waits):
    room = Room(FOUR)
    room.play_until_big_blind(4)
    room.fold_hand()
    room.state.seats[loser].stack = 99
    room.hear(None)
    room.send(loser, top_up={"amount": 2_000})
    room.wait(3_000)
    room.grant()
    assert waiting(room) == ({loser: "MISSED_BLIND"} if waits else {})


@pytest.mark.parametrize("seat", [3, 4, 5])
@pytest.mark.parametrize("stack", [1_000, 5_000])
def test_who_returns_waits_in_whichever_seat_and_with_whatever_stack(seat, stack):
    room = Room({**FOUR, 4: stack})
    room.play_until_big_blind(6)
    room.send(4, leave={})
    room.next_hand()
    room.sit(seat, 6_000, player="p4")
    assert waiting(room) == {seat: "RETURNED"}
    assert comes_in_as_big_blind(room, seat)


@pytest.mark.parametrize(("away_ms", "reasons"), [(1_799_999, {4: "RETURNED"}), (1_800_000, {})])
def test_who_returns_after_thirty_minutes_is_a_newcomer(away_ms, reasons):
    room = Room(FOUR)
    room.rule(pause=True)
    room.fold_hand()
    room.send(4, leave={})
    room.wait(away_ms)
    room.sit(4, 6_000)
    assert waiting(room) == reasons


@pytest.mark.parametrize("fails", [Room.deny, lambda room: (room.send(4, leave={}), room.grant())])
def test_a_buy_in_that_comes_to_nothing_does_not_wipe_a_departure(fails):
    room = Room(FOUR)
    room.fold_hand()
    room.send(4, leave={})
    room.send(4, take_seat={"buy_in": 6_000})
    fails(room)
    room.refused(4, "RETURNING_WITH_LESS", take_seat={"buy_in": 1_000})
    room.sit(4, 6_000)
    assert waiting(room) == {4: "RETURNED"}


def test_a_newcomer_whose_buy_in_is_with_the_wallet_misses_no_blind():
    room = Room(FOUR)
    room.play_until_big_blind(2)
    room.send(3, take_seat={"seat": 3, "buy_in": 5_000})
    room.next_hand()
    room.grant()
    room.next_hand()
    assert 3 in dealt_in(room)


VOIDS = [Room.recover, lambda room: room.rule(void_hand_id=room.view.hand.hand_id)]


@pytest.mark.parametrize("void", VOIDS)
@pytest.mark.parametrize("hands_before", [0, 1])
def test_a_voided_hand_is_dealt_again_with_the_same_blinds(void, hands_before):
    for seed in range(8):
        room = Room(FOUR, seed=seed)
        for _ in range(hands_before):
            room.next_hand()
        blinds = room.blinds()
        for _ in range(2):
            void(room)
            room.wait(3_000)
            assert (room.view.hand.over, room.blinds()) == (False, blinds)


@pytest.mark.parametrize("void", VOIDS)
def test_a_blind_missed_in_a_voided_hand_was_not_missed(void):
    room = Room(FOUR)
    room.play_until_big_blind(4)
    room.send(4, sit_out={})
    room.next_hand()
    room.send(4, sit_in={})
    void(room)
    room.wait(3_000)
    assert room.blinds() == (2, 4, 6)


@pytest.mark.parametrize("void", VOIDS)
def test_a_void_neither_ends_nor_lengthens_an_earlier_wait(void):
    room = Room(FOUR, newcomers_wait=True)
    room.play_until_big_blind(6)
    room.sit(3)
    room.next_hand()
    void(room)
    room.wait(3_000)
    assert waiting(room) == {3: "NEWCOMER"}
    room.play_until_big_blind(3)
    void(room)
    room.wait(3_000)
    assert room.blinds() == (1, 2, 3)
