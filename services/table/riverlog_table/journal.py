"""Group commit: while one append is in flight, the steps of all tables gather for the next.

An append is one statement. It share-locks its leases and writes only where their epochs are the
ones it names, so a former owner cannot write; and it holds no lock between statements, so a paused
owner cannot block its successor.
"""

from collections.abc import Callable, Sequence

import psycopg
import structlog

from riverlog.errors import Refusal
from riverlog_runtime.outbox import Outbox
from riverlog_runtime.postgres import Database, Repeated
from riverlog_table.leases import Leases
from riverlog_table.metrics import COMMIT_EVENTS, COMMIT_SECONDS, FAILED_COMMITS, GATHERED
from riverlog_table.owned import Step

log = structlog.get_logger()

MAX_STEPS_PER_APPEND = 1_000

_APPEND = """
WITH held AS (
    SELECT l.partition, l.epoch
    FROM leases l
    JOIN unnest(%b::smallint[], %b::bigint[]) AS named (partition, epoch) USING (partition, epoch)
    ORDER BY l.partition
    FOR SHARE OF l
), fenced AS (
    SELECT * FROM unnest(
        %b::smallint[], %b::text[], %b::bigint[], %b::bigint[], %b::text[], %b::bigint[],
        %b::bytea[], %b::bytea[]
    ) AS given (partition, table_id, seq, hand, type, time_ms, payload, hash)
    JOIN held USING (partition)
), opened AS (
    INSERT INTO tables (table_id, partition) SELECT table_id, partition FROM fenced WHERE seq = 1
), appended AS (
    INSERT INTO events (table_id, seq, hand, type, time, epoch, payload, hash)
    SELECT table_id, seq, hand, type, timestamptz 'epoch' + time_ms * interval '1 ms', epoch,
        payload, hash
    FROM fenced
)
SELECT partition FROM held
"""


class Journal:
    def __init__(self, database: Database, leases: Leases) -> None:
        self.on_commit: Callable[[Step], None] = lambda _: None
        self._statement = Repeated(database, _APPEND)
        self._leases = leases
        self._gathered: Outbox[Step] = Outbox()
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
            epochs = {step.owned.partition: step.owned.epoch for step in writing}
            written = await self._append(epochs, writing)
            # What may not have been written is forgotten, and loaded again under a new epoch.
            if failed := epochs.keys() - written:
                FAILED_COMMITS.inc()
                self._leases.drop(failed)
        for step in steps:
            step.owned.steps_in_flight -= 1
            if step.owned.gone:
                for respond, _ in step.answers:
                    respond(None, None)
            else:
                self.on_commit(step)

    async def _append(self, epochs: dict[int, int], steps: Sequence[Step]) -> set[int]:
        """Return the partitions whose rows are certainly in the log."""
        rows = [
            (
                step.owned.partition,
                step.owned.id,
                event.seq,
                event.hand,
                event.WhichOneof("kind"),
                event.time_ms,
                payload,
                digest,
            )
            for step in steps
            for event, payload, digest in step.rows
        ]
        columns = [list(epochs), list(epochs.values()), *map(list, zip(*rows, strict=True))]
        COMMIT_EVENTS.observe(len(rows))
        try:
            with COMMIT_SECONDS.time():
                return {partition for (partition,) in await self._statement.fetch(columns)}
        except (Refusal, psycopg.Error) as error:
            log.error("an append failed", error=str(error), events=len(rows))
            return set()
