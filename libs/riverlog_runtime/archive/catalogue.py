"""Which objects the archive has, as the table service's schema records it."""

from collections.abc import Sequence

from riverlog_runtime.archive.objects import Entry
from riverlog_runtime.postgres.database import Database

ENTRIES_PER_READ = 8

_ENTRIES = f"""
SELECT given.place, found.*
FROM unnest(%b::text[], %b::bigint[]) WITH ORDINALITY AS given (table_id, after, place)
CROSS JOIN LATERAL (
    SELECT table_id, first_seq, last_seq, size, digest FROM riverlog_table.log_objects
    WHERE table_id = given.table_id AND last_seq > given.after
    ORDER BY last_seq LIMIT {ENTRIES_PER_READ}
) found
ORDER BY given.place, found.last_seq
"""


async def entries_after(database: Database, places: Sequence[tuple[str, int]]) -> list[list[Entry]]:
    """For each table and sequence number, the next few objects that hold later events."""
    found: list[list[Entry]] = [[] for _ in places]
    if places:
        columns = [list(column) for column in zip(*places, strict=True)]
        for place, *entry in await database.fetch(_ENTRIES, columns):
            found[place - 1].append(Entry(*entry))
    return found


async def archive_id(database: Database) -> bytes | None:
    """Of the archive that rows have gone to, if any have."""
    found = await database.fetch("SELECT id FROM riverlog_table.log_archive")
    return found[0][0] if found else None
