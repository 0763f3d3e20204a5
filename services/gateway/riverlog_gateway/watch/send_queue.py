"""What waits to be written to one stream.

Protobuf merges concatenated messages, so each part is a serialised `PlayResponse`, and the parts
that gather during one write are joined to make the next. `WatchResponse` numbers its fields alike.
"""

import asyncio
from collections import deque

from riverlog.clock import Clock
from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog.v1.table_pb2 import Heartbeat, PlayResponse

MAX_FRAME_BYTES = 512 * 1024
RESERVE_BYTES = 1024 * 1024
"""Room beyond the backlog's bound for answers, and for saying that watches were cut off."""

_END_OF_FRAME = b""


def fell_behind(bound_bytes: int) -> Refusal:
    message = (
        f"Over {bound_bytes:,} bytes were waiting to be read; "
        "watch again after the last sequence number seen."
    )
    return Refusal(errors_pb2.REASON_RESUME, message, limit=bound_bytes)


class SendQueue:
    def __init__(self, max_backlog_bytes: int, heartbeat_s: float, clock: Clock) -> None:
        self.max_backlog_bytes = max_backlog_bytes
        self.backlog_bytes = 0
        self.ended = False
        self.refusal: Refusal | None = None
        self._parts: deque[bytes] = deque()
        self._clock = clock
        self._loop = asyncio.get_running_loop()
        self._waiter: asyncio.Future[None] | None = None
        self._heartbeat_s = heartbeat_s
        self._written_at = self._loop.time()
        self._timer = self._loop.call_later(heartbeat_s, self._beat_if_quiet)
        self.gone: asyncio.Future[None] = self._loop.create_future()
        """Done at the end, even if the writer is stuck on a client that never reads."""

    def put(self, part: bytes) -> None:
        if self.ended:
            return
        self._parts.append(part)
        self.backlog_bytes += len(part)
        if self.backlog_bytes > self.max_backlog_bytes + RESERVE_BYTES:
            self.end(fell_behind(self.max_backlog_bytes + RESERVE_BYTES))
        elif self._waiter is not None:
            self._wake()

    def put_last(self, part: bytes) -> None:
        """Put a part that must end its frame, since a frame keeps no order across fields."""
        self.put(part)
        self.put(_END_OF_FRAME)

    def beat(self) -> None:
        heartbeat = Heartbeat(time_ms=self._clock.now_ms())
        self.put(PlayResponse(heartbeat=heartbeat).SerializeToString())

    def end(self, refusal: Refusal | None = None) -> None:
        """End after what has gathered; or with a refusal, in place of what has gathered."""
        if self.ended:
            return
        self.ended, self.refusal = True, refusal
        if refusal is not None:
            self._parts.clear()
        self._timer.cancel()
        self.gone.set_result(None)
        self._wake()

    async def take(self) -> bytes:
        """The next frame. At the end it is empty, or the refusal is raised."""
        parts = self._parts
        while True:
            if parts:
                if frame := parts.popleft() if len(parts) == 1 else self._join():
                    self.backlog_bytes -= len(frame)
                    self._written_at = self._loop.time()
                    return frame
            elif self.refusal is not None:
                raise self.refusal
            elif self.ended:
                return b""
            else:
                self._waiter = self._loop.create_future()
                await self._waiter

    def _join(self) -> bytes:
        parts = self._parts
        frame = [parts.popleft()]
        size = len(frame[0])
        while parts and frame[-1] and size + len(parts[0]) <= MAX_FRAME_BYTES:
            size += len(parts[0])
            frame.append(parts.popleft())
        return b"".join(frame)

    def _wake(self) -> None:
        waiter, self._waiter = self._waiter, None
        if waiter is not None and not waiter.done():
            waiter.set_result(None)

    def _beat_if_quiet(self) -> None:
        now, due_at = self._loop.time(), self._written_at + self._heartbeat_s
        if due_at <= now + 0.001:
            due_at = now + self._heartbeat_s
            if not self._parts:
                self.beat()
        # Timers on a grid fire together, where ten thousand would each wake the process.
        grid_s = self._heartbeat_s / 200
        self._timer = self._loop.call_at(due_at + -due_at % grid_s, self._beat_if_quiet)
