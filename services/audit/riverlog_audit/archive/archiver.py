"""Copies old stretches of the log to the archive, reads them back, and has their rows dropped.

Only the last step changes the log, and it is one transaction that checks the log again. So after a
crash, a race with another replica or a restore, the worst that is left is an object that the
catalogue does not name.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate, takewhile

import structlog
from prometheus_client import Counter, Gauge

from riverlog.clock import Clock, Entropy
from riverlog.errors import Refusal
from riverlog.log import BrokenLog
from riverlog_audit.archive.dropper import Dropper
from riverlog_audit.archive.queue import MIN_ROWS, Waiting, set_times, waiting
from riverlog_audit.instance_guard import bind_to_instance
from riverlog_audit.log.postgres import PostgresLogSource
from riverlog_audit.log.source import Stretch
from riverlog_audit.settings import AuditSettings
from riverlog_runtime.archive.archive import FAILURES, Archive
from riverlog_runtime.archive.objects import MAX_ROWS, DamagedObject, Entry, decode, encode
from riverlog_runtime.owned_log.store import Record
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.host import Host

log = structlog.get_logger()

_MAX_PAYLOAD_BYTES = 1 << 20
_MAX_INTERVAL_S = 60.0
_MAX_RETRY_MS = 600_000
_REST_S = 0.02
"""After each object and each page of tables, so that a backlog leaves time for other work."""

_ROWS = Counter("riverlog_archive_rows", "Rows that have left Postgres.")
_BYTES = Counter("riverlog_archive_bytes", "Bytes of the objects that hold them.")
_LAG = Gauge("riverlog_archive_lag_seconds", "How long the next table has waited past the age.")


class Archiver:
    def __init__(
        self,
        database: Database,
        archive: Archive,
        dropper: Dropper,
        partitions: Callable[[], Sequence[int]],
        clock: Clock,
        entropy: Entropy,
        age_s: float,
    ) -> None:
        self._database = database
        self._archive = archive
        self._dropper = dropper
        self._partitions = partitions
        self._clock = clock
        self._entropy = entropy
        self._age_ms = round(age_s * 1000)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(min(self._age_ms / 1000, _MAX_INTERVAL_S))
            try:
                with suppress(Refusal):  # Whoever refused has said why.
                    await self.catch_up()
            except Exception:
                FAILURES.inc()
                log.exception("archiving failed")

    async def catch_up(self) -> None:
        """Archive all that is old enough by now."""
        database = await bind_to_instance(self._database)
        cutoff_ms = self._clock.now_ms() - self._age_ms
        try:
            while tables := await waiting(database, self._partitions(), cutoff_ms):
                await self._visit_all(database, tables, cutoff_ms)
                await asyncio.sleep(_REST_S)
            _LAG.set(0)
        finally:
            await self._dropper.close()

    async def _visit_all(self, database: Database, tables: list[Waiting], cutoff_ms: int) -> None:
        now_ms = self._clock.now_ms()
        times: dict[str, int | None] = {}
        due = []
        for table in tables:
            # With too few rows, an open table is ripe no sooner than a row that is yet to come.
            ripe_ms = table.rows_ms if table.retired or table.rows >= MIN_ROWS else now_ms
            if table.retired and table.rows <= 1:
                times[table.table_id] = None
            elif ripe_ms > cutoff_ms:
                times[table.table_id] = ripe_ms
            elif not table.since_ms:
                times[table.table_id] = max(ripe_ms, 1)  # So that the oldest rows go first.
            else:
                due.append(table)
        await set_times(database, times)
        for table in due:
            _LAG.set((self._clock.now_ms() - self._age_ms - table.since_ms) / 1000)
            if not await self._visit(database, table, cutoff_ms):
                retry_ms = self._clock.now_ms() - self._age_ms + min(self._age_ms, _MAX_RETRY_MS)
                await set_times(database, {table.table_id: max(retry_ms, cutoff_ms + 1)})

    async def _visit(self, database: Database, table: Waiting, cutoff_ms: int) -> bool:
        """Whether it archived an object. If so, the table comes again on the next page."""
        if not (rows := await _ripe_rows(database, table, cutoff_ms)):
            return False
        try:
            entry, data = await asyncio.to_thread(_checked_object, table.archived_hash, rows)
            archive_id = await self._archive.claim(database, self._entropy)
            if await self._archive.write(archive_id, entry, data) != rows:
                raise DamagedObject(entry, "does not hold the rows that it was made of")
        except BrokenLog as error:
            FAILURES.inc()
            log.error("a table cannot be archived", table=table.table_id, error=str(error))
            return False
        if dropped := await self._dropper.drop(archive_id, entry, rows):
            _ROWS.inc(len(rows))
            _BYTES.inc(entry.size)
            log.debug("archived", table=table.table_id, object=entry.name)
        await asyncio.sleep(_REST_S)
        return dropped


def start_archiving(
    settings: AuditSettings,
    host: Host,
    database: Database,
    archive: Archive,
    partitions: Callable[[], Sequence[int]],
) -> None:
    host.spawn(partial(archive.keep_checking, database))
    password, age_s = settings.archiver_postgres_password, settings.archive_after_s
    if settings.archive_url and password and not settings.archive_paused:
        dropper = Dropper(settings.postgres_dsn, password)
        archiver = Archiver(database, archive, dropper, partitions, host.clock, host.entropy, age_s)
        host.spawn(archiver.run)


async def _ripe_rows(database: Database, table: Waiting, cutoff_ms: int) -> list[Record]:
    """The rows of the table's next object, or none if it must wait."""
    limit = min(table.kept_seq, table.cleared_seq)
    if limit <= table.archived_seq + 1:
        return []
    stretch = Stretch(table.table_id, table.archived_seq, limit)
    [found] = await PostgresLogSource(database).rows([stretch], MAX_ROWS)
    rows = list(takewhile(lambda row: row.seq < limit and row.time_ms <= cutoff_ms, found))
    ends_the_log = table.retired and [row.seq for row in found[len(rows) :]] == [table.kept_seq]
    if len(rows) < MIN_ROWS and not ends_the_log:
        return []
    sizes = accumulate(len(row.payload) for row in rows)
    return rows[: max(1, sum(size <= _MAX_PAYLOAD_BYTES for size in sizes))]


def _checked_object(previous_hash: bytes, rows: list[Record]) -> tuple[Entry, bytes]:
    """Rows can be tampered with after they were verified. Those stay, for the sweep to find."""
    entry, data = encode(previous_hash, rows)
    with suppress(DamagedObject):
        if decode(entry, data) == rows:
            return entry, data
    raise BrokenLog(f"its rows from {entry.first_seq} to {entry.last_seq} are not a chain")
