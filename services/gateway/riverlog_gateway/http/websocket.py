"""A WebSocket with no task and no queue: websockets' protocol, driven by the transport's callbacks.

uvicorn hands over the connection of a request that asks to upgrade. Its own WebSockets go through
ASGI, which costs each connection several times the memory, and each message a turn of a task.
"""

import asyncio
import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from uvicorn.server import ServerState
from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request, Response
from websockets.protocol import OPEN, SERVER, Protocol
from websockets.server import ServerProtocol

from riverlog_gateway.play.stream import MAX_TRANSPORT_BYTES
from riverlog_gateway.watch.send_queue import MAX_FRAME_BYTES

PING_INTERVAL_S = 60.0
"""Heartbeats keep a connection alive, so a ping only has to find a dead client behind a proxy."""
PONG_WAIT_S = 20.0
CLOSE_WAIT_S = 10.0
MAX_FRAGMENTS = 16 * 1024

# Far above one frame, even in JSON, and the next frame waits for the last. Only pongs can pile up.
_MAX_UNSENT_BYTES = 16 * MAX_FRAME_BYTES
_LIBRARY_LOG = logging.getLogger("uvicorn.error")


class WriteRounds:
    """Puts writing off until the loop's next turn, so that one frame holds all that one caused."""

    def __init__(self) -> None:
        self._due: list[Callable[[], None]] = []

    def add(self, write: Callable[[], None]) -> None:
        """`write` must not raise."""
        if not self._due:
            asyncio.get_running_loop().call_soon(self._run)
        self._due.append(write)

    def _run(self) -> None:
        due, self._due = self._due, []
        for write in due:
            write()


class WebSocket(asyncio.Protocol, ABC):
    """A subclass is given to uvicorn as its `ws`. It sends only while `writable`."""

    __slots__ = (
        "_connections",
        "_fragments",
        "_is_text",
        "_paused",
        "_ping",
        "_protocol",
        "_serving",
        "_shaken",
        "_timer",
        "transport",
        "writable",
    )
    transport: asyncio.Transport

    def __init__(self, server_state: ServerState, **_: object) -> None:
        self.writable = False
        self._connections: set[Any] = server_state.connections
        self._protocol = Protocol(SERVER, max_size=MAX_TRANSPORT_BYTES, logger=_LIBRARY_LOG)
        self._shaken = self._serving = self._paused = self._is_text = False
        self._fragments: list[bytes] = []
        self._ping = b""
        self._timer: asyncio.TimerHandle | None = None

    @abstractmethod
    def answer(self, request: Request, acceptance: Response) -> Response:
        """The answer to a well-formed handshake: `acceptance`, perhaps amended, or a refusal."""

    @abstractmethod
    def opened(self, request: Request, peer: str) -> None: ...

    @abstractmethod
    def receive(self, message: bytes | str) -> None: ...

    @abstractmethod
    def write(self) -> None:
        """There is room again."""

    @abstractmethod
    def closed(self) -> None:
        """Called once if `opened` was. While a slow client has bytes to read, it is put off."""

    def send(self, message: bytes, *, is_text: bool = False) -> None:
        if is_text:
            self._protocol.send_text(message)
        else:
            self._protocol.send_binary(message)
        self._send_pending()

    def close(self, code: int, reason: str = "") -> None:
        """Begin the closing handshake. Dropping the line now could lose what was just sent."""
        self.writable = False
        self._protocol.send_close(code, reason)
        self._send_pending()
        self._set_timer(CLOSE_WAIT_S, self._hang_up)
        self._stop_serving()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self.transport = transport
        self._connections.add(self)

    def connection_lost(self, _: Exception | None) -> None:
        self.writable = False
        self._connections.discard(self)
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
        # Both refer back to the protocol, which would then wait for the cycle collector.
        self._protocol.parser.close()
        self._protocol.parser_exc = None
        self._stop_serving()

    def pause_writing(self) -> None:
        self._paused, self.writable = True, False

    def resume_writing(self) -> None:
        self._paused = False
        if self._serving and self._protocol.state is OPEN and not self.transport.is_closing():
            self.writable = True
            self.write()

    def shutdown(self) -> None:
        """uvicorn is stopping."""
        self._fail(CloseCode.SERVICE_RESTART)

    def data_received(self, data: bytes) -> None:
        if not self._shaken:
            self._shake_hands(data)
            return
        protocol = self._protocol
        protocol.receive_data(data)
        if protocol.state is not OPEN:
            self.writable = False
        for frame in protocol.events_received():
            if self._serving and isinstance(frame, Frame):
                self._take(frame)
        if protocol.writes:
            self._send_pending()
            if protocol.eof_sent:
                self._hang_up()
            elif self.transport.get_write_buffer_size() > _MAX_UNSENT_BYTES:
                self._drop()

    def _shake_hands(self, head: bytes) -> None:
        """uvicorn passes the whole head at once. Its parser is not kept, as that would keep it."""
        self._shaken = True
        handshake = ServerProtocol(logger=_LIBRARY_LOG)
        handshake.receive_data(head)
        handshake.parser.close()
        request = next(iter(handshake.events_received()), None)
        if not isinstance(request, Request):
            too_long = b"".join(handshake.data_to_send())
            self._turn_away(too_long or handshake.reject(400, "Not a handshake.\n").serialize())
            return
        response = handshake.accept(request)
        if response.status_code == 101:
            response = self.answer(request, response)
        if response.status_code != 101:
            self._turn_away(response.serialize())
            return
        self._serving = self.writable = True
        self.transport.write(response.serialize())
        self._set_timer(PING_INTERVAL_S, self._send_ping)
        self.opened(request, (self.transport.get_extra_info("peername") or [""])[0])

    def _turn_away(self, response: bytes) -> None:
        self.transport.write(response)
        self.transport.close()

    def _take(self, frame: Frame) -> None:
        opcode = frame.opcode
        if opcode is Opcode.BINARY and frame.fin:
            self.receive(bytes(frame.data))
        elif opcode in (Opcode.BINARY, Opcode.TEXT, Opcode.CONT):
            self._gather(frame)
        elif opcode is Opcode.PONG and self._ping and frame.data == self._ping:
            self._ping = b""
            self._set_timer(PING_INTERVAL_S, self._send_ping)

    def _gather(self, frame: Frame) -> None:
        if frame.opcode is not Opcode.CONT:
            self._is_text = frame.opcode is Opcode.TEXT
        self._fragments.append(bytes(frame.data))
        if len(self._fragments) > MAX_FRAGMENTS:
            self._drop()
        elif frame.fin:
            data, self._fragments = b"".join(self._fragments), []
            try:
                message = data.decode() if self._is_text else data
            except UnicodeDecodeError:
                self._fail(CloseCode.INVALID_DATA)
                self._stop_serving()
            else:
                self.receive(message)

    def _send_ping(self) -> None:
        self._ping = os.urandom(4)  # So that a client must read in order to answer.
        self._protocol.send_ping(self._ping)
        self._send_pending()
        self._set_timer(PONG_WAIT_S, self._miss_pong)

    def _miss_pong(self) -> None:
        self._fail(CloseCode.INTERNAL_ERROR, "keepalive ping timeout")

    def _set_timer(self, delay_s: float, then: Callable[[], None]) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(delay_s, then)

    def _send_pending(self) -> None:
        data = b"".join(self._protocol.data_to_send())
        if not self.transport.is_closing():
            self.transport.write(data)

    def _fail(self, code: CloseCode, reason: str = "") -> None:
        self._protocol.fail(code, reason)
        self._send_pending()
        self._hang_up()

    def _hang_up(self) -> None:
        self.writable = False
        self.transport.close()
        if not self._paused:
            self._stop_serving()

    def _drop(self) -> None:
        self.writable = False
        self.transport.abort()
        self._stop_serving()

    def _stop_serving(self) -> None:
        if self._serving:
            self._serving = False
            self.closed()
