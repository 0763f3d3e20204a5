"""Checks that each of a tournament's events is one that its rules would have written.

The first event of a step says what came in, or else the step was due. The tournament's own code is
run for it, and the events are compared, so there is no second list of conditions to drift.
"""

from collections import deque

from riverlog.errors import Refusal
from riverlog.tournament.evolve import evolve
from riverlog.tournament.state import TournamentState
from riverlog.tournament.tournament import decide, due
from riverlog.v1.tournament_events_pb2 import TournamentEvent

_REASONS = {
    "placed": "the place or the prize is not what the rules give",
    "entry_closed": "the prizes are not what the rules give",
    "money_moved": "the WIN that moves is not what the rules give",
    "directed": "the directive is not what the rules give",
    "level_began": "no such level was due",
}


class Rerun:
    def __init__(self, tournament_id: str) -> None:
        self.state = TournamentState(tournament_id)
        self._rest: deque[TournamentEvent] = deque()
        """What the step in progress has yet to log."""

    def take(self, event: TournamentEvent) -> str | None:
        """Apply the next event, and say what is wrong with it.

        Raises `BrokenLog` if it cannot be applied, and then no later one can be judged.
        """
        try:
            fault = self._fault(event)
        except Refusal as refusal:
            fault = f"the tournament would have refused it ({refusal})"
        except (LookupError, ArithmeticError, ValueError, StopIteration) as error:
            fault = f"the rules cannot follow: {error!r}"
        evolve(self.state, event)
        self.state.touched.clear()
        return fault

    def _fault(self, event: TournamentEvent) -> str | None:
        state, kind, skipped = self.state, event.WhichOneof("kind") or "", []
        if not self._rest:
            step = decide(state, event, event.time_ms)
            if step is None:
                step = due(state, lambda _: event.seats_drawn.seed, event.time_ms)
            else:
                skipped = due(state, bytes, state.time_ms)
            self._rest.extend(step)
        right = self._rest.popleft() if self._rest else TournamentEvent()
        if right.WhichOneof("kind") != kind:
            self._rest.clear()
        elif getattr(right, kind) == getattr(event, kind):
            return f"a {skipped[0].WhichOneof('kind')} is missing here" if skipped else None
        return _REASONS.get(kind, f"this {kind} is not what the rules give")
