"""Tells players where they sit and wait, whenever that changes."""

import asyncio
import itertools
from collections.abc import Iterable

from riverlog.errors import Refusal
from riverlog.v1.table_pb2 import PlayerUpdate
from riverlog_lobby.tables.store import TableListStore
from riverlog_runtime.nats.bus import Bus, player_subject

MAX_PLACES_LISTED = 1_000
"""So many fit in one NATS message."""

_PLAYERS_PER_READ = 200
_MAX_UNTOLD = 200_000
_RETRY_S = 0.25


class PlacesPublisher:
    """Sends players all their places, as read after the change was written.

    Every replica announces every change that it sees, whoever wrote it. One replica's late message
    may overtake another's newer one, but its own next message then puts that right.
    """

    def __init__(self, store: TableListStore, bus: Bus) -> None:
        self._store = store
        self._bus = bus
        self._untold: dict[str, None] = {}
        self._work = asyncio.Event()

    def add(self, player_ids: Iterable[str]) -> None:
        if len(self._untold) < _MAX_UNTOLD:
            self._untold.update(dict.fromkeys(sorted(player_ids)))
        self._work.set()

    async def run(self) -> None:
        while True:
            await self._work.wait()
            self._work.clear()
            while player_ids := list(itertools.islice(self._untold, _PLAYERS_PER_READ)):
                for player_id in player_ids:
                    del self._untold[player_id]
                if not await self._tell(player_ids):
                    self._untold.update(dict.fromkeys(player_ids))
                    await asyncio.sleep(_RETRY_S)

    async def _tell(self, player_ids: list[str]) -> bool:
        if not self._bus.connected:
            return False
        try:
            found = await self._store.read_places(player_ids, MAX_PLACES_LISTED)
        except Refusal:
            return False
        for player_id, places in found.items():
            update = PlayerUpdate(places=places).SerializeToString()
            if not await self._bus.announce(player_subject(player_id), update):
                return False
        return True
