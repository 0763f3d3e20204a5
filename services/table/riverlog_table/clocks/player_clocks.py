"""Keeps one table's clocks from running while players cannot know of them, or cannot answer."""

from riverlog.cardroom.state import Prompt
from riverlog.cardroom.table import Table
from riverlog.v1.events_pb2 import Event
from riverlog_table.clocks.outages import LATE_MS, Outages

_REST_MS = 2_000
"""Between two restarts, which add to the load that may be their cause."""
_TURNS_TO_COME_BACK = 2
"""After a recovery or a restore, players have this many whole turns to sign in again."""


class PlayerClocks:
    def __init__(self, table: Table, now_ms: int) -> None:
        self.restart_at_ms = 0
        """If set, the clocks stand still until then, and then start afresh."""
        self._table = table
        self._restarted_ms = 0
        self._heard_ms = now_ms
        self._coming_back_ms = 0
        """When an outage last ended that had kept players from coming back."""
        self._untold_seq = 0
        self._untold_ms = 0
        """When the oldest step was made that has not reached both the log and NATS."""

    def advance(self, outages: Outages, restored_ms: int, now_ms: int) -> list[Event]:
        """Before each input: tell the table how far its clocks have run, and restart any owed."""
        table = self._table
        heard_ms = table.heard_ms = self._heard(outages)
        if 0 < self.restart_at_ms <= now_ms or self._outage_lasts(heard_ms, now_ms):
            self.note_restart(outages, restored_ms, now_ms)
            return table.restart_clocks(now_ms)
        self._heard_ms = max(self._heard_ms, heard_ms)
        if now_ms < self._back_by_ms(restored_ms) and self._some_clock_ended(0, now_ms):
            return table.restart_clocks(now_ms)
        if self._seat_lacked_its_service(outages, now_ms):
            return table.restart_seat_clocks(now_ms)
        return []

    def note_restart(self, outages: Outages, restored_ms: int, now_ms: int) -> None:
        """Instead of `advance`, before an input that itself restarts the clocks."""
        self._table.heard_ms = self._heard(outages)
        self._restarted_ms = now_ms
        if self.restart_at_ms <= now_ms:
            self.restart_at_ms = 0
        if self._heard_ms < self._back_by_ms(restored_ms):
            self._coming_back_ms = now_ms

    def hold_until(self, time_ms: int) -> None:
        self.restart_at_ms = max(self.restart_at_ms, time_ms, self._restarted_ms + _REST_MS)

    def note_step(self, now_ms: int) -> None:
        if not self._untold_ms:
            self._untold_seq, self._untold_ms = self._table.state.seq, now_ms

    def note_published(self, seq: int, now_ms: int) -> bool:
        """Say whether that was so late that the clocks must start afresh."""
        if not self._untold_ms or seq < self._untold_seq:
            return False
        state = self._table.state
        late = now_ms - self._untold_ms > min(LATE_MS, state.settings.timing.turn_ms // 4)
        self._untold_seq, self._untold_ms = state.seq, now_ms if seq < state.seq else 0
        return late

    def _heard(self, outages: Outages) -> int:
        if self.restart_at_ms:
            return 0
        return min(outages.heard_ms, self._untold_ms) if self._untold_ms else outages.heard_ms

    def _outage_lasts(self, heard_ms: int, now_ms: int) -> bool:
        """Past the end of a clock, which should not be seen to stand at zero."""
        long_enough = now_ms - max(heard_ms, self._restarted_ms) > LATE_MS
        return long_enough and self._some_clock_ended(heard_ms, now_ms)

    def _some_clock_ended(self, after_ms: int, now_ms: int) -> bool:
        state = self._table.state
        deadlines, hand = state.seat_deadlines_ms(), state.live_hand
        if hand is not None and hand.turn is not None:
            deadlines.append(hand.turn.deadline_ms)  # So that the time bank is not charged either.
        return any(after_ms < deadline <= now_ms for deadline in deadlines)

    def _back_by_ms(self, restored_ms: int) -> int:
        state = self._table.state
        since_ms = max(restored_ms, state.recovery.time_ms if state.recovery else 0)
        if not since_ms:
            return 0
        timing = state.settings.timing
        length_ms = _TURNS_TO_COME_BACK * (timing.turn_ms + timing.time_bank_ms)
        return max(since_ms, self._coming_back_ms) + length_ms

    def _seat_lacked_its_service(self, outages: Outages, now_ms: int) -> bool:
        """Whether a seat offer or a seat's hold is at its end, and the lobby or wallet was away."""
        state = self._table.state
        for waiter in state.waiting.values():
            began_ms = waiter.deadline_ms - state.settings.timing.seat_offer_ms
            if 0 < waiter.deadline_ms <= now_ms and began_ms < outages.lobby_away_ms:
                return True
        for seat in state.seats.values():
            if seat.prompt is Prompt.ACCEPTED and seat.prompt_deadline_ms <= now_ms:
                began_ms = seat.prompt_deadline_ms - state.settings.timing.top_up_hold_ms
                if began_ms < outages.wallet_away_ms:
                    return True
        return False
