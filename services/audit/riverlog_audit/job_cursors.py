"""Which tables have events that a job has not seen. Each table has a sequence of its own."""

from collections.abc import Sequence
from typing import NamedTuple

from riverlog_runtime.postgres.database import Connection, Database


class JobCursor(NamedTuple):
    table_id: str
    seq: int
    """How far the job has come."""
    head: int
    retired: bool


async def unfinished(database: Database, job: str) -> list[JobCursor]:
    found = await database.fetch(
        """
        SELECT t.table_id, coalesce(m.seq, 0), t.head, t.retired
        FROM riverlog_table.log_tables t
        LEFT JOIN marks m ON m.job = %s AND m.table_id = t.table_id
        WHERE m.finished IS NOT TRUE
        """,
        (job,),
    )
    return [JobCursor(*row) for row in found]


async def moved(database: Database, job: str) -> list[JobCursor]:
    return [
        mark for mark in await unfinished(database, job) if mark.seq < mark.head or mark.retired
    ]


async def save_cursors(connection: Connection, job: str, marks: Sequence[JobCursor]) -> None:
    await connection.execute(
        """
        INSERT INTO marks SELECT %s, * FROM unnest(%s::text[], %s::bigint[], %s::boolean[])
        ORDER BY 2
        ON CONFLICT (job, table_id) DO UPDATE SET seq = excluded.seq, finished = excluded.finished
        WHERE excluded.seq >= marks.seq
        """,
        (
            job,
            [mark.table_id for mark in marks],
            [mark.seq for mark in marks],
            [mark.retired and mark.seq >= mark.head for mark in marks],
        ),
    )
