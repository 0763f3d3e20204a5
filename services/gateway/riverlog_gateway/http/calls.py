"""Unary and server-streaming calls over Connect and gRPC-Web.

connectrpc does the framing, compression and deadlines. Its codecs only carry bytes here, so that a
call is admitted, parsed and refused by the same `Method` as over native gRPC.
"""

from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing
from typing import Any, NamedTuple

from connectrpc.code import Code
from connectrpc.errors import ConnectError
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.request import RequestContext
from connectrpc.server import ConnectASGIApplication, Endpoint
from google.protobuf.message import Message
from starlette.datastructures import Headers
from starlette.types import Receive, Scope, Send

from riverlog.errors import Refusal, invalid
from riverlog.v1 import errors_pb2
from riverlog_gateway.http.errors import connect_error, turn_away
from riverlog_gateway.http.json_form import from_json, to_json
from riverlog_gateway.play.stream import MAX_REQUEST_BYTES
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.methods import Method, as_refusal, serialise

_GRPC_WEB = ("application/grpc-web", "application/grpc-web+proto", "application/grpc-web+json")
_UNARY_TYPES = ("application/json", "application/proto", *_GRPC_WEB)
_STREAM_TYPES = ("application/connect+json", "application/connect+proto", *_GRPC_WEB)
# The streams' own accept-encodings are left out: a frame is not compressed for each watcher.
_PASSED_ON = {
    b"authorization",
    b"accept-encoding",
    b"content-encoding",
    b"connect-content-encoding",
    b"connect-protocol-version",
    b"connect-timeout-ms",
    b"grpc-encoding",
    b"grpc-timeout",
}
_CLIENTS_OWN_END = (Code.CANCELED, Code.DEADLINE_EXCEEDED)

_Context = RequestContext[Any, Any]


class Calls:
    def __init__(self, methods: Iterable[Method]) -> None:
        self._methods = {method.path: method for method in methods}
        endpoints = {
            path: _Call(method).endpoint()
            for path, method in self._methods.items()
            if not method.descriptor.client_streaming
        }
        self._connect: Any = _Application(
            service=None,
            endpoints=lambda _: endpoints,
            interceptors=[_Refusals(self._methods)],
            read_max_bytes=MAX_REQUEST_BYTES,
            codecs=[_Codec("proto"), _Codec("json")],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        method = self._methods.get(scope["path"])
        given = Headers(scope=scope).get("content-type", "").partition(";")[0].strip().lower()
        if method is None or method.descriptor.client_streaming:
            message = "No call has this path. Play is a WebSocket, at /play."
            answer = turn_away(404, Refusal(errors_pb2.REASON_NO_SUCH_CALL, message, field="path"))
        elif scope["method"] != "POST":
            answer = turn_away(405, invalid("method", "A call is a POST."), {"allow": "POST"})
        elif given not in (types := _content_types(method)):
            listed = ", ".join(types)
            refusal = invalid("content-type", f"This call's content type is one of {listed}.")
            answer = turn_away(415, refusal, {"accept-post": listed})
        else:
            headers = [(k, v) for k, v in scope["headers"] if k in _PASSED_ON and v.isascii()]
            headers.append((b"content-type", given.encode()))
            await self._connect({**scope, "headers": headers}, receive, send)
            return
        await answer(scope, receive, send)


def _content_types(method: Method) -> tuple[str, ...]:
    return _STREAM_TYPES if method.descriptor.server_streaming else _UNARY_TYPES


class _Application(ConnectASGIApplication[None]):
    @property
    def path(self) -> str:
        return "/"


class _Body(NamedTuple):
    data: bytes
    is_json: bool


class _Codec:
    def __init__(self, name: str) -> None:
        self._name = name

    def name(self) -> str:
        return self._name

    def encode(self, message: bytes) -> bytes:
        return message

    def decode(self, data: bytes | bytearray, message_class: type[_Body]) -> _Body:
        return _Body(bytes(data), self._name == "json")


class _Call:
    def __init__(self, method: Method) -> None:
        self._method = method

    def endpoint(self) -> Any:
        descriptor = self._method.descriptor
        streams = descriptor.server_streaming
        info = MethodInfo(
            name=descriptor.name,
            service_name=descriptor.containing_service.full_name,
            input=_Body,
            output=bytes,
            idempotency_level=IdempotencyLevel.UNKNOWN,
            stream_type=StreamType.SERVER_STREAM if streams else StreamType.UNARY,
        )
        if streams:
            return Endpoint.server_stream(info, self._stream)
        return Endpoint.unary(info, self._unary)

    async def _unary(self, body: _Body, context: _Context) -> bytes:
        with self._method.serving(context.request_headers, _peer(context)) as caller:
            return self._write(await self._method.handler(self._read(body), caller), body)

    async def _stream(self, body: _Body, context: _Context) -> AsyncIterator[bytes]:
        with self._method.serving(context.request_headers, _peer(context)) as caller:
            async with aclosing(self._method.handler(self._read(body), caller)) as responses:
                async for response in responses:
                    yield self._write(response, body)

    def _read(self, body: _Body) -> Message:
        if body.is_json:
            return from_json(self._method.request, body.data, self._method.max_bytes)
        return self._method.parse(body.data)

    def _write(self, response: Message | bytes, body: _Body) -> bytes:
        return to_json(self._method.response, response) if body.is_json else serialise(response)


def _peer(context: _Context) -> str:
    return f"ip:{context.client_address}"


class _Refusals:
    """The last to see a failed call, so connectrpc's own objections get an `Error` too."""

    def __init__(self, methods: dict[str, Method]) -> None:
        self._methods = methods

    async def on_start(self, ctx: _Context) -> None:
        return None

    async def on_end(self, token: None, ctx: _Context, error: Exception | None) -> None:
        if error is None or (isinstance(error, ConnectError) and error.code in _CLIENTS_OWN_END):
            return
        if isinstance(error, ConnectError):
            error = _unreadable(error)
            self._methods[f"/{ctx.method.service_name}/{ctx.method.name}"].note(error, Caller())
        raise connect_error(as_refusal(error, method=ctx.method.name)) from None


def _unreadable(error: ConnectError) -> Refusal:
    if error.code is Code.RESOURCE_EXHAUSTED:
        message = f"A message can be at most {MAX_REQUEST_BYTES:,} bytes, compressed or not."
        return Refusal(errors_pb2.REASON_MESSAGE_TOO_LARGE, message, limit=MAX_REQUEST_BYTES)
    message = (
        "The body must hold one whole message, plain or in gzip as its headers say. For a "
        "stream or gRPC-Web, a byte of flags and the length in 4 bytes come before it."
    )
    return Refusal(errors_pb2.REASON_MALFORMED_MESSAGE, message)
