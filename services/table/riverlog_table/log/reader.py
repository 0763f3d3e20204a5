"""Reads of the log, which any replica can serve."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import structlog
from google.protobuf.message import DecodeError

from riverlog.cardroom.evolve import recover
from riverlog.cardroom.state import TableState
from riverlog.log import FIRST_HASH, Row, read_row
from riverlog.v1.events_pb2 import Event
from riverlog_runtime.postgres.database import Database
from riverlog_table.log.snapshots import FORMAT, decode_state

log = structlog.get_logger()

_ROWS_PER_READ = 1_000


@dataclass(slots=True)
class StoredTable:
    state: TableState
    hash: bytes = FIRST_HASH
    snapshot_seq: int = 0
    published_seq: int = 0
    paid_seq: int = 0
    retired: bool = False
    era: int = 0


def _event(table_id: str, payload: bytes) -> Event:
    """A damaged row comes out as an empty event, as it must not stop the work of other tables.

    Subscribers still get its bytes, and the wallet parks a table whose numbers have a gap.
    """
    try:
        return Event.FromString(payload)
    except DecodeError:
        log.error("a row of the log is damaged", table=table_id)
        return Event()


class LogReader:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def load(self, table_id: str) -> StoredTable | None:
        """The table after its last committed event. Raises `BrokenLog`."""
        found = await self._database.fetch(
            """
            SELECT t.published_seq, t.paid_seq, t.retired, t.era, s.hash, s.state
            FROM tables t
            LEFT JOIN snapshots s ON s.table_id = t.table_id AND s.format = %s
                AND s.hash = (SELECT hash FROM events WHERE table_id = s.table_id AND seq = s.seq)
            WHERE t.table_id = %s
            """,
            (FORMAT, table_id),
        )
        if not found:
            return None
        table = StoredTable(TableState(table_id))
        *marks, snapshot_hash, snapshot = found[0]
        table.published_seq, table.paid_seq, table.retired, table.era = marks
        if snapshot is not None:
            try:
                table.state, table.hash = decode_state(snapshot), snapshot_hash
                table.snapshot_seq = table.state.seq
            except (msgspec.DecodeError, DecodeError):
                log.warning("a damaged snapshot is not used", table=table_id)
        while True:
            stored = await self._stored(table_id, table.state.seq, table.state.seq + _ROWS_PER_READ)
            for payload, stored_hash in stored:
                recover(table.state, read_row(table.hash, payload, stored_hash).event)
                table.hash = stored_hash
            if len(stored) < _ROWS_PER_READ:
                return table

    async def rows(self, table_id: str, after_seq: int, last_seq: int) -> list[Row]:
        stored = await self._stored(table_id, after_seq, last_seq)
        return [Row(_event(table_id, payload), payload, digest) for payload, digest in stored]

    async def has(self, table_id: str, seq: int, digest: bytes) -> bool:
        query = "SELECT true FROM events WHERE table_id = %s AND seq = %s AND hash = %s"
        return bool(await self._database.fetch(query, (table_id, seq, digest)))

    async def money_events(self, table_id: str, after_seq: int, most: int) -> list[Event]:
        found = await self._database.fetch(
            """
            SELECT payload FROM events
            WHERE table_id = %s AND seq > %s
                AND type IN ('hand_settled', 'cashed_out', 'buy_in_returned')
            ORDER BY seq LIMIT %s
            """,
            (table_id, after_seq, most),
        )
        return [
            event for (payload,) in found if (event := _event(table_id, payload)).seq > after_seq
        ]

    async def heads(self, table_ids: Sequence[str]) -> dict[str, int]:
        found = await self._database.fetch(
            """
            SELECT t.table_id, (SELECT max(seq) FROM events e WHERE e.table_id = t.table_id)
            FROM tables t WHERE t.table_id = ANY(%s)
            """,
            (list(table_ids),),
        )
        return {table_id: head for table_id, head in found if head}

    async def tables_in_play(self, partitions: Sequence[int]) -> list[str]:
        found = await self._database.fetch(
            "SELECT table_id FROM tables WHERE partition = ANY(%s) AND NOT retired",
            (list(partitions),),
        )
        return [table_id for (table_id,) in found]

    async def _stored(
        self, table_id: str, after_seq: int, last_seq: int
    ) -> list[tuple[bytes, bytes]]:
        return await self._database.fetch(
            """
            SELECT payload, hash FROM events
            WHERE table_id = %s AND seq > %s AND seq <= %s ORDER BY seq
            """,
            (table_id, after_seq, last_seq),
        )
