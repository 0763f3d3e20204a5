"""What the background jobs have in common: how one is run, how it reports, and how it rests."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

import structlog
from prometheus_client import Gauge

from riverlog.errors import Refusal
from riverlog.v1.evidence_pb2 import Finding
from riverlog_audit.store.protocols import Bind, FindingStore, Stores

log = structlog.get_logger()

Held = Callable[[], Sequence[int]]
"""Gives the partitions that are this replica's right now."""

LEDGER_PARTITION = 0
"""Its owner also does the work that belongs to no table."""
SLICE_EVENTS = 200
"""A few milliseconds of work, after which a job leaves the core to play."""

_FINDINGS = Gauge("riverlog_audit_findings", "Findings that continuous verification has recorded.")


async def run_job(bind: Bind, job: str, work: Callable[[Stores], Awaitable[None]]) -> None:
    """No row, however damaged, may stop the service: a job that fails on one is a finding."""
    with suppress(Refusal):  # An outage, or another database; the job comes round again.
        stores = await bind()
        try:
            await work(stores)
        except Refusal:
            raise
        except Exception as error:
            log.exception("a job failed", job=job)
            await report(stores.findings, [Finding(reason=failure_of(job, error))])


def failure_of(job: str, error: Exception) -> str:
    return f"{job} failed on what is stored, with {type(error).__name__}"


async def report(store: FindingStore, findings: Sequence[Finding]) -> None:
    """Record and log those that no replica has recorded yet."""
    if findings and (new := await store.record(findings)):
        for finding in new:
            log.error("finding", table=finding.table_id, seq=finding.seq, reason=finding.reason)
        await count_findings(store)


async def count_findings(store: FindingStore) -> None:
    _FINDINGS.set(await store.count())


def is_due(started_ms: int, interval_s: float, now_ms: int) -> bool:
    """A start that lies far ahead is a wrong clock's, and must not put a pass off."""
    return abs(now_ms - started_ms) >= interval_s * 1000


class Pace:
    """Holds the jobs that share it to a rate, by a rest after each slice of their work."""

    def __init__(self, events_per_s: float) -> None:
        self._events_per_s = events_per_s
        self._owed = 0
        self._turn = asyncio.Lock()

    async def spend(self, events: int) -> None:
        self._owed += events
        if self._owed >= SLICE_EVENTS:
            owed, self._owed = self._owed, 0
            async with self._turn:
                await asyncio.sleep(owed / self._events_per_s)
