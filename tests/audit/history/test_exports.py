"""What exports say of unusual rules and names."""

import re
import tomllib

import pytest
from pokerkit import HandHistory

from riverlog.history import Status, judge_phh
from riverlog.history.export.money import Money
from riverlog.history.export.phh import write_phh
from riverlog.history.export.pokerstars import write_pokerstars
from riverlog.v1.account_pb2 import Profile
from tests.audit.history.finished_hands import finished
from tests.cardroom.room import Room


@pytest.mark.parametrize("min_raise", ["MIN_RAISE_DOUBLE", "MIN_RAISE_STANDARD"])
@pytest.mark.parametrize("viewer", [None, "p2"])
def test_replay_honours_the_rake_and_the_raise_rule_of_an_export(viewer, min_raise):
    room = Room({1: 1_337, 2: 5_000, 3: 5_000}, rake_bp=450, min_raise=min_raise)
    room.act("RAISE", 300)
    room.act("RAISE", room.turn.actions[2].min_amount)
    room.wait(45_000)
    while room.turn.id:
        room.check_or_call()
    [verdict] = judge_phh([write_phh(finished(room, viewer), {}, 1, Money()).encode()])
    assert room.events("hand_settled")[0].rake > 0
    assert verdict.status is Status.OK


@pytest.mark.parametrize(
    "name",
    [
        '"]\nvariant = "FT',
        "x' 9-max Seat #9 is the button",
        "a: folds\n*** SUMMARY ***",
        "Seat 1: b (9 in chips)",
        "Dealt to c [As Ah] \\ \x7f\u2028\U0001f0a1",
    ],
)
@pytest.mark.filterwarnings("ignore:The field 'time_zone_abbreviation'")
def test_no_name_breaks_out_of_its_field(name):
    room = Room({1: 5_000, 2: 5_000}, name=name)
    while room.turn.id:
        room.check_or_call()
    hand, profiles = finished(room), {"p1": Profile(name=name), "p2": Profile(name=name)}
    [read] = tomllib.loads(write_phh(hand, profiles, 1, Money())).values()
    assert (read["table"], read["players"], read["variant"]) == (name, [name, name], "NT")

    text = write_pokerstars(hand, profiles, 1, Money())
    [history] = HandHistory.from_pokerstars(text, error_status=True)
    assert len(text.splitlines()) == len(write_pokerstars(hand, {}, 1, Money()).splitlines())
    assert all(re.fullmatch(r"\w+", word) for word in (history.table, *history.players))
    assert list(list(history)[-1].stacks) == read["finishing_stacks"]
