"""The tables that this replica owns: finding the one that an order is for, and loading it."""

import asyncio
from collections.abc import Collection, Coroutine
from typing import Any, NamedTuple

import structlog

from riverlog.cardroom.dealer import Dealer
from riverlog.cardroom.receipts import cause_of, find_receipt
from riverlog.cardroom.rules.rulings import decide_ruling, voids
from riverlog.cardroom.state import TableState
from riverlog.cardroom.table import Table
from riverlog.clock import Clock, Entropy
from riverlog.errors import Refusal, unavailable
from riverlog.ids import check_table_id, partition_of, table_not_found
from riverlog.internal.v1.dealer_pb2 import Order
from riverlog.log import BrokenLog
from riverlog.v1 import errors_pb2
from riverlog.v1.table_pb2 import Result
from riverlog_runtime.archive.objects import ArchiveUnavailable
from riverlog_runtime.crypto.sealing import DeckSeal, HoleCardSeal, SealError
from riverlog_runtime.owned_log.eras import Era
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_runtime.owned_log.set_aside import SetAside
from riverlog_runtime.owned_log.store import Mark
from riverlog_runtime.rpc.methods import as_refusal
from riverlog_table.log.doubts import Doubts, Verdict
from riverlog_table.log.reader import LogReader, StoredTable
from riverlog_table.tables.owned_table import OwnedTable, Respond
from riverlog_table.tables.runner import TableRunner, refused, result_of

log = structlog.get_logger()

MAX_GATHERED_STEPS = 5_000
"""Beyond this only `act` commands are taken, up to four times as many."""
MAX_ORDERS_AWAITING_LOAD = 2_000

_LOADS_AT_ONCE = 3
_RETRY_S = 0.25


class _Loaded(NamedTuple):
    epoch: int
    era: Era
    stored: StoredTable | None
    verdict: Verdict


class OwnedTables:
    def __init__(
        self,
        registry: LogRegistry[OwnedTable],
        set_aside: SetAside[OwnedTable],
        runner: TableRunner,
        leases: LogLeases,
        reader: LogReader,
        doubts: Doubts,
        secrets: DeckSeal,
        cards: HoleCardSeal,
        clock: Clock,
        entropy: Entropy,
    ) -> None:
        self._tables = registry
        self._set_aside = set_aside
        self._runner = runner
        self._leases = leases
        self._reader = reader
        self._doubts = doubts
        self._secrets = secrets
        self._cards = cards
        self._clock = clock
        self._entropy = entropy
        self._loading: dict[str, list[tuple[Order, Respond]]] = {}
        self._awaiting_load = 0
        self._voids: dict[str, tuple[Order, Respond]] = {}
        self._loads = asyncio.Semaphore(_LOADS_AT_ONCE)
        self._tasks: set[asyncio.Task[None]] = set()

    def owned(self, table_id: str) -> OwnedTable | None:
        owned = self._tables.get(table_id)
        return owned if owned and self._leases.valid else None

    def submit(self, order: Order, respond: Respond) -> None:
        """`respond` is called once, sooner or later."""
        table_id = order.command.table_id
        limit = MAX_GATHERED_STEPS * (4 if order.command.HasField("act") else 1)
        try:
            if table_id in self._set_aside and voids(order.ruling):
                self._keep_for_next_load(order, respond)
                return
            if self._runner.gathered_steps >= limit or table_id in self._set_aside:
                raise unavailable("The table")
            if owned := self._tables.get(table_id):
                _check_instance(order, owned.era)
                take = self._runner.rule if order.HasField("ruling") else self._runner.command
                take(owned, order, respond)
                return
            check_table_id(table_id)
            if self._awaiting_load >= MAX_ORDERS_AWAITING_LOAD:
                raise unavailable("The table")
        except Refusal as refusal:
            respond(refused(order, refusal), None)
            return
        self._awaiting_load += 1
        self._begin_loading(table_id).append((order, respond))

    async def load_gained(self) -> None:
        """Take up the tables of each partition that becomes ours, whether or not anybody asks."""
        while True:
            self._start(self._load_partitions(await self._leases.gained()))

    async def retry_set_aside(self) -> None:
        async for table_id in self._set_aside.due():
            self._begin_loading(table_id)

    def _keep_for_next_load(self, order: Order, respond: Respond) -> None:
        """A table that fails as soon as it plays on must have its hand voided before it does."""
        if earlier := self._voids.get(order.command.table_id):
            earlier[1](refused(earlier[0], unavailable("The table")), None)
        self._voids[order.command.table_id] = (order, respond)

    async def _load_partitions(self, partitions: Collection[int]) -> None:
        while ours := [p for p in partitions if self._leases.epoch_of(p) is not None]:
            try:
                table_ids = await self._reader.tables_in_play(ours)
            except Refusal:
                await asyncio.sleep(_RETRY_S)
                continue
            for table_id in table_ids:
                # They queue one by one, so that a table with an order need not wait for all.
                async with self._loads:
                    if table_id not in self._tables and table_id not in self._set_aside:
                        self._begin_loading(table_id)
                await asyncio.sleep(0)
            return

    def _begin_loading(self, table_id: str) -> list[tuple[Order, Respond]]:
        if table_id not in self._loading:
            self._loading[table_id] = []
            self._start(self._load(table_id))
        return self._loading[table_id]

    async def _load(self, table_id: str) -> None:
        loaded = None
        try:
            loaded = await self._read(table_id)
            if loaded and loaded.stored and not loaded.stored.mark.retired:
                owned = self._own(loaded.stored, loaded)
                if loaded.verdict.doubt:
                    self._runner.recover(owned, loaded.verdict.doubt)
                if table_id in self._voids:
                    self._runner.rule(owned, *self._voids.pop(table_id))
                self._resume(owned)
        except Exception as fault:
            trace = None if isinstance(fault, BrokenLog | ArchiveUnavailable) else fault
            log.error("a table cannot be loaded", table=table_id, error=str(fault), exc_info=trace)
            self._set_aside.add(table_id)
        if void := self._voids.pop(table_id, None):
            void[1](None, None)
        orders = self._loading.pop(table_id)
        self._awaiting_load -= len(orders)
        for order, respond in orders:
            if table_id in self._tables or table_id in self._set_aside:
                self.submit(order, respond)
            elif loaded is None:
                respond(None, None)
            else:
                self._answer_unowned(order, respond, loaded)

    def _resume(self, owned: OwnedTable) -> None:
        try:
            owned.table.check_keys()
        except SealError as error:
            log.error("a table cannot be dealt", table=owned.id, error=str(error))
            self._set_aside.add(owned.id, owned)
        else:
            self._runner.resume(owned)

    async def _read(self, table_id: str) -> _Loaded | None:
        """The table as the log has it under our present lease; None if it is not ours."""
        partition = partition_of(table_id)
        while (epoch := self._leases.epoch_of(partition)) is not None:
            era = self._leases.era
            try:
                async with self._loads:
                    stored = await self._reader.load(table_id)
                verdict = await self._doubts.judge(stored, era) if stored else Verdict()
            except ArchiveUnavailable:
                raise  # Its orders would wait in the room that all tables' loads share.
            except Refusal:
                await asyncio.sleep(_RETRY_S)
                continue
            if (self._leases.epoch_of(partition), self._leases.era) == (epoch, era):
                return _Loaded(epoch, era, stored, verdict)
        return None

    def _answer_unowned(self, order: Order, respond: Respond, loaded: _Loaded) -> None:
        """An order for a table that is retired, or does not exist yet."""
        table_id, stored = order.command.table_id, loaded.stored
        try:
            _check_instance(order, loaded.era)
            if stored is not None:
                respond(_retired_result(stored.state, order), None)
            elif _opens(order):
                owned = self._own(StoredTable(TableState(table_id), Mark(table_id)), loaded)
                owned.paid_ledger_number = 0
                self._runner.open(owned, order, respond)
            else:
                raise table_not_found()
        except Exception as failure:
            if unopened := self._tables.get(table_id):
                self._tables.release(unopened)
            respond(refused(order, as_refusal(failure, table=table_id)), None)

    def _own(self, stored: StoredTable, loaded: _Loaded) -> OwnedTable:
        table_id = stored.state.table_id
        dealer = Dealer(table_id, self._entropy, self._secrets, self._cards)
        table, now = Table(stored.state, dealer), self._clock.now_ms()
        owned = OwnedTable(table, stored, loaded.epoch, loaded.era, now)
        owned.unchecked_after_ms = loaded.verdict.unchecked_after_ms
        self._tables.add(owned)
        return owned

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


def _opens(order: Order) -> bool:
    directed = any(first.HasField("open") for first in order.ruling.directives.directives[:1])
    return directed or order.HasField("open") or order.HasField("open_with_options")


def _check_instance(order: Order, era: Era) -> None:
    if order.HasField("instance") and order.instance != era.instance:
        raise unavailable("The database that holds this request")


def _retired_result(state: TableState, order: Order) -> Result:
    if order.HasField("ruling"):
        if not order.ruling.HasField("directives"):
            decide_ruling(state, order.player_id, order.ruling)
        return Result(table_id=state.table_id, seq=state.seq)
    receipt = find_receipt(state, cause_of(order.player_id, order.command))
    if receipt is None:
        raise Refusal(errors_pb2.REASON_TABLE_CLOSED, "The table has closed.")
    return result_of(
        state.table_id, order.command.id, receipt.seq, receipt.available, receipt.reason
    )
