"""Entering and withdrawing, the start, and the close of entry."""

from riverlog.cardroom.buy_in_refusals import buy_in_refusal
from riverlog.errors import Refusal
from riverlog.tournament.evolve.entries import RECEIPTS_PER_PLAYER
from riverlog.tournament.prizes import pool_of, prizes_for
from riverlog.tournament.rules.steps import Step
from riverlog.tournament.state import Entry, Player, Receipt, TournamentState
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import tournament_events_pb2 as tev
from riverlog.v1 import tournament_pb2 as pb
from riverlog.v1.tournament_events_pb2 import MoneyMoved, TournamentEvent

MAX_WITHDRAWALS = 10
"""Of one player from one tournament. After so many they cannot enter it again."""
PRIVATE_WAIT_MS = 24 * 60 * 60 * 1000
"""For how long a private sit-and-go waits to fill."""

_MINUTE_MS = 60_000


def cost_of(plan: pb.TournamentPlan) -> int:
    return plan.buy_in + plan.fee


def why_not_enter(state: TournamentState, player_id: str) -> Refusal | None:
    plan, player = state.plan, state.players.get(player_id, Player())
    if (entry := state.entry_of(player_id)) and entry.stack and not entry.final:
        return Refusal(reasons.REASON_ALREADY_ENTERED, "You are in this tournament already.")
    if not state.entry_open:
        return _entry_closed()
    if player_id in state.asking:
        return _pending()
    if player.entries > plan.re_entries:
        message = f"You are out, and this tournament allows {plan.re_entries} more entries in all."
        return Refusal(reasons.REASON_NO_MORE_ENTRIES, message, limit=plan.re_entries)
    if player.withdrawals >= MAX_WITHDRAWALS:
        message = f"You have withdrawn from this tournament {MAX_WITHDRAWALS} times."
        return Refusal(reasons.REASON_TOO_MANY, message, limit=MAX_WITHDRAWALS)
    if state.counted + len(state.holds) >= plan.max_entries:
        message = f"The tournament has its {plan.max_entries:,} entries."
        return Refusal(reasons.REASON_TOURNAMENT_FULL, message, limit=plan.max_entries)
    return None


def enter(state: TournamentState, asked: tev.EntryRequested, now_ms: int) -> list[TournamentEvent]:
    if _receipt_of(state, asked.player_id, asked.command_id, entering=True):
        return []
    if refusal := why_not_enter(state, asked.player_id):
        raise refusal
    own = state.receipts.get(asked.player_id, {})
    if len(own) == RECEIPTS_PER_PLAYER:
        wait_ms = next(iter(own.values())).time_ms + _MINUTE_MS - now_ms
        if wait_ms > 0:
            message = f"You can try {RECEIPTS_PER_PLAYER} times a minute; wait {wait_ms:,} ms."
            raise Refusal(reasons.REASON_RATE_LIMITED, message, limit=wait_ms)
    return [TournamentEvent(entry_requested=asked)]


def outcome_of(state: TournamentState, asked: tev.EntryRequested) -> Entry | None:
    """Of a request that was logged: None while the wallet has yet to answer. Raises `Refusal`."""
    receipt = state.receipts[asked.player_id][asked.command_id]
    if (answer := receipt.answer) is None:
        return None
    if not answer.held:
        raise buy_in_refusal(answer.available, answer.reason)
    if receipt.entry_id not in state.entries:
        raise _entry_closed()
    return state.entries[receipt.entry_id]


def withdraw(state: TournamentState, asked: tev.EntryWithdrawn) -> list[TournamentEvent]:
    if _receipt_of(state, asked.player_id, asked.command_id, entering=False):
        return []
    if asked.player_id in state.asking:
        raise _pending()
    if (entry := state.entry_of(asked.player_id)) is None:
        raise Refusal(reasons.REASON_NOT_ENTERED, "You have no entry in this tournament.")
    if state.started_ms:
        message = "The tournament has started, so no entry can be withdrawn."
        raise Refusal(reasons.REASON_TOURNAMENT_STARTED, message)
    step = Step(state, TournamentEvent(entry_withdrawn=asked))
    cost = cost_of(state.plan)
    return step.move(MoneyMoved.KIND_ENTRY_REFUNDED, cost, entry.id, entry.player_id).events


def hold_answered(state: TournamentState, answer: tev.HoldAnswered) -> list[TournamentEvent]:
    step = Step(state, TournamentEvent(hold_answered=answer))
    if state.awaits_guarantee:
        if not (answer.held or state.cancellation):
            step.events.append(_cancelled(pb.CANCELLATION_GUARANTEE_NOT_COVERED))
    elif (asked := state.holds.get(answer.hold_id)) is None:
        return []
    elif answer.held and (state.started_ms or not state.entry_open):
        kind = MoneyMoved.KIND_ENTRY_TAKEN if state.entry_open else MoneyMoved.KIND_ENTRY_REFUNDED
        step.move(kind, cost_of(state.plan), answer.hold_id, asked.player_id)
    return step.events


def start_deadline_ms(state: TournamentState) -> int:
    """When it starts or is called off, or 0 if it waits for ever."""
    if state.plan.starts_ms or not state.announced.invitation_hash:
        return state.plan.starts_ms
    return state.announced_ms + PRIVATE_WAIT_MS


def due_before_start(state: TournamentState, now_ms: int) -> list[TournamentEvent]:
    plan = state.plan
    if state.paused or state.awaits_guarantee or now_ms < plan.starts_ms:
        return []
    if state.counted >= plan.min_entries:
        step = Step(state, TournamentEvent(started=tev.TournamentStarted()))
        for entry in state.entries.values():
            if not entry.final:
                step.move(MoneyMoved.KIND_ENTRY_TAKEN, cost_of(plan), entry.id, entry.player_id)
        return step.events
    # Entries that are with the wallet may yet make up the number.
    if 0 < start_deadline_ms(state) <= now_ms and not state.holds:
        return [_cancelled(pb.CANCELLATION_TOO_FEW_ENTRIES)]
    return []


def due_to_close_entry(state: TournamentState) -> list[TournamentEvent]:
    plan = state.plan
    levels_over = state.level - (not state.on_break)
    if state.prizes or (levels_over < plan.late_entry_levels and state.left > 1):
        return []
    closed = tev.EntryClosed(prizes=prizes_for(plan, state.counted, state.left))
    unused = state.guarantee_unused - (pool_of(plan, state.counted) - plan.buy_in * state.counted)
    step = Step(state, TournamentEvent(entry_closed=closed))
    return step.move(MoneyMoved.KIND_GUARANTEE_RETURNED, unused).events


def _receipt_of(
    state: TournamentState, player_id: str, command_id: str, *, entering: bool
) -> Receipt | None:
    receipt = state.receipts.get(player_id, {}).get(command_id)
    if receipt is not None and bool(receipt.entry_id) != entering:
        message = "This id was already used for another request; give each request a new id."
        raise Refusal(reasons.REASON_ID_REUSED, message, field="command_id")
    return receipt


def _cancelled(cancellation: pb.Cancellation.ValueType) -> TournamentEvent:
    return TournamentEvent(cancel_ordered=tev.CancelOrdered(cancellation=cancellation))


def _entry_closed() -> Refusal:
    return Refusal(reasons.REASON_ENTRY_CLOSED, "The tournament takes no more entries.")


def _pending() -> Refusal:
    return Refusal(reasons.REASON_BUY_IN_PENDING, "Your entry is still with the wallet.")
