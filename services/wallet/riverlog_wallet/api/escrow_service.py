"""The calls of the other services."""

from collections.abc import Sized
from contextlib import suppress

from riverlog.cardroom.buy_in_refusals import buy_in_refusal
from riverlog.clock import Clock
from riverlog.errors import Refusal, invalid
from riverlog.internal.v1 import escrow_pb2 as internal
from riverlog.v1.errors_pb2 import Reason
from riverlog_runtime.process import tracing
from riverlog_runtime.process.batcher import MAX_BATCH
from riverlog_runtime.process.command_log import logged
from riverlog_runtime.rpc.callers import Caller
from riverlog_wallet.ids import check_id, signed_in
from riverlog_wallet.ledger.mode import is_play_money
from riverlog_wallet.ledger.posting import Ledger
from riverlog_wallet.limits import MAX_HOLDS_PER_CALL, MAX_WALLETS_PER_CALL
from riverlog_wallet.payments.play_money import PlayMoney
from riverlog_wallet.payments.restores import release_withdrawals
from riverlog_wallet.store.protocol import ConstraintViolation, LedgerStore
from riverlog_wallet.table_money.apply import apply
from riverlog_wallet.table_money.buy_in_checks import BuyIn, find_bars
from riverlog_wallet.table_money.holds import Outcome, hold_all
from riverlog_wallet.tournament_money.apply import apply_pool
from riverlog_wallet.tournament_money.guarantees import hold_guarantee


class EscrowService:
    def __init__(
        self, ledger: Ledger, store: LedgerStore, play_money: PlayMoney, clock: Clock
    ) -> None:
        self._clock = clock
        self._ledger = ledger
        self._store = store
        self._play_money = play_money

    async def open_wallet(
        self, request: internal.OpenWalletRequest, caller: Caller
    ) -> internal.OpenWalletResponse:
        check_id(request.player_id, "player_id", "player")
        more = request.more_player_ids[: MAX_WALLETS_PER_CALL - 1]
        for player_id in more:
            check_id(player_id, "more_player_ids", "player")
        player_ids = [request.player_id, *more]
        await self._play_money.open_wallets(player_ids, caller.service, request.instance)
        return internal.OpenWalletResponse(more_opened=len(more))

    async def hold(self, request: internal.HoldRequest, caller: Caller) -> internal.HoldResponse:
        with tracing.spans("wallet hold", [request.traceparent]):
            [outcome] = await hold_all(self._ledger, [request], caller.service)
        return _logged_answer(request, outcome)

    async def hold_many(
        self, request: internal.HoldManyRequest, caller: Caller
    ) -> internal.HoldManyResponse:
        _check_count(request.holds, "holds", MAX_HOLDS_PER_CALL)
        response = internal.HoldManyResponse()
        with tracing.spans("wallet hold", (hold.traceparent for hold in request.holds)):
            outcomes = await hold_all(self._ledger, request.holds, caller.service)
        for place, outcome in enumerate(outcomes):
            with suppress(Refusal, ConstraintViolation):
                answer = _logged_answer(request.holds[place], outcome)
                response.answers[place].CopyFrom(answer)
        return response

    async def apply(self, request: internal.ApplyRequest, caller: Caller) -> internal.ApplyResponse:
        with tracing.spans("wallet apply", (records.traceparent for records in request.tables)):
            return await apply(self._ledger, request, caller.service)

    async def hold_guarantee(
        self, request: internal.HoldGuaranteeRequest, caller: Caller
    ) -> internal.HoldGuaranteeResponse:
        answer = await hold_guarantee(self._ledger, request, caller.service)
        return internal.HoldGuaranteeResponse(answer=answer)

    async def apply_pool(
        self, request: internal.ApplyPoolRequest, caller: Caller
    ) -> internal.ApplyPoolResponse:
        cursor = await apply_pool(self._ledger, request, caller.service)
        return internal.ApplyPoolResponse(cursor=cursor)

    async def get_holdings(
        self, request: internal.GetHoldingsRequest, _caller: Caller
    ) -> internal.GetHoldingsResponse:
        check_id(request.player_id, "player_id", "player")
        async with self._store.reading() as session:
            holdings = await session.read_holdings([request.player_id])
            balance, escrow = holdings[request.player_id]
            response = internal.GetHoldingsResponse(
                balance=balance, escrow=escrow, play_money=await is_play_money(session)
            )
            if request.buy_in:
                buy_in = BuyIn(request.player_id, "", request.buy_in, False, request.coming)
                [barred] = await find_bars(session, [buy_in], self._clock.now_ms(), lock=False)
                if barred:
                    response.refusal.CopyFrom(buy_in_refusal(barred.available, barred.reason).error)
        return response

    async def get_net_results(
        self, request: internal.GetNetResultsRequest, _caller: Caller
    ) -> internal.GetNetResultsResponse:
        _check_count(request.since_ms, "since_ms", MAX_BATCH)
        response = internal.GetNetResultsResponse()
        async with self._store.reading() as session:
            for player_id, since_ms in request.since_ms.items():
                check_id(player_id, "since_ms", "player")
                [response.nets[player_id]] = await session.net_results(player_id, [since_ms])
        return response

    async def list_balances(
        self, request: internal.ListBalancesRequest, _caller: Caller
    ) -> internal.ListBalancesResponse:
        _check_count(request.player_ids, "player_ids", MAX_WALLETS_PER_CALL)
        for player_id in request.player_ids:
            check_id(player_id, "player_ids", "player")
        async with self._store.reading() as session:
            holdings = await session.read_holdings(list(request.player_ids))
        balances = [holdings[player_id].balance for player_id in request.player_ids]
        return internal.ListBalancesResponse(balances=balances)

    async def release_withdrawals(
        self, request: internal.ReleaseWithdrawalsRequest, caller: Caller
    ) -> internal.ReleaseWithdrawalsResponse:
        await release_withdrawals(self._ledger, request.restore_id, signed_in(caller))
        return internal.ReleaseWithdrawalsResponse()


def _check_count(given: Sized, field: str, most: int) -> None:
    if len(given) > most:
        raise invalid(field, f"A call can hold at most {most:,} of these.", most)


def _logged_answer(request: internal.HoldRequest, outcome: Outcome) -> internal.HoldResponse:
    with logged("hold", request.command_id, request.buy_in.player_id) as line:
        line.update(table=request.table_id, hold=request.buy_in.hold_id)
        if isinstance(outcome, Exception):
            raise outcome
        if not outcome.held:
            line["outcome"] = Reason.Name(outcome.reason or Reason.REASON_NOT_ENOUGH_WIN)
        return outcome
