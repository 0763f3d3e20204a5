"""The tournament as a whole: its start, its clock, its prizes and its end."""

from riverlog.cardroom.evolve.checks import require
from riverlog.tournament.levels import level_at
from riverlog.tournament.prizes import pool_of
from riverlog.tournament.state import Entry, TournamentState
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.events_pb2 import Entrant
from riverlog.v1.tournament_events_pb2 import TournamentEvent

_PAUSE_IDS_KEPT = 32


def follow_stops(state: TournamentState, now_ms: int) -> None:
    """Stop the clock for a pause or for maintenance, or give it the time back."""
    stopped = state.paused or bool(state.in_maintenance)
    if state.started_ms and stopped and not state.stopped_ms:
        state.stopped_ms = now_ms
    elif state.stopped_ms and not stopped:
        state.ends_ms, state.stopped_ms = state.ends_ms + now_ms - state.stopped_ms, 0


def give_chips(state: TournamentState, entry: Entry, *, late: bool) -> None:
    entry.status = pb.ENTRY_STATUS_PLAYING
    state.waiting[entry.id] = Entrant(
        entry_id=entry.id,
        player_id=entry.player_id,
        stack=entry.stack,
        time_bank_ms=state.plan.pace.time_bank_ms,
        just_moved=late,
    )


def _announced(state: TournamentState, event: TournamentEvent) -> None:
    plan = event.announced.plan
    require(plan.levels and 2 <= plan.seats < len(state.by_size), "the plan is not complete")
    state.announced, state.announced_ms = event.announced, event.time_ms


def _started(state: TournamentState, event: TournamentEvent) -> None:
    require(not state.started_ms and state.counted >= 2, "the tournament cannot start")
    state.started_ms = event.time_ms
    state.ends_ms = event.time_ms + state.plan.pace.call_ms + state.plan.levels[0].length_ms
    for entry in state.entries.values():
        if entry.status == pb.ENTRY_STATUS_ENTERED:
            give_chips(state, entry, late=False)


def _entry_closed(state: TournamentState, event: TournamentEvent) -> None:
    prizes, pool = list(event.entry_closed.prizes), pool_of(state.plan, state.counted)
    require(state.started_ms and not state.prizes, "entry closed at the wrong time")
    require(sum(prizes) == pool and min(prizes) >= 0, "the prizes are not the pool")
    state.prizes = prizes
    state.guarantee_unused -= pool - state.plan.buy_in * state.counted


def _pause_ordered(state: TournamentState, event: TournamentEvent) -> None:
    state.paused = event.pause_ordered.paused
    state.pause_ids = [*state.pause_ids, event.pause_ordered.command_id][-_PAUSE_IDS_KEPT:]
    follow_stops(state, event.time_ms)


def _cancel_ordered(state: TournamentState, event: TournamentEvent) -> None:
    require(event.cancel_ordered.cancellation and not state.ending, "there is nothing to cancel")
    state.cancellation = event.cancel_ordered.cancellation


def _level_began(state: TournamentState, event: TournamentEvent) -> None:
    began = event.level_began
    require(began.level == state.level + (not began.on_break), "a level was skipped")
    level = level_at(state.plan, began.level)
    state.level, state.on_break = began.level, began.on_break
    state.ends_ms = event.time_ms + (level.break_ms if began.on_break else level.length_ms)


def _clock_put_back(state: TournamentState, event: TournamentEvent) -> None:
    state.ends_ms += event.clock_put_back.lost_ms


def _terms_set(state: TournamentState, event: TournamentEvent) -> None:
    state.terms = event.terms_set


def _cut_set(state: TournamentState, event: TournamentEvent) -> None:
    state.cut_ms, state.cut_set_ms = event.cut_set.time_ms, event.time_ms


def _placed(state: TournamentState, event: TournamentEvent) -> None:
    placed, outs = event.placed, state.outs
    entry = state.entries[placed.entry_id]
    require(not entry.final, "an entry was placed twice, or after its refund")
    if state.placed < len(outs):
        require(not entry.stack, "an entry with chips was placed before those who are out")
        state.floor_ms = max(state.floor_ms, outs[state.placed].time_ms + 1)
    entry.status = pb.ENTRY_STATUS_PLACED if placed.place else pb.ENTRY_STATUS_SHARED_OUT
    entry.place, entry.prize, entry.final = placed.place, placed.prize, True
    state.placed += 1
    state.touched[entry.id] = None
    if state.placed >= len(outs) or outs[state.placed].time_ms > state.cut_ms:
        state.cut_ms = 0


def _ended(state: TournamentState, event: TournamentEvent) -> None:
    require(not (state.tables or state.holds), "the tournament ended with a table or a hold open")
    require(state.placed == state.counted, "the tournament ended with an entry not placed")
    require(not state.pool_balance, "the tournament ended with WIN in its pool")
    state.ended_ms = event.time_ms


def _successor_opened(state: TournamentState, event: TournamentEvent) -> None:
    state.successor_id = event.successor_opened.tournament_id


EVOLVERS = {
    "announced": _announced,
    "started": _started,
    "entry_closed": _entry_closed,
    "pause_ordered": _pause_ordered,
    "cancel_ordered": _cancel_ordered,
    "level_began": _level_began,
    "clock_put_back": _clock_put_back,
    "terms_set": _terms_set,
    "cut_set": _cut_set,
    "placed": _placed,
    "ended": _ended,
    "successor_opened": _successor_opened,
}
