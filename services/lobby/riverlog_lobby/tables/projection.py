"""Turns the tables' pictures into the table list and the players' places.

Every action at every table passes through `show`, and nearly all of them stop at its one
comparison. The rest gather while a write is in flight, and go out together in the next. Replicas
all write the same rows, and the later `Version` wins.

When the database goes back in time, memory is ahead of it, and may write lost states back. They
last until the table's recovery, which outranks them all, or the news that the table is lost whole.
"""

import asyncio
import itertools
from contextlib import suppress
from dataclasses import dataclass, field

from riverlog.errors import Refusal, unavailable
from riverlog.v1.stream_pb2 import TableBatch
from riverlog_lobby.tables.occupancy import (
    Occupancy,
    Outline,
    Version,
    occupancy_of,
    outline_of,
    version_of,
)
from riverlog_lobby.tables.places import PlacesPublisher
from riverlog_lobby.tables.store import TableListStore
from riverlog_lobby.tables.watchers import Watchers
from riverlog_runtime.process.host import Host
from riverlog_runtime.tables.feed import TableFeed

_TABLES_PER_WRITE = 500
_WRITE_TIMEOUT_S = 5.0
_RECONCILE_INTERVAL_S = 2.0
_RETRY_S = 0.25


@dataclass(slots=True)
class _Seen:
    version: Version
    outline: Outline
    occupancy: Occupancy
    changed: Version
    """From when the occupancy has been what it is."""
    written: Version | None = None
    moved: set[str] = field(default_factory=set)
    """The players whose positions have changed since the last write."""


class Projection:
    def __init__(
        self, store: TableListStore, table_address: str, watchers: Watchers, host: Host
    ) -> None:
        self._store = store
        self._watchers = watchers
        self._places = PlacesPublisher(store, host.bus)
        self._feed = TableFeed(table_address, host, self.show)
        self.tables = self._feed.client
        self._seen: dict[str, _Seen] = {}
        self._unwritten: dict[str, _Seen] = {}
        self._lost: set[str] = set()
        """Tables that the log no longer has, and whose rows are yet to be deleted."""
        self._displaced: set[str] = set()
        """The players who may have been told of a place at one of those."""
        self._work = asyncio.Event()
        self._written = asyncio.Condition()
        self._following = False
        for work in (self._keep_writing, self._keep_reconciling, self._places.run):
            host.spawn(work)
        host.ready_when(lambda: self._following)

    def show(self, batch: TableBatch) -> None:
        """Take in a table's picture, unless a later one has been seen."""
        update = batch.update
        if not update.last_seq:
            self._forget(update.table_id)
            return
        version, seen = version_of(update), self._seen.get(update.table_id)
        if seen is not None and version <= seen.version:
            return
        outline = outline_of(update.table)
        if seen and outline == seen.outline and version.recovery_ms == seen.version.recovery_ms:
            seen.version = version
        else:
            self._change(version, outline, occupancy_of(update.table_id, update.table))

    def known_version(self, table_id: str) -> Version:
        """One that the table has reached, though the log may have lost it since."""
        seen = self._seen.get(table_id)
        return seen.version if seen else Version()

    async def catch_up(self, table_id: str) -> None:
        """Return once the store shows the table as it is now, or later.

        The table is asked, as no sequence number could tell that memory is not from a lost log.
        """
        await self._feed.follow(table_id)
        self.show(await self.tables.read(table_id))
        seen = self._seen[table_id]
        needed = seen.changed
        try:
            async with asyncio.timeout(_WRITE_TIMEOUT_S), self._written:
                await self._written.wait_for(lambda: seen.written and seen.written >= needed)
        except TimeoutError:
            raise unavailable("The table list") from None

    def _change(self, version: Version, outline: Outline, occupancy: Occupancy) -> None:
        listing = occupancy.listing
        seen = self._seen.get(listing.table_id)
        before = seen.occupancy.positions if seen else {}
        if seen is None:
            seen = self._seen[listing.table_id] = _Seen(version, outline, occupancy, version)
        else:
            seen.version = seen.changed = version
            seen.outline, seen.occupancy = outline, occupancy
        seen.moved.update(player for player, _ in before.items() ^ occupancy.positions.items())
        self._mark(listing.table_id, seen)
        hidden = occupancy.closed or listing.settings.private
        self._watchers.show(listing.table_id, None if hidden else listing)

    def _forget(self, table_id: str) -> None:
        self._unwritten.pop(table_id, None)
        self._lost.add(table_id)
        self._work.set()
        self._watchers.show(table_id, None)
        if seen := self._seen.pop(table_id, None):
            self._displaced.update(seen.moved, seen.occupancy.positions)

    def _mark(self, table_id: str, seen: _Seen) -> None:
        self._unwritten[table_id] = seen
        self._work.set()

    async def _keep_writing(self) -> None:
        """Deletions take their turn here, so that no write in flight can bring a row back."""
        while True:
            await self._work.wait()
            self._work.clear()
            while self._lost or self._unwritten:
                try:
                    await (self._delete_lost() if self._lost else self._write_some())
                except Refusal:
                    await asyncio.sleep(_RETRY_S)

    async def _delete_lost(self) -> None:
        lost, displaced = sorted(self._lost), set(self._displaced)
        self._places.add(displaced | await self._store.delete_lost(lost))
        self._lost.difference_update(lost)
        if not self._lost:
            self._displaced.clear()
        for table_id in lost:
            if table_id not in self._seen:
                await self._feed.unfollow(table_id)

    async def _write_some(self) -> None:
        batch = dict(itertools.islice(self._unwritten.items(), _TABLES_PER_WRITE))
        for table_id in batch:
            del self._unwritten[table_id]
        try:
            await self._write(batch)
        except Refusal:
            self._unwritten.update({i: self._seen[i] for i in batch if i in self._seen})
            raise

    async def _write(self, batch: dict[str, _Seen]) -> None:
        tables = [(seen.version, seen.occupancy) for seen in batch.values()]
        moved = await self._store.write(tables)
        for (table_id, seen), (version, table) in zip(batch.items(), tables, strict=True):
            seen.written = version
            moved |= seen.moved
            if table_id in self._unwritten:
                continue  # Even a closed table may have changed since, by recovering.
            seen.moved.clear()
            if table.closed:
                self._seen.pop(table_id, None)
                await self._feed.unfollow(table_id)
        self._places.add(moved)
        async with self._written:
            self._written.notify_all()

    async def _keep_reconciling(self) -> None:
        await self._feed.follow_all()
        while True:
            with suppress(Refusal):
                await self._reconcile()
            await asyncio.sleep(_RECONCILE_INTERVAL_S if self._following else _RETRY_S)

    async def _reconcile(self) -> None:
        """Follow the quiet tables that the store thinks open, and mend rows that have gone stale.

        A row goes stale if another replica writes a state that this one skipped, or a table that
        the log has lost, and then dies.
        """
        unseen = {}
        for table_id, version, digest in await self._store.unclosed_tables():
            if seen := self._seen.get(table_id):
                if version <= seen.version and digest != seen.occupancy.digest:
                    self._mark(table_id, seen)
                continue
            unseen[table_id] = version.seq
            if version.seq:
                await self._feed.follow(table_id)
        self._following = True
        heads = await self.tables.heads(list(unseen))
        for table_id, seq in unseen.items():
            # Following a table that never opens would leave the feed asking about it for ever.
            if table_id in heads:
                await self._feed.follow(table_id)
            elif seq:
                self._forget(table_id)
