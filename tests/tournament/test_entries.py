"""Plans, entries and their races, the clock, and series."""

import pytest

from riverlog.errors import Refusal
from riverlog.tournament.levels import STRUCTURES, level_at
from riverlog.tournament.plans import complete_plan
from riverlog.tournament.rules.entries import outcome_of
from riverlog.tournament.rules.series import owed_successor
from riverlog.tournament.views import Standings
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import game_pb2 as game
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.tournament_events_pb2 import EntryRequested
from tests.tournament.field import BY, PACE, START_MS, Field, level, player_id
from tests.tournament.scripted import Scripted

SOON = START_MS + 1_000
ANN, BO = player_id(50), player_id(51)


def reason_of(call, *arguments):
    with pytest.raises(Refusal) as refused:
        call(*arguments)
    return refused.value.reason


@pytest.mark.parametrize(
    ("plan", "field"),
    [
        ({"name": " "}, "name"),
        ({"buy_in": 0}, "buy_in"),
        ({"fee": -1}, "fee"),
        ({"max_entries": 0}, "max_entries"),
        ({"max_entries": 10_001}, "max_entries"),
        ({"min_entries": 3}, "min_entries"),
        ({"seats": 10}, "seats"),
        ({"game": 9}, "game"),
        ({"structure": "slow"}, "structure"),
        ({"starts_ms": START_MS}, "starts_ms"),
        ({"starts_ms": SOON, "repeat_ms": 5}, "repeat_ms"),
        ({"late_entry_levels": 1}, "late_entry_levels"),
        ({"starts_ms": SOON, "re_entries": 1}, "re_entries"),
        ({"levels": [level(40), level(20)]}, "levels[1].small_blind"),
        ({"levels": [level(20, 20), level(40)]}, "levels[1].ante"),
        ({"levels": [level(20) | {"small_blind": 21}]}, "levels[0].small_blind"),
        ({"levels": [level(20, length_ms=0)]}, "levels[0].length_ms"),
        ({"starting_stack": 19}, "starting_stack"),
        ({"prizes_bp": [6_000, 3_000]}, "prizes_bp"),
        ({"prizes_bp": [4_000, 6_000]}, "prizes_bp[1]"),
        ({"prizes_bp": [1_000] * 10}, "prizes_bp"),
        ({"pace": {"turn_ms": 0}}, "pace.turn_ms"),
    ],
)
def test_a_plan_that_makes_no_sense_is_refused_by_its_field(plan, field):
    asked = pb.TournamentPlan(**{"name": "T", "buy_in": 1, "max_entries": 6} | plan)
    with pytest.raises(Refusal) as refused:
        complete_plan(asked, PACE, False, START_MS)
    assert refused.value.error.field == f"plan.{field}"


@pytest.mark.parametrize("name", STRUCTURES)
def test_each_built_in_structure_makes_sense_and_doubles_after_its_end(name):
    asked = pb.TournamentPlan(name="T", buy_in=1, max_entries=6, structure=name)
    plan = complete_plan(asked, PACE, True, START_MS)
    assert level_at(plan, len(plan.levels) + 2).big_blind == 4 * plan.levels[-1].big_blind
    assert level_at(plan, 10**6).big_blind < 2**53


def test_an_entry_that_is_with_the_wallet_keeps_the_last_seat():
    field = Field(1, max_entries=2)
    hold_id = field.ask(ANN)
    assert reason_of(field.ask, BO) == reasons.REASON_TOURNAMENT_FULL
    assert reason_of(field.withdraw, ANN) == reasons.REASON_BUY_IN_PENDING
    field.answer(hold_id, held=False)
    assert not field.state.started_ms
    field.enter(BO)
    assert field.state.started_ms
    assert reason_of(field.withdraw, BO) == reasons.REASON_TOURNAMENT_STARTED


def test_a_withdrawal_just_before_the_last_entry_is_held_keeps_the_start_waiting():
    field = Field(1, max_entries=2)
    hold_id = field.ask(ANN)
    field.withdraw(player_id(0))
    field.answer(hold_id)
    assert (field.state.started_ms, field.state.counted) == (0, 1)


@pytest.mark.parametrize(("late_levels", "kind"), [(0, "entry_refunded"), (1, "entry_taken")])
def test_an_entry_that_races_the_start_is_refunded_unless_there_is_late_entry(late_levels, kind):
    field = Field(2, starts_ms=SOON, late_entry_levels=late_levels, fee=5)
    hold_id = field.ask(ANN, "mine")
    field.wait(1_000)
    before = field.moved()
    field.answer(hold_id)
    assert field.moved() - before == {kind: 105}
    asked = EntryRequested(player_id=ANN, command_id="mine")
    if late_levels:
        assert outcome_of(field.state, asked).table_id
    else:
        assert reason_of(outcome_of, field.state, asked) == reasons.REASON_ENTRY_CLOSED


def test_too_few_entries_wait_for_the_wallet_before_it_is_called_off():
    field = Field(1, starts_ms=SOON, repeat_ms=60_000)
    hold_id = field.ask(ANN)
    field.wait(130_000)
    assert not field.state.cancellation
    field.answer(hold_id, held=False)
    assert field.state.cancellation == pb.CANCELLATION_TOO_FEW_ENTRIES
    assert field.moved() == {"entry_refunded": 100}
    assert owed_successor(field.state).plan.starts_ms == SOON + 180_000


def test_a_retry_takes_nothing_twice_and_does_not_undo_a_later_request():
    field = Field(0, max_entries=3)
    field.answer(field.ask(ANN, "first"))
    field.withdraw(ANN)
    assert field.take(entry_requested={"player_id": ANN, "command_id": "first"}) == []
    assert field.state.counted == 0


def test_a_player_who_is_out_enters_again_only_so_often():
    field = Scripted(3, starts_ms=SOON, late_entry_levels=1, re_entries=1)
    field.settle()
    winner, player = field.state.entry_of(player_id(0)).id, player_id(1)
    assert reason_of(field.ask, player) == reasons.REASON_ALREADY_ENTERED
    field.hand(0, winner, {field.state.entry_of(player).id: None})
    field.hand(0, winner, {field.enter(player): None})
    assert reason_of(field.ask, player) == reasons.REASON_NO_MORE_ENTRIES
    field.hand(0, winner, {field.state.entry_of(player_id(2)).id: None})
    assert field.state.prizes == [400], "entry closes with one left, and one place is paid"


def test_a_sit_and_go_has_a_successor_once_it_starts_unless_it_is_the_last():
    assert owed_successor(Field(1, max_entries=2).state) is None
    assert owed_successor(Field(2).state).predecessor_id
    assert owed_successor(Field(2, once=True).state) is None
    assert owed_successor(Field(2, invitation_hash=b"x").state) is None


def test_the_clock_stops_in_a_pause_an_outage_and_maintenance():
    field = Scripted(2, levels=[level(20, break_ms=5_000), level(40)])

    def left_ms():
        return Standings(field.state).view("", field.now).level_left_ms

    field.wait(10_000)
    field.pause(True)
    field.wait(99_000)
    assert (field.state.terms.halt, left_ms()) == (game.HALT_PAUSE, 50_000)
    field.pause(False)
    field.wait(7_000)
    field.take(clock_put_back={"lost_ms": 7_000})
    field.report(field.table(0), maintenance=True)
    field.wait(99_000)
    field.report(field.table(0))
    assert (field.state.terms.halt, left_ms()) == (game.HALT_UNSPECIFIED, 50_000)
    field.wait(50_000)
    assert (field.state.terms.halt, field.state.terms.level) == (game.HALT_BREAK, 1)
    field.wait(5_000)
    assert (field.state.terms.big_blind, left_ms()) == (40, 60_000)


def test_a_view_is_the_same_size_for_any_field():
    small, large = (Standings(Field(n).state).view(player_id(1), START_MS) for n in (140, 700))
    assert (small.paid_places, large.paid_places) == (21, 105)
    assert large.ByteSize() <= small.ByteSize() + 20


@pytest.mark.parametrize(
    ("levels", "field"),
    [
        ([level(20, length_ms=3_600_001)], "levels[0].length_ms"),
        ([level(20, length_ms=3_600_000)] * 13, "levels"),
    ],
)
def test_a_private_tournament_cannot_deal_to_absent_players_for_days(levels, field):
    asked = pb.TournamentPlan(name="T", buy_in=1, max_entries=2, levels=levels)
    assert complete_plan(asked, PACE, False, START_MS).levels
    with pytest.raises(Refusal) as refused:
        complete_plan(asked, PACE, True, START_MS)
    assert refused.value.error.field == f"plan.{field}"


def test_a_late_retry_of_a_pause_does_not_undo_the_order_to_go_on():
    field, pause = Field(2), {"paused": True, "by": BY, "command_id": "first"}
    field.take(pause_ordered=pause)
    field.pause(False)
    assert field.take(pause_ordered=pause) == [] and not field.state.paused
