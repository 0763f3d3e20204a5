"""Takes many tables and tournaments a page further through their logs, in short slices."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import structlog

from riverlog.v1.evidence_pb2 import Finding
from riverlog.verifier.exchange import NO_TOURNAMENT
from riverlog.verifier.findings import Findings
from riverlog.verifier.table import SettledHand
from riverlog_audit.jobs import SLICE_EVENTS, Pace, failure_of
from riverlog_audit.log.pages import read_pages
from riverlog_audit.log.source import LogSource, Stretch
from riverlog_audit.store.protocols import Stores
from riverlog_audit.verify.followed_table import FollowedLog, FollowedTable
from riverlog_audit.verify.followed_tournament import (
    FollowedTournament,
    OpenedTables,
    compare_tables,
)
from riverlog_runtime.owned_log.store import Record

log = structlog.get_logger()

BATCH_EVENTS = 4_000
BATCH_TABLES = 400
_SLICE_ROWS = SLICE_EVENTS // 4
_OPENING_SEQ = 2
"""Where a table names its tournament."""
_VISIT_EVENTS = 2
"""What it costs to look at a table, whatever is new there."""


class Reading:
    """A table on its way to `head`. The subclass sets `table`, with these `findings`."""

    table: FollowedLog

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


async def take_pages(
    stores: Stores, opened: OpenedTables, batch: Sequence[Reading], pace: Pace
) -> None:
    """If it raises, the next call for these readings does what is left."""
    tables = [each for each in batch if isinstance(each.table, FollowedTable)]
    tournaments = [each for each in batch if isinstance(each.table, FollowedTournament)]
    await _take_from(stores.logs, tables, pace)
    await _take_from(stores.tournament_logs, tournaments, pace)
    for reading in tables:
        await _look_up_tournament(stores.tournament_logs, opened, reading, pace)
    await compare_tables(stores.logs, tournaments_of(batch), pace)


def tournaments_of(readings: Iterable[Reading]) -> list[FollowedTournament]:
    return [each.table for each in readings if isinstance(each.table, FollowedTournament)]


async def _look_up_tournament(
    logs: LogSource, opened: OpenedTables, reading: Reading, pace: Pace
) -> None:
    table = reading.table
    if isinstance(table, FollowedTable) and not table.looked_up:
        if (tournament_id := table.check.tournament_id) is None:
            return
        if not await opened.has(logs, tournament_id, table.table_id, pace):
            reading.findings.add(table.table_id, _OPENING_SEQ, NO_TOURNAMENT)
        table.looked_up = True


async def _take_from(logs: LogSource, batch: Sequence[Reading], pace: Pace) -> None:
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
