"""`escrow` is the ledger's own, and what no table will pay out is a finding."""

import pytest

from riverlog.log import FIRST_HASH, link
from riverlog.v1.evidence_pb2 import Evidence, Scope
from riverlog.verifier.findings import GRACE_MS, MAX_FINDINGS_PER_TABLE
from riverlog.verifier.verifier import FORMAT_VERSION, UnreadableEvidence, Verifier
from tests.cardroom.room import TABLE_ID, Room


def table_records(room):
    """The log, and a ledger that has held every buy-in and paid nothing out."""
    records, digest = [Evidence(table_id=TABLE_ID)], FIRST_HASH
    for event in room.log:
        digest = link(digest, payload := event.SerializeToString())
        row = {"seq": event.seq, "type": event.WhichOneof("kind"), "time_ms": event.time_ms}
        records.append(
            Evidence(event={**row, "hand": event.hand, "payload": payload, "hash": digest})
        )
    for bought in room.events("bought_in"):
        entries = [
            {"kind": "available", "name": bought.player_id, "amount": -bought.amount},
            {"kind": "escrow", "name": bought.sitting_id, "amount": bought.amount},
        ]
        moved = {"kind": "buy_in", "entries": entries}
        records.append(Evidence(hold={"hold_id": bought.hold_id, "transaction": moved}))
    return [*records, Evidence(table_end=True)]


def verdict(records, now_ms, *, opened_ms=1, version=FORMAT_VERSION, to_ms=0, **options):
    """The escrow, and the findings that call some of it stranded. The ledger holds 5,000."""
    verifier = Verifier(Scope(version=version, time_ms=now_ms, to_ms=to_ms), **options)
    account = {"kind": "escrow", "table_id": TABLE_ID, "balance": 5_000, "entries_sum": "5000"}
    accounts = [] if to_ms else [Evidence(account={**account, "opened_ms": opened_ms})]
    for record in (*records, *accounts, Evidence(end=True)):
        verifier.take(record)
    report = verifier.finish()
    stranded = [f.reason for f in report.findings if "stranded" in f.reason]
    return report.escrow, [reason.removeprefix("5,000 WIN are stranded in ") for reason in stranded]


@pytest.mark.parametrize("to_ms", [0, 10**9])
def test_escrow_at_an_open_table_is_counted_and_is_no_finding(to_ms):
    assert verdict(table_records(Room()), 10**9, to_ms=to_ms) == (5_000, [])


@pytest.mark.parametrize("to_ms", [0, 10**9])
def test_escrow_behind_a_hole_in_the_log_is_stranded(to_ms):
    room = Room()
    records = [r for r in table_records(room) if r.event.type != "bought_in"]
    assert verdict(records, room.now, to_ms=to_ms) == (5_000, ["escrow: the table's log is broken"])


def test_that_finding_is_not_crowded_out_by_the_others():
    room = Room()
    for more in range(2 * MAX_FINDINGS_PER_TABLE):
        room.send(1, set_auto_top_up={"to": 1_000 + more})
    records = table_records(room)
    for record in records[1 : len(room.log) : 2]:
        record.event.hash = bytes(32)
    assert verdict(records, room.now)[1] == ["escrow: the table's log is broken"]


def test_escrow_at_a_closed_table_is_stranded_once_its_payout_is_overdue():
    room = Room()
    room.rule(close_at_once=True)
    records, late_ms = table_records(room), room.now + GRACE_MS + 1
    assert verdict(records, late_ms - 1) == (5_000, [])
    assert verdict(records, late_ms) == (5_000, ["escrow: the table has closed"])
    assert verdict(records, late_ms, up_since_ms=late_ms - GRACE_MS) == (5_000, [])


@pytest.mark.parametrize("records", [[], [Evidence(table_id=TABLE_ID), Evidence(table_end=True)]])
def test_escrow_of_a_table_that_the_log_lacks_is_stranded(records):
    assert verdict(records, 10**9) == (5_000, ["escrow: the log does not have the table"])


def test_a_table_may_open_while_the_evidence_is_read():
    assert verdict([], 10**9, opened_ms=10**9 + 5) == (5_000, [])
    assert verdict([], 10**9, opened_ms=0, version=1) == (5_000, [])


@pytest.mark.parametrize(
    ("version", "words"), [(0, "does not start with"), (FORMAT_VERSION + 1, "a newer release")]
)
def test_evidence_of_no_known_format_is_refused(version, words):
    with pytest.raises(UnreadableEvidence, match=words):
        Verifier(Scope(version=version))
