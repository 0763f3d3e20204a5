"""Takes many tables a page further through their logs, with one read and in short slices."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import structlog

from riverlog.v1.evidence_pb2 import Finding
from riverlog.verifier.findings import Findings
from riverlog.verifier.table import SettledHand
from riverlog_audit.jobs import SLICE_EVENTS, Pace, failure_of
from riverlog_audit.log.pages import read_pages
from riverlog_audit.log.source import LogSource, Stretch
from riverlog_audit.verify.followed_table import FollowedTable
from riverlog_runtime.owned_log.store import Record

log = structlog.get_logger()

BATCH_EVENTS = 4_000
BATCH_TABLES = 400
_SLICE_ROWS = SLICE_EVENTS // 4
_VISIT_EVENTS = 2
"""What it costs to look at a table, whatever is new there."""


class Reading:
    """A table on its way to `head`. The subclass sets `table`, with these `findings`."""

    table: FollowedTable

    def __init__(self, head: int) -> None:
        self.head = head
        self.found: list[Finding] = []
        """Not recorded yet."""
        self.findings = Findings(self.found.append)

    @property
    def left(self) -> int:
        return max(0, self.head - self.table.seq)

    @property
    def cost(self) -> int:
        return min(self.left, BATCH_EVENTS) + _VISIT_EVENTS

    def note_hands(self, hands: list[SettledHand]) -> None:
        """For a subclass."""

    def take(self, rows: list[Record]) -> None:
        try:
            self.note_hands(self.table.take(rows))
        except Exception as error:
            log.exception("a table cannot be verified", table=self.table.table_id)
            self.table.check.skip(rows[-1].seq, failure_of("verifying", error))


R = TypeVar("R", bound=Reading)


def first_batch(readings: Iterable[R]) -> list[R]:
    batch, events = list[R](), 0
    for reading in readings:
        batch.append(reading)
        events += reading.cost
        if events >= BATCH_EVENTS or len(batch) == BATCH_TABLES:
            break
    return batch


async def take_pages(logs: LogSource, batch: Sequence[Reading], pace: Pace) -> None:
    """If it raises, nothing has been taken."""
    behind = [reading for reading in batch if reading.left]
    wanted = [
        Stretch(r.table.table_id, r.table.seq, r.table.seq + min(r.left, BATCH_EVENTS))
        for r in behind
    ]
    for reading, page in zip(behind, await read_pages(logs, wanted, BATCH_EVENTS), strict=True):
        check = reading.table.check
        if page.damage is not None:
            check.skip(page.last_seq, str(page.damage))
        elif not page.rows:
            reading.head = check.seq  # The log has been cut since its head was read.
        for start in range(0, len(page.rows), _SLICE_ROWS):
            before = check.events
            reading.take(page.rows[start : start + _SLICE_ROWS])
            await pace.spend(check.events - before + _VISIT_EVENTS)
