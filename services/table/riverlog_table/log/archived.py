"""The log's store, reading on into the archive where rows have left Postgres.

A table with a snapshot needs none of those rows to play on. But a new release can void every
snapshot, a closed table has none, and a watcher may resume from far back.
"""

import sys
from collections.abc import Sequence

import structlog

from riverlog_runtime.archive.archive import FAILURES, Archive, Span
from riverlog_runtime.archive.objects import ArchiveUnavailable, DamagedObject
from riverlog_runtime.owned_log.postgres import PostgresLogStore
from riverlog_runtime.owned_log.store import Record
from riverlog_runtime.postgres.database import Database

log = structlog.get_logger()

_ALL = sys.maxsize


class ArchivedLogStore(PostgresLogStore):
    """`find` is as it was: it leaves out a snapshot whose row has gone, and the log is replayed."""

    def __init__(self, writing: Database, reading: Database, archive: Archive) -> None:
        super().__init__(writing, reading)
        self._archive = archive

    async def rows(self, log_id: str, after_seq: int, last_seq: int) -> list[Record]:
        found = await super().rows(log_id, after_seq, last_seq)
        return await self._complete((log_id, after_seq, last_seq), found, _ALL)

    async def rows_with(
        self, log_id: str, types: Sequence[str], after_seq: int, most: int
    ) -> list[Record]:
        found = await super().rows_with(log_id, types, after_seq, most)
        return await self._complete((log_id, after_seq, _ALL), found, most, types) if types else []

    async def has(self, log_id: str, seq: int, digest: bytes) -> bool:
        if await super().has(log_id, seq, digest):
            return True
        try:
            rows = await self.rows(log_id, seq - 1, seq)
        except ArchiveUnavailable:
            # The log has an event there, and has since been verified and published beyond it. A
            # store that is down is no sign of a loss, and must neither void a hand nor hold it up.
            return True
        return any((row.seq, row.hash) == (seq, digest) for row in rows)

    async def _complete(
        self, span: Span, found: list[Record], most: int, kinds: Sequence[str] = ()
    ) -> list[Record]:
        try:
            [rows] = await self._archive.complete(self._reading, [span], [found], most, kinds)
        except DamagedObject as error:  # Findings are the audit service's. A backup can mend it.
            FAILURES.inc()
            log.error("an archived object is damaged", table=error.table_id, error=str(error))
            raise ArchiveUnavailable(str(error)) from None
        return rows
