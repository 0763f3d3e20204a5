"""The table `findings`."""

from collections.abc import Sequence

from riverlog.v1.evidence_pb2 import Finding
from riverlog_runtime.postgres.database import Database

_MAX_TEXT = 300


def _storable(text: str) -> str:
    """A finding can quote a damaged event, which may hold anything."""
    return text.replace("\0", "\\0")[:_MAX_TEXT]


class PostgresFindingStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def record(self, findings: Sequence[Finding]) -> list[Finding]:
        new = await self._database.fetch(
            """
            INSERT INTO findings (table_id, seq, reason, log_format)
            SELECT *, 2 FROM unnest(%s::text[], %s::bigint[], %s::text[])
            ON CONFLICT DO NOTHING RETURNING table_id, seq, reason
            """,
            (
                [_storable(finding.table_id) for finding in findings],
                [min(finding.seq, 1 << 62) for finding in findings],
                [_storable(finding.reason) for finding in findings],
            ),
        )
        return [Finding(table_id=table_id, seq=seq, reason=why) for table_id, seq, why in new]

    async def count(self) -> int:
        [(count,)] = await self._database.fetch("SELECT count(*) FROM findings")
        return int(count)

    async def page(self, before_id: int, most: int) -> list[tuple[int, Finding]]:
        found = await self._database.fetch(
            """
            SELECT finding_id, table_id, seq, reason FROM findings
            WHERE finding_id < %s ORDER BY finding_id DESC LIMIT %s
            """,
            (before_id, most),
        )
        return [(key, Finding(table_id=t, seq=seq, reason=why)) for key, t, seq, why in found]
