"""gRPC without sockets. Generated stubs call on a `MemoryChannel`, and the real handlers answer.

Each call is two ordered pipes. A pipe delays what it carries, and holds it while its direction is
cut. As keepalives would, a call ends once its way has been blocked for some seconds.
"""

import asyncio
from collections import deque
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import grpc

from tests.simulator.world.loop import outside

KEEPALIVE_S = 8.0
_END = object()


class _Status(NamedTuple):
    code: grpc.StatusCode
    details: str = ""
    trailers: tuple = ()


_OK = _Status(grpc.StatusCode.OK)
_BROKEN = _Status(grpc.StatusCode.UNAVAILABLE, "The connection broke.")


class _Asked(NamedTuple):
    method: str
    invocation_metadata: tuple = ()


class Network:
    def __init__(self, dice):
        self.dice = dice
        self.cut = []
        """Pairs of process names: nothing passes from the first to the second."""
        self.lost = self.late = self.doubled = 0.0
        """Shares of the messages between services. A lost one breaks its call, and only a unary
        request can be doubled. A player's own line is not ours to answer for, and has no faults."""
        self.balanced = {}
        """The public addresses, each of which stands for several others."""
        self.replicated = {}
        """Services' addresses, each of which stands for those of its replicas that are alive."""
        self.taps = []
        """Each hears all requests as they are sent, and all responses as they arrive."""
        self._listeners = {}
        self._calls = {}

    def listen(self, address, process, handlers):
        self._listeners[address] = (process, handlers)

    def channel(self, process, address):
        return MemoryChannel(self, process, address)

    def break_calls_of(self, process):
        for call in list(self._calls):
            if process in (call.caller, call.callee):
                call.break_off()

    def delay_s(self, call):
        if call.is_public:
            return 0.01 + 0.03 * self.dice.random()
        is_late = self.late and self.dice.random() < self.late
        return self.dice.uniform(0.1, 3.0) if is_late else 0.0002 + 0.002 * self.dice.random()

    def is_cut(self, sender, receiver):
        return bool(self.cut) and (sender.name, receiver.name) in self.cut

    def find(self, address):
        if address in self.balanced:
            address = self.dice.choice(self.balanced[address])
        elif alive := [each for each in self.replicated.get(address, ()) if self.find(each)[0]]:
            address = self.dice.choice(alive)
        process, handlers = self._listeners.get(address, (None, ()))
        return (None, ()) if process is None or process.dead else (process, handlers)

    def add(self, call):
        self._calls[call] = 0.0

    def remove(self, call):
        self._calls.pop(call, None)

    async def keep_alive(self):
        while True:
            await asyncio.sleep(1.0)
            for call, blocked_s in list(self._calls.items()):
                ends = call.caller, call.callee
                paused = any(process.held is not None for process in ends)
                blocked = paused or self.is_cut(*ends) or self.is_cut(*reversed(ends))
                self._calls[call] = blocked_s + 1.0 if blocked else 0.0
                if blocked and blocked_s >= KEEPALIVE_S:
                    call.break_off()


class _Pipe:
    def __init__(self, call, sender, receiver, deliver):
        self._call, self._network = call, call.network
        self._sender, self._receiver, self._deliver = sender, receiver, deliver
        self._items = deque()

    def send(self, item):
        network = self._network
        if self._sender.dead:
            return
        if network.lost and not self._call.is_public and network.dice.random() < network.lost:
            self._call.break_off()
        elif not self._call.broken:
            self._items.append(item)
            if len(self._items) == 1:
                outside(network.delay_s(self._call), self._arrive)

    def _arrive(self):
        if self._network.is_cut(self._sender, self._receiver):
            if not self._call.broken:
                outside(0.1, self._arrive)
            return
        while self._items:
            self._receiver.call_soon(self._deliver, self._items.popleft())


class _Served:
    """The callee's end of a call, and the context that its handler gets."""

    def __init__(self, call, handler, metadata):
        self._call, self._handler, self._metadata = call, handler, metadata
        self._requests = asyncio.Queue()
        self._responses = _Pipe(call, call.callee, call.caller, call.receive)
        self._status = _OK
        self._task = None

    def receive(self, item):
        if isinstance(item, _Status):
            self._task = self._task or self._call.callee.start(asyncio.sleep(0))
            self._task.cancel()
            return
        if item is not None:
            self._requests.put_nowait(item)
        self._task = self._task or self._call.callee.start(self._serve())

    def invocation_metadata(self):
        return self._metadata

    def peer(self):
        return "ipv4:127.0.0.1:1"

    async def write(self, response):
        self._responses.send(self._handler.response_serializer(response))

    async def abort(self, code, details="", trailing_metadata=()):
        self._status = _Status(code, details, tuple(trailing_metadata))
        raise grpc.aio.AbortError

    async def abort_with_status(self, status):
        await self.abort(status.code, status.details, status.trailing_metadata)

    async def _serve(self):
        handler = self._handler
        with suppress(grpc.aio.AbortError):
            if handler is None:
                await self.abort(grpc.StatusCode.UNIMPLEMENTED)
            elif handler.request_streaming:
                await handler.stream_stream(self._read(), self)
            elif handler.response_streaming:
                await handler.unary_stream(self._requests.get_nowait(), self)
            else:
                await self.write(await handler.unary_unary(self._requests.get_nowait(), self))
        self._responses.send(self._status)

    async def _read(self):
        while (request := await self._requests.get()) is not _END:
            yield request


class _Call:
    """The caller's end. It serves as a unary, a streaming and a two-way call."""

    def __init__(self, channel, method, request, timeout, metadata):
        self.network, self.caller = channel.network, channel.process
        self.callee, handlers = self.network.find(channel.address)
        self.is_public = channel.is_public
        self.broken = False
        self._channel, self._method = channel, method
        self._responses = deque()
        self._status = self._waiter = self._deadline = self._requests = None
        if channel.closed:
            raise grpc.aio.UsageError("Channel is closed.")
        channel.calls[self] = None
        if self.callee is None:
            self.caller.call_later(self.network.delay_s(self), self.receive, _BROKEN)
            return
        self.network.add(self)
        found = (each.service(_Asked(method.path)) for each in handlers)
        self._served = _Served(self, next(filter(None, found), None), tuple(metadata or ()))
        self._requests = _Pipe(self, self.caller, self.callee, self._served.receive)
        self._requests.send(None if request is None else self._serialise(request))
        if timeout is not None:
            late = _Status(grpc.StatusCode.DEADLINE_EXCEEDED)
            self._deadline = asyncio.get_running_loop().call_later(timeout, self._give_up, late)

    def receive(self, item):
        if self._status is not None:
            return
        if isinstance(item, _Status):
            self._status = item
            self._channel.calls.pop(self, None)
            self.network.remove(self)
            if self._deadline:
                self._deadline.cancel()
        else:
            for tap in self.network.taps:
                tap.hear_response(self.caller, self._method.path, item)
            self._responses.append(item)
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def break_off(self):
        """The two ends learn of it apart, and what is on its way may still arrive first."""
        if not self.broken:
            self.broken = True
            self.network.remove(self)
            self.caller.call_later(self.network.delay_s(self), self.receive, _BROKEN)
            self.callee.call_later(self.network.delay_s(self), self._served.receive, _BROKEN)

    def cancel(self):
        return self._give_up(_Status(grpc.StatusCode.CANCELLED))

    async def read(self):
        while not self._responses and self._status is None:
            self._waiter = asyncio.get_running_loop().create_future()
            try:
                await self._waiter
            except asyncio.CancelledError:
                self.cancel()
                raise
        if self._responses and self._status != _Status(grpc.StatusCode.CANCELLED):
            return self._method.parse(self._responses.popleft())
        self._raise_unless_ok()
        return grpc.aio.EOF

    async def write(self, request):
        if self._status is not None:
            raise asyncio.InvalidStateError("RPC already finished.")
        data = self._serialise(request)
        if self._requests:
            self._requests.send(data)

    async def done_writing(self):
        if self._requests:
            self._requests.send(_END)

    async def __aiter__(self):
        while (response := await self.read()) is not grpc.aio.EOF:
            yield response

    def __await__(self):
        return self.read().__await__()

    def _serialise(self, request):
        data = self._method.serialise(request)
        for tap in self.network.taps:
            tap.hear_request(self.caller, self._method.path, data)
        return data

    def _give_up(self, status):
        if self._status is not None:
            return False
        if self._requests:
            self._requests.send(status)
        self.receive(status)
        return True

    def _raise_unless_ok(self):
        code, details, trailers = self._status
        if code is grpc.StatusCode.CANCELLED:
            raise asyncio.CancelledError
        if code is not grpc.StatusCode.OK:
            metadata = grpc.aio.Metadata
            raise grpc.aio.AioRpcError(code, metadata(), metadata(*trailers), details)


class _Method:
    def __init__(self, channel, is_unary, path, request_serializer, response_deserializer):
        self._channel, self._is_unary, self.path = channel, is_unary, path
        self.serialise = request_serializer or bytes
        self.parse = response_deserializer or bytes

    def __call__(self, request=None, *, timeout=None, metadata=None, wait_for_ready=False):
        network = self._channel.network
        may_double = network.doubled and self._is_unary and not self._channel.is_public
        if may_double and network.dice.random() < network.doubled:
            again = partial(_Call, self._channel, self, request, None, metadata)
            outside(network.dice.uniform(0, 3), lambda: self._channel.closed or again())
        return _Call(self._channel, self, request, timeout, metadata)


class MemoryChannel:
    def __init__(self, network, process, address):
        self.network, self.process, self.address = network, process, address
        self.is_public = address in network.balanced
        self.calls = {}
        self.closed = False

    def unary_unary(self, path, request_serializer=None, response_deserializer=None, **_):
        return _Method(self, True, path, request_serializer, response_deserializer)

    def unary_stream(self, path, request_serializer=None, response_deserializer=None, **_):
        return _Method(self, False, path, request_serializer, response_deserializer)

    stream_stream = unary_stream

    async def close(self):
        self.closed = True
        for call in list(self.calls):
            call.cancel()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.close()
