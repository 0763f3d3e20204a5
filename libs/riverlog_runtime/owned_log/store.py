"""What owned logs need of a database. A failure is the refusal UNAVAILABLE, but in `append`."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from riverlog_runtime.owned_log.eras import Era, Served
from riverlog_runtime.partitions.store import LeaseConnection


class Record(NamedTuple):
    """A row of a log: the events of one step, which all have one time."""

    log_id: str
    seq: int
    """Of its last event."""
    event_count: int | None
    """None in a row of the first release, whose payload is one whole event."""
    section: int
    """For searching: the numbered part of the log that the last event belongs to, or 0."""
    types: str
    """For searching: the types of some of its events, with spaces between."""
    time_ms: int
    payload: bytes
    hash: bytes
    """Of its last event."""


class Claim(NamedTuple):
    """The lease under which a log is appended to, and the row that must be its last."""

    log_id: str
    partition: int
    epoch: int
    last_seq: int
    last_hash: bytes


class Snapshot(NamedTuple):
    seq: int
    hash: bytes
    state: bytes


class Mark(NamedTuple):
    """How far the stream and the wallet have a log. A retired log needs no owner."""

    log_id: str
    published_seq: int = 0
    paid_seq: int = 0
    retired: bool = False


class StoredLog(NamedTuple):
    mark: Mark
    era: int
    """The number of the latest era in which the log was known to be whole."""
    snapshot: Snapshot | None


class AppendFailed(Exception):
    """The rows may or may not be in the log."""

    def __init__(self, why: str, *, visible: bool = False) -> None:
        super().__init__(why)
        self.visible = visible
        """They are on the primary, where readers see them, but a standby may lack them."""


class EraConnection(LeaseConnection, Protocol):
    async def serve(self, address: str, seen: Served) -> Served:
        """Note that the database is being served, and begin an era if it has changed."""


class LogStore(Protocol):
    async def append(
        self, era: Era, claims: Sequence[Claim], records: Sequence[Record]
    ) -> set[str]:
        """Write the records of the logs whose claims hold, and return those logs' ids.

        A claim holds if the database is the era's instance, the partition is at that epoch, and
        the log ends in that row. For one task only. Raises `AppendFailed`.
        """

    async def save_snapshots(self, form: str, snapshots: Sequence[tuple[str, Snapshot]]) -> None:
        """Replace the snapshots of these logs. `form` names the encoding of their states."""

    async def save_marks(self, era: Era, marks: Sequence[Mark]) -> None:
        """Marks only go forward, and only in the era's instance."""

    async def find(self, log_id: str, form: str) -> StoredLog | None:
        """Its snapshot is left out unless it has that form and matches a row of the log."""

    async def rows(self, log_id: str, after_seq: int, last_seq: int) -> list[Record]:
        """In order, the rows that hold any of those events."""

    async def rows_with(
        self, log_id: str, types: Sequence[str], after_seq: int, most: int
    ) -> list[Record]:
        """In order, the first rows that end after `after_seq` and name any of the types."""

    async def has(self, log_id: str, seq: int, digest: bytes) -> bool:
        """Whether a row ends in that event."""

    async def heads(self, log_ids: Sequence[str]) -> dict[str, int]:
        """The last sequence numbers of those that exist."""

    async def unretired(self, partitions: Sequence[int]) -> list[str]: ...

    async def note_whole(self, log_id: str, era: Era) -> None:
        """The log is known to have lost nothing when the era began."""

    async def note_era_lost(self, era: Era) -> None:
        """Commits are proven to have been lost when the era began."""

    async def report_loss(self, era: Era) -> None:
        """Commits have been lost since the era began. That begins another, unless one has begun."""
