"""Public services that another service implements: a call goes on with its caller named."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Mapping
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message

from riverlog.clock import Clock
from riverlog.errors import Refusal
from riverlog.v1.account_pb2 import ROLE_AUDITOR
from riverlog.v1.errors_pb2 import REASON_NO_SUCH_CALL
from riverlog_gateway.auth.refusal_log import safe_command_id
from riverlog_gateway.auth.streams import Streams
from riverlog_gateway.upstream.clients import Upstream
from riverlog_runtime.process.command_log import logged
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.methods import handler_name

_DEADLINE_S = 10.0
_LONGER_DEADLINES_S = {
    # These wait for a table, and it for the wallet.
    **dict.fromkeys(("CreateTable", "QuickSeat", "MoveTable"), 25.0),
    **dict.fromkeys(("SetPaused", "VoidHand", "CloseTable"), 25.0),
    "TakeBreak": 25.0,
    # These wait for a tournament, and it for the wallet.
    **dict.fromkeys(("EnterTournament", "WithdrawEntry", "CreatePrivateTournament"), 25.0),
    **dict.fromkeys(("CreateTournament", "PauseTournament", "CancelTournament"), 25.0),
    **dict.fromkeys(("CloseAllTables", "CountHandsInPlay"), 600.0),
    # These wait for the sign-in provider.
    **dict.fromkeys(("SignInOutside", "GetWaysIn"), 19.0),
    # These read much of the log.
    **dict.fromkeys(("GetTableAt", "TestShuffle", "RankFlows"), 600.0),
    **dict.fromkeys(("GetReport", "ListRakeShares", "GetResults", "ScanHands"), 600.0),
}
_LONG_READS = ("ReadEvidence", "ReadCheckpoints", "ExportHands")
"""They cannot resume, and a large log takes longer than a token lasts."""
_LONG_READ_MS = 6 * 3_600_000


class Unconfigured:
    """Refuses each of a unary service's methods, as the gateway has no address for it."""

    def __init__(self, service: ServiceDescriptor, setting: str) -> None:
        async def refuse(_request: Message, _: Caller) -> bytes:
            message = f"{service.name} is not offered here: the gateway has no {setting}."
            raise Refusal(REASON_NO_SUCH_CALL, message)

        for method in service.methods:
            setattr(self, handler_name(method), refuse)


class Forwarder:
    """Has one handler for each of the service's methods. Responses pass through as bytes."""

    def __init__(
        self,
        service: ServiceDescriptor,
        upstream: Upstream,
        streams: Streams,
        clock: Clock,
        afterwards: Mapping[str, Callable[[Caller], None]] | None = None,
    ) -> None:
        """`afterwards` says, by a method's name, what to do when a call of it has succeeded."""
        self._upstream = upstream
        self._streams = streams
        self._clock = clock
        self._afterwards = afterwards or {}
        for method in service.methods:
            make = self._stream if method.server_streaming else self._unary
            setattr(self, handler_name(method), make(method, f"/{service.full_name}/{method.name}"))

    def _unary(self, method: MethodDescriptor, path: str) -> Callable[..., Any]:
        upstream = self._upstream
        send: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes] = upstream.channel.unary_unary(path)
        deadline_s = _LONGER_DEADLINES_S.get(method.name, _DEADLINE_S)
        afterwards = self._afterwards.get(method.name)

        async def forward(request: Message, caller: Caller) -> bytes:
            metadata = upstream.credential.metadata(caller)
            call = send(request.SerializeToString(), metadata=metadata, timeout=deadline_s)
            response = await upstream.answer(call)
            if afterwards:
                afterwards(caller)
            return response

        async def forward_command(request: Any, caller: Caller) -> bytes:
            with logged(kind, safe_command_id(request.command_id), caller.player_id):
                return await forward(request, caller)

        kind = handler_name(method)
        is_command = (
            method.input_type.fields_by_name.get("command_id") in method.input_type.fields[:1]
        )
        return forward_command if is_command else forward

    def _stream(self, method: MethodDescriptor, path: str) -> Callable[..., Any]:
        upstream, is_long_read = self._upstream, method.name in _LONG_READS
        send: grpc.aio.UnaryStreamMultiCallable[bytes, bytes] = upstream.channel.unary_stream(path)

        async def forward(request: Message, caller: Caller) -> AsyncGenerator[bytes, None]:
            endings: list[Refusal] = []

            def end(refusal: Refusal) -> None:
                endings.append(refusal)
                call.cancel()

            if is_long_read and caller.role == ROLE_AUDITOR:
                caller = caller._replace(expires_ms=self._clock.now_ms() + _LONG_READ_MS)
            # A frame is read only when the last has been written, so none piles up here.
            with self._streams.open(caller, end):
                metadata = upstream.credential.metadata(caller)
                call = send(request.SerializeToString(), metadata=metadata)
                try:
                    while isinstance(frame := await upstream.answer(call.read()), bytes):
                        yield frame
                except asyncio.CancelledError:
                    if not endings:
                        raise
                finally:
                    call.cancel()
            if endings:
                raise endings[0]

        return forward
