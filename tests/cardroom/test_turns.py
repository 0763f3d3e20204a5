import pytest

from riverlog.cardroom.happenings import tell
from riverlog.v1 import events_pb2, game_pb2, view_pb2
from tests.cardroom.room import Room


@pytest.fixture
def room():
    """Seat 1 has the button and the turn; seats 2 and 3 have posted 50 and 100."""
    room = Room({1: 5_000, 2: 5_000, 3: 5_000})
    room.play_until_big_blind(3)
    return room


def last_action(room):
    acted = room.events("player_acted")[-1]
    kind = game_pb2.ActionKind.Name(acted.kind).removeprefix("ACTION_KIND_")
    return acted.seat, kind, events_pb2.Origin.Name(acted.origin).removeprefix("ORIGIN_")


def choose(room, choice, amount=0):
    hand = room.view.hand
    ask = {"hand_id": hand.hand_id, "street": hand.street, "amount": amount}
    return {"choose_in_advance": {**ask, "choice": f"CHOICE_{choice}"}}


@pytest.mark.parametrize(
    ("player", "turns_back", "kind", "amount", "reason", "limit"),
    [
        (2, 0, "FOLD", 0, "NOT_YOUR_TURN", 0),
        (5, 0, "FOLD", 0, "NOT_SEATED", 0),
        (1, 1, "FOLD", 0, "STALE_TURN", 0),
        (1, -1, "FOLD", 0, "INVALID_FIELD", 0),
        (1, 0, "UNSPECIFIED", 0, "INVALID_FIELD", 0),
        (1, 0, "CHECK", 0, "ACTION_NOT_ALLOWED", None),
        (1, 0, "CALL", 50, "INVALID_FIELD", 100),
        (1, 0, "RAISE", 199, "AMOUNT_TOO_SMALL", 200),
        (1, 0, "RAISE", -200, "AMOUNT_TOO_SMALL", 200),
        (1, 0, "RAISE", 2**63 - 1, "AMOUNT_TOO_LARGE", None),
    ],
)
def test_a_bad_action_is_refused(room, player, turns_back, kind, amount, reason, limit):
    act = {"turn": room.turn.id - turns_back, "kind": f"ACTION_KIND_{kind}", "amount": amount}
    error = room.refused(player, reason, act=act)
    assert limit in (None, error.limit)
    assert error.message[0].isupper()


def test_the_time_bank_runs_after_fifteen_seconds_and_refills_by_one_a_hand(room):
    room.wait(25_000)
    room.act("FOLD")
    assert room.seat(1).time_bank_ms == 20_000
    room.next_hand()
    assert [seat.time_bank_ms for seat in room.view.seats] == [21_000, 30_000, 30_000]


def test_the_table_folds_to_a_bet_and_checks_when_that_is_free(room):
    room.wait(44_999)
    assert room.turn.seat == 1
    room.wait(1)
    assert last_action(room) == (1, "FOLD", "TIME_OUT")
    room.act("CALL")
    room.wait(45_000)
    assert last_action(room) == (3, "CHECK", "TIME_OUT")


def test_two_time_outs_in_a_row_sit_a_player_out(room):
    room.act("FOLD")
    room.act("CALL")
    room.wait(45_000)
    room.act("CHECK")
    room.act("CHECK")
    room.act("CHECK")
    room.wait(15_000)
    assert room.seat(3).status == view_pb2.SEAT_STATUS_PLAYING, "an action came between"
    room.act("CHECK")
    room.wait(15_000)
    assert room.seat(3).status == view_pb2.SEAT_STATUS_SITTING_OUT


def test_a_restarted_clock_keeps_the_turn_and_the_time_bank(room):
    turn = room.turn.id
    room.now += 60_000
    room.log += room.table.restart_clocks(room.now)
    assert (room.turn.id, room.turn.bank_deadline_ms) == (turn, room.now + 45_000)


def test_who_leaves_is_folded_even_where_a_check_is_free_and_paid_after_the_hand(room):
    room.send(3, leave={})
    room.act("CALL")
    room.act("CALL")
    assert last_action(room) == (3, "FOLD", "LEAVING")
    assert room.events("cashed_out") == []
    stack = room.seat(3).stack
    room.fold_hand()
    assert room.events("cashed_out")[0].amount == stack


def test_who_leaves_all_in_stays_in_the_hand(room):
    room.act("ALL_IN")
    room.send(1, leave={})
    room.act("FOLD")
    room.act("CALL")
    assert [shown.seat for shown in room.events("cards_shown")] == [3, 1]
    boards = []
    for _ in range(3):
        room.wait(1_000)
        boards.append(len(room.view.hand.board))
    assert (boards, room.seat(1)) == ([3, 4, 5], None)


@pytest.mark.parametrize(
    ("choice", "amount", "raised", "played"),
    [
        ("CHECK_FOLD", 0, False, "FOLD"),
        ("CALL", 50, False, "CALL"),
        ("CALL", 50, True, None),
        ("CALL_ANY", 0, True, "CALL"),
    ],
)
def test_a_choice_in_advance_is_played_unless_the_bet_changed_it(
    room, choice, amount, raised, played
):
    before = room.replayed()
    assert room.send(2, **choose(room, choice, amount)).events == []
    assert room.state == before
    room.act("RAISE", 300) if raised else room.act("CALL")
    if played:
        assert last_action(room) == (2, played, "ADVANCE")
    else:
        assert room.turn.seat == 2


def test_a_check_in_advance_is_dropped_by_a_bet(room):
    room.send(3, **choose(room, "CHECK"))
    room.act("RAISE", 300)
    room.act("FOLD")
    assert room.turn.seat == 3
    room.refused(3, "STALE_TURN", **choose(room, "CHECK"))


def test_a_choice_in_advance_ends_with_its_street(room):
    room.act("CALL")
    room.act("CALL")
    room.send(2, **choose(room, "CALL_ANY"))
    room.act("CHECK")
    assert (room.view.hand.street, room.turn.seat) == (game_pb2.STREET_FLOP, 2)


def test_a_choice_in_advance_is_played_once(room):
    choice = choose(room, "CALL_ANY")
    room.send(2, id="once", **choice)
    room.act("CALL")
    room.act("RAISE", 300)
    room.send(2, id="once", **choice)
    room.act("CALL")
    assert room.turn.seat == 2


def test_a_lapsed_choice_does_not_return_with_its_price(room):
    room.act("RAISE", 200)
    room.send(3, **choose(room, "CALL", 100))
    room.act("RAISE", 400)
    room.act("CALL")
    room.act("CALL")
    room.act("BET", 100)
    assert (room.turn.seat, room.seat(3).to_call) == (3, 100)


def test_a_withdrawal_counts_whatever_street_it_names(room):
    late = choose(room, "UNSPECIFIED")
    for _ in range(3):
        room.check_or_call()
    room.send(3, **choose(room, "CALL_ANY"))
    room.send(3, **late)
    room.act("ALL_IN")
    assert room.turn.seat == 3


def test_sitting_out_drops_a_choice_in_advance(room):
    room.send(2, **choose(room, "CALL_ANY"))
    room.send(2, sit_out={})
    room.send(2, sit_in={})
    room.act("ALL_IN")
    assert room.turn.seat == 2


def test_the_others_cannot_tell_an_action_chosen_in_advance(room):
    room.send(2, **choose(room, "CALL_ANY"))
    update = view_pb2.Update()
    tell(update, room.act("CALL").events)
    assert update.happenings[1].acted == view_pb2.Happening.Acted(
        seat=2, kind=game_pb2.ACTION_KIND_CALL, paid=50, to=100
    )


def test_cards_can_be_shown_by_choice_only_after_the_hand(room):
    show = {"show_cards": {"hand_id": room.view.hand.hand_id}}
    room.refused(1, "ACTION_NOT_ALLOWED", **show)
    room.fold_hand()
    room.send(1, **show)
    assert [len(seat.shown_cards) for seat in room.view.seats] == [2, 0, 0]
    room.wait(3_000)
    room.refused(2, "STALE_TURN", **show)


def test_beaten_hands_are_mucked_unseen():
    mucks = 0
    for seed in range(10):
        room = Room({1: 5_000, 2: 5_000, 3: 5_000}, seed=seed)
        while not room.view.hand.over:
            room.check_or_call()
        assert room.events("cards_shown")[0].seat == room.blinds()[1]
        for mucked in room.events("cards_mucked"):
            mucks += 1
            assert not room.seat(mucked.seat).shown_cards
        assert all(len(w.best_five) == 5 for w in room.view.hand.results[0].winners)
    assert mucks > 5


def test_rake_needs_a_flop_and_has_a_cap():
    room = Room({1: 5_000, 2: 5_000}, rake_bp=500, rake_cap=60)
    room.next_hand()
    for raise_to in (310, 2_000):
        room.act("RAISE", raise_to)
        room.act("CALL")
        room.act("BET", 1_000)
        room.next_hand()
    assert [settled.rake for settled in room.events("hand_settled")] == [0, 31, 60]
