"""Whole tournaments of every shape, with directives and reports that arrive in any order."""

import random

import pytest

from riverlog.errors import Refusal
from riverlog.tournament.state import TournamentState
from riverlog.v1 import game_pb2 as game
from riverlog_runtime.owned_log.snapshots import SnapshotCodec
from tests.tournament.field import START_MS, Field, level, player_id


def drawn_field(seed):
    draw = random.Random(seed)
    players = draw.choice((2, 3, 5, 7, 10, 19, 24))
    plan = {
        "seats": draw.choice((2, 3, 4, 6, 9)),
        "fee": draw.choice((0, 7)),
        "buy_in": draw.choice((1, 101)),
        "guarantee": draw.choice((0, 0, 1_001)),
        "game": draw.choice((game.GAME_HOLDEM, game.GAME_HOLDEM, game.GAME_OMAHA)),
        "starting_stack": 200,
        "levels": [level(20, 0, 4_000, break_ms=1_000), level(30, 30, 4_000)],
        "pace": {"hand_pause_ms": draw.choice((0, 300)), "call_ms": draw.choice((0, 500))},
    }
    if draw.random() < 0.5:
        plan |= {"starts_ms": START_MS + 1, "late_entry_levels": 2, "re_entries": 1}
    return Field(players, seed=seed, **plan), players


def meddle(field, players):
    """Players come, go away and come back, and an operator pauses or cancels."""
    roll, player = field.random.random(), player_id(field.random.randrange(players + 3))
    entry = field.state.entry_of(player)
    try:
        if roll < 0.02:
            field.enter(player)
        elif roll < 0.05 and entry and entry.table_id in field.tables:
            field.command(
                entry.table_id, player, **{field.random.choice(("sit_out", "sit_in")): {}}
            )
        elif roll < 0.052 or (field.state.paused and roll < 0.1):
            field.pause(not field.state.paused)
        elif roll < 0.0525:
            field.cancel()
    except Refusal:
        pass
    seats = [seat for table in field.tables.values() for seat in table.state.seats.values()]
    assert len({seat.player_id for seat in seats}) == len(seats)


@pytest.mark.parametrize("seed", range(40))
def test_every_chip_and_every_win_is_accounted_for(seed):
    field, players = drawn_field(seed)
    field.play_out(lambda: meddle(field, players))
    state, moved, results = field.state, field.moved(), field.results()

    assert field.faults() == []
    assert not any(map(field.is_open, field.tables))
    held = state.plan.guarantee + moved["entry_taken"]
    paid = ("prize", "fee_refunded", "guarantee_returned", "fees_taken")
    assert held == sum(moved[kind] for kind in paid)
    assert moved["fees_taken"] + moved["fee_refunded"] == state.plan.fee * len(results)
    assert sum(state.entries[each].stack for each in results) == 200 * len(results)
    if not state.cancellation:
        assert moved["prize"] == max(state.plan.guarantee, state.plan.buy_in * len(results))
        places = sorted(place for place, _ in results.values())
        assert places[0] == 1 and all(places.index(place) == place - 1 for place in places)


@pytest.mark.parametrize("seed", range(8))
def test_tables_are_few_and_even_once_the_moves_are_done(seed):
    seats = (3, 6, 9, 4)[seed % 4]
    field = Field(31, seed=seed, seats=seats, starting_stack=400)

    def check():
        field.deliver()
        state = field.state
        newcomers = any(entry.just_moved for entry in state.entries.values() if entry.stack)
        if not (state.ending or state.to_be_lifted or state.waiting or state.round_ms or newcomers):
            sizes = [len(field.tables[table_id].state.seats) for table_id in state.tables]
            assert len(sizes) == -(-state.left // seats) and max(sizes) - min(sizes) <= 1
            checked.append(len(sizes))

    checked = []
    field.play_out(check)
    assert len(set(checked)) > 1


def test_a_snapshot_holds_the_whole_state():
    field, codec = drawn_field(3)[0], SnapshotCodec(TournamentState, meaning=1)

    def check():
        if field.random.random() < 0.05:
            assert codec.decode(codec.encode(field.state)) == field.state

    field.play_out(check)
