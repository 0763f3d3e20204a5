"""Rows of either form are checked in every column, however they reach the verifier."""

from types import SimpleNamespace

import msgspec
import pytest

from riverlog.log import FIRST_HASH, link, read_row, unpack
from riverlog.v1.events_pb2 import Event
from riverlog.v1.evidence_pb2 import LedgerTransaction
from riverlog_audit.verify.followed_table import read_ledger
from riverlog_runtime.archive.objects import DamagedObject
from tests.audit.verify.recorded import WAYS, Recorded
from tests.cardroom.eventful import eventful_room
from tests.cardroom.room import TABLE_ID, Room

ALL = 10**9
every_way = pytest.mark.parametrize("way", WAYS)


@pytest.fixture
def log():
    return eventful_room().log


def place_of(recorded, condition):
    return next(place for place, row in enumerate(recorded.stored) if condition(row))


def a_long_row(recorded):
    """Its place, and the numbers of its first and last events."""
    place = place_of(recorded, lambda row: row.seq > 40 and row.event_count >= 3)
    return place, recorded.stored[place - 1].seq + 1, recorded.stored[place].seq


def change(recorded, place, **columns):
    recorded.stored[place] = recorded.stored[place]._replace(**columns)


@every_way
@pytest.mark.parametrize("old_up_to", [0, 60, ALL])
async def test_a_true_log_has_no_finding(log, way, old_up_to):
    assert await Recorded(log, old_up_to).findings(way) == []


async def test_both_versions_of_the_evidence_give_one_report(log):
    recorded = Recorded(log, 60)
    report = await recorded.report()
    assert report == await recorded.report(whole_rows=False)
    hands = sum(event.HasField("hand_settled") for event in log)
    assert (report.events, report.hands, report.skipped) == (len(log), hands, [])
    assert report.replacements[0].voided_hand_id


async def test_who_does_not_ask_for_rows_gets_what_the_first_release_gave(log):
    def events(records):
        return [record.event for record in records if record.HasField("event")]

    given = events(await Recorded(log).evidence())
    assert given == events(await Recorded(log, ALL).evidence())
    assert [Event.FromString(each.payload) for each in given] == log
    assert all(bool(each.secret) == (each.type == "hand_settled") for each in given)


@pytest.mark.parametrize("whole_rows", [True, False])
async def test_a_hand_in_play_keeps_its_secret(whole_rows):
    room = Room({1: 5_000, 2: 5_000})
    room.next_hand()
    records = await Recorded(room.log).evidence(whole_rows=whole_rows)
    opened = [secret.hand for record in records for secret in record.rows.secrets]
    opened += [record.event.hand for record in records if record.event.secret]
    assert (room.state.hands, opened) == (2, [1])


@every_way
@pytest.mark.parametrize("old_up_to", [0, ALL])
@pytest.mark.parametrize(
    "columns",
    [{"types": ""}, {"types": "cashed_out cashed_out"}, {"section": 99}, {"section": -1}],
    ids=str,
)
async def test_a_changed_column_for_searching(log, way, old_up_to, columns):
    recorded = Recorded(log, old_up_to)
    place = place_of(recorded, lambda row: "deck_replaced" in row.types)
    change(recorded, place, **columns)
    wrong = (recorded.stored[place].seq, "the row's type, hand or time is not its event's")
    assert await recorded.findings(way) == [wrong]


@every_way
@pytest.mark.parametrize(
    "columns",
    [
        *({"event_count": count} for count in (None, 0, -1, 1, 99)),
        *({"time_ms": time_ms} for time_ms in (0, -1)),
        *({"payload": payload} for payload in (b"", b"\xff", b"\x90")),
        {"hash": bytes(32)},
    ],
    ids=str,
)
async def test_a_changed_row_is_found_within_that_row(log, way, columns):
    recorded = Recorded(log)
    place, first, last = a_long_row(recorded)
    change(recorded, place, **columns)
    assert first <= (await recorded.findings(way))[0][0] <= last


async def test_a_changed_event_is_named_by_its_row_and_then_by_the_rules(log):
    recorded = Recorded(log)
    place, first, last = a_long_row(recorded)
    rests = msgspec.msgpack.decode(recorded.stored[place].payload)
    rests[1] += Event(hand=99).SerializeToString()
    change(recorded, place, payload=msgspec.msgpack.encode(rests))
    assert await recorded.findings("whole rows") == [
        (first, f"the hash does not follow from events {first} to {last} and the hash before"),
        (first + 1, "the event names the wrong hand"),
    ]


@every_way
@pytest.mark.parametrize(
    ("field", "words"),
    [({"time_ms": 5}, "time"), ({"seq": 5}, "another place"), ({"table_id": "x"}, "another place")],
)
async def test_an_event_cannot_overrule_what_its_row_says(log, way, field, words):
    recorded = Recorded(log)
    place, first, _ = a_long_row(recorded)
    rests = msgspec.msgpack.decode(recorded.stored[place].payload)
    rests[1] += Event(**field).SerializeToString()
    change(recorded, place, payload=msgspec.msgpack.encode(rests))
    digest = recorded.stored[place - 1].hash
    for later in range(place, len(recorded.stored)):
        for payload in unpack(recorded.stored[later]):
            digest = link(digest, payload)
        change(recorded, later, hash=digest)
    seq, reason = (await recorded.findings(way))[0]
    assert (seq, words in reason) == (first + 1, True)


@every_way
async def test_a_signed_head_is_compared_wherever_it_is_in_a_row(log, way):
    recorded, previous = Recorded(log), FIRST_HASH
    for row in recorded.stored:
        recorded.signed |= {each.event.seq: each.hash for each in read_row(previous, row)}
        previous = row.hash
    _, first, last = a_long_row(recorded)
    recorded.signed |= dict.fromkeys((first, first + 1, last), bytes(32))
    reason = "the history up to here is not the one that checkpoint 1 signed"
    assert await recorded.findings(way) == [(seq, reason) for seq in (first, first + 1, last)]


def lose(recorded, first, last):
    """The rows at these places and between are in an object that is missing."""
    first_seq = recorded.stored[first - 1].seq + 1 if first else 1
    entry = SimpleNamespace(
        table_id=TABLE_ID, first_seq=first_seq, last_seq=recorded.stored[last].seq, name="abc"
    )
    recorded.damaged = DamagedObject(entry, "is missing")
    return first_seq


async def test_a_lost_object_is_one_finding_wherever_it_lies(log):
    recorded = Recorded(log)
    for first in range(len(recorded.stored) - 10):
        seq = lose(recorded, first, first + 9)
        named = (seq, "the archive's object abc is missing")
        assert await recorded.findings("whole rows") == [named]
    assert (await recorded.findings("event by event"))[0][0] == seq


async def test_the_chain_and_the_ledger_are_checked_on_both_sides_of_a_lost_object(log):
    recorded = Recorded(log)
    seq = lose(recorded, 20, 24)
    change(recorded, 2, section=99)
    change(recorded, -1, hash=bytes(32))
    recorded.transactions[-1].entries[0].amount += 1
    report = await recorded.report()
    assert [finding.seq for finding in report.findings][:2] == [recorded.stored[2].seq, seq]
    later = " ".join(finding.reason for finding in report.findings[2:])
    assert ("hash does not follow" in later, "differs from this" in later) == (True, True)
    assert any("events that cannot be read" in check for check in report.skipped)


def test_a_followed_table_gives_back_the_hands_that_it_settles(log):
    recorded = Recorded(log, 60)
    table = recorded.followed([])
    hands = [hand for row in recorded.stored for hand in table.take([row])]
    assert [hand.settled for hand in hands] == [e for e in log if e.HasField("hand_settled")]
    assert all(a.hand_started.hand_id == b.hand_settled.hand_id for a, b, _ in hands)


async def test_a_ledger_that_lags_is_asked_again(log):
    recorded = Recorded(log)
    hold, transaction = recorded.held.pop(0), recorded.transactions.pop()
    table = recorded.followed(found := [])
    table.take(recorded.stored)
    for late, records in ((hold, recorded.held), (transaction, recorded.transactions)):
        await read_ledger(recorded, [table])
        assert table.awaiting_ledger
        records.append(late)
    await read_ledger(recorded, [table])
    table.check.money.check_overdue(recorded.now_ms)
    assert (table.awaiting_ledger, found) == (False, [])


async def test_a_transaction_beyond_the_log_is_found_at_a_table_that_never_rests(log):
    rows = Recorded(log).stored
    recorded = Recorded(log[: rows[-2].seq])
    recorded.transactions.append(LedgerTransaction(transaction_id=77, ledger_number=ALL))
    table = recorded.followed(found := [])
    table.take(rows[:-2])
    await read_ledger(recorded, [table])
    assert found == []
    recorded.stored = rows
    table.take(rows[-2:-1])
    await read_ledger(recorded, [table])
    assert [f.reason for f in found] == ["transaction 77 is in the ledger but not in the log"]
