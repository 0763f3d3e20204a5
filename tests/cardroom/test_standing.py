"""What a player can do besides playing neither keeps an idle seat nor fills the log."""

import contextlib
import itertools

import pytest

from riverlog.cardroom.receipts import MAX_NAMED
from riverlog.cardroom.rules.rate_limits import MAX_PLAYERS
from riverlog.errors import Refusal
from riverlog.v1 import game_pb2, view_pb2
from tests.cardroom.room import Room, findings_in, with_a_broke_player

TWO = {1: 5_000, 2: 5_000}
SIT_IN, SIT_OUT, LEAVE = {"sit_in": {}}, {"sit_out": {}}, {"leave": {}}
JOIN, UNJOIN = {"join_waiting_list": {}}, {"leave_waiting_list": {}}
REFILL, NO_REFILL = {"set_auto_top_up": {"to": 2_000}}, {"set_auto_top_up": {"to": 0}}


def test_time_out_adds_up_and_time_in_does_not_count():
    room = Room()
    for out_ms in (100_000, 150_000):
        room.send(1, **SIT_OUT)
        room.wait(out_ms)
        room.send(1, **SIT_IN)
        room.wait(400_000)
    room.send(1, **SIT_OUT)
    assert room.seat(1).deadline_ms == room.now + 50_000
    room.wait(50_000)
    assert room.events("cashed_out")[0].reason == game_pb2.LEAVE_REASON_SAT_OUT


def test_who_slipped_back_in_after_the_end_cannot_sit_out_for_another_moment():
    room = Room()
    room.send(1, **SIT_OUT)
    room.hear(room.now + 299_000)
    room.wait(300_000)
    room.send(1, **SIT_IN)
    room.send(1, **SIT_OUT)
    assert (room.seat(1), findings_in(room.log)) == (None, [])


def test_being_dealt_in_starts_the_count_afresh():
    room = Room()
    room.send(1, **SIT_OUT)
    room.wait(290_000)
    room.send(1, **SIT_IN)
    room.sit(2)
    room.send(1, **SIT_OUT)
    assert room.seat(1).deadline_ms == room.now + 300_000


@pytest.mark.parametrize(
    ("player", "before", "command"),
    [
        (1, [], SIT_IN),
        (1, [], NO_REFILL),
        (1, [SIT_OUT], SIT_OUT),
        (1, [REFILL], REFILL),
        (1, [LEAVE], LEAVE),
        (3, [JOIN], JOIN),
    ],
)
def test_a_command_that_changes_nothing_is_answered_and_not_logged(player, before, command):
    room = Room(TWO, seats=2)
    player = player if player == 3 else 3 - room.turn.seat
    for earlier in before:
        assert room.send(player, **earlier).events
    for _ in range(100):
        events, receipt = room.send(player, **command)
        assert (events, receipt.seq) == ([], len(room.log))
    assert room.state == room.replayed()


def test_a_second_yes_is_not_logged():
    room, loser = with_a_broke_player()
    assert room.send(loser, answer_top_up={"yes": True}).events
    assert not room.send(loser, answer_top_up={"yes": True}).events


def test_sitting_in_when_in_does_not_excuse_a_time_out():
    room = Room(TWO)
    room.act("CALL")
    absent = room.turn.seat
    room.wait(45_000)
    room.send(absent, **SIT_IN)
    room.wait(15_000)
    assert room.seat(absent).status == view_pb2.SEAT_STATUS_SITTING_OUT


@pytest.mark.parametrize("meanwhile", [lambda _: None, Room.change_owner])
@pytest.mark.parametrize(
    ("player", "before", "unlogged", "later"),
    [
        (1, [], SIT_IN, SIT_OUT),
        (1, [SIT_OUT], SIT_OUT, SIT_IN),
        (1, [REFILL], REFILL, NO_REFILL),
        (2, [JOIN], JOIN, UNJOIN),
    ],
)
def test_a_late_retry_of_an_unlogged_command_does_not_undo_a_later_one(
    meanwhile, player, before, unlogged, later
):
    room = Room()
    for earlier in before:
        room.send(player, **earlier)
    first = room.send(player, id="late", **unlogged)
    assert room.send(player, **later).events
    meanwhile(room)
    assert room.send(player, id="late", **unlogged) == first
    room.refused(player, "ID_REUSED", id="late", **LEAVE)


def test_a_late_retry_of_a_second_leave_does_not_end_the_next_sitting():
    room = Room(TWO)
    player = 3 - room.turn.seat
    room.send(player, **LEAVE)
    room.send(player, id="late", **LEAVE)
    room.fold_hand()
    room.sit(player, 6_000)
    room.change_owner()
    assert room.send(player, id="late", **LEAVE).events == []


def test_a_late_retry_does_not_bring_back_a_withdrawn_choice_nor_betray_it():
    room = Room(TWO)
    player, hand = 3 - room.turn.seat, room.view.hand
    where = {"hand_id": hand.hand_id, "street": hand.street}
    call_any = {"choose_in_advance": {**where, "choice": "CHOICE_CALL_ANY"}}
    room.send(player, id="late", **call_any)
    room.send(player, choose_in_advance=where)
    room.send(player, id="late", **call_any)
    assert not room.send(player, **REFILL).events[0].cause.unlogged
    room.act("ALL_IN")
    assert room.turn.seat == player


def test_a_cause_names_only_a_few_unlogged_commands():
    room = Room()
    for number in range(50):
        room.send(1, id=f"idle-{number}", **SIT_IN)
    named = room.send(1, **SIT_OUT).events[0].cause.unlogged
    assert [earlier.command_id for earlier in named] == [
        f"idle-{number}" for number in range(50 - MAX_NAMED, 50)
    ]


def test_a_seed_on_a_command_that_changes_nothing_counts_once():
    room = Room(TWO)
    seeds = [{"commitment": room.view.next_commitment, "value": bytes([n]) * 16} for n in range(3)]
    [given] = room.send(1, id="first", seed=seeds[0], **SIT_IN).events
    assert room.send(1, seed=seeds[1], **SIT_IN).events == []
    room.send(1, **SIT_OUT)
    room.change_owner()
    assert room.send(1, id="first", seed=seeds[2], **SIT_IN).events == []
    assert given.seed_given.value == room.state.seats[1].seed == seeds[0]["value"]
    assert findings_in(room.log) == []


@pytest.mark.parametrize(
    ("player", "cycle", "rounds"),
    [(1, [SIT_OUT, SIT_IN], 60), (1, [NO_REFILL, REFILL], 30), (2, [UNJOIN, JOIN], 30)],
)
def test_standing_changes_sixty_times_a_minute_under_any_owner(player, cycle, rounds):
    room = Room()
    off, on = cycle
    started_ms = room.now
    for _ in range(rounds):
        for command in (off, on) if on is SIT_IN else (on, off):
            assert room.send(player, **command).events
        room.wait(100)
    room.change_owner()
    if on is SIT_IN:
        room.send(player, **off)
    error = room.refused(player, "RATE_LIMITED", **on)
    assert (error.limit, error.retryable) == (started_ms + 60_000 - room.now, True)
    assert room.send(3, **JOIN).events, "another player is not held up"
    room.wait(error.limit - 1)
    room.refused(player, "RATE_LIMITED", **on)
    room.wait(1)
    assert room.send(player, **on).events


def test_at_the_limit_a_player_can_still_repeat_buy_sit_out_and_leave():
    room = Room(TWO, seats=2)
    for number in range(60):
        room.send(1, set_auto_top_up={"to": 1_000 + number})
    room.send(3, **JOIN)
    room.state.changes_ms["p3"] = [room.now] * 60
    assert room.send(1, **SIT_IN).events == []
    for command in ({"top_up": {"amount": 1}}, SIT_OUT, LEAVE):
        assert room.send(1, **command).events
    assert room.send(3, **UNJOIN).events


@pytest.mark.parametrize(
    ("player", "commands", "wallet"),
    [
        (2, [{"take_seat": {"buy_in": 1_000}}, LEAVE], Room.grant),
        (2, [{"take_seat": {"buy_in": 1_000}}], Room.deny),
        (1, [{"top_up": {"amount": 1}}], Room.grant),
        (1, [{"top_up": {"amount": 1}}], Room.deny),
        (1, [{"set_auto_top_up": {"to": 9_000}}], Room.deny),
        (1, [SIT_OUT, SIT_IN, SIT_IN], Room.deny),
        (2, [JOIN, UNJOIN], Room.deny),
    ],
)
def test_no_loop_of_commands_adds_more_than_a_few_hundred_events_a_minute(player, commands, wallet):
    room = Room()
    room.rule(pause=True)
    before = len(room.log)
    for command in itertools.islice(itertools.cycle(commands), 1_000):
        seed = {"commitment": room.view.next_commitment, "value": bytes(16)}
        with contextlib.suppress(Refusal):
            room.send(player, seed=seed, **command)
        wallet(room)
        room.wait(50)
    assert 60 <= len(room.log) - before <= 300


def test_a_player_can_top_up_after_every_hand_however_fast_they_come():
    room = Room(TWO, timing={"hand_pause_ms": 0})
    for _ in range(150):
        room.send(1, top_up={"amount": 1})
        room.grant()
        room.act("FOLD")
    assert len(room.events("bought_in")) == 152


def test_the_table_counts_for_only_so_many_players_and_only_for_a_minute():
    room = Room()
    for player in range(2, MAX_PLAYERS + 50):
        room.send(player, **JOIN)
        room.send(player, **UNJOIN)
    assert len(room.state.changes_ms) == MAX_PLAYERS
    room.wait(60_000)
    room.send(2, **JOIN)
    assert list(room.state.changes_ms) == ["p2"]
