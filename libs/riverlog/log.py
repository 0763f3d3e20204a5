"""How events are stored: in a hash chain, and in rows that hold a step each.

An event's payload is its serialised bytes, and its hash covers the hash before it and that payload.
A row keeps only its last event's hash. A payload opens with the table's id, the sequence number and
the time, which the row's columns give, so the row keeps only the rest of each: a MessagePack array
of byte strings. Payloads are rebuilt by joining bytes, since protobuf does not promise to serialise
an event the same way twice.
"""

from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple, Protocol

import msgspec
from google.protobuf.message import DecodeError

from riverlog.v1.events_pb2 import Event
from riverlog.v1.tournament_events_pb2 import TournamentEvent

FIRST_HASH = bytes(32)
"""What stands before a table's first event."""

SEARCHED_KINDS = frozenset(
    ("hand_started", "hand_settled", "cashed_out", "buy_in_returned", "deck_replaced", "reported")
)
"""A row's `types` names each of its events that is of these kinds. That is stored, so a kind can
join them only in the release that first writes it."""

_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(list[bytes]).decode


class BrokenLog(Exception):
    """The events cannot be the history of a table."""


class StoredRow(Protocol):
    """The columns that make a row's events."""

    @property
    def log_id(self) -> str: ...

    @property
    def seq(self) -> int:
        """Of its last event."""

    @property
    def event_count(self) -> int | None:
        """None in a row of the first release, which holds one whole payload."""

    @property
    def time_ms(self) -> int: ...

    @property
    def payload(self) -> bytes: ...

    @property
    def hash(self) -> bytes: ...


class Chained(NamedTuple):
    """An event in its place in the chain."""

    event: Event
    payload: bytes
    hash: bytes


def link(previous_hash: bytes, payload: bytes) -> bytes:
    return sha256(previous_hash + payload).digest()


def pack(events: Sequence[Event | TournamentEvent]) -> tuple[bytes, list[bytes]]:
    """A row's payload, and its events' own. They must follow each other, and have one time."""
    first = events[0]
    log_id = first.table_id if isinstance(first, Event) else first.tournament_id
    heads = _heads(log_id, first.seq, len(events), first.time_ms)
    # Had protobuf not written the head first, it would be there twice, which reads the same.
    rests = [e.SerializeToString().removeprefix(h) for e, h in zip(events, heads, strict=True)]
    return _encode(rests), list(map(bytes.__add__, heads, rests))


def unpack(row: StoredRow) -> list[bytes]:
    """The payloads of a row's events, unchecked. Raises `BrokenLog`."""
    count = row.event_count
    if count is None:
        return [row.payload]
    try:
        rests = _decode(row.payload)
    except msgspec.DecodeError as error:
        raise BrokenLog("the row does not hold events") from error
    if not 0 < count == len(rests) <= row.seq or row.time_ms < 0:
        raise BrokenLog("the row's numbers do not fit its events")
    heads = _heads(row.log_id, row.seq - count + 1, count, row.time_ms)
    return list(map(bytes.__add__, heads, rests))


def check_row(previous_hash: bytes, row: StoredRow) -> tuple[list[bytes], list[bytes]]:
    """A row's payloads and hashes, given the hash of the row before. Raises `BrokenLog`."""
    payloads, digest = unpack(row), previous_hash
    hashes = [digest := sha256(digest + payload).digest() for payload in payloads]
    if digest != row.hash:
        raise BrokenLog("the hash does not follow from the event and the hash before it")
    return payloads, hashes


def read_row(previous_hash: bytes, row: StoredRow) -> list[Chained]:
    """Likewise, a table's row with its events."""
    payloads, hashes = check_row(previous_hash, row)
    try:
        return list(map(Chained, map(Event.FromString, payloads), payloads, hashes))
    except DecodeError as error:
        raise BrokenLog("the payload is not an event") from error


def _heads(table_id: str, first_seq: int, count: int, time_ms: int) -> list[bytes]:
    """Fields 1 to 3 of each event, in protobuf's encoding."""
    before, after = _table_field(table_id), b"\x18" + _varint(time_ms)
    return [before + _varint(seq) + after for seq in range(first_seq, first_seq + count)]


@lru_cache(maxsize=4_096)
def _table_field(table_id: str) -> bytes:
    """With the tag of the field after it."""
    encoded = table_id.encode()
    return b"\x0a" + _varint(len(encoded)) + encoded + b"\x10"


def _varint(number: int) -> bytes:
    """Seven bits to a byte, lowest first. The top bit says that more follow."""
    if number < 0x80:
        return _BYTES[number]
    return _BYTES[number & 0x7F | 0x80] + _remembered_varint(number >> 7)


_remembered_varint = lru_cache(maxsize=4_096)(_varint)
"""The high bits of times and sequence numbers seldom change."""
_BYTES = [bytes([value]) for value in range(256)]
