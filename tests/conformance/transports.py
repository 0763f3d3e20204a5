"""Each way to reach the gateway, on its library's own client: grpcio, connectrpc and websockets.

All of them raise a `Refusal`, having checked that the transport's own status agrees with it. A
request is a message, or bytes to be sent as they are.
"""

import asyncio
from contextlib import AsyncExitStack, contextmanager

import grpc
import pyqwest
from connectrpc.client import ConnectClient
from connectrpc.compat import google_protobuf_binary_codec, google_protobuf_json_codec
from connectrpc.errors import ConnectError
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.protocol import ProtocolType
from google.protobuf import descriptor_pool, json_format, message_factory
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

import riverlog_gateway.main  # noqa: F401  It puts every public service in the descriptor pool.
from riverlog.errors import Refusal
from riverlog.v1.errors_pb2 import Error, Reason
from riverlog.v1.table_pb2 import PlayResponse
from tests.gateway.visitors import error_of


def method_named(name):
    return descriptor_pool.Default().FindMethodByName(f"riverlog.v1.{name}")


def request_for(name, /, **fields):
    return message_factory.GetMessageClass(method_named(name).input_type)(**fields)


def _response_of(name):
    return message_factory.GetMessageClass(method_named(name).output_type)


def _headers(token):
    return {"authorization": f"Bearer {token}"} if token else {}


def _binary(request):
    return request if isinstance(request, bytes) else request.SerializeToString()


class Transport:
    is_json = False

    def __init__(self):
        self.resources = AsyncExitStack()

    def encode(self, request):
        if self.is_json and not isinstance(request, bytes):
            return json_format.MessageToJson(request, indent=None).encode()
        return _binary(request)


class Grpc(Transport):
    def __init__(self, address):
        super().__init__()
        self._channel = grpc.aio.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        self.resources.push_async_callback(self._channel.close)

    async def call(self, name, request, token=""):
        with _grpc_refusals():
            return await self._start(self._channel.unary_unary, name, request, token)

    async def stream(self, name, request, token=""):
        call = self._start(self._channel.unary_stream, name, request, token)
        try:
            with _grpc_refusals():
                async for response in call:
                    yield response
        finally:
            call.cancel()

    async def play(self):
        call = self._start(self._channel.stream_stream, "TableService.Play", None, "")
        return _GrpcPlay(call)

    def _start(self, kind, name, request, token):
        path = f"/riverlog.v1.{name.replace('.', '/')}"
        start = kind(path, _binary, _response_of(name).FromString)
        return start(request, metadata=list(_headers(token).items()))


@contextmanager
def _grpc_refusals():
    try:
        yield
    except grpc.aio.AioRpcError as failure:
        raise Refusal.from_error(error_of(failure)) from None


class _GrpcPlay:
    def __init__(self, call):
        self._call = call

    async def write(self, request):
        try:
            await self._call.write(request)
        except (grpc.aio.AioRpcError, asyncio.InvalidStateError):
            assert self._call.done()  # The next read says why.

    async def read(self):
        with _grpc_refusals():
            return await self._call.read()

    async def close(self):
        self._call.cancel()


class Connect(Transport):
    def __init__(self, url, protocol=ProtocolType.CONNECT, is_json=False, **options):
        super().__init__()
        self.is_json = is_json
        self._codec = google_protobuf_json_codec() if is_json else google_protobuf_binary_codec()
        self.name, self.decode = self._codec.name, self._codec.decode
        http = pyqwest.HTTPTransport()
        self.resources.push_async_callback(http.aclose)
        self._client = ConnectClient(
            url, codec=self, protocol=protocol, http_client=pyqwest.Client(http), **options
        )

    async def call(self, name, request, token=""):
        with _connect_refusals():
            return await self._client.execute_unary(
                request=request, method=_info(name, StreamType.UNARY), headers=_headers(token)
            )

    async def stream(self, name, request, token=""):
        responses = self._client.execute_server_stream(
            request=request, method=_info(name, StreamType.SERVER_STREAM), headers=_headers(token)
        )
        try:
            with _connect_refusals():
                async for response in responses:
                    yield response
        finally:
            await responses.aclose()


def _info(name, stream_type):
    service, _, method = name.partition(".")
    return MethodInfo(
        name=method,
        service_name=f"riverlog.v1.{service}",
        input=type(request_for(name)),
        output=_response_of(name),
        idempotency_level=IdempotencyLevel.UNKNOWN,
        stream_type=stream_type,
    )


@contextmanager
def _connect_refusals():
    try:
        yield
    except ConnectError as failure:
        assert [detail.type_name for detail in failure.details] == ["riverlog.v1.Error"], failure
        error = Error.FromString(failure.details[0].message_bytes)
        assert (failure.code.name, failure.message) == (error.code, error.message)
        raise Refusal.from_error(error) from None


class WebSocket(Connect):
    """`Play` on a WebSocket, and the other calls over Connect, as in a browser."""

    def __init__(self, url, is_json=False):
        super().__init__(url, is_json=is_json)
        self._url = url.replace("http", "ws", 1) + "/play"

    async def play(self, **options):
        subprotocol = "riverlog.json" if self.is_json else "riverlog.proto"
        socket = await connect(
            self._url, subprotocols=[subprotocol], proxy=None, close_timeout=1, **options
        )
        assert (socket.subprotocol, socket.protocol.extensions) == (subprotocol, [])
        self.resources.push_async_callback(socket.close)
        return _SocketPlay(socket, self)


class _SocketPlay:
    def __init__(self, socket, transport):
        self.socket = socket
        self._transport = transport
        self._last = None

    async def write(self, request):
        try:
            await self.socket.send(self._transport.encode(request), text=self._transport.is_json)
        except ConnectionClosed:
            assert self.socket.close_code  # The next read says why.

    async def read(self):
        try:
            data = await self.socket.recv()
        except ConnectionClosed as closed:
            (error,) = self._last.errors
            code = 4000 + grpc.StatusCode[error.code].value[0]
            assert (closed.rcvd.code, closed.rcvd.reason) == (code, Reason.Name(error.reason))
            raise Refusal.from_error(error) from None
        assert isinstance(data, str) == self._transport.is_json
        self._last = self._transport.decode(data, PlayResponse)
        return self._last

    async def close(self):
        await self.socket.close()
