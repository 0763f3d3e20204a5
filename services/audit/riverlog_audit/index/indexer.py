"""Keeps the index of finished hands, from the log."""

import asyncio
from contextlib import suppress

import structlog
from google.protobuf.message import DecodeError

from riverlog.errors import Refusal
from riverlog.log import BrokenLog, unpack
from riverlog.v1.events_pb2 import Event
from riverlog_audit.index.entries import entry_of, insert_entries
from riverlog_audit.instance_guard import bind_to_instance
from riverlog_audit.job_cursors import JobCursor, moved, save_cursors
from riverlog_audit.log.postgres import PostgresLogSource
from riverlog_audit.log.source import Stretch
from riverlog_runtime.postgres.database import Database

log = structlog.get_logger()

_JOB = "index"
_INTERVAL_S = 20.0
_REST_S = 0.05
_TABLES_PER_READ = 500
_EVENTS_PER_READ = 20_000
_EVENTS_PER_IDLE_READ = 300
"""While nobody waits, it works in small pieces with rests between, and holds up no play."""
_EVENTS_PER_TABLE = 2_000
_EVENTS_PER_HAND = 1_000
_KINDS = ("hand_started", "hand_settled")


class Indexer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._wanted = asyncio.Event()
        self._next_round = asyncio.Event()
        self._waiting = 0

    async def caught_up(self) -> None:
        """Wait until every hand that has ended by now is in the index."""
        self._wanted.set()
        self._waiting += 1
        try:
            await self._next_round.wait()
        finally:
            self._waiting -= 1

    async def run(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), _INTERVAL_S)
            self._wanted.clear()
            this_round, self._next_round = self._next_round, asyncio.Event()
            while not this_round.is_set():
                with suppress(Refusal):
                    await self._round()
                    this_round.set()
                await asyncio.sleep(_REST_S)

    async def _round(self) -> None:
        database = await bind_to_instance(self._database)
        behind = await moved(database, _JOB)
        while behind:
            batch, events = list[JobCursor](), 0
            most = _EVENTS_PER_READ if self._waiting else _EVENTS_PER_IDLE_READ
            while behind and len(batch) < _TABLES_PER_READ and events < most:
                batch.append(cursor := behind.pop())
                events += min(cursor.head - cursor.seq, _EVENTS_PER_TABLE)
            reached = [
                cursor._replace(seq=await self._page_end(database, cursor)) for cursor in batch
            ]
            await self._index(database, batch, reached)
            behind += [cursor for cursor in reached if cursor.seq < cursor.head]
            if behind and not self._waiting:
                await asyncio.sleep(_REST_S)

    async def _page_end(self, database: Database, cursor: JobCursor) -> int:
        """Counted in rows, as the numbers of a damaged log can have a gap of any size."""
        if cursor.head - cursor.seq <= _EVENTS_PER_TABLE:
            return cursor.head
        found = await database.fetch(
            """
            SELECT seq FROM riverlog_table.log_rows
            WHERE table_id = %s AND seq > %s AND seq < %s ORDER BY seq OFFSET %s LIMIT 1
            """,
            (cursor.table_id, cursor.seq, cursor.head, _EVENTS_PER_TABLE),
        )
        return found[0][0] if found else cursor.head

    async def _index(
        self, database: Database, cursors: list[JobCursor], reached: list[JobCursor]
    ) -> None:
        # A hand that ends after the cursor can have begun before it.
        wanted = [
            Stretch(cursor.table_id, max(cursor.seq - _EVENTS_PER_HAND, 0), end.seq)
            for cursor, end in zip(cursors, reached, strict=True)
        ]
        most = _EVENTS_PER_HAND + _EVENTS_PER_TABLE + 1
        found = await PostgresLogSource(database).rows(wanted, most, _KINDS)
        entries = []
        for cursor, rows in zip(cursors, found, strict=True):
            start = Event()
            for row in rows:
                try:
                    for event in map(Event.FromString, unpack(row)):
                        if event.HasField("hand_started"):
                            start = event
                        elif event.HasField("hand_settled") and row.seq > cursor.seq:
                            entries.append(entry_of(cursor.table_id, start, event))
                except (BrokenLog, DecodeError, ValueError) as error:
                    # The verifier reports it; one damaged hand must not stop the index.
                    log.warning("a hand cannot be indexed", table=row.log_id, error=str(error))
        async with database.transaction() as connection:
            await insert_entries(connection, entries)
            await save_cursors(connection, _JOB, reached)
