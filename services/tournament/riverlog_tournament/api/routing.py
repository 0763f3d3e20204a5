"""Gets a call to the replica that owns its tournament. Every call is safe to repeat."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

import grpc
from google.protobuf.message import Message

from riverlog.errors import Refusal, unavailable
from riverlog.ids import partition_of
from riverlog.status import refusal_of
from riverlog.v1.errors_pb2 import REASON_UNAVAILABLE
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.process.host import Host
from riverlog_runtime.rpc.callers import Caller
from riverlog_tournament.owned.owned_tournament import OwnedTournament
from riverlog_tournament.owned.owned_tournaments import OwnedTournaments

ANSWER_TIMEOUT_S = 9.0

_NAME = "The tournament"
_OWNERS_MAX_AGE_S = 0.5
_RETRY_S = 0.2

Answer = Message | bytes


class Owners:
    """Calls to whichever replica owns a tournament, this one included."""

    def __init__(self, leases: LogLeases, host: Host) -> None:
        self._leases = leases
        self._host = host
        self._addresses: Sequence[str] = ()
        self._read_at = float("-inf")
        self._reading = asyncio.Lock()
        self._channels: dict[str, grpc.aio.Channel] = {}
        host.resources.push_async_callback(self._close_all_but, ())

    async def call(self, tournament_id: str, path: str, request: Message, caller: Caller) -> bytes:
        """Raises `Refusal`."""
        if not (address := (await self._read())[partition_of(tournament_id)]):
            raise unavailable(_NAME)
        if address not in self._channels:
            self._channels[address] = self._host.open_peer_channel(address)
        send: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes]
        send = self._channels[address].unary_unary(path)
        metadata = self._host.credential.metadata(caller)
        try:
            return await send(
                request.SerializeToString(), metadata=metadata, timeout=ANSWER_TIMEOUT_S
            )
        except grpc.aio.AioRpcError as failure:
            raise refusal_of(failure, _NAME) from None
        except asyncio.CancelledError:
            # gRPC also says this of a call whose channel was closed.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise unavailable(_NAME) from None

    async def _read(self) -> Sequence[str]:
        async with self._reading:
            if self._host.clock.monotonic_s() - self._read_at > _OWNERS_MAX_AGE_S:
                self._addresses = await self._leases.owners()
                self._read_at = self._host.clock.monotonic_s()
                await self._close_all_but(self._addresses)
            return self._addresses

    async def _close_all_but(self, addresses: Sequence[str]) -> None:
        for address in sorted(set(self._channels).difference(addresses)):
            await self._channels.pop(address).close()


class Router:
    def __init__(
        self, owners: Owners, tournaments: OwnedTournaments, leases: LogLeases, own_name: str
    ) -> None:
        self._owners = owners
        self._tournaments = tournaments
        self._leases = leases
        self._own_name = own_name

    async def at_owner(
        self,
        tournament_id: str,
        path: str,
        request: Message,
        caller: Caller,
        handle: Callable[[OwnedTournament], Awaitable[Answer]],
    ) -> Answer:
        """Handle it here, or pass it on to `path`. It is tried again while the owner changes."""
        try:
            async with asyncio.timeout(ANSWER_TIMEOUT_S):
                while True:
                    try:
                        if self._leases.epoch_of(partition_of(tournament_id)) is not None:
                            return await handle(await self._tournaments.find(tournament_id))
                        if caller.service == self._own_name:  # It has been passed on already.
                            break
                        return await self._owners.call(tournament_id, path, request, caller)
                    except Refusal as refusal:
                        if refusal.reason != REASON_UNAVAILABLE:
                            raise
                    await asyncio.sleep(_RETRY_S)
        except TimeoutError:
            pass
        raise unavailable(_NAME)
