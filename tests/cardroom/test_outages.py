"""A fault of ours costs no player a hand, a seat or a chip, and deals no card that was seen."""

import pytest

from riverlog.cardroom.happenings import tell
from riverlog.cardroom.rules.outages import NEW_SEEDS_MS
from riverlog.v1 import game_pb2, view_pb2
from tests.cardroom.room import Room, findings_in, with_a_broke_player

THREE = {1: 5_000, 2: 5_000, 3: 5_000}
NO_PAUSES = {"hand_pause_ms": 0, "street_pause_ms": 0}


def a_turn():
    room = Room(THREE)
    return room, 45_000, lambda: room.events("player_acted")


def a_question():
    room, loser = with_a_broke_player()
    room.rule(pause=True)
    return room, 5_000, lambda: room.seat(loser) is None


def a_held_seat():
    room, loser = with_a_broke_player()
    room.rule(pause=True)
    room.send(loser, answer_top_up={"yes": True})
    return room, 30_000, lambda: room.seat(loser) is None


def an_offer():
    room = Room()
    room.send(2, join_waiting_list={})
    return room, 20_000, lambda: not room.view.waiting_list


def a_sit_out():
    room = Room()
    room.send(1, sit_out={})
    return room, 300_000, lambda: room.seat(1) is None


SEAT_CLOCKS = [a_question, a_held_seat, an_offer, a_sit_out]


def runs_out_in(room, length_ms, has_run_out):
    room.wait(length_ms - 1)
    early = has_run_out()
    room.wait(1)
    return not early and has_run_out() and findings_in(room.log) == []


@pytest.mark.parametrize("clock", [a_turn, *SEAT_CLOCKS])
def test_a_new_owner_gives_every_clock_its_whole_time(clock):
    room, length_ms, has_run_out = clock()
    room.now += 1_000_000
    room.change_owner()
    room.restart_clocks()
    assert runs_out_in(room, length_ms, has_run_out)


@pytest.mark.parametrize("clock", SEAT_CLOCKS)
def test_so_does_a_recovery(clock):
    room, length_ms, has_run_out = clock()
    room.now += 1_000_000
    room.recover()
    assert runs_out_in(room, length_ms, has_run_out)


@pytest.mark.parametrize("clock", [a_turn, *SEAT_CLOCKS])
def test_a_clock_runs_out_only_once_players_were_in_reach_at_its_end(clock):
    room, length_ms, has_run_out = clock()
    end_ms = room.now + length_ms
    assert end_ms in room.state.players_deadlines_ms()
    room.hear(room.now)
    room.wait(length_ms + 7_000)
    room.hear(end_ms - 1)
    assert not has_run_out()
    assert room.table.next_deadline_ms(room.now) == end_ms
    room.hear(end_ms)
    assert has_run_out()
    assert findings_in(room.log) == []


def test_being_heard_ahead_of_the_time_hastens_nothing():
    room, length_ms, has_run_out = a_turn()
    room.hear(room.now + 10**9)
    assert runs_out_in(room, length_ms, has_run_out)


def test_a_player_who_could_not_be_heard_may_still_act_after_the_deadline():
    room = Room(THREE)
    room.hear(room.now)
    room.wait(60_000)
    room.act("CALL")
    assert findings_in(room.log) == []


def test_time_out_from_before_an_outage_is_forgotten_even_if_the_player_is_back():
    room = Room()
    room.send(1, sit_out={})
    room.hear(room.now)
    room.wait(400_000)
    room.send(1, sit_in={})
    room.restart_clocks()
    room.send(1, sit_out={})
    assert room.seat(1).deadline_ms == room.now + 300_000


def test_a_table_with_no_clock_running_logs_nothing_for_an_outage():
    room = Room()
    assert room.table.restart_clocks(room.now) == []


def test_a_recovery_gives_every_bet_back_and_tells_everybody_why():
    room = Room(THREE)
    hand_id, commitment = room.view.hand.hand_id, room.view.next_commitment
    room.act("RAISE", 700)
    room.act("ALL_IN")
    logged = len(room.log)
    room.recover(game_pb2.DOUBT_LONG_STOP)
    assert [seat.stack for seat in room.view.seats] == [5_000] * 3
    assert (room.view.hand.voided, room.view.hand.over) == (True, True)
    update = view_pb2.Update()
    tell(update, room.log[logged:])
    voided, replaced = update.happenings
    assert (voided.voided.hand_id, voided.voided.doubt) == (hand_id, game_pb2.DOUBT_LONG_STOP)
    assert replaced.deck_replaced.commitment == commitment != room.view.next_commitment
    recovery = room.view.recovery
    assert (recovery.seq, recovery.hand_number) == (replaced.seq, 2)
    assert recovery.replaced_commitment == commitment
    room.refused(1, "ACTION_NOT_ALLOWED", show_cards={"hand_id": hand_id})


def test_wherever_the_log_is_cut_no_deck_of_the_lost_part_is_dealt():
    lost = Room(THREE)
    for _ in range(2):
        lost.send(1, seed={"commitment": lost.view.next_commitment, "value": bytes(16)})
        lost.act("CALL")
        lost.next_hand()
    seen = {deck.commitment for deck in lost.events("deck_committed")}
    first_deal = next(event.seq for event in lost.log if event.HasField("hand_started"))
    for length in range(first_deal, len(lost.log) + 1):
        room = Room.loaded(lost.log[:length])
        room.recover()
        assert room.view.recovery.id
        room.wait(3_000)
        started = room.events("hand_started")[-1]
        assert not room.view.hand.over
        assert (started.commitment in seen, list(started.seeds)) == (False, [])
        assert sum(player.stack for player in started.players) == 15_000


def test_an_action_for_a_lost_turn_fits_no_new_one():
    lost = Room(THREE)
    kept, turns = list(lost.log), set()
    for _ in range(30):
        turns.add(lost.turn.id)
        lost.check_or_call() if lost.turn.id else lost.wait(3_000)
    room = Room.loaded(kept)
    room.recover()
    room.wait(3_000)
    for turn in turns - {0}:
        room.refused(room.turn.seat, "STALE_TURN", act={"turn": turn, "kind": "ACTION_KIND_FOLD"})


def test_even_a_table_with_no_pauses_waits_until_new_seeds_can_have_come():
    room = Room(THREE, timing=NO_PAUSES)
    old = {"commitment": room.view.next_commitment, "value": bytes(16)}
    room.send(1, seed=old)
    room.hear(room.now)
    room.recover()
    room.wait(10 * NEW_SEEDS_MS)
    room.restart_clocks()
    room.hear(None)
    assert room.send(2, seed=old).events == []
    room.send(1, seed={"commitment": room.view.next_commitment, "value": b"n" * 16})
    assert runs_out_in(room, NEW_SEEDS_MS, lambda: not room.view.hand.over)
    assert [seed.value for seed in room.events("hand_started")[-1].seeds] == [b"n" * 16]


def test_a_choice_in_advance_does_not_outlive_its_voided_hand():
    room = Room({1: 5_000, 2: 5_000})
    player, hand = 3 - room.turn.seat, room.view.hand
    ask = {"hand_id": hand.hand_id, "street": hand.street, "choice": "CHOICE_CALL_ANY"}
    room.send(player, choose_in_advance=ask)
    room.recover()
    room.wait(3_000)
    room.act("ALL_IN")
    assert room.turn.seat == player


def test_a_closed_table_has_nothing_to_recover():
    room = Room()
    room.rule(close_at_once=True)
    assert room.state.closed
    assert room.table.recover(game_pb2.DOUBT_LONG_STOP, "late", room.now) == []
