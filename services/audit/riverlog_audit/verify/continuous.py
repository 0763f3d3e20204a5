"""Continuous verification: new events in rounds, and everything again at long intervals.

What it remembers holds for one database. On another, it verifies the open tables from their start.
"""

import asyncio
from functools import partial

from prometheus_client import Counter, Gauge

from riverlog.clock import Clock
from riverlog.v1.audit_pb2 import ReadEvidenceRequest
from riverlog.v1.evidence_pb2 import Finding
from riverlog.verifier.cashier import CashierCheck
from riverlog.verifier.findings import Findings
from riverlog.verifier.verifier import Verifier
from riverlog_audit.instance_guard import InstanceBoundDatabase
from riverlog_audit.job_cursors import JobCursor, save_cursors, unfinished
from riverlog_audit.log.postgres import PostgresLogSource
from riverlog_audit.log.source import Stretch
from riverlog_audit.verify.evidence import EvidenceSource
from riverlog_audit.verify.finding_log import FindingLog
from riverlog_audit.verify.followed_table import FollowedTable, read_ledger
from riverlog_audit.verify.ledger_evidence import LedgerEvidence
from riverlog_runtime.crypto.sealing import DeckSeal
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.postgres.restores import latest_restore

_JOB = "verify"
_INTERVAL_S = 5.0
_REST_S, _MAX_REST_PER_ROUND_S = 0.03, 60.0
"""After each table. A visit costs a few queries whatever is new, so many tables get fewer each."""
_SWEEP = "sweep"
_SWEEP_RETRY_S = 60.0
_VERIFIED = Counter("riverlog_audit_events_verified", "New events that have been verified.")
_ROUND_ENDED = Gauge("riverlog_audit_verified_timestamp_seconds", "When it last caught up.")


class _Progress:
    """How far the rounds have come in one history."""

    def __init__(self, history: tuple[int, str], since_ms: int) -> None:
        self.history = history
        self.since_ms = since_ms
        """Money that was on its way in a backup gets its whole time from here."""
        self.found: list[Finding] = []
        self.watched: dict[str, FollowedTable] = {}
        self.cashier = CashierCheck(Findings(self.found.append))


class ContinuousVerifier:
    def __init__(
        self,
        database: Database,
        deck_seal: DeckSeal | None,
        source: EvidenceSource,
        finding_log: FindingLog,
        clock: Clock,
    ) -> None:
        self._database = database
        self._deck_seal = deck_seal
        self._source = source
        self._finding_log = finding_log
        self._clock = clock
        self._progress = _Progress((0, ""), clock.now_ms())

    async def follow(self) -> None:
        _ROUND_ENDED.set(self._clock.now_ms() / 1000)
        while True:
            await self._finding_log.run_job(self._database, "verifying", self._round)
            await asyncio.sleep(_INTERVAL_S)

    async def sweep(self, interval_s: float) -> None:
        """Old rows can be changed too, and balances can only be checked as a whole."""
        while True:
            sweep = partial(self._sweep_if_due, interval_s)
            await self._finding_log.run_job(self._database, "the sweep", sweep)
            await asyncio.sleep(min(interval_s, _SWEEP_RETRY_S))

    async def _progress_in(self, database: InstanceBoundDatabase) -> _Progress:
        async with database.connection() as connection:
            history = (database.instance, (await latest_restore(connection)).id)
        if history != self._progress.history:
            self._progress = _Progress(history, self._clock.now_ms())
        return self._progress

    async def _sweep_if_due(self, interval_s: float, database: InstanceBoundDatabase) -> None:
        # The last sweep's time is stored, so that neither a restart nor a failure puts one off.
        started_ms = self._clock.now_ms()
        if await database.fetch(
            "SELECT FROM marks WHERE job = %s AND seq BETWEEN %s AND %s",
            (_SWEEP, started_ms - round(interval_s * 1000), started_ms),
        ):
            return
        since_ms = (await self._progress_in(database)).since_ms
        stream = self._source.read(ReadEvidenceRequest(whole_rows=True))
        verifier = Verifier((await anext(stream))[0].scope, up_since_ms=since_ms)
        async for records in stream:
            for record in records:
                verifier.take(record)
        await self._finding_log.record(database, verifier.finish().findings)
        async with database.transaction() as connection:
            await save_cursors(connection, _SWEEP, [JobCursor("", started_ms, 0, retired=False)])

    async def _round(self, database: InstanceBoundDatabase) -> None:
        progress = await self._progress_in(database)
        cursors = await unfinished(database, _JOB)
        for table_id in progress.watched.keys() - {cursor.table_id for cursor in cursors}:
            del progress.watched[table_id]
        for cursor in cursors:
            if await self._verify(database, progress, cursor):
                await asyncio.sleep(min(_REST_S, _MAX_REST_PER_ROUND_S / len(cursors)))
        async for links in LedgerEvidence(database).links(progress.cashier.number):
            for link in links:
                progress.cashier.take(link)
        await self._finding_log.record(database, progress.found)
        progress.found.clear()
        if retired := [cursor._replace(seq=cursor.head) for cursor in cursors if cursor.retired]:
            async with database.transaction() as connection:
                await save_cursors(connection, _JOB, retired)
        _ROUND_ENDED.set(self._clock.now_ms() / 1000)

    async def _verify(
        self, database: InstanceBoundDatabase, progress: _Progress, cursor: JobCursor
    ) -> bool:
        """Whether the table had new events."""
        # It is put back only after a whole read: a failed one leaves the two out of step.
        findings = Findings(progress.found.append)
        watched = progress.watched.pop(cursor.table_id, None) or FollowedTable(
            cursor.table_id, findings, self._deck_seal, up_since_ms=progress.since_ms
        )
        check, logs = watched.check, PostgresLogSource(database)
        started_ms, before = self._clock.now_ms(), check.events
        while watched.seq < cursor.head or watched.awaiting_ledger:
            [rows] = await logs.rows([Stretch(cursor.table_id, watched.seq)], 1_000)
            watched.take(rows)
            await read_ledger(LedgerEvidence(database), [watched])
            if len(rows) < 1_000:
                break
        check.money.check_overdue(started_ms)
        _VERIFIED.inc(check.events - before)
        progress.watched[cursor.table_id] = watched
        return check.events > before
