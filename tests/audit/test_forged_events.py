"""A log with sound hashes and legal actions, which the table would still not have written."""

import pytest

from riverlog.v1.events_pb2 import Event
from riverlog.verifier.findings import Findings
from riverlog.verifier.rules import RulesCheck
from riverlog_runtime.sealing import DeckSeal
from tests.cardroom.room import KEYS, TABLE_ID, Room


@pytest.fixture
def log():
    room = Room({1: 5_000, 2: 5_000, 3: 5_000})
    room.send(1, seed={"commitment": room.view.next_commitment, "value": bytes(16)})
    room.send(2, set_auto_top_up={"to": 6_000})
    room.log += room.table.restart_clocks(room.now)
    room.wait(20_000)
    room.next_hand()
    room.grant()
    room.send(3, leave={})
    room.next_hand()
    room.wait(1_000_000)
    return [Event.FromString(event.SerializeToString()) for event in room.log]


def findings_in(log):
    found = []
    rules = RulesCheck(TABLE_ID, Findings(found.append))
    for event in log:
        rules.check(event, None)
    return found


def test_the_true_log_has_no_finding(log):
    assert findings_in(log) == []


@pytest.mark.parametrize(
    ("kind", "field", "value", "words"),
    [
        ("turn_started", "bank_deadline_ms", 1, "clock"),
        ("turn_started", "deadline_ms", 1, "clock"),
        ("clock_restarted", "bank_deadline_ms", 1, "clock"),
        ("player_acted", "time_bank_used_ms", 30_000, "time bank"),
        ("cashed_out", "player_id", "p9", "did not ask"),
        ("buy_in_requested", "player_id", "p9", "did not ask"),
    ],
)
def test_a_changed_clock_or_payee_is_located(log, kind, field, value, words):
    event = [event for event in log if event.HasField(kind)][-1]
    setattr(getattr(event, kind), field, value)
    first = findings_in(log)[0]
    assert (first.seq, words in first.reason) == (event.seq, True)


def test_a_player_stood_up_for_nothing_is_a_finding(log):
    asked = next(event for event in log if event.HasField("leave_requested"))
    asked.sat_in.seat = 3
    cashed = next(event for event in log if event.HasField("cashed_out"))
    assert findings_in(log)[-1].seq == cashed.seq


def test_a_seed_that_fits_no_deal_is_a_finding_and_no_crash(log):
    started = next(event for event in log if event.hand_started.seeds)
    started.hand_started.seeds[0].value = bytes(300)
    secret = DeckSeal(KEYS).open(started.hand_started.hand_id, started.hand_started.secret)
    found = []
    rules = RulesCheck(TABLE_ID, Findings(found.append))
    for event in log:
        rules.check(event, secret if event.hand == started.hand else None)
    assert found[0].seq == started.seq
