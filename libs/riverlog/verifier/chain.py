"""What the checks of a table and of a tournament share: a log's rows and their hash chain."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from hashlib import sha256
from typing import NamedTuple, Protocol

from riverlog.log import FIRST_HASH, BrokenLog, StoredRow, unpack
from riverlog.v1.evidence_pb2 import LoggedRows
from riverlog.verifier.checkpoints import SignedHead, contradiction
from riverlog.verifier.findings import Findings

_UNREAD_HEADS = "signed heads among events that cannot be read"


class Row(StoredRow, Protocol):
    """With the columns that are for searching."""

    @property
    def section(self) -> int:
        """The hand of its last event, or in a tournament's log the level."""

    @property
    def types(self) -> str: ...


class GivenRow(NamedTuple):
    log_id: str
    seq: int
    event_count: int | None
    section: int
    types: str
    time_ms: int
    payload: bytes
    hash: bytes


def rows_of(log_id: str, given: LoggedRows) -> list[GivenRow]:
    return [
        GivenRow(
            log_id,
            row.seq,
            row.event_count or (0 if row.HasField("event_count") else None),
            row.hand,
            row.types,
            row.time_ms,
            row.payload,
            row.hash,
        )
        for row in given.rows
    ]


class ChainCheck(ABC):
    def __init__(
        self, table_id: str, findings: Findings, signed: Mapping[int, list[SignedHead]] | None
    ) -> None:
        self.table_id = table_id
        """A tournament's id stands where a table's would."""
        self.seq = self.events = 0
        self.hash = FIRST_HASH
        """As the last row has it. Empty after events that cannot be read."""
        self._findings = findings
        self._signed = signed or {}
        self._chain_broken = self._lost_some = False

    def skip(self, last_seq: int, reason: str) -> None:
        """Go on after events that cannot be read."""
        self._findings.add_always(self.table_id, self.seq + 1, reason)
        if any(self.seq < seq <= last_seq for seq in self._signed):
            self._findings.skipped[_UNREAD_HEADS] += 1
        self.seq, self.hash, self._lost_some = last_seq, b"", True
        self._give_up()

    @abstractmethod
    def _give_up(self) -> None:
        """An event is missing, so what needs all of them cannot be checked any further."""

    def _open_row(self, row: Row) -> list[bytes]:
        """The payloads of the log's next row. It has none if it is damaged."""
        try:
            payloads = unpack(row)
        except BrokenLog as error:
            self._find(self.seq + 1, str(error))
            self._give_up()
            self._chain_broken = True
            self._compare_signed(row.seq, row.hash)
            self.seq, self.hash = max(row.seq, 0), row.hash
            return []
        self._follow_chain(row, row.seq - len(payloads) + 1, payloads)
        return payloads

    def _follow_chain(self, row: Row, first_seq: int, payloads: list[bytes]) -> None:
        last_seq, digest, linked = row.seq, self.hash, bool(self.hash) or not self._lost_some
        if first_seq != self.seq + 1:
            self._find(self.seq + 1, f"the log jumps from event {self.seq} to event {first_seq}")
            self._give_up()
        elif linked:
            for seq, payload in enumerate(payloads, first_seq):
                digest = sha256(digest + payload).digest()
                if seq in self._signed and seq != last_seq:
                    self._compare_signed(seq, digest)
            if digest != row.hash:
                self._find(first_seq, _wrong_hash(first_seq, last_seq))
                self._chain_broken = True
        elif any(seq in self._signed for seq in range(first_seq, last_seq)):
            self._findings.skipped[_UNREAD_HEADS] += 1
        if last_seq in self._signed:
            self._compare_signed(last_seq, row.hash)
        self.seq, self.hash = max(last_seq, 0), row.hash
        self.events += len(payloads)

    def _compare_signed(self, seq: int, digest: bytes) -> None:
        if reason := contradiction(self._signed.get(seq, ()), digest):
            self._find(seq, reason)

    def _find(self, seq: int, reason: str) -> None:
        self._findings.add(self.table_id, max(seq, 0), reason)


def _wrong_hash(first_seq: int, last_seq: int) -> str:
    """A row has one hash, which cannot tell which of its events was changed."""
    if first_seq == last_seq:
        return "the hash does not follow from the event and the hash before it"
    return f"the hash does not follow from events {first_seq} to {last_seq} and the hash before"
