"""The tables `checkpoints` and `heads`. The archive leaves a table's last signed row in place."""

from collections.abc import Sequence
from typing import LiteralString

from riverlog.v1.evidence_pb2 import ChainHead
from riverlog_audit.log.postgres import ALL_LOGS
from riverlog_audit.store.progress import IN_ORDER_AFTER, OURS, UNAUDITED
from riverlog_audit.store.protocols import StoredCheckpoint, Unsigned
from riverlog_runtime.postgres.database import Database

_HASH_AT: LiteralString = """CASE WHEN tournament
    THEN (SELECT hash FROM riverlog_tournament.log_rows WHERE (table_id, seq) = ({0}))
    ELSE (SELECT hash FROM riverlog_table.log_rows WHERE (table_id, seq) = ({0}))
END"""
_UNSIGNED = f"""
    SELECT table_id, head, coalesce({_HASH_AT.format("moved.table_id, head")}, ''),
        signed.seq, signed.intact IS TRUE
    FROM (
        SELECT * FROM ({UNAUDITED.format(f"{OURS} AND {IN_ORDER_AFTER}")}) unaudited
        WHERE signed_seq <> head LIMIT %(most)s
    ) moved
    LEFT JOIN LATERAL (
        SELECT seq, hash = {_HASH_AT.format("h.table_id, h.seq")} AS intact
        FROM heads h WHERE table_id = moved.table_id OFFSET 0
    ) signed ON true
    ORDER BY table_id
"""
_CASHIER = """
    SELECT '', now.number, now.hash, signed.seq, (signed.hash = was.hash) IS TRUE
    FROM (SELECT * FROM riverlog_wallet.ledger_chain ORDER BY number DESC LIMIT 1) now
    LEFT JOIN heads signed ON signed.table_id = ''
    LEFT JOIN riverlog_wallet.ledger_chain was ON was.number = signed.seq
"""
_APPEND = """
    WITH appended AS (
        INSERT INTO checkpoints VALUES (%s, %s, %s) ON CONFLICT DO NOTHING RETURNING number
    ), signed AS (
        INSERT INTO heads
        SELECT given.*, number FROM unnest(%b::text[], %b::bigint[], %b::bytea[]) given, appended
        ON CONFLICT (table_id) DO UPDATE
        SET seq = excluded.seq, hash = excluded.hash, checkpoint = excluded.checkpoint
    )
    TABLE appended
"""
_NOTE_SIGNED = f"""
    INSERT INTO progress (table_id, signed_seq)
    SELECT * FROM unnest(%b::text[], %b::bigint[]) AS given (table_id, seq)
    WHERE NOT (SELECT bool_and(audited) FROM {ALL_LOGS} WHERE table_id = given.table_id)
    ORDER BY table_id COLLATE "C"
    ON CONFLICT (table_id) DO UPDATE SET signed_seq = excluded.signed_seq
"""


class PostgresCheckpointStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def last(self) -> StoredCheckpoint | None:
        found = await self._database.fetch(
            "SELECT number, time_ms, signed FROM checkpoints ORDER BY number DESC LIMIT 1"
        )
        return StoredCheckpoint._make(found[0]) if found else None

    async def unsigned(self, partitions: Sequence[int], after_id: str, most: int) -> list[Unsigned]:
        values = {"partitions": list(partitions), "after": after_id, "most": most}
        return list(map(Unsigned._make, await self._database.fetch(_UNSIGNED, values)))

    async def cashier(self) -> Unsigned | None:
        found = await self._database.fetch(_CASHIER)
        return Unsigned._make(found[0]) if found else None

    async def append(self, checkpoint: StoredCheckpoint, heads: Sequence[ChainHead]) -> bool:
        columns = [h.table_id for h in heads], [h.seq for h in heads], [h.hash for h in heads]
        return bool(await self._database.fetch(_APPEND, (*checkpoint, *columns)))

    async def note_signed(self, heads: Sequence[tuple[str, int]]) -> None:
        if heads:
            await self._database.fetch(_NOTE_SIGNED, list(map(list, zip(*heads, strict=True))))
