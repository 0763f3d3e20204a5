"""Follows this replica's tables in rounds. One pass verifies their events and indexes their hands.

A table's check lives in memory, and holds for one history of the database. After a restart, or when
its partition moves here, it is made again from the table's first event. That is done in the time
that the other tables leave, shortest log first. A tournament is followed as a table is.
"""

import asyncio
from collections.abc import Sequence

from prometheus_client import Counter, Gauge

from riverlog.clock import Clock
from riverlog.v1.evidence_pb2 import Finding
from riverlog.verifier.checkpoints import CASHIER
from riverlog.verifier.findings import Findings
from riverlog.verifier.table import SettledHand
from riverlog_audit.index.entries import Entry
from riverlog_audit.index.indexer import entries_of
from riverlog_audit.jobs import LEDGER_PARTITION, Held, Pace, count_findings, report, run_job
from riverlog_audit.store.protocols import UNSEEN, Advance, Bind, Progress, Stores
from riverlog_audit.verify.batches import BATCH_TABLES, Reading, first_batch, take_pages
from riverlog_audit.verify.cashier_chain import check_links
from riverlog_audit.verify.followed_table import FollowedTable, read_ledger
from riverlog_audit.verify.followed_tournament import FollowedTournament, OpenedTables
from riverlog_runtime.archive.objects import ArchiveUnavailable
from riverlog_runtime.crypto.sealing import DeckSeal

_INTERVAL_S = 5.0
_PHASE_S = 4.0
"""How much of a round goes on rests between the slices of new events, or on catching up."""
_SLOWEST_EVENTS_PER_S = 5_000
_CATCH_UP_EVENTS_PER_S = 40_000
_RETIRED_PER_ROUND = 1_000
_UNSAVED_EVENTS = 1_000
_ARCHIVE_RETRY_S = 60.0
_COUNT_INTERVAL_S = 60.0

_VERIFIED = Counter("riverlog_audit_events_verified", "New events that have been verified.")
_CAUGHT_UP = Gauge("riverlog_audit_verified_timestamp_seconds", "When it last caught up.")


class _Watched(Reading):
    def __init__(self, listed: Progress, deck_seal: DeckSeal | None, since_ms: int) -> None:
        super().__init__(listed.head)
        table_id, findings = listed.table_id, self.findings
        if listed.tournament:
            self.table = FollowedTournament(table_id, findings, up_since_ms=since_ms)
        else:
            self.table = FollowedTable(table_id, findings, deck_seal, up_since_ms=since_ms)
        self.indexed_seq, self.verified_seq = listed.indexed_seq, listed.verified_seq
        """As they are stored."""
        self.entries: list[Entry] = []
        """Not in the index yet."""
        self.current = False
        """It has reached its head once, so what is left is new."""
        self.not_before_s = 0.0

    @property
    def unsaved(self) -> int:
        return self.table.seq - min(self.indexed_seq, self.verified_seq)

    @property
    def has_news(self) -> bool:
        """Most visits find only bets, which need no look at the ledger and no write."""
        return bool(
            self.entries
            or self.found
            or self.table.awaiting_ledger
            or self.unsaved >= _UNSAVED_EVENTS
            or not self.current
        )

    def note_hands(self, hands: list[SettledHand]) -> None:
        new = [hand for hand in hands if hand.settled.seq > self.indexed_seq]
        self.entries += entries_of(self.table.table_id, new)

    def advance(self) -> Advance:
        table = self.table
        verified_seq = UNSEEN if table.check.money.on_its_way else table.seq
        return Advance(table.table_id, self.indexed_seq, table.seq, verified_seq)


class ContinuousVerifier:
    def __init__(self, bind: Bind, held: Held, deck_seal: DeckSeal | None, clock: Clock) -> None:
        self._bind = bind
        self._held = held
        self._deck_seal = deck_seal
        self._clock = clock
        self._history = (0, "")
        self._since_ms = 0
        """Money that was on its way in a backup gets its whole time from here."""
        self._watched: dict[str, _Watched] = {}
        self._opened = OpenedTables()
        self._count_at_s = 0.0

    async def run(self) -> None:
        _CAUGHT_UP.set(self._clock.now_ms() / 1000)
        while True:
            next_s = self._clock.monotonic_s() + _INTERVAL_S
            if self._held():
                await run_job(self._bind, "verifying", self.round)
                await asyncio.sleep(next_s - self._clock.monotonic_s())
            else:
                await asyncio.sleep(_INTERVAL_S / 10)

    async def round(self, stores: Stores) -> None:
        started_ms, partitions = self._clock.now_ms(), self._held()
        if not partitions:
            return  # A lease that has only lapsed comes back, and its checks are worth keeping.
        if stores.history != self._history:
            self._history, self._since_ms, self._watched = stores.history, started_ms, {}
            self._opened, self._count_at_s = OpenedTables(), 0.0
        if self._clock.monotonic_s() >= self._count_at_s:
            await count_findings(stores.findings)
            self._count_at_s = self._clock.monotonic_s() + _COUNT_INTERVAL_S
        listed = await stores.progress.unaudited(partitions, _RETIRED_PER_ROUND)
        if finished := [each.table_id for each in listed if each.finished]:
            await stores.progress.finish(finished)
        self._watched = {each.table_id: self._watch(each) for each in listed if not each.finished}
        watched = self._watched.values()
        behind = sorted((each for each in watched if not each.current), key=lambda w: w.left)
        moved = [w for w in watched if w.current and (w.left or w.unsaved > 0 or w.has_news)]
        await self._follow(stores, moved, started_ms, _PHASE_S / 4 if behind else _PHASE_S)
        whole = LEDGER_PARTITION not in partitions or await self._follow_cashier(stores)
        await self._catch_up(stores, behind, started_ms)
        has_all = sum(each.retired for each in listed) < _RETIRED_PER_ROUND
        if whole and has_all and not any(each.left for each in watched):
            _CAUGHT_UP.set(self._clock.now_ms() / 1000)

    def _watch(self, listed: Progress) -> _Watched:
        watched = self._watched.get(listed.table_id)
        if watched is None or listed.indexed_seq < watched.indexed_seq:  # The index was emptied.
            return _Watched(listed, self._deck_seal, self._since_ms)
        watched.head = listed.head
        watched.indexed_seq, watched.verified_seq = listed.indexed_seq, listed.verified_seq
        return watched

    async def _follow(
        self, stores: Stores, moved: list[_Watched], started_ms: int, rest_s: float
    ) -> None:
        """However much is new, the rests add up to no more than `rest_s`."""
        pace = Pace(max(_SLOWEST_EVENTS_PER_S, sum(w.left + w.cost for w in moved) / rest_s / 2))
        while moved:
            await self._visit_first(stores, moved, started_ms, pace)

    async def _catch_up(self, stores: Stores, behind: list[_Watched], started_ms: int) -> None:
        now_s, pace = self._clock.monotonic_s(), Pace(_CATCH_UP_EVENTS_PER_S)
        behind = [each for each in behind if each.not_before_s <= now_s]
        while behind and self._clock.monotonic_s() < now_s + _PHASE_S:
            await self._visit_first(stores, behind, started_ms, pace)

    async def _visit_first(
        self, stores: Stores, queue: list[_Watched], started_ms: int, pace: Pace
    ) -> None:
        """Visit a batch from the front of the queue, and take out those that need no more."""
        batch = first_batch(queue[:BATCH_TABLES])
        try:
            await self._visit(stores, batch, started_ms, pace)
        except ArchiveUnavailable:
            # One at a time, until it is known which table must wait.
            for place, watched in enumerate(batch):
                try:
                    await self._visit(stores, [watched], started_ms, pace)
                except ArchiveUnavailable:
                    watched.current = False
                    watched.not_before_s = self._clock.monotonic_s() + _ARCHIVE_RETRY_S
                    del queue[place]
                    return
        queue[: len(batch)] = [each for each in batch if each.left]

    async def _visit(
        self, stores: Stores, batch: Sequence[_Watched], started_ms: int, pace: Pace
    ) -> None:
        """What has been taken but not stored stays with its table, so a failure loses nothing."""
        quiet, before = [not w.left for w in batch], sum(w.table.check.events for w in batch)
        await take_pages(stores, self._opened, batch, pace)
        _VERIFIED.inc(sum(w.table.check.events for w in batch) - before)
        due = [w for w, is_quiet in zip(batch, quiet, strict=True) if is_quiet or w.has_news]
        await read_ledger(stores.ledger, [each.table for each in due])
        for each in due:
            if not each.left:  # Short of the head, an answer may be in the next page.
                each.table.check.money.check_overdue(started_ms)
        await report(stores.findings, [finding for each in due for finding in each.found])
        changed = [(each, each.advance()) for each in due if each.unsaved > 0]
        await stores.progress.save(
            [advance for _, advance in changed], [entry for w, _ in changed for entry in w.entries]
        )
        for each, advance in changed:
            each.indexed_seq = max(each.indexed_seq, advance.indexed_seq)
            each.verified_seq = max(each.verified_seq, advance.verified_seq)
        for each in due:
            each.found.clear()
            each.entries.clear()
            each.current |= not each.left

    async def _follow_cashier(self, stores: Stores) -> bool:
        """Whether it reached the end of the chain."""
        number, pace = await stores.progress.cashier_verified(), Pace(_CATCH_UP_EVENTS_PER_S)
        deadline_s = self._clock.monotonic_s() + _PHASE_S / 4
        while self._clock.monotonic_s() < deadline_s:
            found: list[Finding] = []
            reached = await check_links(stores.ledger, number, Findings(found.append), pace)
            if reached == number:
                return True
            await report(stores.findings, found)
            await stores.progress.save([Advance(CASHIER, 0, UNSEEN, number := reached)], [])
        return False
