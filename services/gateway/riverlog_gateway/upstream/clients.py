"""The gateway's own questions to the lobby and the wallet. A failure is a `Refusal`."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

import grpc

from riverlog.errors import Refusal
from riverlog.internal.v1 import directory_pb2, escrow_pb2
from riverlog.internal.v1.directory_pb2_grpc import DirectoryServiceStub
from riverlog.internal.v1.escrow_pb2_grpc import EscrowServiceStub
from riverlog.status import refusal_of
from riverlog.v1 import account_pb2, errors_pb2, lobby_pb2, wallet_pb2
from riverlog.v1.account_pb2_grpc import AccountServiceStub
from riverlog.v1.lobby_pb2_grpc import LobbyServiceStub
from riverlog.v1.wallet_pb2_grpc import WalletServiceStub
from riverlog_runtime.process.batcher import Batcher
from riverlog_runtime.process.host import Host
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.channels import CALL_TIMEOUT_S

T = TypeVar("T")

_CHECK = "/grpc.health.v1.Health/Check"
_PROBE_INTERVAL_S = 1.0
_PROBE_RETRY_S = 0.1
_PROBE_TIMEOUT_S = 3.0
_CHAT_TIMEOUT_S = 1.0
_ASK_ALONE = (errors_pb2.REASON_MESSAGE_TOO_LARGE, errors_pb2.REASON_NO_SUCH_CALL)


async def _together_or_alone(
    together: Batcher[str, T], alone: Callable[[str], Awaitable[T]], player_id: str
) -> T:
    """The answer for several players may be too large, or a replica too old to give it."""
    try:
        return await together.submit(player_id)
    except Refusal as refusal:
        if refusal.reason not in _ASK_ALONE:
            raise
    return await alone(player_id)


class Upstream:
    def __init__(self, name: str, address: str, host: Host) -> None:
        self.name = name
        self.channel = host.channel(address)
        self.credential = host.credential
        self.reachable = False
        host.spawn(self._probe)

    async def answer(self, call: Awaitable[T]) -> T:
        try:
            return await call
        except grpc.aio.AioRpcError as failure:
            raise refusal_of(failure, self.name) from None

    async def _probe(self) -> None:
        check: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes] = self.channel.unary_unary(_CHECK)
        while True:
            try:
                await check(b"", timeout=_PROBE_TIMEOUT_S)
                self.reachable = True
            except grpc.aio.AioRpcError:
                self.reachable = False
            await asyncio.sleep(_PROBE_INTERVAL_S if self.reachable else _PROBE_RETRY_S)


class Wallet(Upstream):
    def __init__(self, address: str, host: Host) -> None:
        super().__init__("The wallet", address, host)
        self._wallet = WalletServiceStub(self.channel)
        self._escrow = EscrowServiceStub(self.channel)
        self._balances = Batcher(self.name, self._list_balances)

    async def balance(self, player_id: str) -> wallet_pb2.Balance:
        return await _together_or_alone(self._balances, self._get_balance, player_id)

    async def _list_balances(self, player_ids: list[str]) -> Sequence[wallet_pb2.Balance]:
        metadata = self.credential.metadata()
        request = escrow_pb2.ListBalancesRequest(player_ids=player_ids)
        call = self._escrow.ListBalances(request, metadata=metadata, timeout=CALL_TIMEOUT_S)
        return (await self.answer(call)).balances

    async def _get_balance(self, player_id: str) -> wallet_pb2.Balance:
        metadata = self.credential.metadata(Caller(player_id, account_pb2.ROLE_PLAYER))
        request = wallet_pb2.GetBalanceRequest()
        call = self._wallet.GetBalance(request, metadata=metadata, timeout=CALL_TIMEOUT_S)
        return (await self.answer(call)).balance


class Lobby(Upstream):
    def __init__(self, address: str, host: Host) -> None:
        super().__init__("The lobby", address, host)
        self._accounts = AccountServiceStub(self.channel)
        self._directory = DirectoryServiceStub(self.channel)
        self._lobby = LobbyServiceStub(self.channel)
        self._places = Batcher(self.name, self._list_places)

    async def places(self, player_id: str) -> lobby_pb2.Places:
        return await _together_or_alone(self._places, self._get_places, player_id)

    async def _list_places(self, player_ids: list[str]) -> Sequence[lobby_pb2.Places]:
        metadata = self.credential.metadata()
        request = directory_pb2.ListPlacesRequest(player_ids=player_ids)
        call = self._directory.ListPlaces(request, metadata=metadata, timeout=CALL_TIMEOUT_S)
        return (await self.answer(call)).places

    async def _get_places(self, player_id: str) -> lobby_pb2.Places:
        metadata = self.credential.metadata(Caller(player_id, account_pb2.ROLE_PLAYER))
        request = lobby_pb2.GetPlacesRequest()
        call = self._lobby.GetPlaces(request, metadata=metadata, timeout=CALL_TIMEOUT_S)
        return (await self.answer(call)).places

    async def profiles(self, player_ids: Sequence[str]) -> Sequence[account_pb2.Profile]:
        metadata = self.credential.metadata()
        request = account_pb2.GetProfilesRequest(player_ids=player_ids)
        call = self._accounts.GetProfiles(request, metadata=metadata, timeout=CALL_TIMEOUT_S)
        return (await self.answer(call)).profiles

    async def chat_standing(self, player_id: str) -> directory_pb2.GetChatStandingResponse:
        metadata = self.credential.metadata()
        request = directory_pb2.GetChatStandingRequest(player_id=player_id)
        call = self._directory.GetChatStanding(request, metadata=metadata, timeout=_CHAT_TIMEOUT_S)
        return await self.answer(call)

    async def ended_sessions(self, cursor: str) -> directory_pb2.ListEndedSessionsResponse:
        metadata = self.credential.metadata()
        request = directory_pb2.ListEndedSessionsRequest(cursor=cursor)
        call = self._directory.ListEndedSessions(request, metadata=metadata, timeout=CALL_TIMEOUT_S)
        return await self.answer(call)
