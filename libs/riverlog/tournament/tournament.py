"""A tournament at work: something comes in, and the events that follow go out.

Whatever comes in is put as the event that would record it. `decide` judges that, and `due` says
what the tournament must do by itself; neither changes the state. A `Tournament` applies their
events with `evolve`, and asks `due` again until it waits for somebody.
"""

from collections.abc import Callable

from riverlog.tournament.evolve import evolve
from riverlog.tournament.rules import clock, entries, places, seating, series
from riverlog.tournament.state import TournamentState
from riverlog.v1.tournament_events_pb2 import TournamentEvent


def decide(
    state: TournamentState, asked: TournamentEvent, now_ms: int
) -> list[TournamentEvent] | None:
    """The events that an input causes: none for a repeat, and None if it is no kind of input.

    Raises `Refusal`.
    """
    match asked.WhichOneof("kind"):
        case "heard":
            table = state.tables.get(asked.heard.table_id)
            return [asked] if table and asked.heard.report.number == table.heard + 1 else []
        case "announced":
            return [] if state.seq else [asked]
        case "entry_requested":
            return entries.enter(state, asked.entry_requested, now_ms)
        case "entry_withdrawn":
            return entries.withdraw(state, asked.entry_withdrawn)
        case "hold_answered":
            return entries.hold_answered(state, asked.hold_answered)
        case "records_applied":
            return [asked] if asked.records_applied.ledger_number in state.records else []
        case "pause_ordered":
            return clock.pause(state, asked.pause_ordered)
        case "clock_put_back":
            return clock.put_back(state, asked.clock_put_back)
        case "cancel_ordered" if asked.cancel_ordered.by.operator_id:
            return places.cancel(state, asked.cancel_ordered)
        case "successor_opened":
            return series.successor_opened(state)
    return None


def due(
    state: TournamentState, entropy: Callable[[int], bytes], now_ms: int
) -> list[TournamentEvent]:
    """The tournament's own next step, if it has one."""
    if state.ended_ms or not state.seq:
        return []
    if state.ending:
        return places.due_to_end(state)
    if not state.started_ms:
        return entries.due_before_start(state, now_ms)
    return (
        entries.due_to_close_entry(state)
        or clock.due_level(state, now_ms)
        or seating.due_hand_for_hand(state)
        or clock.due_terms(state)
        or seating.due_seating(state, entropy, now_ms)
        or places.due_places(state, now_ms)
        or seating.due_round(state)
    )


class Tournament:
    """Every method takes the time, and returns the events that it has applied to `state`."""

    def __init__(self, state: TournamentState, entropy: Callable[[int], bytes]) -> None:
        self.state = state
        self._entropy = entropy

    def take(self, asked: TournamentEvent, now_ms: int) -> list[TournamentEvent]:
        """Raises `Refusal`, and then nothing has changed."""
        now_ms = max(now_ms, self.state.time_ms)
        return self._apply(decide(self.state, asked, now_ms) or [], now_ms) + self.tick(now_ms)

    def tick(self, now_ms: int) -> list[TournamentEvent]:
        """Do all that is due."""
        now_ms, applied = max(now_ms, self.state.time_ms), []
        while events := due(self.state, self._entropy, now_ms):
            applied += self._apply(events, now_ms)
        return applied

    def next_deadline_ms(self, now_ms: int) -> int | None:
        """When `tick` may next have work, given that all that was due at `now_ms` is done."""
        state = self.state
        if state.started_ms:
            deadlines = [state.ends_ms if state.clock_runs else 0, places.next_cut_ms(state)]
        else:
            deadlines = [entries.start_deadline_ms(state)]
        coming = [each for each in deadlines if each > now_ms and not state.ending]
        return min(coming, default=None)

    def _apply(self, events: list[TournamentEvent], now_ms: int) -> list[TournamentEvent]:
        state = self.state
        for event in events:
            event.tournament_id, event.seq, event.time_ms = state.id, state.seq + 1, now_ms
            evolve(state, event)
        return events
