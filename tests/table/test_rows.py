"""A row gives back the very bytes that were hashed, and any change to it shows."""

from hashlib import sha256

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riverlog.log import FIRST_HASH, BrokenLog, read_row, unpack
from riverlog.v1.events_pb2 import Event, TurnStarted
from tests.harness.stored_events import row_of

TABLE_ID = "t" * 16


def step(first_seq=5, count=3, time_ms=1_800_000_000_000):
    turn = TurnStarted(seat=2, deadline_ms=7)
    return [
        Event(table_id=TABLE_ID, seq=seq, time_ms=time_ms, hand=seq % 3, turn_started=turn)
        for seq in range(first_seq, first_seq + count)
    ]


@settings(derandomize=True, max_examples=200)
@given(
    st.sampled_from([1, 1 << 7, 1 << 14, 1 << 21, 1 << 62]).flatmap(
        lambda edge: st.integers(max(1, edge - 8), edge + 1)
    ),
    st.integers(1, 12),
    st.integers(1, 1 << 50),
)
def test_a_row_holds_the_chain_that_one_row_for_each_event_would(first_seq, count, time_ms):
    events, digest = step(first_seq, count, time_ms), FIRST_HASH
    row = row_of(FIRST_HASH, events)
    assert TABLE_ID.encode() not in row.payload
    for event, found in zip(events, read_row(FIRST_HASH, row), strict=True):
        payload = event.SerializeToString()
        digest = sha256(digest + payload).digest()
        assert found == (event, payload, digest)


def test_a_payload_that_opens_otherwise_still_reads_the_same():
    events = step(time_ms=0)  # Protobuf leaves a zero out.
    assert [found.event for found in read_row(FIRST_HASH, row_of(FIRST_HASH, events))] == events


def test_a_row_of_the_first_release_is_one_whole_event():
    [event] = step(count=1)
    row = row_of(FIRST_HASH, [event])._replace(event_count=None, payload=event.SerializeToString())
    assert [found.event for found in read_row(FIRST_HASH, row)] == [event]


@pytest.mark.parametrize(
    "change",
    [
        {"log_id": "u" * 16},
        {"seq": 8},
        {"seq": 2},
        {"time_ms": 1},
        {"time_ms": -1},
        {"event_count": 2},
        {"event_count": 0, "payload": b"\x90"},
        {"event_count": None},
        {"payload": b""},
        {"payload": b"\x93\x01\x02\x03"},
        {"hash": FIRST_HASH},
    ],
    ids=str,
)
def test_a_changed_column_breaks_the_row(change):
    with pytest.raises(BrokenLog):
        read_row(FIRST_HASH, row_of(FIRST_HASH, step())._replace(**change))


def test_the_stored_form_is_fixed():
    row = row_of(FIRST_HASH, step(first_seq=127, count=2, time_ms=300))
    assert (
        row.payload.hex(" ")
        == "92 c4 09 20 01 aa 03 04 08 02 10 07 c4 09 20 02 aa 03 04 08 02 10 07"
    )
    assert (
        unpack(row)[1]
        == b"\n\x10" + TABLE_ID.encode() + b"\x10\x80\x01\x18\xac\x02" + row.payload[-9:]
    )
