"""The levels and breaks, what stops them, and the terms that the tables play by."""

from riverlog.errors import Refusal
from riverlog.tournament.levels import level_at
from riverlog.tournament.rules.steps import Step
from riverlog.tournament.state import TournamentState
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import game_pb2 as game
from riverlog.v1 import tournament_events_pb2 as tev
from riverlog.v1.events_pb2 import Directive, Terms
from riverlog.v1.tournament_events_pb2 import TournamentEvent


def tournament_over() -> Refusal:
    return Refusal(reasons.REASON_TOURNAMENT_OVER, "The tournament has ended.")


def pause(state: TournamentState, order: tev.TournamentPaused) -> list[TournamentEvent]:
    if order.command_id and order.command_id in state.pause_ids:
        return []
    if state.ending:
        raise tournament_over()
    return [] if order.paused == state.paused else [TournamentEvent(pause_ordered=order)]


def put_back(state: TournamentState, lost: tev.ClockPutBack) -> list[TournamentEvent]:
    """A break ends when players were told that it would."""
    counts = state.clock_runs and not state.on_break and lost.lost_ms > 0
    return [TournamentEvent(clock_put_back=lost)] if counts else []


def due_level(state: TournamentState, now_ms: int) -> list[TournamentEvent]:
    if not state.clock_runs or now_ms < state.ends_ms:
        return []
    on_break = not state.on_break and level_at(state.plan, state.level).break_ms > 0
    began = tev.LevelBegan(level=state.level + (not on_break), on_break=on_break)
    return [TournamentEvent(level_began=began)]


def halt_of(state: TournamentState) -> game.Halt.ValueType:
    if state.stopped_ms:
        return game.HALT_PAUSE
    if state.on_break:
        return game.HALT_BREAK
    return game.HALT_HAND_FOR_HAND if state.hand_for_hand else game.HALT_UNSPECIFIED


def due_terms(state: TournamentState) -> list[TournamentEvent]:
    halt = halt_of(state)
    if (state.level, halt) == (state.terms.level, state.terms.halt):
        return []
    level = level_at(state.plan, state.level)
    terms = Terms(
        level=state.level,
        small_blind=level.small_blind,
        big_blind=level.big_blind,
        ante=level.ante,
        halt=halt,
    )
    step = Step(state, TournamentEvent(terms_set=terms))
    for table in state.tables.values():
        if table.keep != 0:
            step.direct(table.id, Directive(terms=terms))
    return step.events
