"""The lobby's calls to the tournament service. A deployment without one has no entries."""

from collections.abc import AsyncIterator
from typing import Any

import grpc
from google.protobuf.message import Message

from riverlog.errors import Refusal
from riverlog.status import refusal_of
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.account_pb2 import ROLE_PLAYER
from riverlog.v1.errors_pb2 import REASON_NO_SUCH_CALL
from riverlog.v1.tournament_pb2_grpc import TournamentAdminServiceStub, TournamentServiceStub
from riverlog_lobby.ids import new_id
from riverlog_runtime.process.host import Host
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.channels import CALL_TIMEOUT_S
from riverlog_runtime.rpc.paging import MAX_PAGE_SIZE

_UNDER_LOCK_TIMEOUT_S = 2.0
_ORDER_TIMEOUT_S = 20.0
"""A guarantee waits for the wallet."""


class TournamentClient:
    def __init__(self, address: str | None, host: Host) -> None:
        self._channel = host.channel(address) if address else None
        self._credential = host.credential
        self._entropy = host.entropy

    def check_configured(self) -> grpc.aio.Channel:
        if self._channel is None:
            message = (
                "Tournaments are not offered here: the lobby has no RIVERLOG_TOURNAMENT_ADDRESS."
            )
            raise Refusal(REASON_NO_SUCH_CALL, message)
        return self._channel

    async def order(self, method: str, request: Message, operator: Caller) -> Any:
        """Make a call of `TournamentAdminService`."""
        call = getattr(TournamentAdminServiceStub(self.check_configured()), method)
        return await self._ask(call, request, operator, _ORDER_TIMEOUT_S)

    async def has_unsettled_entry(self, player_id: str) -> bool:
        """Ask with the player's row locked, and after finding no escrow.

        An entry is in escrow before it is listed, and no other can be made under that lock.
        """
        if self._channel is None:
            return False
        call = TournamentServiceStub(self._channel).ListEntries
        request = pb.ListEntriesRequest(unsettled=True, page_size=1)
        page = await self._ask(call, request, Caller(player_id, ROLE_PLAYER), _UNDER_LOCK_TIMEOUT_S)
        return bool(page.entries)

    async def unsettled_entries(self, player_id: str) -> AsyncIterator[pb.Entry]:
        if self._channel is None:
            return
        call = TournamentServiceStub(self._channel).ListEntries
        request = pb.ListEntriesRequest(unsettled=True, page_size=MAX_PAGE_SIZE)
        while True:
            page = await self._ask(call, request, Caller(player_id, ROLE_PLAYER))
            for listed in page.entries:
                yield listed.entry
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    async def withdraw(self, player_id: str, tournament_id: str) -> None:
        call = TournamentServiceStub(self.check_configured()).WithdrawEntry
        # An id that could be foreseen could be used up by the player beforehand.
        request = pb.WithdrawEntryRequest(
            command_id=new_id(self._entropy), tournament_id=tournament_id
        )
        await self._ask(call, request, Caller(player_id, ROLE_PLAYER))

    async def _ask(
        self, call: Any, request: Message, caller: Caller, timeout_s: float = CALL_TIMEOUT_S
    ) -> Any:
        metadata = self._credential.metadata(caller)
        try:
            return await call(request, metadata=metadata, timeout=timeout_s)
        except grpc.aio.AioRpcError as failure:
            raise refusal_of(failure, "The tournament service") from None
