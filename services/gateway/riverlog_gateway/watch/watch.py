"""One viewer's watch of one table: how far it has got, and the answers that wait for it."""

import asyncio
from collections.abc import Callable

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog_gateway.watch.send_queue import SendQueue, fell_behind
from riverlog_gateway.watch.tournament_seats import TournamentSeats

MAX_ANSWER_WAIT_S = 2.0


def table_closed() -> Refusal:
    return Refusal(errors_pb2.REASON_TABLE_CLOSED, "The table has closed.")


class Watch:
    __slots__ = (
        "_answers",
        "_release",
        "_report_end",
        "_timer",
        "ended",
        "on_seats",
        "player_id",
        "queue",
        "seq",
    )

    def __init__(
        self,
        player_id: str,
        queue: SendQueue,
        release: Callable[["Watch"], None],
        report_end: Callable[[Refusal], None],
    ) -> None:
        """`release` takes the watch from its table's watchers. `report_end` tells its viewer."""
        self.player_id = player_id
        self.queue = queue
        self._release = release
        self._report_end = report_end
        self.seq = 0
        """The last sequence number put in the queue."""
        self.ended = False
        self.on_seats: Callable[[TournamentSeats], None] | None = None
        """Called when an update of a tournament's table has been put in the queue."""
        self._answers: list[tuple[int, Callable[[], None]]] = []
        self._timer: asyncio.TimerHandle | None = None

    def send(
        self, part: bytes, last_seq: int, closed: bool, seats: TournamentSeats | None = None
    ) -> None:
        queue = self.queue
        if queue.backlog_bytes > queue.max_backlog_bytes:
            self.end(fell_behind(queue.max_backlog_bytes))
            return
        queue.put(part)
        self.seq = last_seq
        if seats and self.on_seats:
            self.on_seats(seats)
        if closed:
            self.end(table_closed())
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
            self._release(self)
            self._answer()

    def end(self, refusal: Refusal) -> None:
        if not self.ended:
            self.stop()
            self._report_end(refusal)

    def _answer(self, up_to_seq: float = float("inf")) -> None:
        waiting = self._answers
        self._answers = [(seq, answer) for seq, answer in waiting if seq > up_to_seq]
        if not self._answers and self._timer is not None:
            self._timer.cancel()
            self._timer = None
        for seq, answer in waiting:
            if seq <= up_to_seq:
                answer()
