"""A log with sound hashes and legal actions, which the table would still not have written."""

import pytest

from riverlog.cardroom.receipts import cause_of
from riverlog.cardroom.rules import dealing, seating
from riverlog.v1 import game_pb2
from riverlog.v1.events_pb2 import Event
from riverlog.v1.table_pb2 import Command
from tests.cardroom.eventful import eventful_room
from tests.cardroom.room import Room, findings_in

THREE = {1: 5_000, 2: 5_000, 3: 5_000}
KINDS = [field.name for field in Event.DESCRIPTOR.oneofs_by_name["kind"].fields]


@pytest.fixture
def log():
    return [Event.FromString(event.SerializeToString()) for event in eventful_room().log]


def first_finding(log):
    found = findings_in(log)
    assert found, "the forgery passed"
    return found[0].seq, found[0].reason


def forged(room, *events):
    """Why the verifier refuses the first of these events, which the house adds to a true log."""
    assert findings_in(room.log) == []
    added = room.table._apply(list(events), room.now)
    seq, reason = first_finding(room.log + added)
    assert seq == added[0].seq
    return reason


def cause(player, **kind):
    return cause_of(player, Command(id="forged", **kind))


def test_the_true_log_has_every_kind_of_event_and_no_finding(log):
    only_in_tournaments = {"obeyed", "seated", "unseated", "reported"}
    assert {event.WhichOneof("kind") for event in log} == set(KINDS) - only_in_tournaments
    assert findings_in(log) == []


@pytest.mark.parametrize(
    ("kind", "field", "value", "words"),
    [
        ("turn_started", "bank_deadline_ms", 1, "clock"),
        ("turn_started", "deadline_ms", 1, "clock"),
        ("clock_restarted", "bank_deadline_ms", 1, "clock"),
        ("player_acted", "time_bank_used_ms", 29_999, "time bank"),
        ("cashed_out", "player_id", "p9", "did not ask"),
        ("cashed_out", "reason", game_pb2.LEAVE_REASON_SAT_OUT, "did not ask"),
        ("buy_in_requested", "hold_id", "other", "did not ask"),
        ("auto_top_up_set", "to", 7_000, "did not ask"),
        ("sat_out", "deadline_ms", 1, "sit out"),
        ("top_up_asked", "deadline_ms", 1, "top_up_asked"),
        ("top_up_accepted", "deadline_ms", 1, "top_up_accepted"),
        ("seat_offered", "deadline_ms", 1, "seat_offered"),
        ("pause_started", "until_ms", 1, "pause_started"),
        ("paid_out", "amount", 1, "paid_out"),
        ("bought_in", "player_id", "p9", "bought_in"),
        ("buy_in_refused", "freed_seat", 2, "buy_in_refused"),
        ("buy_in_returned", "player_id", "p9", "buy_in_returned"),
        ("board_dealt", "street", game_pb2.STREET_PREFLOP, "board_dealt"),
        ("deck_replaced", "doubt", game_pb2.DOUBT_LONG_STOP, "deck_replaced"),
        ("deck_replaced", "recovery_id", "", "no doubt named"),
    ],
)
def test_a_changed_field_is_located(log, kind, field, value, words):
    event = [event for event in log if event.HasField(kind)][-1]
    setattr(getattr(event, kind), field, value)
    seq, reason = first_finding(log)
    assert (seq, words in reason) == (event.seq, True), reason


def test_every_event_must_have_its_own_cause_and_no_other(log):
    """For one event of each kind and source: no cause, a stranger's, and another command's."""
    tried = set()
    for event in log:
        sort = (event.WhichOneof("kind"), event.HasField("cause"), event.player_acted.origin)
        if sort in tried:
            continue
        tried.add(sort)
        true, wrong = event.SerializeToString(), [cause("p7", sit_in={})]
        if event.HasField("cause") and not event.HasField("seed_given"):
            wrong.append(None)
            if sort[0] not in ("buy_in_requested", "waiting_list_joined"):
                wrong.append(cause(event.cause.player_id, chat={}))
        for other in wrong:
            event.cause.CopyFrom(other) if other else event.ClearField("cause")
            assert first_finding(log[: event.seq])[0] == event.seq, (sort, other)
            event.ParseFromString(true)


@pytest.mark.parametrize("kind", ["pause_ordered", "closing_ordered", "hand_voided"])
def test_a_ruling_needs_an_operator(log, kind):
    event = next(e for e in log if e.HasField(kind) and getattr(e, kind).by.operator_id)
    getattr(event, kind).ClearField("by")
    seq, reason = first_finding(log)
    assert (seq, "operator" in reason) == (event.seq, True)


@pytest.mark.parametrize(
    ("event", "words"),
    [
        ({"auto_top_up_set": {"seat": 2, "to": 9_000}}, "did not ask for this automatic top-up"),
        ({"leave_requested": {"seat": 2}}, "did not ask to leave"),
        ({"leave_requested": {"seat": 2}, "cause": cause("p1", leave={})}, "did not ask to leave"),
        ({"sat_out": {"seat": 2, "deadline_ms": 1_300_001, "timed_out": True}}, "sit out"),
        ({"sat_in": {"seat": 2}, "cause": cause("p2", sit_in={})}, "sit in"),
        ({"top_up_asked": {"seat": 2, "deadline_ms": 1_005_001}}, "top_up_asked"),
        ({"waiting_list_joined": {"player_id": "p9"}}, "waiting_list_joined"),
        ({"seat_clocks_restarted": {}}, "seat_clocks_restarted"),
        ({"pause_started": {"until_ms": 1_003_001}}, "pause_started"),
    ],
)
def test_an_event_that_nobody_asked_for(event, words):
    assert words in forged(Room(THREE), Event(**event))


def test_a_deal_at_a_paused_table():
    room = Room(THREE)
    room.rule(pause=True)
    room.next_hand()
    room.state.paused = False
    deal = dealing.start_hand(room.state, room.new_dealer(), room.now, room.now)
    assert forged(room, *deal) == "a hand was dealt at a paused table"


@pytest.mark.parametrize("end", [Room.fold_hand, Room.recover])
def test_a_deal_before_seeds_can_have_come(end):
    room = Room(THREE)
    end(room)
    later_ms = room.now + 3_000
    room.wait(2_999)
    deal = dealing.start_hand(room.state, room.new_dealer(), later_ms, later_ms)
    assert forged(room, *deal) == "no hand was due to be dealt"


def test_a_seed_put_in_for_a_player_between_hands():
    room = Room(THREE)
    room.fold_hand()
    assert "did not give" in forged(room, Event(seed_given={"seat": 2, "value": bytes(16)}))


def test_a_command_played_a_second_time():
    room = Room(THREE)
    [first] = room.send(2, sit_out={}).events
    room.send(2, sit_in={})
    assert "sit out" in forged(room, Event(cause=first.cause, sat_out=first.sat_out))


def test_a_change_of_standing_beyond_the_limit():
    room = Room()
    for more in range(60):
        room.send(1, set_auto_top_up={"to": 1_000 + more})
    once_more = Event(cause=cause("p1", set_auto_top_up={}), auto_top_up_set={"seat": 1})
    assert "60 times a minute" in forged(room, once_more)


def test_a_time_out_a_moment_early():
    room = Room(THREE)
    room.wait(44_999)
    acted = {"seat": room.turn.seat, "kind": "ACTION_KIND_FOLD", "origin": "ORIGIN_TIME_OUT"}
    event = Event(player_acted={**acted, "time_bank_used_ms": 29_999})
    assert "before the deadline" in forged(room, event)


@pytest.mark.parametrize(
    ("player", "command", "length_ms"), [(1, "sit_out", 300_000), (2, "join_waiting_list", 20_000)]
)
def test_a_seat_lost_a_moment_early(player, command, length_ms):
    room = Room()
    room.send(player, **{command: {}})
    room.wait(length_ms - 1)
    assert forged(room, seating.due_for_seats(room.state, room.now + 1, room.now + 1))


def test_a_table_closed_before_it_was_idle():
    room = Room()
    room.send(1, leave={})
    assert "table_closed" in forged(room, Event(table_closed={}))


def test_a_hand_voided_for_a_doubt_that_spares_the_next_deck():
    room = Room(THREE)
    voided = {"hand_id": room.view.hand.hand_id, "doubt": "DOUBT_LONG_STOP"}
    room.log += room.table._run([Event(hand_voided=voided)], room.now)
    assert first_finding(room.log)[1] == "a deck_replaced is missing here"


def test_a_deck_replaced_with_no_time_for_new_seeds():
    room = Room(THREE)
    room.fold_hand()
    replaced = {"commitment": room.view.next_commitment, "recovery_id": "x", "doubt": 1}
    room.log += room.table._run([Event(deck_replaced=replaced)], room.now)
    assert first_finding(room.log)[1] == "a pause_started is missing here"


def test_a_seed_that_fits_no_deal_is_a_finding_and_no_crash():
    room = Room(THREE)
    room.send(1, seed={"commitment": room.view.next_commitment, "value": bytes(16)})
    room.next_hand()
    room.fold_hand()
    started = next(event for event in room.log if event.hand_started.seeds)
    started.hand_started.seeds[0].value = bytes(300)
    assert first_finding(room.log) == (
        started.seq,
        "the hand's seeds are not the ones that the players gave",
    )
