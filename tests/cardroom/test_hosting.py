"""The host of a private table."""

import pytest

from riverlog.cardroom.evolve.hosting import MAX_SCORES
from riverlog.cardroom.happenings import tell
from riverlog.cardroom.rules.hosting import MAX_BARRED, scores_for
from riverlog.errors import Refusal
from riverlog.ids import encode_id, invitation_hash
from riverlog.internal.v1.dealer_pb2 import Ruling
from riverlog.v1 import game_pb2 as game
from riverlog.v1.view_pb2 import Update
from tests.cardroom.mixed import play_out
from tests.cardroom.room import Room, findings_in

ORDERS = [
    {"pause": True},
    {"remove_player_id": "p2"},
    {"bar_player_id": "p2"},
    {"no_spectators": True},
    {"new_host_id": "p2"},
    {"close": True},
]


@pytest.fixture
def room():
    made = Room({1: 5_000, 2: 4_000, 3: 3_000}, private=True)
    yield made
    assert findings_in(made.log) == []
    assert made.replayed() == made.state


def to_showdown(room):
    return play_out(room, lambda actions: actions[1])


def change_code(room, player_id, code):
    room.log += room.table.rule(player_id, Ruling(invitation_hash=invitation_hash(code)), room.now)


@pytest.mark.parametrize("order", ORDERS)
def test_an_order_is_the_hosts_alone_and_is_told_and_leaves_the_hand_as_it_is(room, order):
    room.refused(3, "FORBIDDEN", host=order)
    Room({1: 5_000, 2: 5_000}).refused(1, "FORBIDDEN", host=order)
    hand, stacks = room.view.hand, [seat.stack for seat in room.view.seats]
    tell(told := Update(), room.send(1, host=order).events)
    assert [(h.hosted.host_id, h.hosted.order) for h in told.happenings] == [
        ("p1", game.HostOrder(**order))
    ]
    assert (room.view.hand, [seat.stack for seat in room.view.seats]) == (hand, stacks)


def test_a_pause_begins_after_the_hand_and_the_host_cannot_lift_an_operators(room):
    room.send(1, host={"pause": True})
    assert room.send(1, host={"pause": True}).events == []
    to_showdown(room).wait(60_000)
    room.rule(pause=True)
    room.send(1, host={"pause": False})
    assert (room.view.hand.number, room.view.paused, room.view.hosting.paused) == (1, True, False)
    room.rule(pause=False)
    assert room.view.hand.number == 2


def test_a_removed_player_plays_the_hand_out_and_is_paid_in_full(room):
    room.send(2, top_up={"amount": 700})
    room.grant()
    room.send(1, host={"remove_player_id": "p2"})
    assert room.seat(2).removed
    to_showdown(room)
    net = next(net.net for net in room.events("hand_settled")[0].nets if net.seat == 2)
    (paid,) = room.events("cashed_out")
    assert (paid.amount, paid.reason) == (4_700 + net, game.LEAVE_REASON_REMOVED)
    assert all(acted.kind != game.ACTION_KIND_FOLD for acted in room.events("player_acted"))
    room.sit(2, 6_000)


def test_a_barred_player_cannot_sit_or_wait_until_let_back(room):
    room.send(1, host={"bar_player_id": "p2"})
    room.fold_hand()
    room.refused(2, "BARRED", take_seat={"buy_in": 5_000})
    room.refused(2, "BARRED", join_waiting_list={})
    room.send(1, host={"unbar_player_id": "p2"})
    room.sit(2)


def test_only_so_many_are_barred_and_only_so_fast():
    room = Room(private=True)
    orders = [{"bar_player_id": encode_id(n.to_bytes(10))} for n in range(MAX_BARRED + 1)]
    for number, order in enumerate(orders[:-1]):
        if number == 60:
            room.refused(1, "RATE_LIMITED", host=order)
            room.wait(60_000)
        room.send(1, host=order)
    room.refused(1, "TOO_MANY", host=orders[-1])


@pytest.mark.parametrize(
    ("order", "reason"),
    [
        ({}, "INVALID_FIELD"),
        ({"close": False}, "INVALID_FIELD"),
        ({"remove_player_id": "p1"}, "INVALID_FIELD"),
        ({"bar_player_id": "x" * 999}, "INVALID_FIELD"),
        ({"remove_player_id": "p9"}, "NOT_SEATED"),
        ({"new_host_id": "p9"}, "NOT_SEATED"),
    ],
)
def test_an_order_that_makes_no_sense_is_refused(room, order, reason):
    room.refused(1, reason, host=order)


def test_the_host_needs_no_seat_and_no_code_and_can_hand_the_table_on(room):
    room.send(1, leave={})
    room.fold_hand()
    with pytest.raises(Refusal, match="Only the host"):
        change_code(room, "p2", "new")
    change_code(room, "p1", "new")
    room.refused(4, "INVITATION_REQUIRED", take_seat={"buy_in": 5_000})
    room.send(4, take_seat={"buy_in": 5_000, "invitation_code": "new"})
    room.send(1, take_seat={"buy_in": 9_000})
    room.send(1, host={"new_host_id": "p3"})
    room.refused(1, "FORBIDDEN", host={"pause": True})
    room.send(3, host={"pause": True})


def test_closing_waits_for_the_hand_and_pays_everybody(room):
    room.send(1, host={"close": True})
    room.refused(4, "TABLE_CLOSED", take_seat={"buy_in": 5_000})
    assert to_showdown(room).view.closed
    assert sum(out.amount for out in room.events("cashed_out")) == 12_000


def test_the_verifier_finds_an_order_that_is_not_the_hosts():
    room = Room({1: 5_000, 2: 5_000}, private=True)
    room.send(1, host={"pause": True}).events[0].cause.player_id = "p2"
    assert "the order is not the host's" in [finding.reason for finding in findings_in(room.log)]


def test_scores_add_up_over_sittings_and_are_for_the_host_and_the_players(room):
    to_showdown(room).send(3, leave={})
    left_with = room.events("cashed_out")[0].amount
    room.sit(3, 6_000)
    scores = {score.player_id: score for score in scores_for(room.state, "p2")}
    own = scores["p3"]
    assert (own.brought, own.holds, own.cashed_out) == (9_000, 6_000, left_with)
    assert own.net == left_with - 3_000 and sum(score.net for score in scores.values()) == 0
    for state, player_id in ((room.state, "p9"), (Room().state, "p1")):
        with pytest.raises(Refusal, match="Scores are for"):
            scores_for(state, player_id)


def test_scores_forget_those_who_left_first_and_never_a_seated_player():
    room = Room(private=True)
    room.rule(pause=True)
    for number in range(MAX_SCORES + 5):
        room.sit(2, player=f"guest{number}")
        room.send(f"guest{number}", leave={})
    kept = {score.player_id for score in scores_for(room.state, "p1")}
    assert kept == {"p1", *(f"guest{number}" for number in range(6, MAX_SCORES + 5))}
