"""Tells players where they sit and wait, whenever that changes.

The changes wait in the store until they are announced, so none is lost with a replica. A player's
are all announced by the holder of the player's partition, so that the last message is the newest.
"""

import asyncio
import itertools
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import timedelta

from riverlog.errors import Refusal
from riverlog.v1.table_pb2 import PlayerUpdate
from riverlog_lobby.metrics import PLACES_ANNOUNCED
from riverlog_lobby.tables.store import TableListStore
from riverlog_runtime.nats.bus import Bus, player_subject

MAX_PLACES_LISTED = 1_000
"""So many fit in one NATS message."""

_CHANGES_PER_ROUND = 200
_MAX_REPEATS = 200_000
_INTERVAL_S = 0.2
_OVERDUE = timedelta(seconds=2)
"""Then any replica announces a change, as its own may be dead, or cut off from NATS."""


class PlacesPublisher:
    def __init__(self, store: TableListStore, held: Callable[[], list[int]], bus: Bus) -> None:
        self._store = store
        self._held = held
        self._bus = bus
        self._repeats: dict[str, None] = {}

    def repeat(self, player_ids: Iterable[str]) -> None:
        """These players may have been told something other than what the store has."""
        if len(self._repeats) < _MAX_REPEATS:
            self._repeats.update(dict.fromkeys(player_ids))

    async def run(self) -> None:
        while True:
            with suppress(Refusal):
                await self._store_repeats()
                while await self._announce_some() == _CHANGES_PER_ROUND:
                    pass
            await asyncio.sleep(_INTERVAL_S)

    async def _store_repeats(self) -> None:
        while player_ids := list(itertools.islice(self._repeats, _CHANGES_PER_ROUND)):
            await self._store.add_place_changes(player_ids)
            for player_id in player_ids:
                del self._repeats[player_id]

    async def _announce_some(self) -> int:
        if not self._bus.connected:
            return 0
        changes = await self._store.place_changes(self._held(), _OVERDUE, _CHANGES_PER_ROUND)
        if not changes:
            return 0
        player_ids = list(dict.fromkeys(changes.values()))
        found = await self._store.read_places(player_ids, MAX_PLACES_LISTED)
        for player_id, places in found.items():
            update = PlayerUpdate(places=places).SerializeToString()
            if not await self._bus.announce(player_subject(player_id), update):
                return 0
        PLACES_ANNOUNCED.inc(len(found))
        deleted = set(await self._store.delete_place_changes(list(changes)))
        # Another replica has announced the rest meanwhile, and ours may have overtaken newer news.
        self.repeat(player_id for number, player_id in changes.items() if number not in deleted)
        return len(changes)
