"""Each event is judged by the version of the rules that it was written under.

`rules-1.json.gz` holds logs that the first release wrote in a `Room`, and is never changed.
"""

import base64
import gzip
import json
from pathlib import Path

import pytest

from riverlog.cardroom.versions import RULES_VERSION, UnknownEvent
from riverlog.log import BrokenLog
from riverlog.v1 import view_pb2
from riverlog.v1.events_pb2 import Event
from tests.cardroom.room import Room, findings_in

KEPT = json.loads(gzip.decompress(Path(__file__).with_name("rules-1.json.gz").read_bytes()))


def kept(name):
    return [Event.FromString(base64.b64decode(payload)) for payload in KEPT[name]]


@pytest.mark.parametrize("name", KEPT)
def test_a_log_of_the_first_release_loads_verifies_and_plays_on(name):
    room = Room.loaded(kept(name))
    assert (room.state.rules_version, findings_in(room.log)) == (1, [])
    was_open = not room.state.closed
    room.restart_clocks()
    assert room.state.rules_version == (RULES_VERSION if was_open else 1)
    room.wait(500_000)
    assert findings_in(room.log) == []
    assert room.state == room.replayed()


@pytest.mark.parametrize(
    "name",
    [
        "leave_before_the_big_blind",
        "leave_after_the_big_blind",
        "sit_out_for_the_small_blind",
        "repeat_commands",
        "toggle_sitting",
        "void_then_stop_in_a_hand",
    ],
)
def test_what_the_first_release_allowed_is_a_finding_under_the_new_rules(name):
    log = kept(name)
    # Its pause gives way to the adoption, so that every other event keeps its number.
    first = next(e for e in log if e.HasField("pause_ordered") or e.HasField("sat_out"))
    first.ClearField("cause")
    first.rules_adopted.version = 2
    for event in log:
        if event.HasField("hand_started"):
            event.hand_started.rules_version = 2
    first_deal = next((e.seq for e in log if e.HasField("hand_started")), first.seq + 2)
    assert any(finding.seq > first_deal for finding in findings_in(log))


def test_an_old_hand_is_played_out_and_the_next_is_under_the_new_rules():
    room = Room.loaded(kept("void_then_stop_in_a_hand"))
    turn = room.turn.id
    room.restart_clocks()
    assert room.turn.id == turn
    big_blind = room.blinds()[2]
    assert room.send(big_blind, sit_in={}).events == []
    room.send(big_blind, sit_out={})
    room.next_hand()
    room.send(big_blind, sit_in={})
    assert room.seat(big_blind).wait_reason == view_pb2.WAIT_REASON_MISSED_BLIND
    assert [hand.rules_version for hand in room.events("hand_started")[-2:]] == [1, 2]
    assert findings_in(room.log) == []


def test_an_old_hand_that_the_upgrade_voids_costs_no_blind():
    room = Room.loaded(kept("void_then_stop_in_a_hand"))
    blinds = room.blinds()
    room.recover()
    room.wait(3_000)
    assert (room.view.hand.over, room.blinds(), findings_in(room.log)) == (False, blinds, [])


def test_an_old_table_that_deals_no_hand_takes_up_the_new_rules_too():
    room = Room.loaded(kept("toggle_sitting"))
    room.restart_clocks()
    room.wait(299_000)
    room.send(1, sit_in={})
    room.send(1, sit_out={})
    room.wait(1_000)
    assert room.seat(1) is None


@pytest.mark.parametrize("version", [0, 1])
def test_a_hand_cannot_step_back_to_older_rules(version):
    room = Room({1: 5_000, 2: 5_000})
    room.events("hand_started")[0].rules_version = version
    with pytest.raises(BrokenLog, match="not under the table's version"):
        room.replayed()
    assert "not under the table's version" in findings_in(room.log)[0].reason


@pytest.mark.parametrize("version", [0, 1, RULES_VERSION])
def test_nor_can_a_table(version):
    room = Room()
    last = room.log[-1]
    step_back = {"seq": last.seq + 1, "rules_adopted": {"version": version}}
    room.log.append(Event(table_id=last.table_id, **step_back))
    with pytest.raises(BrokenLog, match="later version"):
        room.replayed()


@pytest.mark.parametrize(
    ("kind", "field"), [("rules_adopted", "version"), ("hand_started", "rules_version")]
)
def test_rules_of_a_newer_release_are_refused_by_name(kind, field):
    room = Room({1: 5_000, 2: 5_000})
    setattr(room.events(kind)[0], field, RULES_VERSION + 1)
    with pytest.raises(UnknownEvent, match=f"version {RULES_VERSION + 1} .* needs a newer release"):
        room.replayed()


def test_so_are_its_events():
    room = Room()
    room.log[-1].ClearField("kind")
    with pytest.raises(UnknownEvent, match="kind"):
        room.replayed()
