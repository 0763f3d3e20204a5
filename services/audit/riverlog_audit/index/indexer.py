"""Brings the index up to date for a caller who waits, whichever replica owns the tables.

Hands normally reach the index as they are verified, some seconds after they end. This reads the
hands beyond the index's marks, and verifies nothing.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import structlog
from google.protobuf.message import DecodeError

from riverlog.errors import Refusal
from riverlog.log import BrokenLog, unpack
from riverlog.v1.events_pb2 import Event
from riverlog.verifier.table import PLAY_KINDS, SettledHand
from riverlog_audit.index.entries import Entry, entry_of
from riverlog_audit.jobs import run_job
from riverlog_audit.log.pages import read_pages
from riverlog_audit.log.source import LogSource, Stretch
from riverlog_audit.store.protocols import Advance, Bind, Progress, Stores
from riverlog_runtime.owned_log.store import Record

log = structlog.get_logger()

_HAND_KINDS = PLAY_KINDS | {"hand_started", "hand_settled"}
_REST_S, _RETRY_S = 0.05, 0.25
_SHORT_WAIT_S = 2.0
_TABLES_PER_LIST = 5_000
_TABLES_PER_READ = 500
_EVENTS_PER_READ = 20_000
_ROWS_PER_TABLE = 2_000
_LOOKS_BACK = tuple(64 * 4**power for power in range(8))
"""In how many events before a mark the start of a hand is looked for, until it is found."""


def entries_of(table_id: str, hands: Iterable[SettledHand]) -> Iterator[Entry]:
    for hand in hands:
        try:
            yield entry_of(table_id, *hand)
        except ValueError as error:
            # The verifier reports it; one damaged hand must not stop the index.
            log.warning("a hand cannot be indexed", table=table_id, error=str(error))


class Indexer:
    def __init__(self, bind: Bind) -> None:
        self._bind = bind
        self._wanted = asyncio.Event()
        self._next_round = asyncio.Event()
        self._waiting = 0

    async def caught_up(self, table_id: str = "") -> None:
        """Wait until every hand that has ended by now, at that table or at any, is in the index."""
        while table_id:
            with suppress(Refusal):
                async for _ in _batches(await self._bind(), table_id):
                    pass
                return
            await asyncio.sleep(_RETRY_S)
        self._wanted.set()
        self._waiting += 1
        try:
            await self._next_round.wait()
        finally:
            self._waiting -= 1

    async def nearly_caught_up(self, table_id: str) -> bool:
        """For a caller who cannot wait long. Says whether it caught up in time."""
        try:
            await asyncio.wait_for(self.caught_up(table_id), _SHORT_WAIT_S)
        except TimeoutError:
            return False
        return True

    async def run(self) -> None:
        """Callers who wait for all tables share a round."""
        while True:
            await self._wanted.wait()
            self._wanted.clear()
            this_round, self._next_round = self._next_round, asyncio.Event()
            while self._waiting and not this_round.is_set():
                await run_job(self._bind, "indexing", partial(self._round, this_round))
                await asyncio.sleep(_REST_S if this_round.is_set() else _RETRY_S)

    async def _round(self, done: asyncio.Event, stores: Stores) -> None:
        async for _ in _batches(stores, ""):
            if not self._waiting:
                return  # What is left gets indexed as it is verified.
        done.set()


async def _batches(stores: Stores, table_id: str) -> AsyncIterator[None]:
    """Index what the logs hold now, with a chance to stop after each write."""
    after_id = ""
    while listed := await stores.progress.unindexed(table_id, after_id, _TABLES_PER_LIST):
        queue = [each._replace(indexed_seq=max(each.indexed_seq, 0)) for each in listed]
        while queue:
            batch, events = list[Progress](), 0
            while queue and len(batch) < _TABLES_PER_READ and events < _EVENTS_PER_READ:
                batch.append(table := queue.pop())
                events += table.head - table.indexed_seq
            queue += await _index_pages(stores, batch)
            yield
        if len(listed) < _TABLES_PER_LIST:
            return
        after_id = listed[-1].table_id


async def _index_pages(stores: Stores, batch: Sequence[Progress]) -> list[Progress]:
    """Returns the tables that have more, as they now stand."""
    wanted = [Stretch(table.table_id, table.indexed_seq, table.head) for table in batch]
    pages = await read_pages(stores.logs, wanted, _ROWS_PER_TABLE)
    events = [list(_hand_events(page.rows)) for page in pages]
    begun = [t for t, its in zip(batch, events, strict=True) if _ends_an_earlier_hand(its)]
    before = await _hands_in_play(stores.logs, begun)
    advances, entries, unfinished = list[Advance](), list[Entry](), list[Progress]()
    for table, page, its in zip(batch, pages, events, strict=True):
        hands = list(_settled([*before.get(table.table_id, ()), *its]))
        entries += entries_of(table.table_id, hands)
        if has_more := page.last_seq < table.head:
            unfinished.append(table._replace(indexed_seq=page.last_seq))
        # Bets alone are not worth a write.
        if hands or page.damage or has_more or table.retired:
            advances.append(Advance(table.table_id, table.indexed_seq, page.last_seq))
    await stores.progress.save(advances, entries)
    return unfinished


async def _hands_in_play(logs: LogSource, tables: Sequence[Progress]) -> dict[str, list[Event]]:
    """The events up to each table's mark, from the last start of a hand."""
    found: dict[str, list[Event]] = {}
    for span in _LOOKS_BACK:
        wanted = [
            Stretch(table.table_id, max(0, table.indexed_seq - span), table.indexed_seq)
            for table in tables
            if table.table_id not in found and table.indexed_seq
        ]
        for stretch, page in zip(wanted, await read_pages(logs, wanted, span + 1), strict=True):
            events = list(_hand_events(page.rows))
            if starts := [n for n, event in enumerate(events) if event.HasField("hand_started")]:
                found[stretch.table_id] = events[starts[-1] :]
    return found


def _ends_an_earlier_hand(events: list[Event]) -> bool:
    kinds = (event.WhichOneof("kind") for event in events)
    return next((kind for kind in kinds if kind not in PLAY_KINDS), None) == "hand_settled"


def _settled(events: Iterable[Event]) -> Iterator[SettledHand]:
    started, play = Event(), list[Event]()
    for event in events:
        if event.HasField("hand_started"):
            started, play = event, []
        elif event.HasField("hand_settled"):
            yield SettledHand(started, event, play)
        else:
            play.append(event)


def _hand_events(rows: Iterable[Record]) -> Iterator[Event]:
    for row in rows:
        with suppress(BrokenLog, DecodeError):  # The verifier reports it.
            for event in map(Event.FromString, unpack(row)):
                if event.WhichOneof("kind") in _HAND_KINDS:
                    yield event
