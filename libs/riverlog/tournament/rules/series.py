"""The next tournament of a series, which opens when this one starts."""

from riverlog.tournament.state import TournamentState, derived_id
from riverlog.v1 import tournament_events_pb2 as tev
from riverlog.v1.tournament_events_pb2 import TournamentEvent
from riverlog.v1.tournament_pb2 import CANCELLATION_TOO_FEW_ENTRIES


def successor_id(state: TournamentState) -> str:
    return derived_id(state.id, "next")


def owed_successor(state: TournamentState) -> tev.Announced | None:
    """One that an operator calls off before its start, or that lacks its guarantee, has none."""
    plan, too_few = state.plan, state.cancellation == CANCELLATION_TOO_FEW_ENTRIES
    since_ms = state.started_ms or (state.ended_ms if too_few else 0)
    repeats = plan.repeat_ms > 0 if plan.starts_ms else not plan.once
    if state.successor_id or not (since_ms and repeats):
        return None
    announced = tev.Announced()
    announced.CopyFrom(state.announced)
    announced.predecessor_id = state.id
    if plan.starts_ms:  # Any times that have passed meanwhile are left out.
        missed = (since_ms - plan.starts_ms) // plan.repeat_ms
        announced.plan.starts_ms += (missed + 1) * plan.repeat_ms
    return announced


def successor_opened(state: TournamentState) -> list[TournamentEvent]:
    opened = tev.SuccessorOpened(tournament_id=successor_id(state))
    return [TournamentEvent(successor_opened=opened)] if owed_successor(state) else []
