"""The calls of the other services."""

from riverlog.internal.v1 import escrow_pb2 as internal
from riverlog_runtime.process.command_log import logged
from riverlog_runtime.rpc.callers import Caller
from riverlog_wallet.ids import check_id, signed_in
from riverlog_wallet.ledger.mode import is_play_money
from riverlog_wallet.ledger.posting import Ledger
from riverlog_wallet.limits import MAX_WALLETS_PER_CALL
from riverlog_wallet.payments.play_money import PlayMoney
from riverlog_wallet.payments.restores import release_withdrawals
from riverlog_wallet.store.protocol import LedgerStore
from riverlog_wallet.table_money.apply import apply
from riverlog_wallet.table_money.holds import Holds


class EscrowService:
    def __init__(
        self, ledger: Ledger, store: LedgerStore, play_money: PlayMoney, holds: Holds
    ) -> None:
        self._ledger = ledger
        self._store = store
        self._play_money = play_money
        self._holds = holds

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
        with logged("hold", request.command_id, request.buy_in.player_id) as line:
            line.update(table=request.table_id, hold=request.buy_in.hold_id)
            answer = await self._holds.hold(request, caller.service)
            if not answer.held:
                line["outcome"] = "REASON_NOT_ENOUGH_WIN"
            return answer

    async def apply(self, request: internal.ApplyRequest, caller: Caller) -> internal.ApplyResponse:
        return await apply(self._ledger, request, caller.service)

    async def get_holdings(
        self, request: internal.GetHoldingsRequest, _caller: Caller
    ) -> internal.GetHoldingsResponse:
        check_id(request.player_id, "player_id", "player")
        async with self._store.reading() as session:
            holdings = await session.read_holdings([request.player_id])
            play_money = await is_play_money(session)
        balance, escrow = holdings[request.player_id]
        return internal.GetHoldingsResponse(balance=balance, escrow=escrow, play_money=play_money)

    async def release_withdrawals(
        self, request: internal.ReleaseWithdrawalsRequest, caller: Caller
    ) -> internal.ReleaseWithdrawalsResponse:
        await release_withdrawals(self._ledger, request.restore_id, signed_in(caller))
        return internal.ReleaseWithdrawalsResponse()
