"""The calls of the other services, and of players. The operator's are in `cashier`."""

from riverlog.errors import Refusal
from riverlog.ids import check_command_id, is_id
from riverlog.internal.v1 import escrow_pb2 as internal
from riverlog.v1 import account_pb2, errors_pb2
from riverlog.v1 import wallet_pb2 as pb
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.command_log import logged
from riverlog_runtime.rpc.callers import Caller
from riverlog_wallet import applying, holds
from riverlog_wallet.accounts import read_balance, read_holdings
from riverlog_wallet.books import Books
from riverlog_wallet.ids import check_id
from riverlog_wallet.mode import is_play_money
from riverlog_wallet.play_money import PlayMoney
from riverlog_wallet.reconciling import release_withdrawals
from riverlog_wallet.statement import read_statement


class EscrowService:
    def __init__(self, books: Books, reading: Database, play_money: PlayMoney) -> None:
        self._books = books
        self._reading = reading
        self._play_money = play_money

    async def open_wallet(
        self, request: internal.OpenWalletRequest, caller: Caller
    ) -> internal.OpenWalletResponse:
        check_id(request.player_id, "player_id", "player")
        await self._play_money.open_wallet(request.player_id, caller.service, request.instance)
        return internal.OpenWalletResponse()

    async def hold(self, request: internal.HoldRequest, caller: Caller) -> internal.HoldResponse:
        with logged("hold", request.command_id, request.buy_in.player_id) as line:
            line.update(table=request.table_id, hold=request.buy_in.hold_id)
            answer = await holds.hold(self._books, request, caller.service)
            if not answer.held:
                line["outcome"] = "REASON_NOT_ENOUGH_WIN"
            return answer

    async def apply(self, request: internal.ApplyRequest, caller: Caller) -> internal.ApplyResponse:
        return await applying.apply(self._books, request, caller.service)

    async def get_holdings(
        self, request: internal.GetHoldingsRequest, _caller: Caller
    ) -> internal.GetHoldingsResponse:
        check_id(request.player_id, "player_id", "player")
        async with self._reading.connection() as connection:
            holdings = await read_holdings(connection, [request.player_id])
            play_money = await is_play_money(connection)
        balance, escrow = holdings[request.player_id]
        return internal.GetHoldingsResponse(balance=balance, escrow=escrow, play_money=play_money)

    async def release_withdrawals(
        self, request: internal.ReleaseWithdrawalsRequest, caller: Caller
    ) -> internal.ReleaseWithdrawalsResponse:
        await release_withdrawals(self._books, request.restore_id, _signed_in(caller))
        return internal.ReleaseWithdrawalsResponse()


class WalletService:
    def __init__(self, reading: Database, play_money: PlayMoney) -> None:
        self._reading = reading
        self._play_money = play_money

    async def get_balance(
        self, _request: pb.GetBalanceRequest, caller: Caller
    ) -> pb.GetBalanceResponse:
        player_id = _signed_in(caller)
        async with self._reading.connection() as connection:
            return pb.GetBalanceResponse(balance=await read_balance(connection, player_id))

    async def get_statement(
        self, request: pb.GetStatementRequest, caller: Caller
    ) -> pb.GetStatementResponse:
        player_id = _signed_in(caller)
        staff = caller.role in (account_pb2.ROLE_AUDITOR, account_pb2.ROLE_OPERATOR)
        if request.player_id not in ("", player_id):
            if not staff:
                message = "Only staff can read another player's statement."
                raise Refusal(errors_pb2.REASON_FORBIDDEN, message, field="player_id")
            player_id = request.player_id
            check_id(player_id, "player_id", "player")
        return await read_statement(self._reading, player_id, request, with_actors=staff)

    async def claim_refill(
        self, request: pb.ClaimRefillRequest, caller: Caller
    ) -> pb.ClaimRefillResponse:
        player_id = _signed_in(caller)
        check_command_id(request.command_id)
        with logged("claim_refill", request.command_id, player_id):
            return await self._play_money.claim_refill(player_id, request.command_id)


def _signed_in(caller: Caller) -> str:
    if not is_id(caller.player_id):
        raise Refusal(errors_pb2.REASON_TOKEN_MISSING, "This call needs a signed-in player.")
    return caller.player_id
