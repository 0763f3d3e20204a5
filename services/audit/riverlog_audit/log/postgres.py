"""Tables' logs, through the table service's view."""

from collections.abc import Sequence

from riverlog_audit.log.source import Stretch
from riverlog_runtime.owned_log.store import Record
from riverlog_runtime.postgres.database import Database

_ROWS = """
SELECT given.place, found.*
FROM unnest(%(tables)b::text[], %(after)b::bigint[], %(last)b::bigint[])
    WITH ORDINALITY AS given (table_id, after, last, place)
CROSS JOIN LATERAL (
    SELECT seq, event_count, hand, types, time_ms, payload, hash FROM riverlog_table.log_rows
    WHERE table_id = given.table_id AND seq > given.after
        AND seq <= coalesce((
            SELECT min(seq) FROM riverlog_table.log_rows
            WHERE table_id = given.table_id AND seq >= given.last
        ), given.last)
        AND (cardinality(%(kinds)s::text[]) = 0 OR string_to_array(types, ' ') && %(kinds)s::text[])
    ORDER BY seq LIMIT %(most)s
) found
ORDER BY given.place, found.seq
"""


class PostgresLogSource:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def rows(
        self, wanted: Sequence[Stretch], most: int, kinds: Sequence[str] = ()
    ) -> list[list[Record]]:
        if not wanted:
            return []
        tables, after, last = map(list, zip(*wanted, strict=True))
        values = {"tables": tables, "after": after, "last": last, "kinds": list(kinds)}
        found: list[list[Record]] = [[] for _ in wanted]
        for place, *columns in await self._database.fetch(_ROWS, {**values, "most": most}):
            found[place - 1].append(Record(tables[place - 1], *columns))
        return found
