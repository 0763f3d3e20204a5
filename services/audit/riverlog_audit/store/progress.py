"""The table `progress`, and the flag `audited` of tables and tournaments.

Rows of `progress` are locked in the order of their ids, so that no two writers deadlock.
"""

from collections.abc import Sequence
from typing import LiteralString

from riverlog_audit.index.entries import Entry, insert_entries
from riverlog_audit.log.postgres import ALL_LOGS
from riverlog_audit.store.protocols import Advance, Progress
from riverlog_runtime.postgres.database import Database

# OFFSET makes it work out each head once, and only for the tables that are not audited.
UNAUDITED: LiteralString = f"""
    SELECT table_id, head, retired, coalesce(indexed_seq, -1) AS indexed_seq,
        coalesce(verified_seq, -1) AS verified_seq, coalesce(signed_seq, -1) AS signed_seq,
        tournament
    FROM (
        SELECT table_id, head, retired, tournament FROM {ALL_LOGS}
        WHERE NOT audited AND {{}} OFFSET 0
    ) t
    LEFT JOIN LATERAL (
        SELECT indexed_seq, verified_seq, signed_seq FROM progress WHERE table_id = t.table_id
        OFFSET 0
    ) p ON true
"""
OURS: LiteralString = "partition = ANY(%(partitions)s::smallint[])"
# As expressions, or the primary key would serve for them, and lead through every closed table.
IN_ORDER_AFTER: LiteralString = "table_id || '' > %(after)s ORDER BY table_id || ''"
_OPEN_AND_SOME_RETIRED = f"""
    {UNAUDITED.format(f"NOT retired AND {OURS}")}
    UNION ALL (
        SELECT * FROM ({UNAUDITED.format(f"retired AND {OURS} ORDER BY partition")}) retired
        WHERE least(indexed_seq, verified_seq) < head OR signed_seq = head LIMIT %(most)s
    )
"""
_SAVE = f"""
    INSERT INTO progress (table_id, indexed_seq, verified_seq)
    SELECT table_id, CASE WHEN after_seq <= greatest(0, mark) THEN indexed ELSE -1 END, verified
    FROM unnest(%b::text[], %b::bigint[], %b::bigint[], %b::bigint[])
        AS given (table_id, after_seq, indexed, verified)
    LEFT JOIN LATERAL (
        SELECT indexed_seq AS mark FROM progress WHERE table_id = given.table_id OFFSET 0
    ) p ON true
    WHERE mark IS NOT NULL OR (
        SELECT bool_and(audited) FROM {ALL_LOGS} WHERE table_id = given.table_id
    ) IS NOT TRUE
    ORDER BY table_id COLLATE "C"
    ON CONFLICT (table_id) DO UPDATE SET
        indexed_seq = greatest(progress.indexed_seq, excluded.indexed_seq),
        verified_seq = greatest(progress.verified_seq, excluded.verified_seq)
"""
_FINISH = f"""
    WITH finished AS (
        DELETE FROM progress WHERE table_id = ANY(ARRAY(
            SELECT table_id FROM progress p
            WHERE table_id = ANY(%b::text[]) AND (
                SELECT retired AND signed_seq = head AND least(indexed_seq, verified_seq) >= head
                FROM {ALL_LOGS} WHERE table_id = p.table_id LIMIT 1
            )
            FOR UPDATE SKIP LOCKED
        ))
        RETURNING table_id
    ), tournaments AS (
        UPDATE riverlog_tournament.log_tables SET audited = true
        WHERE table_id = ANY(ARRAY(TABLE finished))
    )
    UPDATE riverlog_table.log_tables SET audited = true
    WHERE table_id = ANY(ARRAY(TABLE finished))
"""


class PostgresProgressStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def unaudited(self, partitions: Sequence[int], most_retired: int) -> list[Progress]:
        values = {"partitions": list(partitions), "most": most_retired}
        return list(map(Progress._make, await self._database.fetch(_OPEN_AND_SOME_RETIRED, values)))

    async def unindexed(self, table_id: str, after_id: str, most: int) -> list[Progress]:
        chosen: LiteralString = "table_id = %(table)s" if table_id else "true"
        tables = UNAUDITED.format(f"NOT tournament AND {chosen} AND {IN_ORDER_AFTER}")
        found = await self._database.fetch(
            f"""
            SELECT * FROM ({tables}) unaudited
            WHERE greatest(indexed_seq, 0) < head LIMIT %(most)s
            """,
            {"table": table_id, "after": after_id, "most": most},
        )
        return list(map(Progress._make, found))

    async def save(self, advances: Sequence[Advance], entries: Sequence[Entry]) -> None:
        if advances:
            async with self._database.transaction() as connection:
                await insert_entries(connection, entries)
                await connection.execute(_SAVE, list(map(list, zip(*advances, strict=True))))

    async def finish(self, table_ids: Sequence[str]) -> None:
        await self._database.fetch(_FINISH, (list(table_ids),))

    async def cashier_verified(self) -> int:
        found = await self._database.fetch("SELECT verified_seq FROM progress WHERE table_id = ''")
        return max(0, int(found[0][0])) if found else 0
