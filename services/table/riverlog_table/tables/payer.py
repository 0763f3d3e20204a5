"""Drives a table's money through the wallet, from the committed log alone.

A hold is asked until it is answered. Settlements and releases go in order, in batches across
tables, from where the wallet's cursor stands. While the wallet is down they wait, and hands go on.
Nobody waits for a settlement, so these gather for a moment; a release goes at once.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

import grpc
import structlog

from riverlog.cardroom.proto_mapping import ledger_number_of
from riverlog.errors import Refusal
from riverlog.internal.v1 import escrow_pb2 as pb
from riverlog.internal.v1.escrow_pb2_grpc import EscrowServiceStub
from riverlog.v1.events_pb2 import BuyInRequested, Event
from riverlog_runtime.owned_log.worklist import Worklist
from riverlog_runtime.process.batcher import Batcher
from riverlog_runtime.rpc.callers import ServiceCredential
from riverlog_runtime.rpc.channels import CALL_TIMEOUT_S
from riverlog_table.log.reader import LogReader
from riverlog_table.tables.owned_table import OwnedTable

log = structlog.get_logger()

_TABLES_PER_CALL = 200
_EVENTS_PER_TABLE = 64
_HOLDS_AT_ONCE = 32
_GATHER_S = 0.5
_RETRY_S = 0.25
_PARKED_RETRY_S = 10.0


class Payer:
    def __init__(
        self, wallet: grpc.aio.Channel, credential: ServiceCredential, reader: LogReader
    ) -> None:
        self.parked: set[OwnedTable] = set()
        """The tables with a record that the wallet refuses."""
        self._work: Worklist[OwnedTable] = Worklist()
        self._wallet = EscrowServiceStub(wallet)
        self._metadata = credential.metadata()
        self._reader = reader
        self._holding = asyncio.Semaphore(_HOLDS_AT_ONCE)
        self._first_tries = Batcher("The wallet", self._hold_many)
        self._last_fault = ""
        self._hurry = asyncio.Event()

    def resume(self, owned: OwnedTable) -> None:
        """Send whatever the wallet lacks of a table that was just loaded."""
        if owned.table.state.policy.moves_money:
            self._work.add(owned)
        else:
            owned.paid_ledger_number = 0

    def pay(self, owned: OwnedTable, event: Event, traceparent: str) -> None:
        """Take a committed event that has a ledger number."""
        owned.committed_ledger_number = ledger_number_of(event)
        owned.unpaid.append(event)
        owned.unpaid_traceparent = traceparent or owned.unpaid_traceparent
        self._work.add(owned)
        if not event.HasField("hand_settled") or len(owned.unpaid) > _EVENTS_PER_TABLE // 2:
            self._hurry.set()

    async def hold(self, owned: OwnedTable, buy_in: BuyInRequested) -> pb.HoldResponse | None:
        """The wallet's answer, or None if the table is no longer ours: its next owner asks."""
        instance = owned.era.instance
        request = pb.HoldRequest(table_id=owned.id, buy_in=buy_in, instance=instance)
        if hold_waiters := owned.hold_waiters.get(buy_in.hold_id):
            request.command_id = hold_waiters[0].logged_id
            request.traceparent = hold_waiters[0].traceparent
        # A retry goes alone, so that what keeps one hold from its answer delays no other twice.
        with suppress(grpc.aio.AioRpcError, Refusal):
            if (answer := await self._first_tries.submit(request)) is not None:
                return answer
        while not owned.gone:
            try:
                async with self._holding:
                    call = self._wallet.Hold(
                        request, metadata=self._metadata, timeout=CALL_TIMEOUT_S
                    )
                    return await call
            except grpc.aio.AioRpcError as fault:
                await self._back_off(fault)
        return None

    async def progress(self) -> AsyncIterator[tuple[OwnedTable, int]]:
        """Pay for ever, and hand back each table with the ledger number that the wallet is at."""
        while True:
            taken = await self._work.take(_TABLES_PER_CALL)
            self._hurry.clear()
            tables = [owned for owned in taken if owned not in self.parked]
            try:
                cursors = await self._apply(tables) if tables else []
            except (grpc.aio.AioRpcError, Refusal) as fault:
                await self._back_off(fault)
            else:
                self._last_fault = ""
                for cursor in cursors:
                    yield cursor
            for owned in tables:
                paid = owned.paid_ledger_number
                if paid is None or paid < owned.committed_ledger_number:
                    self._work.add(owned)
                    if owned.table.state.payouts:
                        self._hurry.set()
            if len(taken) < _TABLES_PER_CALL:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._hurry.wait(), _GATHER_S)

    async def _hold_many(self, holds: list[pb.HoldRequest]) -> list[pb.HoldResponse | None]:
        request = pb.HoldManyRequest(holds=holds)
        call = self._wallet.HoldMany(request, metadata=self._metadata, timeout=CALL_TIMEOUT_S)
        answers = (await call).answers
        return [answers.get(place) for place in range(len(holds))]

    async def _apply(self, tables: list[OwnedTable]) -> list[tuple[OwnedTable, int]]:
        owed = {owned.id: owned.committed_ledger_number for owned in tables}
        sent = {owned.id: (owned, await self._next_events(owned)) for owned in tables}
        request = pb.ApplyRequest(
            tables=[
                pb.TableRecords(table_id=key, events=events, traceparent=owned.unpaid_traceparent)
                for key, (owned, events) in sent.items()
            ],
            instance=tables[0].era.instance,
        )
        for owned in tables:
            owned.unpaid_traceparent = ""
        answer = await self._wallet.Apply(request, metadata=self._metadata, timeout=CALL_TIMEOUT_S)
        for cursor in answer.tables:
            owned, events = sent[cursor.table_id]
            owned.paid_ledger_number = cursor.ledger_number
            for event in events:
                if ledger_number_of(event) <= cursor.ledger_number:
                    owned.paid_seq = event.seq
            if cursor.fault:
                self._park(owned, cursor.fault)
            elif not events and cursor.ledger_number < owed[owned.id]:
                self._park(owned, "the wallet has lost records that it had applied")
        return [(sent[cursor.table_id][0], cursor.ledger_number) for cursor in answer.tables]

    async def _next_events(self, owned: OwnedTable) -> list[Event]:
        queue, paid = owned.unpaid, owned.paid_ledger_number
        if paid is not None:
            while queue and ledger_number_of(queue[0]) <= paid:
                queue.popleft()
            if queue and ledger_number_of(queue[0]) == paid + 1:
                return list(queue)
        events: list[Event] = []
        after_seq = owned.paid_seq
        while not events:
            found = await self._reader.money_events(owned.id, after_seq, _EVENTS_PER_TABLE)
            if not found:
                break
            after_seq = found[-1].seq
            # A cash-out of nothing has no number, and is not the wallet's business.
            events = [event for event in found if ledger_number_of(event)]
        return events

    def _park(self, owned: OwnedTable, fault: str) -> None:
        log.error("the wallet refuses a table's record", table=owned.id, fault=fault)
        self.parked.add(owned)

        def try_again() -> None:
            self.parked.discard(owned)
            self._work.add(owned)

        asyncio.get_running_loop().call_later(_PARKED_RETRY_S, try_again)

    async def _back_off(self, fault: grpc.aio.AioRpcError | Refusal) -> None:
        text = str(fault) if isinstance(fault, Refusal) else fault.details() or fault.code().name
        if text != self._last_fault:
            self._last_fault = text
            log.warning("a call to the wallet failed", error=text)
        await asyncio.sleep(_RETRY_S)
