"""Every open table as this replica last knew it, for those who watch the list.

It follows what the replica hears, and falls back on the store, which is right within seconds
whatever NATS loses. It also remembers who is at each table: when the database goes back in time,
nothing in the store shows whose places have changed.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from riverlog.clock import Clock
from riverlog.v1.lobby_pb2 import TableListing
from riverlog_lobby.tables.occupancy import Occupancy, Version, is_unlisted
from riverlog_lobby.tables.places import PlacesPublisher
from riverlog_lobby.tables.store import OpenTable, UnclosedTable
from riverlog_lobby.tables.watchers import Watchers

_AHEAD_S = 6.0
"""For so long, what was heard may be ahead of the store: its writer may have to be replaced."""


@dataclass(slots=True)
class _Known:
    version: Version
    digest: bytes
    player_ids: Collection[str]
    heard_at: float
    stored: bool
    """The store has been known to have this digest."""


class LiveList:
    def __init__(self, watchers: Watchers, places: PlacesPublisher, clock: Clock) -> None:
        self._watchers = watchers
        self._places = places
        self._clock = clock
        self._known: dict[str, _Known] = {}

    def hear(self, table: Occupancy) -> bool:
        """Take in a picture, unless a later one is known, and say if the store may lack it."""
        known, now = self._known.get(table.listing.table_id), self._clock.monotonic_s()
        if known and table.version < known.version:
            return False
        stored = known is not None and known.stored and known.digest == table.digest
        heard = _Known(table.version, table.digest, tuple(table.positions), now, stored)
        self._replace(table.listing, heard, table.closed)
        return not stored

    def note_stored(self, table: Occupancy) -> None:
        if known := self._known.get(table.listing.table_id):
            known.stored = known.digest == table.digest

    def differing(self, rows: Iterable[UnclosedTable]) -> list[str]:
        """The tables that should be read from the store, and given to `load`."""
        return [row.table_id for row in rows if row.version.seq and self._gives_way_to(*row)]

    def load(self, tables: Iterable[OpenTable]) -> None:
        for version, digest, listing, player_ids in tables:
            if self._gives_way_to(listing.table_id, version, digest):
                self._replace(listing, _Known(version, digest, player_ids, float("-inf"), True))

    def keep_only(self, table_ids: Collection[str], since: float) -> None:
        """The store has shown no other open table from that time on."""
        for table_id in [table_id for table_id in self._known if table_id not in table_ids]:
            if self._known[table_id].heard_at < since - _AHEAD_S:
                self._places.repeat(self._known.pop(table_id).player_ids)
                self._watchers.show(table_id, None)

    def _gives_way_to(self, table_id: str, version: Version, digest: bytes) -> bool:
        known = self._known.get(table_id)
        if known is None:
            return True
        if known.digest == digest:
            return False
        return known.version < version or known.heard_at < self._clock.monotonic_s() - _AHEAD_S

    def _replace(self, listing: TableListing, new: _Known, closed: bool = False) -> None:
        old = self._known.get(listing.table_id)
        self._known[listing.table_id] = new
        before = old.version if old else Version()
        if new.version < before or new.version.recovery_ms != before.recovery_ms:
            self._places.repeat((*(old.player_ids if old else ()), *new.player_ids))
        hidden = closed or is_unlisted(listing.settings)
        self._watchers.show(listing.table_id, None if hidden else listing)
