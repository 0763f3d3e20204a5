"""Sweeps this replica's tables and tournaments by id. Each partition has a mark of its own."""

import asyncio
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate

from prometheus_client import Counter, Gauge

from riverlog.clock import Clock
from riverlog.ids import partition_of
from riverlog.v1.evidence_pb2 import LedgerAccount, Scope
from riverlog.verifier.checkpoints import SignedHead
from riverlog.verifier.escrow import EscrowCheck
from riverlog.verifier.findings import Findings
from riverlog_audit.jobs import Held, Pace, is_due, report, run_job
from riverlog_audit.store.protocols import Bind, KnownTable, Signed, Stores, SweepMark
from riverlog_audit.verify.batches import (
    BATCH_EVENTS,
    Reading,
    first_batch,
    take_pages,
    tournaments_of,
)
from riverlog_audit.verify.followed_table import FollowedTable, read_ledger
from riverlog_audit.verify.followed_tournament import (
    FollowedTournament,
    OpenedTables,
    compare_tables,
)
from riverlog_runtime.crypto.sealing import DeckSeal

LOOK_INTERVAL_S = 5.0
OVERDUE = Gauge(
    "riverlog_audit_sweep_overdue_seconds",
    "By how much a pass in progress has outlasted the sweep's interval.",
    ["part"],
)
OVERDUE.labels("tables")
OVERDUE.labels("ledger")

_IDS_PER_STEP = 200
_EVENTS_PER_STEP = 5 * BATCH_EVENTS
"""A longer log is a step by itself."""
_EVENTS_PER_TABLE = 10
"""What a table costs besides its events."""
_SWEPT = Counter("riverlog_audit_tables_swept", "Tables that the sweep has verified again.")


def heads_of(signed: Signed | None) -> dict[int, list[SignedHead]]:
    return {signed.seq: [SignedHead(signed.hash, signed.checkpoint, 0)]} if signed else {}


def check_length(
    findings: Findings, chain: str, what: str, length: int, signed: Signed | None
) -> None:
    if signed is not None and signed.seq > length:
        how = f"ends at {length}" if length else "is gone"
        reason = f"{what} {how}, but checkpoint {signed.checkpoint} signed it at {signed.seq}"
        findings.add_always(chain, length + 1, reason)


class _Swept(Reading):
    def __init__(self, known: KnownTable, deck_seal: DeckSeal | None, since_ms: int) -> None:
        super().__init__(known.head)
        self.signed = known.signed
        self.what = "the tournament's log" if known.tournament else "the table's log"
        table_id, findings, signed = known.table_id, self.findings, heads_of(known.signed)
        if known.tournament:
            self.table = FollowedTournament(table_id, findings, up_since_ms=since_ms, signed=signed)
        else:
            self.table = FollowedTable(
                table_id, findings, deck_seal, up_since_ms=since_ms, signed=signed
            )

    def check_escrow(self, held: Mapping[str, int]) -> None:
        table_id, escrow = self.table.table_id, EscrowCheck(Scope(), self.findings)
        escrow.table(self.table.check)
        balance = held.get(table_id, 0)
        escrow.account(LedgerAccount(kind="escrow", table_id=table_id, balance=balance))
        escrow.finish()


class TableSweep:
    def __init__(
        self,
        bind: Bind,
        held: Held,
        deck_seal: DeckSeal | None,
        clock: Clock,
        interval_s: float,
        pace: Pace,
    ) -> None:
        self._bind = bind
        self._held = held
        self._deck_seal = deck_seal
        self._clock = clock
        self._interval_s = interval_s
        self._pace = pace
        self._history = (0, "")
        self._since_ms = 0
        """Money that was on its way in a backup gets its whole time from here."""
        self._opened = OpenedTables()

    async def run(self) -> None:
        while True:
            await asyncio.sleep(min(self._interval_s, LOOK_INTERVAL_S))
            await run_job(self._bind, "the sweep", self._sweep)

    async def _sweep(self, stores: Stores) -> None:
        while await self.step(stores):
            pass

    async def step(self, stores: Stores) -> bool:
        """Whether a pass is left unfinished."""
        started_ms = self._clock.now_ms()
        if stores.history != self._history:
            self._history, self._since_ms = stores.history, started_ms
            self._opened = OpenedTables()
        passes = await self._passes(stores, started_ms)
        if not passes:
            self._opened = OpenedTables()  # The next pass must read them again.
            return False
        # Partitions that are further on wait for the others, and then share their reads.
        after = {mark.partition: mark.after_id or "" for mark in passes}
        ids = await stores.sweeps.table_ids(min(after.values()), _IDS_PER_STEP)
        ours = [each for each in ids if each > after.get(partition_of(each), each)]
        known = await stores.sweeps.tables(ours) if ours else []
        sizes = list(accumulate(table.head for table in known))
        chosen = known[: max(1, bisect_right(sizes, _EVENTS_PER_STEP))]
        await self._pace.spend(len(ids) // 10 + len(chosen) * _EVENTS_PER_TABLE)
        if not await self._verify(stores, chosen, started_ms):
            return True
        if len(chosen) < len(known):
            reached: str | None = chosen[-1].table_id
        else:
            reached = ids[-1] if len(ids) == _IDS_PER_STEP else None
        await stores.sweeps.advance(passes, reached)
        return reached is not None

    async def _passes(self, stores: Stores, now_ms: int) -> list[SweepMark]:
        """Those in progress in our partitions, with any that are due begun."""
        partitions = self._held()
        marks = await stores.sweeps.marks(partitions)
        over = [mark for mark in marks if mark.after_id is None]
        if due := [mark for mark in over if is_due(mark.started_ms, self._interval_s, now_ms)]:
            await stores.sweeps.begin(due, now_ms)
            marks = await stores.sweeps.marks(partitions)
        passes = [mark for mark in marks if mark.after_id is not None]
        oldest_ms = min((mark.started_ms for mark in passes), default=now_ms)
        OVERDUE.labels("tables").set(max(0, (now_ms - oldest_ms) / 1000 - self._interval_s))
        return passes

    async def _verify(self, stores: Stores, chosen: Sequence[KnownTable], started_ms: int) -> bool:
        """False if it gave up, as a table had gone to another replica."""
        swept = [_Swept(known, self._deck_seal, self._since_ms) for known in chosen]
        partitions, queue = {partition_of(known.table_id) for known in chosen}, list(swept)
        while batch := first_batch(queue):
            if not partitions.issubset(self._held()):
                return False
            await take_pages(stores, self._opened, batch, self._pace)
            await read_ledger(stores.ledger, [each.table for each in batch])
            queue[: len(batch)] = [each for each in batch if each.left]
        await compare_tables(stores.logs, tournaments_of(swept), self._pace, as_of_ms=started_ms)
        for each in swept:
            table = each.table
            table.check.money.check_overdue(started_ms)
            check_length(each.findings, table.table_id, each.what, table.seq, each.signed)
        if stranding := [each for each in swept if each.table.check.strands_escrow]:
            held = await stores.sweeps.escrow([each.table.table_id for each in stranding])
            for each in stranding:
                each.check_escrow(held)
        await report(stores.findings, [finding for each in swept for finding in each.found])
        _SWEPT.inc(len(swept))
        return True
