"""Keeps one table's clocks from running while players cannot know of them, or cannot answer."""

from riverlog.cardroom.state import Prompt
from riverlog.cardroom.table import Table
from riverlog_table.outages import LATE_MS, Outages

_CUT_OFF_MS = 500
"""A gateway repeats that it is cut off more often than this."""
_REST_MS = 2_000
"""Between two restarts for slowness, which add to the load that causes it."""


class PlayerClocks:
    def __init__(self, table: Table) -> None:
        self.restart_at_ms = 0
        """If set, the clocks stand still until then, and then start afresh."""
        self._table = table
        self._restarted_ms = 0
        self._untold_seq = 0
        self._untold_ms = 0
        """When the oldest step was made that has not reached both the log and NATS."""

    def heard_ms(self, gateways_heard_ms: int) -> int:
        if self.restart_at_ms:
            return 0
        return min(gateways_heard_ms, self._untold_ms) if self._untold_ms else gateways_heard_ms

    def must_restart(self, heard_ms: int, now_ms: int) -> bool:
        """After an outage, and also during one that lasts, so that no clock is seen at zero."""
        if 0 < self.restart_at_ms <= now_ms:
            return True
        if now_ms - max(heard_ms, self._restarted_ms) <= LATE_MS:
            return False
        deadlines, hand = self._table.players_deadlines_ms(), self._table.state.live_hand
        if hand is not None and hand.turn is not None:
            deadlines.append(hand.turn.deadline_ms)  # Nor is the time bank charged for it.
        return any(heard_ms < deadline <= now_ms for deadline in deadlines)

    def must_restart_seats(self, outages: Outages, now_ms: int) -> bool:
        """Whether a seat offer or a seat's hold is at its end, and lacked its service meanwhile."""
        state = self._table.state
        offer_ms, hold_ms = (
            state.settings.timing.seat_offer_ms,
            state.settings.timing.top_up_hold_ms,
        )
        return any(
            0 < waiter.deadline_ms <= now_ms
            and waiter.deadline_ms - offer_ms < outages.lobby_away_ms
            for waiter in state.waiting.values()
        ) or any(
            seat.prompt is Prompt.ACCEPTED
            and seat.prompt_deadline_ms <= now_ms
            and seat.prompt_deadline_ms - hold_ms < outages.wallet_away_ms
            for seat in state.seats.values()
        )

    def note_restart(self, now_ms: int) -> None:
        self._restarted_ms = now_ms
        if self.restart_at_ms <= now_ms:
            self.restart_at_ms = 0

    def note_cut_off(self, now_ms: int) -> None:
        self.restart_at_ms = max(self.restart_at_ms, now_ms + _CUT_OFF_MS)

    def note_step(self, now_ms: int) -> None:
        if not self._untold_ms:
            self._untold_seq, self._untold_ms = self._table.state.seq, now_ms

    def note_published(self, seq: int, now_ms: int) -> bool:
        """Say whether that was so late that the clocks are to start afresh."""
        if not self._untold_ms or seq < self._untold_seq:
            return False
        state = self._table.state
        late = now_ms - self._untold_ms > min(LATE_MS, state.settings.timing.turn_ms // 4)
        if late:
            self.restart_at_ms = max(self.restart_at_ms, now_ms, self._restarted_ms + _REST_MS)
        self._untold_seq, self._untold_ms = state.seq, now_ms if seq < state.seq else 0
        return late
