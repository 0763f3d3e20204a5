"""The stores in Postgres, in the schema of whichever service connects.

The schema has the shape of the table service's: a log is a row of `tables` and its rows in
`events`, whose column `hand` holds a record's section. They are read through `log_rows`.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import psycopg

from riverlog.errors import Refusal
from riverlog_runtime.owned_log.eras import Doubt, Era, Served
from riverlog_runtime.owned_log.store import (
    AppendFailed,
    Claim,
    Mark,
    Record,
    Snapshot,
    StoredLog,
)
from riverlog_runtime.partitions.postgres import PostgresLeaseConnection
from riverlog_runtime.postgres.connection import UnreplicatedCommit
from riverlog_runtime.postgres.database import Database, Repeated
from riverlog_runtime.postgres.restores import DATABASE_INSTANCE

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)

_RECORD = "table_id, seq, event_count, hand, types, time_ms, payload, hash"

_SERVE = f"""
SELECT (era).number, (era).id, (era).doubt, (era).witnesses, (era).synchronous, {DATABASE_INSTANCE},
    served_until, is_synchronous,
    CASE WHEN (era).lost IS NOT FALSE THEN (extract(epoch FROM (era).began_at) * 1000)::bigint END
FROM serve(%s, %s, %s)
"""

# One statement. It share-locks its leases and writes only where their epochs are the ones it names,
# so a former owner cannot write; and it holds no lock between statements, so a paused owner cannot
# block its successor. Epochs go back in time with the database, so it also names the server that
# the logs were loaded from, and for each log the row that it follows.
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
        %b::text[], %b::bigint[], %b::smallint[], %b::bigint[], %b::text[], %b::bigint[],
        %b::bytea[], %b::bytea[]
    ) AS given (table_id, seq, event_count, hand, type, time_ms, payload, hash)
    JOIN following USING (table_id)
), opened AS (
    INSERT INTO tables (table_id, partition, era)
    SELECT table_id, partition, %b::bigint FROM fenced WHERE seq = event_count
), appended AS (
    INSERT INTO events (table_id, seq, event_count, hand, type, time, epoch, payload, hash)
    SELECT table_id, seq, event_count, hand, type, timestamptz 'epoch' + time_ms * interval '1 ms',
        epoch, payload, hash
    FROM fenced
)
SELECT table_id FROM following
"""


class PostgresEraConnection(PostgresLeaseConnection):
    async def serve(self, address: str, seen: Served) -> Served:
        seen_at = None if seen.until_us is None else _EPOCH + seen.until_us * _MICROSECOND
        cursor = await self._connection.execute(_SERVE, (address, seen.era.id or None, seen_at))
        [(number, era_id, doubt, *rest, until, synchronous, restored_ms)] = await cursor.fetchall()
        era = Era(number, era_id, Doubt(doubt), *rest)
        until_us = None if until is None else (until - _EPOCH) // _MICROSECOND
        return Served(era, until_us, synchronous, restored_ms or 0)


class PostgresInstanceConnection(PostgresLeaseConnection):
    """For logs that hold no secret, and so are never in doubt: an era is then just an instance."""

    async def serve(self, address: str, seen: Served) -> Served:
        cursor = await self._connection.execute(f"SELECT {DATABASE_INSTANCE}")
        [(instance,)] = await cursor.fetchall()
        return Served(Era(instance=instance))


class PostgresLogStore:
    def __init__(self, writing: Database, reading: Database) -> None:
        """With a pool for each, no burst of loads and reads can starve an append."""
        self._writing = writing
        self._reading = reading
        self._append = Repeated(writing, _APPEND)

    async def close(self) -> None:
        await self._append.close()

    async def append(
        self, era: Era, claims: Sequence[Claim], records: Sequence[Record]
    ) -> set[str]:
        parameters = [*_columns(claims), era.instance, *_columns(records), era.number]
        try:
            return {log_id for (log_id,) in await self._append.fetch(parameters)}
        except (Refusal, psycopg.Error) as error:
            visible = isinstance(error.__cause__, UnreplicatedCommit)
            raise AppendFailed(str(error), visible=visible) from error

    async def save_snapshots(self, form: str, snapshots: Sequence[tuple[str, Snapshot]]) -> None:
        await self._writing.fetch(
            """
            INSERT INTO snapshots (table_id, seq, hash, state, format)
            SELECT *, %s FROM unnest(%b::text[], %b::bigint[], %b::bytea[], %b::bytea[])
            ON CONFLICT (table_id) DO UPDATE
            SET (seq, hash, state, format)
                = (excluded.seq, excluded.hash, excluded.state, excluded.format)
            """,
            [form, *_columns([(log_id, *snapshot) for log_id, snapshot in snapshots])],
        )

    async def save_marks(self, era: Era, marks: Sequence[Mark]) -> None:
        await self._writing.fetch(
            f"""
            UPDATE tables t
            SET published_seq = greatest(t.published_seq, given.published_seq),
                paid_seq = greatest(t.paid_seq, given.paid_seq),
                retired = t.retired OR given.retired
            FROM unnest(%b::text[], %b::bigint[], %b::bigint[], %b::boolean[])
                AS given (table_id, published_seq, paid_seq, retired)
            WHERE t.table_id = given.table_id AND {DATABASE_INSTANCE} = %s
            """,
            [*_columns(marks), era.instance],
        )

    async def find(self, log_id: str, form: str) -> StoredLog | None:
        found = await self._reading.fetch(
            """
            SELECT t.published_seq, t.paid_seq, t.retired, t.era, s.seq, s.hash, s.state
            FROM tables t
            LEFT JOIN snapshots s ON s.table_id = t.table_id AND s.format = %s
                AND s.hash = (SELECT hash FROM events WHERE table_id = s.table_id AND seq = s.seq)
            WHERE t.table_id = %s
            """,
            (form, log_id),
        )
        if not found:
            return None
        *mark, era, seq, digest, state = found[0]
        snapshot = None if state is None else Snapshot(seq, digest, state)
        return StoredLog(Mark(log_id, *mark), era, snapshot)

    async def rows(self, log_id: str, after_seq: int, last_seq: int) -> list[Record]:
        found = await self._reading.fetch(
            f"""
            SELECT {_RECORD} FROM log_rows
            WHERE table_id = %(id)s AND seq > %(after)s AND seq <= coalesce(
                (SELECT min(seq) FROM events WHERE table_id = %(id)s AND seq >= %(last)s), %(last)s
            )
            ORDER BY seq
            """,
            {"id": log_id, "after": after_seq, "last": last_seq},
        )
        return list(map(Record._make, found))

    async def rows_with(
        self, log_id: str, types: Sequence[str], after_seq: int, most: int
    ) -> list[Record]:
        found = await self._reading.fetch(
            f"""
            SELECT {_RECORD} FROM log_rows
            WHERE table_id = %s AND seq > %s AND string_to_array(types, ' ') && %s::text[]
            ORDER BY seq LIMIT %s
            """,
            (log_id, after_seq, list(types), most),
        )
        return list(map(Record._make, found))

    async def has(self, log_id: str, seq: int, digest: bytes) -> bool:
        query = "SELECT true FROM events WHERE table_id = %s AND seq = %s AND hash = %s"
        return bool(await self._reading.fetch(query, (log_id, seq, digest)))

    async def heads(self, log_ids: Sequence[str]) -> dict[str, int]:
        found = await self._reading.fetch(
            """
            SELECT id, (SELECT max(seq) FROM events WHERE table_id = id)
            FROM unnest(%s::text[]) id
            """,
            (list(log_ids),),
        )
        return {log_id: head for log_id, head in found if head}

    async def unretired(self, partitions: Sequence[int]) -> list[str]:
        found = await self._reading.fetch(
            "SELECT table_id FROM tables WHERE partition = ANY(%s) AND NOT retired",
            (list(partitions),),
        )
        return [log_id for (log_id,) in found]

    async def note_whole(self, log_id: str, era: Era) -> None:
        await self._reading.fetch(
            f"UPDATE tables SET era = %s WHERE table_id = %s AND {DATABASE_INSTANCE} = %s",
            (era.number, log_id, era.instance),
        )

    async def note_era_lost(self, era: Era) -> None:
        await self._reading.fetch("UPDATE eras SET lost = true WHERE id = %s", (era.id,))

    async def report_loss(self, era: Era) -> None:
        await self._reading.fetch(
            """
            WITH later AS (UPDATE eras SET lost = true WHERE number > %s RETURNING 1)
            UPDATE serving SET origin = 'lost commits' WHERE NOT EXISTS (SELECT FROM later)
            """,
            (era.number,),
        )


def _columns(rows: Sequence[tuple[object, ...]]) -> list[list[object]]:
    return [list(column) for column in zip(*rows, strict=True)]
