"""Money between the log and the ledger is no finding until it has stayed there too long."""

import pytest

from riverlog.v1.evidence_pb2 import LedgerHold, LedgerTransaction
from riverlog.verifier.findings import GRACE_MS, Findings
from riverlog.verifier.money import MoneyCheck
from tests.cardroom.room import TABLE_ID, Room


def check(room, *, holds_answered=True):
    found = []
    money = MoneyCheck(TABLE_ID, Findings(found.append))
    for event in room.log:
        money.event(event)
    for bought in room.events("bought_in") if holds_answered else ():
        entries = [
            {"kind": "available", "name": bought.player_id, "amount": -bought.amount},
            {"kind": "escrow", "name": bought.sitting_id, "amount": bought.amount},
        ]
        moved = LedgerTransaction(kind="buy_in", entries=entries)
        money.hold(LedgerHold(hold_id=bought.hold_id, transaction=moved))
    return money, found


@pytest.mark.parametrize("kind", ["hand_settled", "buy_in_requested"])
def test_it_becomes_a_finding_once_after_the_grace(kind):
    room = Room({1: 5_000, 2: 5_000})
    room.fold_hand() if kind == "hand_settled" else room.send(1, top_up={"amount": 100})
    money, found = check(room)
    money.check_overdue(room.now + GRACE_MS)
    assert found == []
    for _ in range(2):
        money.check_overdue(room.now + GRACE_MS + 1)
    assert [finding.seq for finding in found] == [[e for e in room.log if e.HasField(kind)][-1].seq]


def test_what_the_log_says_the_wallet_has_done_gets_no_grace():
    room = Room()
    room.send(1, leave={})
    room.log += room.table.payouts_made(1, room.now)
    money, found = check(room, holds_answered=False)
    money.check_overdue(room.now)
    assert [finding.reason for finding in found] == [
        "the ledger lacks this cash_out",
        "the ledger lacks its answer to this buy-in",
    ]
