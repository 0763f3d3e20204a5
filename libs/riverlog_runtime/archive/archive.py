"""Reads and writes the archive, and tells a damaged object from an archive that is not there.

An archive holds a small object with a random id, which the database records when the first rows
leave it. Where that id is absent, the place is an unmounted disk or a wrong URL: nothing is written
there, and no object is called missing.
"""

import asyncio
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import structlog
from cachetools import TTLCache
from prometheus_client import Counter

from riverlog.clock import Clock, Entropy
from riverlog.errors import Refusal
from riverlog_runtime.archive.catalogue import ENTRIES_PER_READ, archive_id, entries_after
from riverlog_runtime.archive.objects import (
    MAX_BYTES,
    ArchiveUnavailable,
    DamagedObject,
    Entry,
    decode,
    first_seq_of,
)
from riverlog_runtime.archive.settings import ArchiveSettings
from riverlog_runtime.archive.stores import ObjectStore, store_at
from riverlog_runtime.owned_log.store import Record
from riverlog_runtime.postgres.database import Database

log = structlog.get_logger()

ID_NAME = "archive-id"
CACHE_S = 3.0
"""Long enough to read an object page by page. It is also how long damage can stay hidden."""
FAILURES = Counter("riverlog_archive_failures", "Failed checks, reads and writes of the archive.")

_CACHE_BYTES = 2 * MAX_BYTES
_ROW_BYTES = 300
"""What a decoded row takes beside its payload."""
_ID_BYTES = 16
_CHECK_INTERVAL_S = 60.0

Span = tuple[str, int, int]
"""A table, the sequence number before some of its events, and that of the last of them."""


def _weight(rows: list[Record]) -> int:
    return sum(len(row.payload) + _ROW_BYTES for row in rows)


class Archive:
    def __init__(self, store: ObjectStore | None, clock: Clock) -> None:
        self._store = store
        self._cache: TTLCache[Entry, list[Record]] = TTLCache(
            _CACHE_BYTES, CACHE_S, clock.monotonic_s, _weight
        )
        self._fault = ""
        self._trying_again = False

    @classmethod
    def from_settings(cls, settings: ArchiveSettings, clock: Clock) -> "Archive":
        place = settings.archive_place()
        return cls(None if place is None else store_at(place), clock)

    async def complete(
        self,
        database: Database,
        wanted: Sequence[Span],
        found: Sequence[list[Record]],
        most: int,
        kinds: Sequence[str] = (),
    ) -> list[list[Record]]:
        """Put the archived rows before those that the same read has `found` in Postgres.

        A row enters the catalogue as it leaves Postgres. So with Postgres read first, a row that
        moves meanwhile is seen twice, and never missed.
        """
        result = list(found)
        lacking = [n for n, span in enumerate(wanted) if _may_lack(span, found[n], kinds)]
        catalogued = await entries_after(database, [wanted[n][:2] for n in lacking])
        for n, entries in zip(lacking, catalogued, strict=True):
            if entries:
                result[n] = await self._merge(database, wanted[n], entries, found[n], most, kinds)
        return result

    async def claim(self, database: Database, entropy: Entropy) -> bytes:
        """The id of the archive that this database may write to, which is made if need be."""
        known = await archive_id(database)
        with self._visit() as store:
            if known is None and await store.get(ID_NAME) is None:
                await store.create(ID_NAME, f"{entropy(_ID_BYTES).hex()}\n".encode())
            return await _identify(store, known)

    async def write(self, identity: bytes, entry: Entry, data: bytes) -> list[Record]:
        """Store an object, and return the rows that the store then gives back."""
        with self._visit() as store:
            await store.create(entry.name, data)
            copy = await store.get(entry.name)
            await _identify(store, identity)
        if copy is None:
            raise DamagedObject(entry, "is missing")
        return decode(entry, copy)

    async def check(self, database: Database) -> None:
        known = await archive_id(database)
        if known is not None or self._store is not None:
            with self._visit() as store:
                await store.reach()
                if known is not None:
                    await _identify(store, known)

    async def keep_checking(self, database: Database) -> None:
        """So that a wrong setting shows now, and not on the day that the rows are needed."""
        while True:
            try:
                await self.check(database)
            except ArchiveUnavailable:
                pass
            except Refusal:  # Postgres is starting.
                await asyncio.sleep(1)
                continue
            except Exception:
                log.exception("the archive could not be checked")
            await asyncio.sleep(_CHECK_INTERVAL_S)

    async def _merge(
        self,
        database: Database,
        span: Span,
        entries: list[Entry],
        in_postgres: list[Record],
        most: int,
        kinds: Sequence[str],
    ) -> list[Record]:
        table_id, seq, last_seq = span
        rows, searched = list[Record](), set(kinds)
        while entries:
            for entry in entries:
                if entry.first_seq > last_seq:
                    return rows
                held = await self._read(database, entry)
                for row in held[bisect_right(held, seq, key=lambda row: row.seq) :]:
                    if len(rows) >= most or first_seq_of(row) > last_seq:
                        return rows
                    if not searched or not searched.isdisjoint(row.types.split()):
                        rows.append(row)
                seq = entry.last_seq
                if len(rows) >= most or seq >= last_seq:
                    return rows
            if len(entries) < ENTRIES_PER_READ:
                break
            [entries] = await entries_after(database, [(table_id, seq)])
        return (rows + [row for row in in_postgres if row.seq > seq])[:most]

    async def _read(self, database: Database, entry: Entry) -> list[Record]:
        if (rows := self._cache.get(entry)) is not None:
            return rows
        with self._visit() as store:
            data = await store.get(entry.name)
            if data is None:
                await _identify(store, await archive_id(database))
                data = await store.get(entry.name)  # The disk may have come back just now.
            if data is None:
                raise DamagedObject(entry, "is missing")
            rows = decode(entry, data)
        with suppress(ValueError):  # It is larger than the cache.
            self._cache[entry] = rows
        return rows

    @contextmanager
    def _visit(self) -> Iterator[ObjectStore]:
        """While the store is failing, one caller at a time waits for it, and the others do not."""
        if self._trying_again:
            raise ArchiveUnavailable(self._fault)
        is_trial = self._trying_again = bool(self._fault)
        try:
            if self._store is None:
                raise ArchiveUnavailable("rows are archived, and RIVERLOG_ARCHIVE_URL is not set")
            yield self._store
        except ArchiveUnavailable as error:
            FAILURES.inc()
            if not self._fault:
                log.error("the archive is not available", error=error.why)
            self._fault = error.why
            raise
        except DamagedObject:
            self._fault = ""
            raise
        else:
            self._fault = ""
        finally:
            if is_trial:
                self._trying_again = False


def _may_lack(span: Span, found: list[Record], kinds: Sequence[str]) -> bool:
    """What is archived is the start of a log, and never its last row."""
    return first_seq_of(found[0]) > max(span[1], 0) + 1 if found else bool(kinds)


async def _identify(store: ObjectStore, known: bytes | None) -> bytes:
    text = (await store.get(ID_NAME) or b"").decode(errors="replace")
    with suppress(ValueError):
        if len(found := bytes.fromhex(text)) == _ID_BYTES and known in (None, found):
            return found
    raise ArchiveUnavailable(
        f"RIVERLOG_ARCHIVE_URL is not this database's archive, as its {ID_NAME} is missing or "
        "differs: mount it, or copy the archive there"
    )
