"""The calls of players."""

from riverlog.ids import check_command_id
from riverlog.v1 import wallet_pb2 as pb
from riverlog_runtime.process.command_log import logged
from riverlog_runtime.rpc.access_rules import STAFF
from riverlog_runtime.rpc.callers import Caller
from riverlog_wallet.ids import signed_in, whose
from riverlog_wallet.ledger.accounts import read_balance
from riverlog_wallet.ledger.statement import read_statement
from riverlog_wallet.payments.play_money import PlayMoney
from riverlog_wallet.store.protocol import LedgerStore


class WalletService:
    def __init__(self, store: LedgerStore, play_money: PlayMoney) -> None:
        self._store = store
        self._play_money = play_money

    async def get_balance(
        self, _request: pb.GetBalanceRequest, caller: Caller
    ) -> pb.GetBalanceResponse:
        player_id = signed_in(caller)
        async with self._store.reading() as session:
            return pb.GetBalanceResponse(balance=await read_balance(session, player_id))

    async def get_statement(
        self, request: pb.GetStatementRequest, caller: Caller
    ) -> pb.GetStatementResponse:
        player_id, staff = whose(request.player_id, caller, "statement"), caller.role in STAFF
        return await read_statement(self._store, player_id, request, with_actors=staff)

    async def claim_refill(
        self, request: pb.ClaimRefillRequest, caller: Caller
    ) -> pb.ClaimRefillResponse:
        player_id = signed_in(caller)
        check_command_id(request.command_id)
        with logged("claim_refill", request.command_id, player_id):
            return await self._play_money.claim_refill(player_id, request.command_id)
