"""Drives a tournament's money through the wallet, from the committed log alone.

A hold is asked until it is answered. Records go in order, until the wallet's cursor has passed
them. While the wallet is down they wait, and play goes on.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import grpc
import structlog

from riverlog.clock import Clock
from riverlog.errors import Refusal
from riverlog.internal.v1 import escrow_pb2 as pb
from riverlog.internal.v1.escrow_pb2_grpc import EscrowServiceStub
from riverlog.tournament.rules.entries import cost_of
from riverlog.v1 import tournament_events_pb2 as tev
from riverlog.v1.events_pb2 import BuyInRequested
from riverlog.v1.tournament_events_pb2 import TournamentEvent
from riverlog_runtime.process.batcher import Batcher
from riverlog_runtime.rpc.callers import ServiceCredential
from riverlog_runtime.rpc.channels import CALL_TIMEOUT_S
from riverlog_tournament.metrics import GUARANTEES_REFUSED
from riverlog_tournament.owned.owned_tournament import OwnedTournament
from riverlog_tournament.owned.runner import TournamentRunner

log = structlog.get_logger()

T = TypeVar("T")

_RECORDS_PER_CALL = 200
_CALLS_AT_ONCE = 16
_RETRY_S = 0.25
_PARKED_RETRY_S = 10.0


class Treasurer:
    def __init__(
        self,
        wallet: grpc.aio.Channel,
        credential: ServiceCredential,
        runner: TournamentRunner,
        clock: Clock,
    ) -> None:
        self._wallet = EscrowServiceStub(wallet)
        self._metadata = credential.metadata()
        self._runner = runner
        self._clock = clock
        self._first_tries = Batcher("The wallet", self._hold_many)
        self._calls = asyncio.Semaphore(_CALLS_AT_ONCE)
        self._last_fault = ""

    def hold_entry(self, owned: OwnedTournament, hold_id: str, asked: tev.EntryRequested) -> None:
        buy_in = BuyInRequested(
            player_id=asked.player_id,
            sitting_id=hold_id,
            hold_id=hold_id,
            amount=cost_of(owned.state.plan),
        )
        request = pb.HoldRequest(
            table_id=owned.id,
            buy_in=buy_in,
            command_id=asked.command_id,
            instance=owned.era.instance,
        )
        owned.holds[hold_id] = asyncio.Event()
        self._runner.start(owned, self._hold_entry(owned, request))

    def hold_guarantee(self, owned: OwnedTournament) -> None:
        owned.holds[f"{owned.id}-1"] = asyncio.Event()
        self._runner.start(owned, self._hold_guarantee(owned))

    def pay(self, owned: OwnedTournament, record: tev.MoneyMoved) -> None:
        if not owned.unpaid:
            owned.unpaid_since_s = self._clock.monotonic_s()
            self._runner.start(owned, self._pay_all(owned))
        owned.unpaid.append(record)

    async def _hold_entry(self, owned: OwnedTournament, request: pb.HoldRequest) -> None:
        answer = None
        # A retry goes alone, so that what keeps one hold from its answer delays no other twice.
        with suppress(grpc.aio.AioRpcError, Refusal):
            answer = await self._first_tries.submit(request)
        if answer is None:
            answer = await self._until_answered(self._wallet.Hold, request)
        self._record(owned, request.buy_in.hold_id, answer)

    async def _hold_many(self, holds: list[pb.HoldRequest]) -> list[pb.HoldResponse | None]:
        request = pb.HoldManyRequest(holds=holds)
        call = self._wallet.HoldMany(request, metadata=self._metadata, timeout=CALL_TIMEOUT_S)
        answers = (await call).answers
        return [answers.get(place) for place in range(len(holds))]

    async def _hold_guarantee(self, owned: OwnedTournament) -> None:
        amount = owned.state.plan.guarantee
        request = pb.HoldGuaranteeRequest(
            tournament_id=owned.id, amount=amount, instance=owned.era.instance
        )
        answer = (await self._until_answered(self._wallet.HoldGuarantee, request)).answer
        if not answer.held:
            GUARANTEES_REFUSED.inc()
            log.warning("the house cannot cover a guarantee", tournament=owned.id, amount=amount)
        self._record(owned, f"{owned.id}-1", answer)

    def _record(self, owned: OwnedTournament, hold_id: str, answer: pb.HoldResponse) -> None:
        answered = tev.HoldAnswered(
            hold_id=hold_id, held=answer.held, available=answer.available, reason=answer.reason
        )
        self._runner.give(owned, [TournamentEvent(hold_answered=answered)])

    async def _pay_all(self, owned: OwnedTournament) -> None:
        unpaid = owned.unpaid
        while unpaid:
            request = pb.ApplyPoolRequest(
                tournament_id=owned.id,
                records=unpaid[:_RECORDS_PER_CALL],
                instance=owned.era.instance,
            )
            cursor = (await self._until_answered(self._wallet.ApplyPool, request)).cursor
            if applied := max(cursor.ledger_number - unpaid[0].ledger_number + 1, 0):
                last = tev.RecordsApplied(ledger_number=unpaid[:applied][-1].ledger_number)
                del unpaid[:applied]
                owned.unpaid_since_s = self._clock.monotonic_s()
                self._runner.give(owned, [TournamentEvent(records_applied=last)])
            owned.parked = bool(unpaid) and (bool(cursor.fault) or not applied)
            if owned.parked:
                log.error("the wallet refuses a record", tournament=owned.id, fault=cursor.fault)
                await asyncio.sleep(_PARKED_RETRY_S)

    async def _until_answered(self, method: Callable[..., Awaitable[T]], request: object) -> T:
        while True:
            async with self._calls:
                try:
                    return await method(request, metadata=self._metadata, timeout=CALL_TIMEOUT_S)
                except grpc.aio.AioRpcError as failure:
                    if (fault := failure.details() or failure.code().name) != self._last_fault:
                        self._last_fault = fault
                        log.warning("a call to the wallet failed", error=fault)
                # It keeps its place, so that retries do not grow with the number of entries.
                await asyncio.sleep(_RETRY_S)
