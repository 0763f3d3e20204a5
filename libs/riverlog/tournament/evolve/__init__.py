"""How each event changes a tournament. Its owner, loading and audit all run this.

An event that cannot follow from the state raises `BrokenLog`, when it is written and again whenever
it is replayed. Each kind has one function, listed at the foot of `course`, `entries` or `tables`.
"""

from riverlog.cardroom.versions import UnknownEvent
from riverlog.log import BrokenLog
from riverlog.tournament.evolve import course, entries, tables
from riverlog.tournament.state import TournamentState
from riverlog.v1.tournament_events_pb2 import TournamentEvent

_EVOLVERS = {**course.EVOLVERS, **entries.EVOLVERS, **tables.EVOLVERS}


def evolve(state: TournamentState, event: TournamentEvent) -> None:
    """Change the state in place. After a `BrokenLog` the state must be thrown away."""
    if event.seq != state.seq + 1 or event.tournament_id != state.id:
        raise BrokenLog(f"event {event.seq} of {event.tournament_id} cannot follow {state.seq}")
    if (kind := event.WhichOneof("kind")) is None:
        raise UnknownEvent(f"event {event.seq} is of a kind that this release does not know")
    if (kind == "announced") != (state.seq == 0):
        raise BrokenLog("a tournament is announced by its first event, and by no other")
    if event.time_ms < state.time_ms:
        raise BrokenLog("the tournament's time went backwards")
    try:
        _EVOLVERS[kind](state, event)
    except LookupError as error:
        raise BrokenLog(f"{kind} names something that the tournament lacks: {error}") from error
    state.seq, state.time_ms = event.seq, event.time_ms
