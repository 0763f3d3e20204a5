"""The tables that this replica owns: loading them, finding them, and letting them go."""

import asyncio
import os
from collections.abc import Collection, Coroutine, Iterable
from typing import Any, NamedTuple

import structlog

from riverlog.cardroom.dealer import Dealer
from riverlog.cardroom.receipts import cause_of, find_receipt
from riverlog.cardroom.rules.rulings import decide_ruling, voids
from riverlog.cardroom.state import TableState
from riverlog.cardroom.table import Table
from riverlog.errors import Refusal, unavailable
from riverlog.ids import check_table_id, partition_of, table_not_found
from riverlog.internal.v1.dealer_pb2 import Order
from riverlog.log import BrokenLog
from riverlog.v1 import errors_pb2
from riverlog.v1.table_pb2 import Result
from riverlog_runtime.crypto.sealing import DeckSeal, HoleCardSeal, SealError
from riverlog_runtime.process.clock import now_ms
from riverlog_runtime.rpc.methods import as_refusal
from riverlog_table.eras import Era
from riverlog_table.journal import Journal
from riverlog_table.leases import Leases
from riverlog_table.log.doubts import Doubts, Verdict
from riverlog_table.log.reader import LogReader, StoredTable
from riverlog_table.metrics import SET_ASIDE
from riverlog_table.tables.owned_table import OwnedTable, Respond
from riverlog_table.tables.runner import TableRunner, refused, result_of

log = structlog.get_logger()

MAX_GATHERED_STEPS = 5_000
"""Beyond this only actions in turn are taken, up to four times as many."""
MAX_ORDERS_AWAITING_LOAD = 2_000

_LOADS_AT_ONCE = 3
_CUT_OFF_MS = 500
"""A gateway repeats that it is cut off more often than this."""
_RETRY_S = 0.25
_SET_ASIDE_S = 5.0


class _Loaded(NamedTuple):
    epoch: int
    era: Era
    stored: StoredTable | None
    verdict: Verdict


class OwnedTables:
    def __init__(
        self,
        runner: TableRunner,
        journal: Journal,
        leases: Leases,
        reader: LogReader,
        doubts: Doubts,
        secrets: DeckSeal,
        cards: HoleCardSeal,
    ) -> None:
        self._runner = runner
        self._journal = journal
        self._leases = leases
        self._reader = reader
        self._doubts = doubts
        self._secrets = secrets
        self._cards = cards
        self._tables: dict[str, OwnedTable] = {}
        self._loading: dict[str, list[tuple[Order, Respond]]] = {}
        self._awaiting_load = 0
        self._set_aside: set[str] = set()
        self._voids: dict[str, tuple[Order, Respond]] = {}
        self._loads = asyncio.Semaphore(_LOADS_AT_ONCE)
        self._tasks: set[asyncio.Task[None]] = set()
        leases.on_gain = lambda partitions: self._start(self._load_partitions(partitions))
        leases.on_loss = self._lose
        runner.on_broken = self._break
        SET_ASIDE.set_function(self._set_aside.__len__)

    def tables(self) -> Collection[OwnedTable]:
        return self._tables.values()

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
            if len(self._journal) >= limit or table_id in self._set_aside:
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

    def restart_clocks(self) -> None:
        """Over half a second, as all at once would keep the gateways from being heard."""
        for owned in self._tables.values():
            self._runner.hold_clocks(owned, 2 * owned.partition)

    def hold_clocks(self, table_ids: Iterable[str]) -> None:
        for table_id in table_ids:
            if owned := self._tables.get(table_id):
                self._runner.hold_clocks(owned, _CUT_OFF_MS)

    def reload(self, owned: OwnedTable) -> None:
        self._leases.drop([owned.partition])

    def release(self, owned: OwnedTable) -> None:
        """Forget a table. Whoever waits on it asks again."""
        if self._tables.get(owned.id) is owned:
            del self._tables[owned.id]
            if not owned.table.state.closed and (head := owned.former_head()):
                self._leases.former.of_this_era[owned.id] = head
        owned.gone = True
        if owned.timer is not None:
            owned.timer.cancel()
        for askers in owned.askers.values():
            for asker in askers:
                asker.respond(None, None)
        owned.askers.clear()

    def _keep_for_next_load(self, order: Order, respond: Respond) -> None:
        """A table that fails as soon as it plays on must have its hand voided before it does."""
        if earlier := self._voids.get(order.command.table_id):
            earlier[1](refused(earlier[0], unavailable("The table")), None)
        self._voids[order.command.table_id] = (order, respond)

    def _lose(self, partitions: Collection[int]) -> None:
        for owned in [owned for owned in self._tables.values() if owned.partition in partitions]:
            self.release(owned)

    def _break(self, owned: OwnedTable) -> None:
        self.release(owned)
        self._put_aside(owned.id, owned)

    def _put_aside(self, table_id: str, last: OwnedTable | None = None) -> None:
        """One broken table never stops the rest. It is tried again now and then."""

        def try_again() -> None:
            if last is not None and last.steps_in_flight:
                self._put_aside(table_id, last)
            else:
                self._set_aside.discard(table_id)
                self._begin_loading(table_id)

        self._set_aside.add(table_id)
        asyncio.get_running_loop().call_later(_SET_ASIDE_S, try_again)

    async def _load_partitions(self, partitions: Collection[int]) -> None:
        while ours := [p for p in partitions if self._leases.epoch_of(p) is not None]:
            try:
                table_ids = await self._reader.tables_in_play(ours)
            except Refusal:
                await asyncio.sleep(_RETRY_S)
                continue
            for table_id in table_ids:
                if table_id not in self._tables and table_id not in self._set_aside:
                    self._begin_loading(table_id)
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
            if loaded and loaded.stored and not loaded.stored.retired:
                owned = self._own(loaded.stored, loaded)
                if loaded.verdict.doubt:
                    self._runner.recover(owned, loaded.verdict.doubt)
                if table_id in self._voids:
                    self._runner.rule(owned, *self._voids.pop(table_id))
                self._resume(owned)
        except Exception as fault:
            trace = None if isinstance(fault, BrokenLog) else fault
            log.error("a table cannot be loaded", table=table_id, error=str(fault), exc_info=trace)
            self._put_aside(table_id)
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
            self._break(owned)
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
            elif order.HasField("open"):
                owned = self._own(StoredTable(TableState(table_id)), loaded)
                owned.paid_ledger_number = 0
                self._runner.open(owned, order, respond)
            else:
                raise table_not_found()
        except Exception as failure:
            if table_id in self._tables:
                self.release(self._tables[table_id])
            respond(refused(order, as_refusal(failure, table=table_id)), None)

    def _own(self, stored: StoredTable, loaded: _Loaded) -> OwnedTable:
        table_id = stored.state.table_id
        dealer = Dealer(table_id, os.urandom, self._secrets, self._cards)
        owned = OwnedTable(Table(stored.state, dealer), stored, loaded.epoch, loaded.era, now_ms())
        owned.unchecked_after_ms = loaded.verdict.unchecked_after_ms
        self._tables[table_id] = owned
        self._leases.former.of_this_era.pop(table_id, None)
        return owned

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


def _check_instance(order: Order, era: Era) -> None:
    if order.HasField("instance") and order.instance != era.instance:
        raise unavailable("The database that holds this request")


def _retired_result(state: TableState, order: Order) -> Result:
    if order.HasField("ruling"):
        decide_ruling(state, order.player_id, order.ruling)
        return Result(table_id=state.table_id, seq=state.seq)
    receipt = find_receipt(state, cause_of(order.player_id, order.command))
    if receipt is None:
        raise Refusal(errors_pb2.REASON_TABLE_CLOSED, "The table has closed.")
    return result_of(state.table_id, order.command.id, receipt.seq, receipt.available)
