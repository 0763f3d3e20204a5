"""An object: consecutive rows of one table's log. docs/archive.md describes the format.

It keeps the hashes at its two ends, and the rest are worked out again. The same rows give the same
bytes and so the same name, which makes writing one twice harmless.
"""

import zlib
from collections.abc import Sequence
from functools import reduce
from hashlib import sha256
from itertools import accumulate, pairwise
from typing import NamedTuple

import msgspec

from riverlog.errors import Refusal
from riverlog.log import BrokenLog, link, unpack
from riverlog.v1 import errors_pb2
from riverlog_runtime.owned_log.store import Record

MAX_ROWS = 2_000
MAX_BYTES = 4 << 20
"""Of an object, and of its contents before compression."""

_FAMILY, _VERSION = b"riverlog archive ", b"1"


class Entry(NamedTuple):
    """What the catalogue knows of an object."""

    table_id: str
    first_seq: int
    last_seq: int
    size: int
    digest: bytes

    @property
    def name(self) -> str:
        """A table's names sort in the order of its log."""
        events = f"{self.first_seq:012}-{self.last_seq:012}"
        return f"{self.table_id[:2]}/{self.table_id}-{events}-{self.digest.hex()}"


class DamagedObject(BrokenLog):
    """The archive answers, and does not have what the catalogue says it has."""

    def __init__(self, entry: Entry, fault: str) -> None:
        super().__init__(f"the archive's object {entry.name} {fault}")
        self.table_id = entry.table_id
        self.first_seq = entry.first_seq
        self.last_seq = entry.last_seq
        self.name = entry.name


class ArchiveUnavailable(Refusal):
    """Nothing is known of the objects. `why` is for the log, and holds no credential."""

    def __init__(self, why: str) -> None:
        message = "The archive is not available right now; try again."
        super().__init__(errors_pb2.REASON_UNAVAILABLE, message)
        self.why = why


class _Contents(msgspec.Struct):
    """A list for each column, as like values compress better side by side."""

    table_id: str
    first_seq: int
    previous_hash: bytes
    last_hash: bytes
    event_counts: list[int | None]
    hands: list[int]
    types: list[str]
    time_steps_ms: list[int]
    payloads: list[bytes]


def first_seq_of(row: Record) -> int:
    return row.seq - (row.event_count or 1) + 1


def encode(previous_hash: bytes, rows: Sequence[Record]) -> tuple[Entry, bytes]:
    """Unchecked: only decoding it shows that the rows were a chain."""
    first, last = rows[0], rows[-1]
    contents = _Contents(
        first.log_id,
        first_seq_of(first),
        previous_hash,
        last.hash,
        [row.event_count for row in rows],
        [row.section for row in rows],
        [row.types for row in rows],
        [now - before for before, now in pairwise([0, *(row.time_ms for row in rows)])],
        [row.payload for row in rows],
    )
    data = _FAMILY + _VERSION + b"\n" + zlib.compress(msgspec.msgpack.encode(contents))
    return Entry(first.log_id, contents.first_seq, last.seq, len(data), sha256(data).digest()), data


def decode(entry: Entry, data: bytes) -> list[Record]:
    """Raises `DamagedObject`, or `ArchiveUnavailable` for a later release's object."""
    if len(data) < entry.size:
        raise DamagedObject(entry, "is cut short")
    if sha256(data).digest() != entry.digest:
        raise DamagedObject(entry, "has been altered")
    heading, _, compressed = data.partition(b"\n")
    if heading.startswith(_FAMILY) and heading != _FAMILY + _VERSION:
        raise ArchiveUnavailable(f"{entry.name} is in the format of a later release")
    try:
        packed = zlib.decompressobj().decompress(compressed, MAX_BYTES)
        contents = msgspec.msgpack.decode(packed, type=_Contents)
        rows = _rows_in(contents)
    except (zlib.error, msgspec.DecodeError, ValueError, BrokenLog) as error:
        raise DamagedObject(entry, "does not hold rows of a log") from error
    ends = rows and (contents.table_id, contents.first_seq, rows[-1].seq, rows[-1].hash)
    if ends != (entry.table_id, entry.first_seq, entry.last_seq, contents.last_hash):
        raise DamagedObject(entry, "does not hold the chain of events that it is named for")
    return rows


def _rows_in(contents: _Contents) -> list[Record]:
    rows, seq, digest = [], contents.first_seq - 1, contents.previous_hash
    for count, hand, types, time_ms, payload in zip(
        contents.event_counts,
        contents.hands,
        contents.types,
        accumulate(contents.time_steps_ms),
        contents.payloads,
        strict=True,
    ):
        seq += count or 1
        columns = (contents.table_id, seq, count, hand, types, time_ms, payload)
        digest = reduce(link, unpack(Record(*columns, b"")), digest)
        rows.append(Record(*columns, digest))
    return rows
