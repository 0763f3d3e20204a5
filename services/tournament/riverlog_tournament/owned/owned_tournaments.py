"""Finds a tournament of this replica's partitions, and loads it if it is not in memory."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress

import structlog
from cachetools import LRUCache

from riverlog.clock import Entropy
from riverlog.errors import Refusal, unavailable
from riverlog.ids import partition_of
from riverlog.log import BrokenLog
from riverlog.tournament.tournament import Tournament
from riverlog.v1.tournament_events_pb2 import Announced, TournamentEvent
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_runtime.owned_log.set_aside import SetAside
from riverlog_tournament.owned.owned_tournament import OwnedTournament
from riverlog_tournament.owned.reader import TournamentReader
from riverlog_tournament.owned.runner import TournamentRunner

log = structlog.get_logger()

MAX_LOADING = 500
_LOADS_AT_ONCE = 3
_RETIRED_ENTRIES_KEPT = 30_000
_RETRY_S = 0.25


class OwnedTournaments:
    def __init__(
        self,
        registry: LogRegistry[OwnedTournament],
        set_aside: SetAside[OwnedTournament],
        runner: TournamentRunner,
        leases: LogLeases,
        reader: TournamentReader,
        resume: Callable[[OwnedTournament], None],
        entropy: Entropy,
    ) -> None:
        """`resume` takes up all that a tournament's last owner left unfinished."""
        self._registry = registry
        self._set_aside = set_aside
        self._runner = runner
        self._leases = leases
        self._reader = reader
        self._resume = resume
        self._entropy = entropy
        self._loading: dict[str, asyncio.Task[OwnedTournament | None]] = {}
        self._loads = asyncio.Semaphore(_LOADS_AT_ONCE)
        self._retired: LRUCache[str, OwnedTournament] = LRUCache(
            _RETIRED_ENTRIES_KEPT, lambda owned: 100 + min(len(owned.state.entries), 10_000)
        )

    async def find(self, tournament_id: str) -> OwnedTournament:
        """With no events, if it does not exist. Raises the refusal UNAVAILABLE."""
        owned = self._registry.get(tournament_id) or self._retired.get(tournament_id)
        if owned is not None and self._runner.holds(owned):
            return owned
        if tournament_id not in self._set_aside and len(self._loading) < MAX_LOADING:
            loaded = await asyncio.shield(self._begin_loading(tournament_id))
            if (owned := self._registry.get(tournament_id) or loaded) and self._runner.holds(owned):
                return owned
        raise unavailable("The tournament")

    def announce(self, unannounced: OwnedTournament, announced: Announced) -> None:
        """For what `find` has only just given."""
        self._registry.add(unannounced)
        self._runner.give(unannounced, [TournamentEvent(announced=announced)])

    async def load_gained(self) -> None:
        """Take up the tournaments of each partition that becomes ours, asked for or not."""
        while True:
            await self._load_partitions(await self._leases.gained())

    async def retry_set_aside(self) -> None:
        async for tournament_id in self._set_aside.due():
            self._begin_loading(tournament_id)

    async def _load_partitions(self, partitions: Collection[int]) -> None:
        while ours := [p for p in partitions if self._leases.epoch_of(p) is not None]:
            with suppress(Refusal):
                for tournament_id in await self._reader.unretired(ours):
                    if tournament_id not in self._registry and tournament_id not in self._set_aside:
                        await self._begin_loading(tournament_id)
                return
            await asyncio.sleep(_RETRY_S)

    def _begin_loading(self, tournament_id: str) -> asyncio.Task[OwnedTournament | None]:
        if tournament_id not in self._loading:
            self._loading[tournament_id] = asyncio.create_task(self._load(tournament_id))
        return self._loading[tournament_id]

    async def _load(self, tournament_id: str) -> OwnedTournament | None:
        """None if it is not ours, or cannot be loaded."""
        partition = partition_of(tournament_id)
        try:
            while (epoch := self._leases.epoch_of(partition)) is not None:
                era = self._leases.era
                try:
                    async with self._loads:
                        stored = await self._reader.load(tournament_id)
                except Refusal:
                    await asyncio.sleep(_RETRY_S)
                    continue
                if (self._leases.epoch_of(partition), self._leases.era) == (epoch, era):
                    tournament = Tournament(stored.state, self._entropy)
                    owned = OwnedTournament(tournament, stored, epoch, era)
                    return self._registry.get(tournament_id) or self._own(
                        owned, stored.mark.retired
                    )
        except Exception as fault:
            trace = None if isinstance(fault, BrokenLog) else fault
            log.error(
                "a tournament cannot be loaded",
                tournament=tournament_id,
                error=str(fault),
                exc_info=trace,
            )
            self._set_aside.add(tournament_id, self._registry.get(tournament_id))
        finally:
            del self._loading[tournament_id]
        return None

    def _own(self, owned: OwnedTournament, retired: bool) -> OwnedTournament:
        if retired:  # It has ended, so its rules turn no request into an event.
            owned.listed.set()
            self._retired[owned.id] = owned
        elif owned.state.seq:
            self._registry.add(owned)
            self._resume(owned)
            self._runner.give(owned)
        return owned
