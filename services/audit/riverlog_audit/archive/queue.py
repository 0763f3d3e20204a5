"""Which tables may have rows to archive.

Each table carries a time, and is looked at only once that is older than the age. So neither
tables that are too young nor those that are done cost a round anything.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from riverlog.log import FIRST_HASH
from riverlog_runtime.postgres.database import Database

MIN_ROWS = 500
"""Of an object, unless it is a closed table's last."""
TABLES_PER_READ = 200

_WAITING = f"""
SELECT q.table_id, q.waiting_since_ms, q.retired, q.kept_seq,
    coalesce((SELECT seq FROM cleared c WHERE c.table_id = q.table_id), 0),
    coalesce(newest.last_seq, 0), coalesce(newest.last_hash, %(first_hash)s),
    oldest.rows, oldest.last_ms
FROM (
    SELECT * FROM riverlog_table.archive_queue
    WHERE waiting_since_ms <= %(cutoff)s::bigint AND partition = ANY(%(partitions)s)
    ORDER BY waiting_since_ms LIMIT {TABLES_PER_READ}
) q
LEFT JOIN LATERAL (
    SELECT last_seq, last_hash FROM riverlog_table.log_objects
    WHERE table_id = q.table_id ORDER BY last_seq DESC LIMIT 1
) newest ON true
CROSS JOIN LATERAL (
    SELECT count(*) AS rows, coalesce(max(time_ms), 0) AS last_ms FROM (
        SELECT time_ms FROM riverlog_table.log_rows
        WHERE table_id = q.table_id ORDER BY seq LIMIT {MIN_ROWS}
    ) first_rows
) oldest
ORDER BY q.waiting_since_ms
"""

# An owner saves many tables' marks in one statement. Waiting for it here could deadlock.
_SET_TIMES = """
UPDATE riverlog_table.archive_queue q SET waiting_since_ms = given.since_ms
FROM unnest(%(tables)b::text[], %(times)b::bigint[]) AS given (table_id, since_ms)
WHERE q.table_id = given.table_id AND q.table_id IN (
    SELECT table_id FROM riverlog_table.archive_queue WHERE table_id = ANY(%(tables)b::text[])
    FOR NO KEY UPDATE SKIP LOCKED
)
"""


class Waiting(NamedTuple):
    table_id: str
    since_ms: int
    """0 until the first look."""
    retired: bool
    kept_seq: int
    """The table service needs the rows from here on."""
    cleared_seq: int
    """Verified with no finding, indexed and signed up to here."""
    archived_seq: int
    archived_hash: bytes
    rows: int
    """In Postgres, counted up to `MIN_ROWS`."""
    rows_ms: int
    """The time of the newest of those."""


async def waiting(database: Database, partitions: Sequence[int], cutoff_ms: int) -> list[Waiting]:
    """Some of the tables whose time has come, the longest waiting first."""
    values = {"first_hash": FIRST_HASH, "cutoff": cutoff_ms, "partitions": list(partitions)}
    return list(map(Waiting._make, await database.fetch(_WAITING, values)))


async def set_times(database: Database, times: Mapping[str, int | None]) -> None:
    """None takes a table out of the queue. One that is locked keeps its time, and comes again."""
    if times:
        await database.fetch(_SET_TIMES, {"tables": list(times), "times": list(times.values())})
