"""Group commit: while one append is in flight, the steps of all tables gather for the next.

An append is one statement. It share-locks its leases and writes only where their epochs are the
ones it names, so a former owner cannot write; and it holds no lock between statements, so a paused
owner cannot block its successor. Epochs go back in time with the database, so it also names the
server that the tables were loaded from, and for each table the row that it follows.
"""

from collections.abc import Callable, Sequence

import psycopg
import structlog

from riverlog.errors import Refusal
from riverlog.internal.v1.dealer_pb2 import Head
from riverlog.log import Row
from riverlog_runtime.postgres.connection import UnreplicatedCommit
from riverlog_runtime.postgres.database import Database, Repeated
from riverlog_runtime.postgres.restores import DATABASE_INSTANCE
from riverlog_runtime.process.batch_queue import BatchQueue
from riverlog_table.leases import Leases
from riverlog_table.metrics import COMMIT_EVENTS, COMMIT_SECONDS, FAILED_COMMITS, GATHERED
from riverlog_table.tables.owned_table import OwnedTable, Step

log = structlog.get_logger()

MAX_STEPS_PER_APPEND = 1_000

_APPEND = f"""
WITH named AS (
    SELECT * FROM unnest(%b::text[], %b::smallint[], %b::bigint[], %b::bigint[], %b::bytea[])
        AS named (table_id, partition, epoch, last_seq, last_hash)
    WHERE {DATABASE_INSTANCE} = %b::bigint
), held AS (
    SELECT partition, epoch FROM leases
    WHERE (partition, epoch) IN (SELECT partition, epoch FROM named)
    ORDER BY partition
    FOR SHARE
), following AS (
    SELECT table_id, partition, epoch
    FROM named JOIN held USING (partition, epoch)
    LEFT JOIN LATERAL (
        SELECT seq, hash FROM events e WHERE e.table_id = named.table_id ORDER BY seq DESC LIMIT 1
    ) newest ON true
    WHERE (coalesce(newest.seq, 0), coalesce(newest.hash, last_hash)) = (last_seq, last_hash)
), fenced AS (
    SELECT * FROM unnest(
        %b::text[], %b::bigint[], %b::bigint[], %b::text[], %b::bigint[], %b::bytea[], %b::bytea[]
    ) AS given (table_id, seq, hand, type, time_ms, payload, hash)
    JOIN following USING (table_id)
), opened AS (
    INSERT INTO tables (table_id, partition, era)
    SELECT table_id, partition, %b::bigint FROM fenced WHERE seq = 1
), appended AS (
    INSERT INTO events (table_id, seq, hand, type, time, epoch, payload, hash)
    SELECT table_id, seq, hand, type, timestamptz 'epoch' + time_ms * interval '1 ms', epoch,
        payload, hash
    FROM fenced
)
SELECT table_id FROM following
"""


class Journal:
    def __init__(self, database: Database, leases: Leases) -> None:
        self.on_commit: Callable[[Step], None] = lambda _: None
        self._statement = Repeated(database, _APPEND)
        self._leases = leases
        self._gathered: BatchQueue[Step] = BatchQueue()
        GATHERED.set_function(self.__len__)

    def __len__(self) -> int:
        return len(self._gathered)

    def add(self, step: Step) -> None:
        step.owned.steps_in_flight += 1
        self._gathered.put(step)

    async def run(self) -> None:
        try:
            while True:
                await self._commit(await self._gathered.take(MAX_STEPS_PER_APPEND))
        finally:
            await self._statement.close()

    async def _commit(self, steps: Sequence[Step]) -> None:
        writing = [step for step in steps if step.rows and not step.owned.gone]
        if writing:
            last_rows = {step.owned: step.rows[-1] for step in writing}
            written = await self._append(last_rows, writing)
            # What may not have been written is forgotten, and loaded again under a new epoch.
            if failed := {t.partition for t in last_rows if t.id not in written and not t.gone}:
                FAILED_COMMITS.inc()
                self._leases.drop(failed)
        for step in steps:
            step.owned.steps_in_flight -= 1
            if step.owned.gone:
                for respond, _ in step.answers:
                    respond(None, None)
            else:
                self.on_commit(step)

    async def _append(self, last_rows: dict[OwnedTable, Row], steps: Sequence[Step]) -> set[str]:
        """Return the tables whose rows are certainly in the log."""
        era = steps[0].owned.era  # Those of any other era are gone.
        tables = [(t.id, t.partition, t.epoch, t.head.seq, t.head.hash) for t in last_rows]
        rows = [
            (step.owned.id, e.seq, e.hand, e.WhichOneof("kind"), e.time_ms, payload, digest)
            for step in steps
            for e, payload, digest in step.rows
        ]
        parameters = [*_columns(tables), era.instance, *_columns(rows), era.number]
        COMMIT_EVENTS.observe(len(rows))
        try:
            with COMMIT_SECONDS.time():
                written = visible = {name for (name,) in await self._statement.fetch(parameters)}
        except (Refusal, psycopg.Error) as error:
            log.error("an append failed", error=str(error), events=len(rows))
            # What is on the primary alone is not acknowledged, but a reader may yet show it.
            unreplicated = isinstance(error.__cause__, UnreplicatedCommit)
            written, visible = set(), {owned.id for owned in last_rows if unreplicated}
        for owned, (event, _, digest) in last_rows.items():
            if owned.id in visible:
                owned.head = Head(seq=event.seq, hash=digest, time_ms=event.time_ms)
        return written


def _columns(rows: Sequence[tuple[object, ...]]) -> list[list[object]]:
    return [list(column) for column in zip(*rows, strict=True)]
