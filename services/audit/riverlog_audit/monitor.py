"""Continuous verification: new events in rounds, and everything again at long intervals."""

import asyncio
from typing import NamedTuple

from prometheus_client import Counter, Gauge

from riverlog.v1.audit_pb2 import ReadEvidenceRequest
from riverlog.v1.evidence_pb2 import Finding
from riverlog.verifier.cashier import CashierCheck
from riverlog.verifier.findings import Findings
from riverlog.verifier.table import TableCheck
from riverlog.verifier.verifier import Verifier
from riverlog_audit.alarms import Alarms
from riverlog_audit.evidence import EvidenceSource
from riverlog_audit.ledger import Ledger
from riverlog_audit.marks import Mark, save_marks, unfinished
from riverlog_audit.table_evidence import TableEvidence
from riverlog_runtime.clock import now_ms
from riverlog_runtime.postgres import Database
from riverlog_runtime.sealing import DeckSeal

_JOB = "verify"
_INTERVAL_S = 5.0
_REST_S, _MAX_REST_PER_ROUND_S = 0.03, 60.0
"""After each table. A visit costs a few queries whatever is new, so many tables get fewer each."""
_SWEEP = "sweep"
_SWEEP_RETRY_S = 60.0
_VERIFIED = Counter("riverlog_audit_events_verified", "New events that have been verified.")
_ROUND_ENDED = Gauge("riverlog_audit_verified_timestamp_seconds", "When it last caught up.")


class _Watched(NamedTuple):
    evidence: TableEvidence
    check: TableCheck


class Monitor:
    def __init__(
        self, database: Database, secrets: DeckSeal | None, source: EvidenceSource, alarms: Alarms
    ) -> None:
        self._database = database
        self._secrets = secrets
        self._source = source
        self._alarms = alarms
        self._found: list[Finding] = []
        self._watched: dict[str, _Watched] = {}
        self._cashier = CashierCheck(Findings(self._found.append))

    async def follow(self) -> None:
        _ROUND_ENDED.set_to_current_time()
        while True:
            async with self._alarms.surviving("verifying"):
                await self._round()
                _ROUND_ENDED.set_to_current_time()
            await asyncio.sleep(_INTERVAL_S)

    async def sweep(self, interval_s: float) -> None:
        """Old rows can be changed too, and balances can only be checked as a whole."""
        while True:
            async with self._alarms.surviving("the sweep"):
                await self._sweep_if_due(interval_s)
            await asyncio.sleep(min(interval_s, _SWEEP_RETRY_S))

    async def _sweep_if_due(self, interval_s: float) -> None:
        # The last sweep's time is stored, so that neither a restart nor a failure puts one off.
        started_ms = now_ms()
        if await self._database.fetch(
            "SELECT FROM marks WHERE job = %s AND seq BETWEEN %s AND %s",
            (_SWEEP, started_ms - round(interval_s * 1000), started_ms),
        ):
            return
        stream = self._source.read(ReadEvidenceRequest())
        verifier = Verifier((await anext(stream))[0].scope)
        async for records in stream:
            for record in records:
                verifier.take(record)
        await self._alarms.raise_for(verifier.finish().findings)
        async with self._database.connection() as connection:
            await save_marks(connection, _SWEEP, [Mark("", started_ms, 0, retired=False)])

    async def _round(self) -> None:
        marks = await unfinished(self._database, _JOB)
        for table_id in self._watched.keys() - {mark.table_id for mark in marks}:
            del self._watched[table_id]
        for mark in marks:
            if await self._verify(mark):
                await asyncio.sleep(min(_REST_S, _MAX_REST_PER_ROUND_S / len(marks)))
        async for links in Ledger(self._database).links(self._cashier.number):
            for link in links:
                self._cashier.take(link)
        await self._alarms.raise_for(self._found)
        self._found.clear()
        if retired := [mark._replace(seq=mark.head) for mark in marks if mark.retired]:
            async with self._database.connection() as connection:
                await save_marks(connection, _JOB, retired)

    async def _verify(self, mark: Mark) -> bool:
        """Whether the table had new events."""
        # It is put back only after a whole read: a failed one leaves the two out of step.
        watched = self._watched.pop(mark.table_id, None) or _Watched(
            TableEvidence(self._database, self._secrets, mark.table_id),
            TableCheck(mark.table_id, Findings(self._found.append)),
        )
        evidence, check = watched
        started_ms, before = now_ms(), check.events
        if evidence.seq < mark.head or evidence.awaiting_ledger:
            async for records in evidence.read():
                for record in records:
                    check.take(record)
        check.money.check_overdue(started_ms)
        _VERIFIED.inc(check.events - before)
        self._watched[mark.table_id] = watched
        return check.events > before
