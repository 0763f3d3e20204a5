"""How far each background job has come in each table's log.

The cursors are stored in the SQL table `marks`.
"""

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
        cursor
        for cursor in await unfinished(database, job)
        if cursor.seq < cursor.head or cursor.retired
    ]


async def save_cursors(connection: Connection, job: str, cursors: Sequence[JobCursor]) -> None:
    await connection.execute(
        """
        INSERT INTO marks SELECT %s, * FROM unnest(%s::text[], %s::bigint[], %s::boolean[])
        ORDER BY 2
        ON CONFLICT (job, table_id) DO UPDATE SET seq = excluded.seq, finished = excluded.finished
        WHERE excluded.seq >= marks.seq
        """,
        (
            job,
            [cursor.table_id for cursor in cursors],
            [cursor.seq for cursor in cursors],
            [cursor.retired and cursor.seq >= cursor.head for cursor in cursors],
        ),
    )
