"""A period may begin and end anywhere in a healthy history, and holds no finding."""

import pytest

from riverlog.v1.evidence_pb2 import ChainHead, Checkpoint, Evidence, OpeningBalances, Scope
from riverlog.verifier.checkpoints import sign
from riverlog.verifier.findings import Findings
from riverlog.verifier.money import MoneyCheck
from riverlog.verifier.verifier import Verifier
from riverlog_runtime.crypto.tokens import public_ring
from tests.audit.verify.recorded import Recorded
from tests.cardroom.eventful import eventful_room
from tests.cardroom.room import KEYS, TABLE_ID, Room


@pytest.mark.parametrize(
    ("scope", "is_gone"),
    [
        ({"table_id": TABLE_ID, "from_ms": 2_000}, False),
        ({"from_ms": 2_000}, False),
        ({"table_id": TABLE_ID, "to_ms": 2_000}, True),
        ({"to_ms": 2_000}, True),
    ],
)
def test_a_signed_table_may_be_absent_only_from_a_period_that_starts_later(scope, is_gone):
    head = ChainHead(table_id=TABLE_ID, seq=7, hash=bytes(32))
    kept = sign(Checkpoint(number=1, time_ms=1_000, heads=[head]), "test", KEYS.keys["test"])
    verifier = Verifier(Scope(version=1, time_ms=3_000, **scope), [kept], public_ring(KEYS).keys)
    verifier.take(Evidence(end=True))
    report = verifier.finish()
    assert ["is gone" in finding.reason for finding in report.findings] == [True] * is_gone
    assert any("absent" in check for check in report.skipped) != is_gone


@pytest.mark.parametrize(("held", "findings"), [(0, 0), (700, 0), (701, 1)])
def test_a_buy_in_that_outlasts_the_period_may_be_in_its_opening_balance(held, findings):
    room, found = Room(), []
    room.send(1, top_up={"amount": 700})
    money = MoneyCheck(TABLE_ID, Findings(found.append), lead_in=True)
    for event in room.log:
        money.event(event)
    escrow = {room.state.seats[1].sitting_id: 5_000 + held}
    money.open(len(room.log) + 1, OpeningBalances(escrow=escrow, complete=True))
    money.check_opening()
    assert len(found) == findings


@pytest.mark.parametrize(("old_up_to", "whole_rows"), [(0, True), (0, False), (10**9, True)])
async def test_a_period_may_begin_and_end_at_any_step(old_up_to, whole_rows):
    log = eventful_room().log
    recorded, times = Recorded(log, old_up_to), sorted({event.time_ms for event in log})
    for from_ms, to_ms in zip(times, [*times[3:], 0, 0, 0], strict=True):
        report = await recorded.report(whole_rows=whole_rows, from_ms=from_ms, to_ms=to_ms)
        within = [e for e in log if from_ms <= e.time_ms < (to_ms or recorded.now_ms)]
        hands = sum(event.HasField("hand_settled") for event in within)
        assert (report.findings, report.hands, report.events) == ([], hands, within[-1].seq)
    assert await recorded.evidence(whole_rows=whole_rows, to_ms=times[0]) == []
