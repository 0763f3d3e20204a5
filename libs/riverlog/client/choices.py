"""The player's choice in advance, kept until it is spent, since a table can forget it.

The table must never hold a choice that the program believes gone. So choices go one at a time, one
that has been replaced is not sent again, and one that fails is followed by a withdrawal.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from riverlog.client.stream import PlayStream
from riverlog.client.watch import Watch
from riverlog.errors import Refusal
from riverlog.v1.table_pb2 import CHOICE_UNSPECIFIED, ChooseInAdvance, Command
from riverlog.v1.view_pb2 import SEAT_STATUS_SITTING_OUT, Update

Send = Callable[[Command, Callable[[], bool]], Awaitable[object]]
"""Sends a command until it is answered, or is no longer wanted."""


class Choices:
    def __init__(self, stream: PlayStream, watch: Watch) -> None:
        self._stream = stream
        self._watch = watch
        self._kept: Command | None = None
        self._sending = asyncio.Lock()
        self._resending: asyncio.Task[None] | None = None
        self._recovery_id = ""
        self._sits_out = False

    async def choose(self, ask: ChooseInAdvance, send: Send) -> None:
        self._kept = command = self._command(ask)
        recovery_id = self._watch.recovery_id
        try:
            await self._send(command, send)
        except (Refusal, asyncio.CancelledError) as failure:
            # A refused choice leaves the one before it standing, and an unanswered one may stand.
            if self._kept is command:
                self._kept = self._withdrawal(ask)
                if isinstance(failure, Refusal) and not failure.error.retryable:
                    await self._send_unasked(self._kept)
                else:
                    self.send_again()
            raise
        same_hand = self._watch.recovery_id == recovery_id and not _has_passed(
            ask, self._watch.latest
        )
        if self._kept is None and same_hand:
            # It may have come after the action that seemed to spend it, and so still stand.
            self._kept = self._withdrawal(ask)
            await self._send_unasked(self._kept)

    def follow(self, update: Update) -> None:
        seat, recovery_id = update.own.seat, update.table.recovery.id
        sits_out = any(
            each.seat == seat and each.status == SEAT_STATUS_SITTING_OUT
            for each in update.table.seats
        )
        dropped = recovery_id != self._recovery_id or (sits_out and not self._sits_out)
        self._recovery_id, self._sits_out = recovery_id, sits_out
        if self._kept is None:
            return
        acted = any(happening.acted.seat == seat for happening in update.happenings)
        if dropped or acted or _has_passed(self._kept.choose_in_advance, update):
            self._kept = None
        elif any(happening.HasField("resumed") for happening in update.happenings):
            self.send_again()

    def send_again(self) -> None:
        """The id stays the same, so a choice that was played meanwhile is not played twice."""
        if self._resending is not None:
            self._resending.cancel()
            self._resending = None
        if self._kept is not None and self._watch.ended is None:
            self._resending = self._stream.run_in_background(self._send_unasked(self._kept))

    async def _send(self, command: Command, send: Send) -> None:
        async with self._sending:
            await send(command, lambda: self._kept is command)

    async def _send_unasked(self, command: Command) -> None:
        # If it is refused it has lapsed, and nobody waits to hear of that.
        with contextlib.suppress(Refusal):
            await self._send(command, self._stream.send)

    def _withdrawal(self, ask: ChooseInAdvance) -> Command:
        return self._command(
            ChooseInAdvance(hand_id=ask.hand_id, street=ask.street, choice=CHOICE_UNSPECIFIED)
        )

    def _command(self, ask: ChooseInAdvance) -> Command:
        command_id = self._stream.world.new_command_id()
        return Command(id=command_id, table_id=self._watch.table_id, choose_in_advance=ask)


def _has_passed(ask: ChooseInAdvance, update: Update) -> bool:
    hand = update.table.hand
    return hand.over or (hand.hand_id, hand.street) != (ask.hand_id, ask.street)
