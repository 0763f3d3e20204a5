"""A tournament's real tables: blinds, short stacks, absence and moves."""

from itertools import groupby, pairwise

import pytest

from riverlog.cardroom.options import posts_of
from riverlog.errors import Refusal
from riverlog.internal.v1.dealer_pb2 import Ruling
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from tests.tournament.field import START_MS, Field, level, player_id
from tests.tournament.scripted import Scripted

TABLE = "onetableonetable"
TERMS = {"level": 1, "small_blind": 15, "big_blind": 20}


class Directed(Field):
    """One real table, which the test directs. The player "p3" starts in seat 3."""

    def __init__(self, *stacks, seed=1, **terms):
        super().__init__(0, max_entries=2, seed=seed)
        timing = {"turn_ms": 1_000, "hand_pause_ms": 3}
        settings = {"seats": 6, "timing": timing, "tournament": {"tournament_id": "t"}}
        self.number = 0
        self.direct(open={"settings": settings, "terms": TERMS | terms})
        self.seat(*({"player_id": f"p{n}", "stack": s} for n, s in enumerate(stacks, 1)))

    def direct(self, **kind):
        self.number += 1
        self.directives[TABLE] = [ev.Directive(number=self.number, **kind)]
        self.send(TABLE)

    def seat(self, *entrants):
        self.direct(seat={"entrants": [e | {"entry_id": e["player_id"]} for e in entrants]})

    def logged(self, kind):
        return [getattr(e, kind) for e in self.table_logs[TABLE] if e.HasField(kind)]

    def fold_round(self):
        """To the start of the next hand."""
        while self.act(TABLE, lambda _, kinds: kinds[0]):
            pass
        self.wait(3)

    def big_blinds(self):
        return [big_blind_of(started) for started in self.logged("hand_started")]


def big_blind_of(started):
    return next(p.player_id for p in started.players if p.seat == started.big_blind_seat)


def with_big_blind(player, *stacks):
    tables = (Directed(*stacks, seed=seed) for seed in range(50))
    return next(table for table in tables if table.big_blinds() == [player])


def test_a_level_that_changes_in_mid_hand_applies_from_the_next():
    table = Directed(500, 500, 500)
    table.direct(terms={"level": 2, "small_blind": 25, "big_blind": 50, "ante": 50})
    assert (table.view(TABLE).settings.stake, table.view(TABLE).hand.total_pot) == (20, 35)
    table.fold_round()
    assert (table.view(TABLE).settings.stake, table.view(TABLE).hand.total_pot) == (50, 125)


@pytest.mark.parametrize(("stack", "blind", "ante"), [(7, 7, 0), (20, 20, 0), (26, 20, 6)])
def test_a_short_big_blind_posts_the_blind_before_the_ante(stack, blind, ante):
    table = Directed(stack, stack, stack, ante=20)
    table.seat({"player_id": "late", "stack": 500})
    started = table.logged("hand_started")[0]
    posted = {p.kind: p.amount for p in posts_of(started) if p.seat == started.big_blind_seat}
    assert (posted["big blind"], posted.get("ante", 0)) == (blind, ante)


def test_a_short_big_blind_leaves_the_price_at_a_full_one():
    table = with_big_blind("p1", 5, 500, 500)
    assert table.view(TABLE).hand.turn.actions[1].min_amount == 20


@pytest.mark.parametrize("gone", range(3))
def test_when_three_become_two_nobody_posts_the_big_blind_twice(gone):
    table = Directed(500, 500, 500)
    first = table.logged("hand_started")[0]
    leaver = table.tables[TABLE].state.seats[first.players[gone].seat]
    while table.act(TABLE, lambda _, kinds: kinds[0]):
        pass
    for seat in table.tables[TABLE].state.seats.values():
        seat.just_moved = seat is not leaver  # So that the lift takes this one.
    table.direct(keep=2)
    table.wait(3)
    second, hand = table.logged("hand_started")[1], table.view(TABLE).hand
    assert len(second.players) == 2 and big_blind_of(second) != big_blind_of(first)
    assert hand.button_seat == hand.small_blind_seat == hand.turn.seat


def test_the_next_big_blind_is_lifted_and_only_after_the_hand():
    table = Directed(500, 500, 500, 500)
    due = f"p{table.view(TABLE).hand.big_blind_seat % 4 + 1}"
    table.direct(keep=3)
    assert table.logged("unseated") == []
    table.fold_round()
    [lifted] = table.logged("unseated")
    assert (lifted.entrant.player_id, lifted.reason) == (due, game.LEAVE_REASON_MOVED)
    assert table.logged("reported")[-1].lifted[:] == [lifted.entrant]


def test_one_who_has_not_played_since_their_move_is_passed_over():
    table = with_big_blind("p2", 500, 500)
    table.seat({"player_id": "moved", "stack": 500, "just_moved": True})
    table.direct(keep=2)
    table.fold_round()
    assert [each.entrant.player_id for each in table.logged("unseated")] == ["p1"]


@pytest.mark.parametrize(("posted", "next_big_blind"), [(False, "moved"), (True, "p1")])
def test_a_moved_player_waits_for_no_blind_and_posts_none_twice(posted, next_big_blind):
    table = with_big_blind("p2", 500, 500)
    table.seat({"player_id": "moved", "stack": 500, "posted_big_blind": posted})
    table.fold_round()
    assert table.big_blinds() == ["p2", next_big_blind]
    assert len(table.logged("hand_started")[1].players) == 3


def test_a_directive_that_comes_twice_acts_once():
    table = Directed(500, 500)
    again = table.logged("obeyed")
    assert table.tables[TABLE].obey(again, table.now) == []


def test_two_time_outs_make_a_player_absent_and_they_are_then_folded_at_once():
    table = Directed(500, 500)
    for _ in range(40):
        table.wait(1_000)
    origins = [acted.origin for acted in table.logged("player_acted")]
    assert origins.count(ev.ORIGIN_TIME_OUT) == 4 and set(origins[4:]) == {ev.ORIGIN_ABSENT}
    assert len(table.view(TABLE).seats) == 2
    table.command(TABLE, "p1", sit_in={})
    table.wait(1_000)
    table.wait(3)
    assert table.view(TABLE).hand.turn.seat == 1


def test_a_player_who_excludes_themselves_finishes_the_hand_and_stays_absent():
    table = Directed(500, 500)
    player = f"p{table.view(TABLE).hand.turn.seat}"
    table.tables[TABLE].rule(player, Ruling(stand_up_player_id=player), table.now)
    assert table.view(TABLE).hand.turn.id
    table.fold_round()
    with pytest.raises(Refusal) as refused:
        table.command(TABLE, player, sit_in={})
    assert refused.value.reason == reasons.REASON_ON_A_BREAK


@pytest.mark.parametrize("kind", ["leave", "top_up", "take_seat", "join_waiting_list"])
def test_nobody_comes_goes_or_buys_chips_by_themselves(kind):
    with pytest.raises(Refusal) as refused:
        Directed(500, 500).command(TABLE, "p1", **{kind: {}})
    assert refused.value.reason == reasons.REASON_TOURNAMENT_TABLE


def test_an_operator_cannot_close_a_tournaments_table():
    with pytest.raises(Refusal) as refused:
        Directed(500, 500).tables[TABLE].rule("op", Ruling(close_at_once=True), START_MS)
    assert refused.value.reason == reasons.REASON_TOURNAMENT_TABLE


def test_a_tournament_in_which_everybody_is_absent_still_ends():
    field = Field(10, seats=4, levels=[level(20, length_ms=10_000)])
    while not field.state.ended_ms:
        field.deliver()
        field.wait(15_000 if field.state.level < 4 else 1_000)
        assert field.state.level < 100
    assert field.moved()["prize"] == 1_000
    acted = [e.player_acted for log in field.table_logs.values() for e in log]
    assert ev.ORIGIN_PLAYER not in {each.origin for each in acted}


def test_when_one_of_the_last_two_at_a_table_goes_out_the_other_is_moved():
    field = Scripted(6, seats=2)
    (last, out), (other, second_out) = field.at(0), field.at(1)
    field.hand(0, last, {out: None})
    assert len(field.state.tables) == 3, "five do not fit at two tables"
    field.hand(1, other, {second_out: None})
    field.answer_all()
    assert sorted(map(sorted, map(field.at, range(2))))[0:2].count(sorted((last, other))) == 1


def test_a_table_whose_last_two_are_both_moved_closes():
    field = Scripted(10, seats=4, prizes_bp=[10_000])
    for table in (1, 2):
        field.hand(table, field.at(table)[0], {field.at(table)[1]: None})
    field.answer_all()
    assert [len(field.at(table)) for table in range(len(field.state.tables))] == [4, 4]


def test_seats_are_drawn_afresh_for_the_final_table():
    field = Scripted(5, seats=4)
    before = set(field.state.tables)
    field.hand(0, field.at(0)[0], {field.at(0)[1]: None})
    field.answer_all()
    assert len(field.events("seats_drawn")) == 2 and len(field.at(0)) == 4
    assert before.isdisjoint(field.state.tables)


def test_a_late_entry_to_full_tables_is_not_left_alone():
    field = Scripted(6, seats=6, starts_ms=START_MS + 1, late_entry_levels=1)
    field.settle()
    field.enter(player_id(9))
    field.answer_all()
    assert [len(field.at(table)) for table in range(2)] == [4, 3]


@pytest.mark.parametrize("seed", range(4))
def test_in_a_whole_tournament_no_move_makes_a_player_post_the_big_blind_twice(seed):
    field = Field(30, seed=seed, seats=6, starting_stack=2_000).play_out()
    hands = [e for log in field.table_logs.values() for e in log if e.HasField("hand_started")]
    hands.sort(key=lambda event: event.time_ms)
    moves = 0
    for player in map(player_id, range(30)):
        own = [e for e in hands if player in [p.player_id for p in e.hand_started.players]]
        for before, after in pairwise(own):
            moves += before.table_id != after.table_id
            assert {big_blind_of(before.hand_started), big_blind_of(after.hand_started)} != {player}
    assert moves >= 10


@pytest.mark.parametrize("seed", range(12))
def test_in_a_whole_tournament_nobody_with_an_opponent_moves_again_before_a_hand(seed):
    field = Field(24, seed=seed, seats=(3, 4, 6)[seed % 3], starting_stack=300).play_out()
    moves = 0
    for log in field.table_logs.values():
        seated, waiting_for_a_hand = 0, set()
        for step in (list(events) for _, events in groupby(log, lambda event: event.time_ms)):
            had_opponent = seated > 1
            for event in step:
                seated += event.HasField("seated") - event.HasField("unseated")
                if event.seated.entrant.just_moved:
                    waiting_for_a_hand.add(event.seated.entrant.entry_id)
                waiting_for_a_hand -= {player.sitting_id for player in event.hand_started.players}
                if event.unseated.reason == game.LEAVE_REASON_KNOCKED_OUT:
                    had_opponent = seated > 1
                if event.unseated.reason == game.LEAVE_REASON_MOVED:
                    moves += 1
                    assert not (
                        had_opponent and event.unseated.entrant.entry_id in waiting_for_a_hand
                    )
    assert moves > 5
