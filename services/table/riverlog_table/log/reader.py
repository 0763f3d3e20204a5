"""Reads of the log, which any replica can serve."""

from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import structlog
from google.protobuf.message import DecodeError

from riverlog.cardroom.evolve import evolve_or_mark_stuck
from riverlog.cardroom.state import TableState
from riverlog.errors import unavailable
from riverlog.log import FIRST_HASH, Row, read_row
from riverlog.v1.events_pb2 import Event
from riverlog_runtime.owned_log.store import LogStore, Mark
from riverlog_table.log.snapshots import FORMAT, decode_state

log = structlog.get_logger()

_ROWS_PER_READ = 1_000
_MONEY_TYPES = ("hand_settled", "cashed_out", "buy_in_returned")


@dataclass(slots=True)
class StoredTable:
    state: TableState
    mark: Mark
    hash: bytes = FIRST_HASH
    snapshot_seq: int = 0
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
    def __init__(self, store: LogStore) -> None:
        self._store = store

    async def load(self, table_id: str) -> StoredTable | None:
        """The table after its last committed event. Raises `BrokenLog`."""
        found = await self._store.find(table_id, FORMAT)
        if found is None:
            return None
        table = StoredTable(TableState(table_id), found.mark, era=found.era)
        if (snapshot := found.snapshot) is not None:
            try:
                table.state, table.hash = decode_state(snapshot.state), snapshot.hash
                table.snapshot_seq = table.state.seq
            except (msgspec.DecodeError, DecodeError):
                log.warning("a damaged snapshot is not used", table=table_id)
        while True:
            seq = table.state.seq
            stored = await self._store.rows(table_id, seq, seq + _ROWS_PER_READ)
            for payload, stored_hash in stored:
                evolve_or_mark_stuck(table.state, read_row(table.hash, payload, stored_hash).event)
                table.hash = stored_hash
            if len(stored) < _ROWS_PER_READ:
                return table

    async def rows(self, table_id: str, after_seq: int, last_seq: int) -> list[Row]:
        """Events that are known to be committed. If the log has since lost them, it refuses."""
        stored = await self._store.rows(table_id, after_seq, last_seq)
        rows = [Row(_event(table_id, payload), payload, digest) for payload, digest in stored]
        if not rows or rows[-1].event.seq not in (0, last_seq):  # A damaged row has no number.
            raise unavailable("The log")
        return rows

    async def money_events(self, table_id: str, after_seq: int, most: int) -> list[Event]:
        found = await self._store.payloads_of(table_id, _MONEY_TYPES, after_seq, most)
        return [event for payload in found if (event := _event(table_id, payload)).seq > after_seq]

    async def heads(self, table_ids: Sequence[str]) -> dict[str, int]:
        return await self._store.heads(table_ids)

    async def tables_in_play(self, partitions: Sequence[int]) -> list[str]:
        return await self._store.unretired(partitions)
