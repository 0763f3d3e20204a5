"""Tables' and tournaments' logs, through their services' views, which have one shape."""

from collections.abc import Sequence
from typing import LiteralString

from riverlog_audit.log.source import Stretch
from riverlog_runtime.owned_log.store import Record
from riverlog_runtime.postgres.database import Database

TABLES: LiteralString = "riverlog_table"
TOURNAMENTS: LiteralString = "riverlog_tournament"
ALL_LOGS: LiteralString = f"""(
    SELECT *, false AS tournament FROM {TABLES}.log_tables
    UNION ALL SELECT *, true FROM {TOURNAMENTS}.log_tables
) logs"""
HEAD_OF_GIVEN: LiteralString = f"""coalesce(
    (SELECT max(seq) FROM {TABLES}.log_rows WHERE table_id = given.table_id),
    (SELECT max(seq) FROM {TOURNAMENTS}.log_rows WHERE table_id = given.table_id),
    0
)"""

_ROWS: LiteralString = """
SELECT given.place, found.*
FROM unnest(%(tables)b::text[], %(after)b::bigint[], %(last)b::bigint[])
    WITH ORDINALITY AS given (table_id, after, last, place)
CROSS JOIN LATERAL (
    SELECT seq, event_count, hand, types, time_ms, payload, hash FROM {schema}.log_rows
    WHERE table_id = given.table_id AND seq > given.after
        AND seq <= coalesce((
            SELECT min(seq) FROM {schema}.log_rows
            WHERE table_id = given.table_id AND seq >= given.last
        ), given.last)
        AND (cardinality(%(kinds)s::text[]) = 0 OR string_to_array(types, ' ') && %(kinds)s::text[])
    ORDER BY seq LIMIT %(most)s
) found
ORDER BY given.place, found.seq
"""


class PostgresLogSource:
    def __init__(self, database: Database, schema: LiteralString = TABLES) -> None:
        self._rows = _ROWS.format(schema=schema)
        self._database = database

    async def rows(
        self, wanted: Sequence[Stretch], most: int, kinds: Sequence[str] = ()
    ) -> list[list[Record]]:
        if not wanted:
            return []
        tables, after, last = map(list, zip(*wanted, strict=True))
        values = {"tables": tables, "after": after, "last": last, "kinds": list(kinds)}
        found: list[list[Record]] = [[] for _ in wanted]
        for place, *columns in await self._database.fetch(self._rows, {**values, "most": most}):
            found[place - 1].append(Record(tables[place - 1], *columns))
        return found
