"""What the service's own verification finds: kept, logged, and counted in a metric."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

import structlog
from prometheus_client import Gauge

from riverlog.errors import Refusal
from riverlog.v1.evidence_pb2 import Finding
from riverlog_audit.instance_guard import InstanceBoundDatabase, bind_to_instance
from riverlog_runtime.postgres.database import Database

log = structlog.get_logger()

_FINDINGS = Gauge("riverlog_audit_findings", "Findings that continuous verification has recorded.")
_MAX_TEXT = 300


def _storable(text: str) -> str:
    """A finding can quote a damaged event, which may hold anything."""
    return text.replace("\0", "\\0")[:_MAX_TEXT]


class FindingLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def record(self, database: InstanceBoundDatabase, findings: Sequence[Finding]) -> None:
        """Record the new ones where they were found, and bring the metric up to date."""
        if findings:
            new = await database.fetch(
                """
                INSERT INTO findings (table_id, seq, reason)
                SELECT * FROM unnest(%s::text[], %s::bigint[], %s::text[])
                ON CONFLICT DO NOTHING RETURNING table_id, seq, reason
                """,
                (
                    [_storable(finding.table_id) for finding in findings],
                    [min(finding.seq, 1 << 62) for finding in findings],
                    [_storable(finding.reason) for finding in findings],
                ),
            )
            for table_id, seq, reason in new:
                log.error("finding", table=table_id, seq=seq, reason=reason)
        [(count,)] = await database.fetch("SELECT count(*) FROM findings")
        _FINDINGS.set(count)

    async def run_job(
        self, pool: Database, job: str, work: Callable[[InstanceBoundDatabase], Awaitable[None]]
    ) -> None:
        """No row, however damaged, may stop the service: a job that fails on one is a finding."""
        with suppress(Refusal):  # An outage, or another database; the job comes round again.
            database = await bind_to_instance(pool)
            try:
                await work(database)
            except Refusal:
                raise
            except Exception as error:
                log.exception("a job failed", job=job)
                reason = f"{job} failed on what is stored, with {type(error).__name__}"
                await self.record(database, [Finding(reason=reason)])

    async def page(self, before_id: int, most: int) -> list[tuple[int, Finding]]:
        found = await self._database.fetch(
            """
            SELECT finding_id, table_id, seq, reason FROM findings
            WHERE finding_id < %s ORDER BY finding_id DESC LIMIT %s
            """,
            (before_id, most),
        )
        return [(key, Finding(table_id=t, seq=seq, reason=why)) for key, t, seq, why in found]
