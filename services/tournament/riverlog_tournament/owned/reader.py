"""Reads of a tournament's log: to load it, and to publish what the stream lacks."""

from dataclasses import dataclass

import structlog
from google.protobuf.message import DecodeError

from riverlog.errors import unavailable
from riverlog.log import FIRST_HASH, BrokenLog, check_row
from riverlog.tournament.evolve import evolve
from riverlog.tournament.state import TournamentState
from riverlog.v1.tournament_events_pb2 import TournamentBatch, TournamentEvent
from riverlog_runtime.owned_log.log import Message, OwnedLog
from riverlog_runtime.owned_log.snapshots import DAMAGED, SnapshotCodec
from riverlog_runtime.owned_log.store import LogStore, Mark

log = structlog.get_logger()

CODEC = SnapshotCodec(TournamentState, meaning=1)

_EVENTS_PER_READ = 1_000
_EVENTS_PER_MESSAGE = 100
"""And the rest of the last one's row."""


@dataclass(slots=True)
class StoredTournament:
    state: TournamentState
    mark: Mark
    hash: bytes = FIRST_HASH
    snapshot_seq: int = 0


class TournamentReader:
    def __init__(self, store: LogStore) -> None:
        self._store = store

    async def load(self, tournament_id: str) -> StoredTournament:
        """After its last committed event; with none if it does not exist. Raises `BrokenLog`."""
        found = await self._store.find(tournament_id, CODEC.form)
        stored = StoredTournament(TournamentState(tournament_id), Mark(tournament_id))
        if found is None:
            return stored
        stored.mark = found.mark
        if (snapshot := found.snapshot) is not None:
            try:
                stored.state, stored.hash = CODEC.decode(snapshot.state), snapshot.hash
                stored.snapshot_seq = stored.state.seq
            except DAMAGED:
                log.warning("a damaged snapshot is not used", tournament=tournament_id)
        while True:
            last_seq = stored.state.seq + _EVENTS_PER_READ
            for row in await self._store.rows(tournament_id, stored.state.seq, last_seq):
                for payload in check_row(stored.hash, row)[0]:
                    try:
                        evolve(stored.state, TournamentEvent.FromString(payload))
                    except DecodeError as error:
                        raise BrokenLog("the payload is not an event") from error
                stored.hash = row.hash
            if stored.state.seq < last_seq:
                return stored

    async def unretired(self, partitions: list[int]) -> list[str]:
        return await self._store.unretired(partitions)

    # The publisher's `Backlog`.

    async def may_publish(self, _owned: OwnedLog) -> bool:
        return True

    async def read_next(self, owned: OwnedLog) -> Message:
        after_seq = owned.published_seq
        enough = min(owned.committed_seq, after_seq + _EVENTS_PER_MESSAGE)
        rows = await self._store.rows(owned.id, after_seq - 1, enough)
        if not rows or rows[-1].seq < enough:
            raise unavailable("The log")
        batch, digest = TournamentBatch(first_seq=after_seq + 1), FIRST_HASH
        for row in rows:
            if row.seq > after_seq:
                try:
                    payloads, hashes = check_row(digest, row)
                except BrokenLog:  # It must not stop the others' publishing.
                    log.error("a row of the log is damaged", tournament=owned.id, seq=row.seq)
                    payloads, hashes = [row.payload], [row.hash]
                for payload, each in zip(payloads, hashes, strict=True):
                    batch.events.add(payload=payload, hash=each)
            digest = row.hash
        return Message(after_seq + 1, rows[-1].seq, batch.SerializeToString())
