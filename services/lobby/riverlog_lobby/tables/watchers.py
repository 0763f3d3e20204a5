"""The live table list. A watcher has a set of tables to catch up on, never a queue of changes, so
a slow one costs no more memory than the list itself."""

import asyncio
import itertools
from collections import Counter
from collections.abc import AsyncGenerator

from riverlog.errors import Refusal, unavailable
from riverlog.v1 import errors_pb2
from riverlog.v1.game_pb2 import GAME_HOLDEM, GAME_UNSPECIFIED
from riverlog.v1.lobby_pb2 import TableFilter, TableListing, WatchTablesResponse

MAX_WATCHERS = 10_000
MAX_WATCHES_PER_PLAYER = 16
MAX_FRAME_TABLES = 200

_GATHER_S = 0.1


def fits(listing: TableListing, wanted: TableFilter) -> bool:
    settings = listing.settings
    return (
        wanted.room_id in ("", settings.room_id)
        and wanted.min_stake <= settings.stake <= (wanted.max_stake or settings.stake)
        and listing.free_seats >= wanted.min_free_seats
        and wanted.game in (GAME_UNSPECIFIED, settings.options.game or GAME_HOLDEM)
        and (not wanted.HasField("options") or wanted.options == settings.options)
    )


class _Watcher:
    def __init__(self, wanted: TableFilter) -> None:
        self.changes: dict[str, TableListing | None] = {}
        self.woken = asyncio.Event()
        self._wanted = wanted
        self._shown: set[str] = set()

    def note(self, table_id: str, listing: TableListing | None) -> None:
        if listing is not None and fits(listing, self._wanted):
            self.changes[table_id] = listing
        elif table_id in self._shown:
            self.changes[table_id] = None
        else:
            self.changes.pop(table_id, None)
            return
        self.woken.set()

    def take_frame(self) -> WatchTablesResponse:
        frame = WatchTablesResponse()
        for table_id in list(itertools.islice(self.changes, MAX_FRAME_TABLES)):
            if (listing := self.changes.pop(table_id)) is not None:
                frame.tables.append(listing)
                self._shown.add(table_id)
            else:
                frame.removed_table_ids.append(table_id)
                self._shown.remove(table_id)
        return frame


class Watchers:
    def __init__(self) -> None:
        self._listings: dict[str, TableListing] = {}
        self._watchers: dict[_Watcher, None] = {}
        self._watches: Counter[str] = Counter()

    def show(self, table_id: str, listing: TableListing | None) -> None:
        """None takes the table off the list."""
        if self._listings.get(table_id) == listing:
            return
        if listing is None:
            del self._listings[table_id]
        else:
            self._listings[table_id] = listing
        for watcher in self._watchers:
            watcher.note(table_id, listing)

    async def watch(
        self, player_id: str, wanted: TableFilter
    ) -> AsyncGenerator[WatchTablesResponse, None]:
        self._check_room_for(player_id)
        watcher = _Watcher(wanted)
        for table_id, listing in self._listings.items():
            watcher.note(table_id, listing)
        self._watchers[watcher] = None
        self._watches[player_id] += 1
        try:
            while True:
                yield watcher.take_frame()
                while not watcher.changes:
                    watcher.woken.clear()
                    await watcher.woken.wait()
                    await asyncio.sleep(_GATHER_S)
        finally:
            del self._watchers[watcher]
            self._watches[player_id] -= 1
            if not self._watches[player_id]:
                del self._watches[player_id]

    def _check_room_for(self, player_id: str) -> None:
        if len(self._watchers) >= MAX_WATCHERS:
            raise unavailable("The live table list")
        if player_id and self._watches[player_id] >= MAX_WATCHES_PER_PLAYER:
            message = f"A player can watch the table list {MAX_WATCHES_PER_PLAYER} times at once."
            raise Refusal(errors_pb2.REASON_TOO_MANY_WATCHES, message, limit=MAX_WATCHES_PER_PLAYER)
