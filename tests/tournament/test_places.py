"""Who gets which place and prize, and what a cancellation pays."""

import pytest

from riverlog.errors import Refusal
from riverlog.tournament.prizes import prizes_for
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import game_pb2 as game
from riverlog.v1.tournament_pb2 import TournamentPlan
from tests.tournament.field import START_MS, Field, level, player_id
from tests.tournament.scripted import Scripted


def by_age(field, *entry_ids):
    return sorted(entry_ids, key=lambda each: field.state.entries[each].number)


@pytest.mark.parametrize(
    ("entries", "prizes"),
    [
        (2, (202,)),
        (3, (303,)),
        (4, (263, 141)),
        (6, (394, 212)),
        (7, (354, 212, 141)),
        (20, (1010, 606, 404)),
        # Four places get 151 each, and 1,517 are shared as 12 : 6 : 4 : 3.
        (21, (880, 515, 393, 333)),
    ],
)
def test_the_houses_prizes(entries, prizes):
    assert prizes_for(TournamentPlan(buy_in=101), entries, entries) == prizes


def test_a_large_field_pays_15_percent_and_the_whole_pool():
    prizes = prizes_for(TournamentPlan(buy_in=1_000), 5_001, 5_001)
    assert (len(prizes), sum(prizes)) == (751, 5_001_000)
    assert list(prizes) == sorted(prizes, reverse=True) and prizes[-1] > 1_500


def test_a_list_longer_than_those_left_is_cut_and_scaled():
    plan = TournamentPlan(buy_in=100, prizes_bp=[5_000, 3_000, 2_000])
    assert prizes_for(plan, 10, 2) == (625, 375)


def test_two_out_in_one_hand_on_the_bubble_with_equal_stacks_tie_and_share():
    field = Scripted(4, buy_in=102, prizes_bp=[5_000, 3_000, 2_000])  # Third pays 81.
    winner, _, *out = field.at(0)
    field.hand(0, winner, dict.fromkeys(out))
    assert [field.results()[each] for each in by_age(field, *out)] == [(3, 41), (3, 40)]


def test_two_out_in_one_hand_on_the_bubble_are_placed_by_their_stacks_before_it():
    field = Scripted(4, prizes_bp=[5_000, 3_000, 2_000])
    winner, _, larger, smaller = field.at(0)
    field.hand(0, winner, {smaller: 1})
    field.hand(0, winner, {larger: None, smaller: None})
    assert field.results() == {larger: (3, 80), smaller: (4, 0)}


def test_an_earlier_exit_that_is_heard_later_is_the_worse_place():
    field = Scripted(6, seats=3, prizes_bp=[2_000] * 2 + [1_500] * 4)
    (a, late, _), (b, early, _) = field.at(0), field.at(1)
    field.hand(0, a, {late: None}, time_ms=START_MS + 9)
    assert field.results() == {}, "the other table has not been heard past that time"
    field.hand(1, b, {early: None}, time_ms=START_MS + 8)
    assert field.results() == {early: (6, 90), late: (5, 90)}


def test_a_table_whose_clock_is_behind_cannot_undo_a_place():
    field = Scripted(6, seats=3, prizes_bp=[2_000] * 2 + [1_500] * 4)
    (a, first, _), (b, second, _) = field.at(0), field.at(1)
    field.hand(0, a, {first: None}, time_ms=START_MS + 5_000)
    field.answer_all()
    field.hand(1, b, {second: None}, time_ms=START_MS + 20)
    field.settle()
    assert field.results() == {first: (6, 90), second: (5, 90)}


@pytest.mark.parametrize(("lost_before", "places"), [(0, [5, 5]), (1, [5, 6])])
def test_a_round_of_hand_for_hand_is_one_hand(lost_before, places):
    field = Scripted(6, seats=3, prizes_bp=[2_000] * 5)
    (a, sooner, _), (b, later, _) = field.at(0), field.at(1)
    assert field.state.terms.halt == game.HALT_HAND_FOR_HAND
    field.hand(1, b, {later: lost_before} if lost_before else {})
    assert not field.directives, "it waits for the other table"
    field.hand(0, a, {})
    field.answer_all()
    field.hand(0, a, {sooner: None})
    field.settle()
    assert field.results() == {}
    field.hand(1, b, {later: None})
    field.settle()
    assert [field.results()[each][0] for each in (sooner, later)] == places
    assert field.state.terms.halt == game.HALT_UNSPECIFIED


def test_cancelling_before_the_start_gives_everything_back():
    field = Field(3, max_entries=9, fee=10, guarantee=5_000)
    field.cancel()
    assert field.moved() == {"entry_refunded": 330, "guarantee_returned": 5_000}
    assert field.state.ended_ms


def test_cancelling_in_the_money_pays_the_next_prize_and_shares_the_rest_by_chips():
    field = Scripted(4, fee=10, guarantee=1_001, prizes_bp=[4_000, 3_000, 2_000, 1_000])
    leader, *others, out = field.at(0)
    field.hand(0, leader, {out: None})
    field.cancel()
    field.answer_all()
    # 301 WIN are left after 100 for fourth and 200 each. The odd one goes to the earliest entry.
    shares = {leader: 350, **dict.fromkeys(others, 275)}
    shares[by_age(field, *shares)[0]] += 1
    assert field.results() == {out: (4, 100)} | {each: (0, won) for each, won in shares.items()}
    assert (field.moved()["fee_refunded"], field.moved()["fees_taken"]) == (30, 10)


def test_a_guarantee_does_not_count_if_entry_had_not_closed():
    field = Scripted(2, starts_ms=START_MS + 1, late_entry_levels=1, guarantee=9_000)
    field.settle()
    field.cancel()
    field.answer_all()
    assert (field.moved()["prize"], field.moved()["guarantee_returned"]) == (200, 9_000)


@pytest.mark.parametrize("steps", range(5))
def test_a_cancellation_at_any_step_of_a_move_loses_no_chip(steps):
    field = Field(7, seats=4, seed=2, levels=[level(200)])
    while not any(each.directive.HasField("keep") for each in field.events("directed")):
        field.step()
    for stage in ("send", "play", "hear", "send")[:steps]:
        for table_id in list({"send": field.directives, "hear": field.reports}.get(stage, ())):
            getattr(field, stage)(table_id)
        for table_id in field.tables if stage == "play" else ():
            while field.act(table_id, lambda _, kinds: kinds[0]):
                pass
    field.cancel()
    field.play_out()
    assert sum(entry.stack for entry in field.state.entries.values()) == 7_000
    assert field.moved()["prize"] == 700 and field.faults() == []


def test_a_tournament_that_is_won_cannot_be_cancelled():
    field = Field(2).play_out()
    with pytest.raises(Refusal) as refused:
        field.cancel()
    assert refused.value.reason == reasons.REASON_TOURNAMENT_OVER


def test_a_withdrawn_entry_gets_no_place_and_no_prize():
    field = Field(2, max_entries=3)
    withdrawn = field.state.entry_of(player_id(0)).id
    field.withdraw(player_id(0))
    field.enter(player_id(7))
    field.enter(player_id(8))
    field.play_out()
    assert withdrawn not in field.results()
    assert [r.amount for r in field.events("money_moved") if r.entry_id == withdrawn] == [100]


@pytest.mark.parametrize("field_name", ["place", "prize"])
def test_a_changed_place_or_prize_is_not_what_the_rules_give(field_name):
    field = Field(4).play_out()
    forged = [event for event in field.log if event.HasField("placed")][-1]
    setattr(forged.placed, field_name, 2)
    assert field.faults() == [(forged.seq, "the place or the prize is not what the rules give")]


def test_who_wins_the_last_hand_as_it_is_cancelled_gets_first_prize_and_the_fee():
    field = Scripted(2, fee=10)
    winner, loser = field.at(0)
    field.cancel()
    closing = field.directives.copy()
    field.hand(0, winner, {loser: None})
    field.directives = closing
    field.answer_all()
    assert field.results() == {winner: (1, 200), loser: (2, 0)}
    assert (field.moved()["fee_refunded"], field.moved()["fees_taken"]) == (10, 10)
