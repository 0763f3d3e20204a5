"""Writes what is committed to the lists, and tells players the news of their entries."""

import asyncio
from contextlib import suppress
from itertools import islice

from riverlog.errors import Refusal
from riverlog.v1.table_pb2 import PlayerUpdate
from riverlog.v1.tournament_pb2 import Entry
from riverlog_runtime.nats.bus import Bus, player_subject
from riverlog_runtime.owned_log.marks import MarkWriter
from riverlog_runtime.owned_log.worklist import Worklist
from riverlog_runtime.process.batch_queue import BatchQueue
from riverlog_tournament.lists.rows import EntryRow
from riverlog_tournament.lists.store import ListStore
from riverlog_tournament.owned.owned_tournament import OwnedTournament, TournamentStep

_TOURNAMENTS_PER_WRITE = 50
_ENTRIES_PER_TOURNAMENT = 1_000
_MAX_UNTOLD = 50_000
_TOLD_AT_ONCE = 200
_REST_S = 0.1


class Lister:
    def __init__(self, store: ListStore, marks: MarkWriter[OwnedTournament], bus: Bus) -> None:
        self._store = store
        self._marks = marks
        self._bus = bus
        self._work: Worklist[OwnedTournament] = Worklist()
        self._untold: BatchQueue[EntryRow] = BatchQueue()

    def add(self, step: TournamentStep) -> None:
        owned = step.owned
        owned.unlisted = step.listing or owned.unlisted
        for row in step.entries:
            owned.unlisted_entries[row.entry_id] = row
            # After a change of owner, only those who still play can have missed anything.
            if len(self._untold) < _MAX_UNTOLD and (step.events or not row.settled):
                self._untold.put(row)
        if owned.unlisted or owned.unlisted_entries:
            owned.listed.clear()
            self._work.add(owned)
        else:
            owned.listed.set()
            self._marks.add(owned)

    async def tell_players(self) -> None:
        while True:
            for row in await self._untold.take(_TOLD_AT_ONCE):
                update = PlayerUpdate(entry=Entry.FromString(row.entry))
                await self._bus.announce(player_subject(row.player_id), update.SerializeToString())
            await asyncio.sleep(0)

    async def write_lists(self) -> None:
        while True:
            taken = await self._work.take(_TOURNAMENTS_PER_WRITE)
            with suppress(Refusal):
                await self._write(taken)
            for owned in taken:
                if owned.unlisted or owned.unlisted_entries:
                    self._work.add(owned)
                else:
                    owned.listed.set()
                    self._marks.add(owned)
            await asyncio.sleep(_REST_S)

    async def _write(self, taken: list[OwnedTournament]) -> None:
        listings = {owned: owned.unlisted for owned in taken if owned.unlisted}
        entries = [
            (owned, row)
            for owned in taken
            for row in islice(owned.unlisted_entries.values(), _ENTRIES_PER_TOURNAMENT)
        ]
        instance = taken[0].era.instance
        await self._store.write(instance, list(listings.values()), [row for _, row in entries])
        for owned, listing in listings.items():
            if owned.unlisted is listing:
                owned.unlisted = None
        for owned, row in entries:
            if owned.unlisted_entries[row.entry_id] is row:
                del owned.unlisted_entries[row.entry_id]
