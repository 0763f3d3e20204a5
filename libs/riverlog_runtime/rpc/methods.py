"""Plain handlers as methods, with one way to admit callers, parse and fail.

A service is an object with one method per RPC, named in snake case, that knows nothing of gRPC:

    async def get_balance(self, request, caller) -> Response       # unary
    async def watch(self, request, caller) -> AsyncGenerator       # server stream
    async def play(self, requests, caller) -> AsyncGenerator       # two-way stream

A two-way handler gets its requests as bytes, so that one bad message need not end the stream. A
response may be a message or its bytes. A handler refuses by raising `Refusal`; any other
exception is logged, and the caller learns only that something went wrong.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

import grpc
import structlog
from google.protobuf import message_factory
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError, Message

from riverlog.errors import Refusal
from riverlog.status import refusal_of
from riverlog.v1 import errors_pb2
from riverlog_runtime.process import tracing
from riverlog_runtime.rpc.callers import Admit, Caller

log = structlog.get_logger()

M = TypeVar("M", bound=Message)


def handler_name(method: MethodDescriptor) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", method.name).lower()


def check_size(data: bytes, max_bytes: int) -> None:
    if len(data) > max_bytes:
        message = f"A message can be at most {max_bytes:,} bytes, and this one is {len(data):,}."
        raise Refusal(errors_pb2.REASON_MESSAGE_TOO_LARGE, message, limit=max_bytes)


def parse(kind: type[M], data: bytes, max_bytes: int) -> M:
    check_size(data, max_bytes)
    try:
        return kind.FromString(data)
    except DecodeError:
        message = f"The bytes are not a valid {kind.DESCRIPTOR.full_name}."
        raise Refusal(errors_pb2.REASON_MALFORMED_MESSAGE, message) from None


def as_refusal(failure: Exception, **context: str) -> Refusal:
    """What a caller may learn of a failure. An unexpected one is logged here, with `context`."""
    if isinstance(failure, Refusal):
        return failure
    if isinstance(failure, grpc.aio.AioRpcError):
        return refusal_of(failure, "A service")
    log.error("unexpected failure", exc_info=failure, **context)
    return Refusal(errors_pb2.REASON_INTERNAL, "Riverlog failed; the cause is in its log.")


def serialise(response: Message | bytes) -> bytes:
    return response if isinstance(response, bytes) else response.SerializeToString()


def log_refusal(refusal: Refusal, method: str, player_id: str) -> None:
    reason = errors_pb2.Reason.Name(refusal.reason)
    log.info("refused", reason=reason, method=method, player=player_id)


class Gate(NamedTuple):
    """What a call goes through, whatever carries it."""

    admit: Admit
    max_bytes: int
    note: Callable[[Refusal, str, str], None] = log_refusal
    """Logs a refusal, given the method's name and the player."""


class Method:
    """One RPC's handler behind its gate. A transport calls the handler within `serving`."""

    def __init__(self, descriptor: MethodDescriptor, implementation: object, gate: Gate) -> None:
        self.descriptor = descriptor
        self.path = f"/{descriptor.containing_service.full_name}/{descriptor.name}"
        self.handler = getattr(implementation, handler_name(descriptor))
        self.request = message_factory.GetMessageClass(descriptor.input_type)
        self.response = message_factory.GetMessageClass(descriptor.output_type)
        self.max_bytes = gate.max_bytes
        self._gate = gate

    @contextmanager
    def serving(self, metadata: Mapping[str, str], peer: str) -> Iterator[Caller]:
        """Admit a caller. Any failure comes out as a `Refusal`, and has been logged."""
        caller = Caller()
        try:
            caller = self._gate.admit(self.descriptor.full_name, metadata, peer)
            with tracing.spans(
                self.path[1:], self._parents(caller, metadata), player=caller.player_id
            ):
                yield caller
        except Exception as failure:
            refusal = as_refusal(failure, method=self.descriptor.name, player=caller.player_id)
            self.note(refusal, caller)
            raise refusal from None

    def _parents(self, caller: Caller, metadata: Mapping[str, str]) -> tuple[str | None, ...]:
        """A stream has no span of its own, and a client has no say in what is traced."""
        if self.descriptor.server_streaming:
            return ()
        return (metadata.get(tracing.HEADER, ""),) if caller.service else (None,)

    def parse(self, data: bytes) -> Message:
        return parse(self.request, data, self.max_bytes)

    def note(self, refusal: Refusal, caller: Caller) -> None:
        self._gate.note(refusal, self.descriptor.name, caller.player_id)
