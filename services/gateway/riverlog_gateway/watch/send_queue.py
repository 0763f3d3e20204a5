"""What waits to be written to one stream.

Protobuf merges concatenated messages, so each part is a serialised `PlayResponse`, and the parts
that gather during one write are joined to make the next. `WatchResponse` numbers its fields alike.
"""

import asyncio
from collections.abc import Callable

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
    """Its one reader either awaits `take`, or calls `next_frame` some time after `on_filled`."""

    __slots__ = (
        "_clock",
        "_heartbeat_s",
        "_loop",
        "_on_filled",
        "_parts",
        "_timer",
        "_waiter",
        "_written_at",
        "backlog_bytes",
        "ended",
        "gone",
        "max_backlog_bytes",
        "refusal",
    )

    def __init__(
        self,
        max_backlog_bytes: int,
        heartbeat_s: float,
        clock: Clock,
        on_filled: Callable[[], None] | None = None,
    ) -> None:
        self.max_backlog_bytes = max_backlog_bytes
        self.backlog_bytes = 0
        self.ended = False
        self.refusal: Refusal | None = None
        self._parts: list[bytes] = []
        self._clock = clock
        self._loop = asyncio.get_running_loop()
        self._on_filled = on_filled
        self._waiter: asyncio.Future[None] | None = None
        self._heartbeat_s = heartbeat_s
        self._written_at = self._loop.time()
        self._timer = self._loop.call_later(heartbeat_s, self._beat_if_quiet)
        self.gone: asyncio.Future[None] = self._loop.create_future()
        """Done at the end, even if the writer is stuck on a client that never reads."""

    def put(self, part: bytes) -> None:
        if self.ended:
            return
        if not self._parts:
            self._wake()
        self._parts.append(part)
        self.backlog_bytes += len(part)
        if self.backlog_bytes > self.max_backlog_bytes + RESERVE_BYTES:
            self.end(fell_behind(self.max_backlog_bytes + RESERVE_BYTES))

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

    def next_frame(self) -> bytes:
        """Empty if nothing waits. After an end with a refusal, that is raised."""
        parts = self._parts
        if not parts:
            if self.refusal is not None:
                raise self.refusal
            return b""
        if self.backlog_bytes <= MAX_FRAME_BYTES and _END_OF_FRAME not in parts:
            frame = b"".join(parts)
            parts.clear()
        else:
            frame = self._cut_frame()
        self.backlog_bytes -= len(frame)
        self._written_at = self._loop.time()
        return frame

    async def take(self) -> bytes:
        """Wait for the next frame. At the end it is empty, or the refusal is raised."""
        while not self._parts and not self.ended:
            self._waiter = self._loop.create_future()
            await self._waiter
        return self.next_frame()

    def _cut_frame(self) -> bytes:
        count = size = 0
        for part in self._parts:
            if count and part and size + len(part) > MAX_FRAME_BYTES:
                break
            count, size = count + 1, size + len(part)
            if not part:
                break
        frame = b"".join(self._parts[:count])
        del self._parts[:count]
        return frame

    def _wake(self) -> None:
        if self._on_filled is not None:
            self._on_filled()
        elif self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    def _beat_if_quiet(self) -> None:
        now, due_at = self._loop.time(), self._written_at + self._heartbeat_s
        if due_at <= now + 0.001:
            due_at = now + self._heartbeat_s
            if not self._parts:
                self.beat()
        # Timers on a grid fire together, where ten thousand would each wake the process.
        grid_s = self._heartbeat_s / 200
        self._timer = self._loop.call_at(due_at + -due_at % grid_s, self._beat_if_quiet)
