"""What the background jobs need of a database. A failure is the refusal UNAVAILABLE.

Two replicas can each take a partition for their own for a moment, so every write is safe to make
twice, and from two places at once. A tournament counts as a table, unless a call says otherwise.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import NamedTuple, Protocol

from riverlog.v1.evidence_pb2 import ChainHead, Finding, LedgerLink
from riverlog_audit.index.entries import Entry
from riverlog_audit.log.source import LogSource
from riverlog_audit.verify.ledger_evidence import TableLedgers

UNSEEN = -1
"""The mark of a job that has not looked at a table yet."""


class Progress(NamedTuple):
    table_id: str
    head: int
    retired: bool
    indexed_seq: int
    verified_seq: int
    signed_seq: int
    tournament: bool = False

    @property
    def finished(self) -> bool:
        checked = min(self.indexed_seq, self.verified_seq)
        return self.retired and checked >= self.head == self.signed_seq


class Advance(NamedTuple):
    """No mark ever goes back."""

    table_id: str
    after_seq: int
    """Where the indexing began. If the index has been emptied since, its mark stays."""
    indexed_seq: int
    verified_seq: int = UNSEEN


class ProgressStore(Protocol):
    async def unaudited(self, partitions: Sequence[int], most_retired: int) -> list[Progress]:
        """Every open table, and some retired ones, but none that only waits for its signature."""

    async def unindexed(self, table_id: str, after_id: str, most: int) -> list[Progress]:
        """Tables whose logs go beyond the index: all by id, or the one named. No tournaments."""

    async def save(self, advances: Sequence[Advance], entries: Sequence[Entry]) -> None:
        """Add to the index and move the marks, together. An audited table gets no marks."""

    async def finish(self, table_ids: Sequence[str]) -> None:
        """Mark as audited those that are `finished`, and forget their marks."""

    async def cashier_verified(self) -> int:
        """The last link of the cashier's chain that an `Advance` with no table id has named."""


class Signed(NamedTuple):
    """The head of a chain that was signed last."""

    seq: int
    hash: bytes
    checkpoint: int


class Unsigned(NamedTuple):
    table_id: str
    seq: int
    hash: bytes
    last_signed_seq: int | None
    intact: bool
    """Whether the chain still holds the head that was signed last."""


class StoredCheckpoint(NamedTuple):
    number: int
    time_ms: int
    signed: bytes


class CheckpointStore(Protocol):
    async def last(self) -> StoredCheckpoint | None: ...

    async def unsigned(self, partitions: Sequence[int], after_id: str, most: int) -> list[Unsigned]:
        """Tables whose heads are not those last given to `note_signed`, by id."""

    async def cashier(self) -> Unsigned | None:
        """The head of the cashier's chain, signed or not."""

    async def append(self, checkpoint: StoredCheckpoint, heads: Sequence[ChainHead]) -> bool:
        """False, with nothing written, if its number is taken."""

    async def note_signed(self, heads: Sequence[tuple[str, int]]) -> None:
        """These tables' heads have been signed, or refused with a finding."""


class FindingStore(Protocol):
    async def record(self, findings: Sequence[Finding]) -> list[Finding]:
        """Returns those that are new."""

    async def count(self) -> int: ...


class SweepMark(NamedTuple):
    partition: int
    started_ms: int
    """Of its latest pass."""
    after_id: str | None
    """The last table id that the pass has dealt with. None once it is over."""


class KnownTable(NamedTuple):
    table_id: str
    head: int
    signed: Signed | None
    tournament: bool = False


class SweepStore(Protocol):
    async def marks(self, partitions: Sequence[int]) -> list[SweepMark]: ...

    async def begin(self, marks: Sequence[SweepMark], now_ms: int) -> None:
        """Start a new pass in each partition whose mark is still this."""

    async def advance(self, marks: Sequence[SweepMark], after_id: str | None) -> None:
        """Move these passes on, never back. None ends them."""

    async def table_ids(self, after_id: str, most: int) -> list[str]:
        """In order, those that the log, the ledger or a signed head knows."""

    async def tables(self, table_ids: Sequence[str]) -> list[KnownTable]:
        """As of one instant."""

    async def escrow(self, table_ids: Sequence[str]) -> dict[str, int]:
        """With any prize pool, for those that have either."""


class Ledger(TableLedgers, Protocol):
    def links(self, after: int) -> AsyncIterator[list[LedgerLink]]:
        """The cashier's chain, in pages."""


class Stores(NamedTuple):
    """They refuse all work once the database is no longer the one that they were bound to."""

    history: tuple[int, str]
    """What was read under another one may be gone."""
    logs: LogSource
    tournament_logs: LogSource
    ledger: Ledger
    progress: ProgressStore
    checkpoints: CheckpointStore
    findings: FindingStore
    sweeps: SweepStore


Bind = Callable[[], Awaitable[Stores]]
