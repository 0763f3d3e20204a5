"""Places and prizes, and how a tournament ends: with a winner, or called off.

Tables are heard in any order, so somebody who went out earlier may be heard of later. A place is
therefore final only after a cut: every table has been heard past the time of that exit.
"""

from itertools import groupby, takewhile

from riverlog.errors import Refusal
from riverlog.tournament.prizes import share_out
from riverlog.tournament.rules.clock import tournament_over
from riverlog.tournament.rules.entries import cost_of
from riverlog.tournament.rules.steps import Step
from riverlog.tournament.state import Entry, TournamentState
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import tournament_events_pb2 as tev
from riverlog.v1.events_pb2 import Directive
from riverlog.v1.tournament_events_pb2 import MoneyMoved, TournamentEvent

_CUT_SPACING_MS = 25
"""For each table that a cut must mark, so that marks cost a large field no more than a small."""


def cancel(state: TournamentState, order: tev.CancelOrdered) -> list[TournamentEvent]:
    if state.cancellation:
        return []
    if state.ending:
        raise tournament_over()
    by_its_host = state.announced.invitation_hash and (
        order.by.operator_id == state.announced.creator_id
    )
    if by_its_host and state.started_ms:
        message = "The tournament has started, so only an operator can call it off."
        raise Refusal(reasons.REASON_TOURNAMENT_STARTED, message)
    return [TournamentEvent(cancel_ordered=order)]


def next_cut_ms(state: TournamentState) -> int:
    """When a cut is due, or 0 if none is wanted."""
    if not state.prizes or state.cut_ms or state.round_ms or state.placed == len(state.outs):
        return 0
    return state.cut_set_ms + _CUT_SPACING_MS * max(len(state.tables) - 1, 0) or 1


def due_places(state: TournamentState, now_ms: int) -> list[TournamentEvent]:
    if state.cut_ms:
        return [] if state.awaited else _place_outs(Step(state), state, state.cut_ms).events
    if not 0 < next_cut_ms(state) <= now_ms:
        return []
    cut_ms = state.outs[-1].time_ms
    step = Step(state, TournamentEvent(cut_set=tev.CutSet(time_ms=cut_ms)))
    for table in state.tables.values():
        if table.heard_ms < cut_ms:
            step.direct(table.id, Directive(mark=True))
    return step.events


def due_to_end(state: TournamentState) -> list[TournamentEvent]:
    """The tables close first, and so all that they have played is heard."""
    step = Step(state)
    if state.tables:
        # They are all told together, so the first speaks for the rest.
        if not next(iter(state.tables.values())).closing:
            for table_id in state.tables:
                step.direct(table_id, Directive(close=True))
        return step.events
    if state.placed < len(state.outs):
        return _place_outs(step, state, state.outs[-1].time_ms).events
    if state.placed < state.counted:
        still_in = [entry for entry in state.entries.values() if not entry.final]
        return _pay_those_left(step, state, sorted(still_in, key=lambda each: each.number)).events
    if state.holds or state.awaits_guarantee:
        return []
    step.move(MoneyMoved.KIND_GUARANTEE_RETURNED, state.guarantee_unused)
    step.move(MoneyMoved.KIND_FEES_TAKEN, state.pool_balance - state.guarantee_unused)
    return [*step.events, TournamentEvent(ended=tev.TournamentEnded())]


def _place_outs(step: Step, state: TournamentState, until_ms: int) -> Step:
    outs = takewhile(lambda out: out.time_ms <= until_ms, state.outs[state.placed :])
    worst = state.counted - state.placed
    for _, equal in groupby(outs, key=lambda out: (out.time_ms, out.stack_before)):
        tied = sorted((state.entries[out.entry_id] for out in equal), key=lambda each: each.number)
        best = worst - len(tied) + 1
        total = sum(state.prize_of(place) for place in range(best, worst + 1))
        for entry, prize in zip(tied, share_out(total, [1] * len(tied)), strict=True):
            _place(step, entry, best, prize)
        worst = best - 1
    return step


def _pay_those_left(step: Step, state: TournamentState, still_in: list[Entry]) -> Step:
    plan = state.plan
    if not state.started_ms:
        for entry in still_in:
            step.move(MoneyMoved.KIND_ENTRY_REFUNDED, cost_of(plan), entry.id, entry.player_id)
    elif state.prizes and len(still_in) == 1:
        _place(step, winner := still_in[0], 1, state.prizes[0])
        if state.cancellation:  # The last hand was settled before its table heard of that.
            step.move(MoneyMoved.KIND_FEE_REFUNDED, plan.fee, winner.id, winner.player_id)
    else:
        sure = state.prize_of(len(still_in))
        unpaid = sum(state.prizes[: len(still_in)]) if state.prizes else plan.buy_in * state.counted
        shares = share_out(unpaid - sure * len(still_in), [entry.stack for entry in still_in])
        for entry, share in zip(still_in, shares, strict=True):
            _place(step, entry, 0, sure + share)
            step.move(MoneyMoved.KIND_FEE_REFUNDED, plan.fee, entry.id, entry.player_id)
    return step


def _place(step: Step, entry: Entry, place: int, prize: int) -> None:
    placed = tev.Placed(entry_id=entry.id, place=place, prize=prize)
    step.events.append(TournamentEvent(placed=placed))
    step.move(MoneyMoved.KIND_PRIZE, prize, entry.id, entry.player_id)
