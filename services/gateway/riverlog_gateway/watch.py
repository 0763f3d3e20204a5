"""One viewer's watch of one table: how far it has got, and the answers that wait for it."""

import asyncio
from collections.abc import Callable

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog_gateway.outlet import Outlet, fell_behind

MAX_ANSWER_WAIT_S = 2.0


def _nothing() -> None:
    pass


class Watch:
    __slots__ = ("_answers", "_timer", "ended", "on_end", "outlet", "player_id", "release", "seq")

    def __init__(self, player_id: str, outlet: Outlet, on_end: Callable[[Refusal], None]) -> None:
        self.player_id = player_id
        self.outlet = outlet
        self.on_end = on_end
        self.release: Callable[[], None] = _nothing
        """Takes the watch out of its audience."""
        self.seq = 0
        """The last sequence number put in the outlet."""
        self.ended = False
        self._answers: list[tuple[int, Callable[[], None]]] = []
        self._timer: asyncio.TimerHandle | None = None

    def send(self, part: bytes, last_seq: int, closed: bool) -> None:
        outlet = self.outlet
        if outlet.backlog_bytes > outlet.max_backlog_bytes:
            self.end(fell_behind(outlet.max_backlog_bytes))
            return
        outlet.put(part)
        self.seq = last_seq
        if closed:
            self.end(Refusal(errors_pb2.REASON_TABLE_CLOSED, "The table has closed."))
        elif self._answers:
            self._answer(last_seq)

    def answer_after(self, seq: int, answer: Callable[[], None]) -> None:
        """Call `answer` when update `seq` has been sent, or the wait for it has been too long."""
        self._answers.append((seq, answer))
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(MAX_ANSWER_WAIT_S, self._answer)

    def stop(self) -> None:
        """End the watch without a word."""
        if not self.ended:
            self.ended = True
            self.release()
            self.release = _nothing  # It refers to this watch, and a cycle would outlive it.
            self._answer()

    def end(self, refusal: Refusal) -> None:
        if not self.ended:
            self.stop()
            self.on_end(refusal)

    def _answer(self, up_to_seq: float = float("inf")) -> None:
        waiting = self._answers
        self._answers = [(seq, answer) for seq, answer in waiting if seq > up_to_seq]
        if not self._answers and self._timer is not None:
            self._timer.cancel()
            self._timer = None
        for seq, answer in waiting:
            if seq <= up_to_seq:
                answer()
