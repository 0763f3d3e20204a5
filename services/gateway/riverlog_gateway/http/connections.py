"""uvicorn's HTTP protocol, with the bounds that it lacks: on a request's size and time to arrive.

The parser is h11, as uvicorn's faster one drops the body of a request that offers to upgrade to
HTTP/2, which `curl --http2` does.
"""

import asyncio
from http import HTTPStatus

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

MAX_HEAD_BYTES = 32 * 1024
MAX_READ_BYTES = 1024 * 1024
"""Of a body that was refused, this much is thrown away so that the connection can go on."""

# Closing on unread bytes resets the connection, so the client gets time to read its refusal first.
_LINGER_S = 1.0


class BoundedHttp(H11Protocol):
    _deadline: asyncio.TimerHandle | None = None
    _read_bytes = 0
    _given_up = False

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_clock()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_clock()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._read_bytes += len(data)
        super().data_received(data)

    def handle_events(self) -> None:
        super().handle_events()
        if self._given_up:
            return
        if not self._is_arriving():
            self._stop_clock()
            self._read_bytes = 0
            if self.conn.their_state is h11.IDLE:
                self._start_clock()
        elif self._read_bytes > MAX_READ_BYTES:
            self._give_up(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The body is too large.")
        else:
            self._start_clock()

    def send_400_response(self, msg: str) -> None:
        message = (
            f"This is not HTTP/1.1, or its path and headers are over {MAX_HEAD_BYTES:,} bytes."
        )
        self._give_up(HTTPStatus.BAD_REQUEST, message)

    def shutdown(self) -> None:
        if not self._given_up and not self.transport.is_closing():
            super().shutdown()

    def _is_arriving(self) -> bool:
        """Whether part of a request has come, and the rest has not."""
        if self not in self.connections:  # It has become a WebSocket.
            return False
        if self.conn.their_state is h11.IDLE:
            return bool(self.conn.trailing_data[0])
        return self.conn.their_state is h11.SEND_BODY

    def _start_clock(self) -> None:
        if self._deadline is None:
            self._deadline = self.loop.call_later(self.timeout_keep_alive, self._time_out)

    def _stop_clock(self) -> None:
        if self._deadline is not None:
            self._deadline.cancel()
            self._deadline = None

    def _time_out(self) -> None:
        if self._is_arriving():
            message = f"A request must arrive whole within {self.timeout_keep_alive:g} seconds."
            self._give_up(HTTPStatus.REQUEST_TIMEOUT, message)
        else:
            self.transport.close()

    def _give_up(self, status: HTTPStatus, message: str) -> None:
        self._stop_clock()
        self._given_up = True
        if self.transport.is_closing():
            return
        self.flow.pause_reading()
        self._deadline = self.loop.call_later(_LINGER_S, self.transport.abort)
        if self.cycle is not None:
            self.cycle.disconnected = True
            self.cycle.message_event.set()
        if self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            head = (
                f"HTTP/1.1 {status.value} {status.phrase}\r\nconnection: close\r\n"
                f"content-type: text/plain\r\ncontent-length: {len(message) + 1}"
            )
            self.transport.write(f"{head}\r\n\r\n{message}\n".encode())
