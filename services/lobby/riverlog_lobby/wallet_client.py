"""The lobby's calls to the wallet. Signing up does not depend on the wallet being there."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import timedelta

import grpc

from riverlog.cardroom.buy_in_refusals import buy_in_refusal
from riverlog.errors import Refusal
from riverlog.internal.v1 import escrow_pb2 as pb
from riverlog.internal.v1.escrow_pb2_grpc import EscrowServiceStub
from riverlog.status import refusal_of
from riverlog_lobby.accounts.store import AccountStore
from riverlog_runtime.process.host import Host
from riverlog_runtime.rpc.callers import Caller

_TIMEOUT_S = 3.0
_CATCH_UP_INTERVAL_S = 1.0
_OPENED_AT_ONCE = 100
_LEFT_TO_SIGN_UP = timedelta(seconds=1)
"""For so long, a new player's wallet is left to the call that added them."""


class WalletClient:
    def __init__(
        self, address: str, store: AccountStore, leads: Callable[[], bool], host: Host
    ) -> None:
        """`leads` says whether this is the replica that opens the wallets left unopened."""
        self._leads = leads
        self._stub = EscrowServiceStub(host.channel(address))
        self._metadata = host.credential.metadata()
        self._credential = host.credential
        self._store = store
        host.spawn(self._catch_up)

    async def open(self, *player_ids: str) -> bool:
        """Open the wallets if that is possible now, and say whether it was."""
        waiting = list(player_ids)
        try:
            # Account and wallet must be in one database, though a failover may come in between.
            instance = await self._store.instance_with_players(waiting)
            if instance is None:
                return False
            while waiting:
                request = pb.OpenWalletRequest(
                    player_id=waiting[0], more_player_ids=waiting[1:], instance=instance
                )
                call = self._stub.OpenWallet(request, metadata=self._metadata, timeout=_TIMEOUT_S)
                opened = 1 + (await call).more_opened
                await self._store.note_wallets_open(waiting[:opened], instance)
                del waiting[:opened]
        except (grpc.aio.AioRpcError, Refusal):
            return False
        return True

    async def holdings(
        self, player_id: str, buy_in: int = 0, coming: int = 0
    ) -> pb.GetHoldingsResponse:
        request = pb.GetHoldingsRequest(player_id=player_id, buy_in=buy_in, coming=coming)
        try:
            # A wallet that is back may not have been dialled again yet.
            holdings: pb.GetHoldingsResponse = await self._stub.GetHoldings(
                request, metadata=self._metadata, timeout=_TIMEOUT_S, wait_for_ready=True
            )
        except grpc.aio.AioRpcError as failure:
            raise refusal_of(failure, "The wallet") from None
        return holdings

    async def net_results(self, since_ms: dict[str, int]) -> Mapping[str, int]:
        request = pb.GetNetResultsRequest(since_ms=since_ms)
        try:
            call = self._stub.GetNetResults(request, metadata=self._metadata, timeout=_TIMEOUT_S)
            nets: Mapping[str, int] = (await call).nets
        except grpc.aio.AioRpcError as failure:
            raise refusal_of(failure, "The wallet") from None
        return nets

    async def release_withdrawals(self, restore_id: str, operator: Caller) -> None:
        request = pb.ReleaseWithdrawalsRequest(restore_id=restore_id)
        metadata = self._credential.metadata(operator)
        try:
            await self._stub.ReleaseWithdrawals(request, metadata=metadata, timeout=_TIMEOUT_S)
        except grpc.aio.AioRpcError as failure:
            raise refusal_of(failure, "The wallet") from None

    async def check_covers(self, player_id: str, buy_in: int, coming: int = 0) -> None:
        """Refuse a buy-in that the wallet would, once `coming` is in it. Only a hold is final."""
        holdings = await self.holdings(player_id, buy_in, coming)
        if holdings.HasField("refusal"):
            raise Refusal.from_error(holdings.refusal)
        balance = holdings.balance
        # A wallet that has never changed may still be waiting for its welcome grant.
        if balance.available + coming < buy_in and not balance.version:
            await self.open(player_id)
            balance = (await self.holdings(player_id)).balance
        if balance.available + coming < buy_in:
            refusal = buy_in_refusal(balance.available + coming)
            refusal.error.field = "buy_in"
            raise refusal

    async def _catch_up(self) -> None:
        while True:
            await asyncio.sleep(_CATCH_UP_INTERVAL_S)
            with suppress(Refusal):
                while self._leads() and await self._open_some():
                    pass

    async def _open_some(self) -> bool:
        waiting = await self._store.players_without_wallet(_LEFT_TO_SIGN_UP, _OPENED_AT_ONCE)
        return bool(waiting) and await self.open(*waiting)
