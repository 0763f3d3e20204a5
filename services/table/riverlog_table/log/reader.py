"""Reads of the log, which any replica can serve."""

from collections.abc import Sequence
from dataclasses import dataclass

import structlog
from google.protobuf.message import DecodeError

from riverlog.cardroom.evolve import evolve_or_mark_stuck
from riverlog.cardroom.state import TableState
from riverlog.errors import unavailable
from riverlog.log import FIRST_HASH, BrokenLog, Chained, link, read_row, unpack
from riverlog.v1.events_pb2 import Event
from riverlog_runtime.owned_log.snapshots import DAMAGED
from riverlog_runtime.owned_log.store import LogStore, Mark, Record
from riverlog_table.log.snapshots import FORMAT, decode_state

log = structlog.get_logger()

_EVENTS_PER_READ = 1_000
_MONEY_KINDS = ("hand_settled", "cashed_out", "buy_in_returned")


@dataclass(slots=True)
class StoredTable:
    state: TableState
    mark: Mark
    hash: bytes = FIRST_HASH
    snapshot_seq: int = 0
    era: int = 0


def _events_in(row: Record) -> list[tuple[Event, bytes]]:
    """With their payloads. Damage comes out as empty events, as it must not stop other tables.

    The wallet parks a table whose numbers then have a gap.
    """
    try:
        return [(Event.FromString(payload), payload) for payload in unpack(row)]
    except (BrokenLog, DecodeError):
        log.error("a row of the log is damaged", table=row.log_id, seq=row.seq)
        return [(Event(), row.payload)]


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
            except DAMAGED:
                log.warning("a damaged snapshot is not used", table=table_id)
        while True:
            last_seq = table.state.seq + _EVENTS_PER_READ
            for row in await self._store.rows(table_id, table.state.seq, last_seq):
                for stored in read_row(table.hash, row):
                    evolve_or_mark_stuck(table.state, stored.event)
                table.hash = row.hash
            if table.state.seq < last_seq:
                return table

    async def events(self, table_id: str, after_seq: int, last_seq: int) -> list[Event]:
        """Events that are known to be committed. If the log has since lost them, it refuses."""
        rows = await self._committed_rows(table_id, after_seq, last_seq)
        events = (event for row in rows for event, _ in _events_in(row))
        return [event for event in events if after_seq < event.seq <= last_seq]

    async def chained(
        self, table_id: str, after_seq: int, last_seq: int
    ) -> tuple[list[Chained], int]:
        """Like `events`, with hashes, and in whole rows: so also the number at which they end.

        `after_seq` must be the end of a row.
        """
        rows = await self._committed_rows(table_id, after_seq - 1, last_seq)
        digest, found = FIRST_HASH, list[Chained]()
        for row in rows:
            if row.seq > after_seq:
                for event, payload in _events_in(row):
                    found.append(Chained(event, payload, digest := link(digest, payload)))
                found[-1] = found[-1]._replace(hash=row.hash)
            digest = row.hash
        return found, rows[-1].seq

    async def money_events(self, table_id: str, after_seq: int, most: int) -> list[Event]:
        return await self.events_of_kinds(table_id, _MONEY_KINDS, after_seq, most)

    async def events_of_kinds(
        self, table_id: str, kinds: Sequence[str], after_seq: int, most: int
    ) -> list[Event]:
        """The first of them. The kinds must be among `riverlog.log.SEARCHED_KINDS`."""
        rows = await self._store.rows_with(table_id, kinds, after_seq, most)
        events = (event for row in rows for event, _ in _events_in(row))
        wanted = [e for e in events if e.seq > after_seq and e.WhichOneof("kind") in kinds]
        return wanted[:most]

    async def heads(self, table_ids: Sequence[str]) -> dict[str, int]:
        return await self._store.heads(table_ids)

    async def tables_in_play(self, partitions: Sequence[int]) -> list[str]:
        return await self._store.unretired(partitions)

    async def _committed_rows(self, table_id: str, after_seq: int, last_seq: int) -> list[Record]:
        rows = await self._store.rows(table_id, after_seq, last_seq)
        if not rows or rows[-1].seq < last_seq:
            raise unavailable("The log")
        return rows
