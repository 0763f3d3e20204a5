"""Turns: the clock, a player's action, and what the table does when a player does not act.

Each function returns the events that follow, or raises a `Refusal`, and leaves the state alone.
The common events are filled in place, which takes a third as long as keywords do.
"""

from typing import NamedTuple

from riverlog.cardroom.proto_mapping import KINDS, MOVES
from riverlog.cardroom.rules.seating import own_seat, sat_out
from riverlog.cardroom.state import TableHand, TableState, Turn
from riverlog.errors import Refusal, invalid
from riverlog.holdem import Action, Fault, IllegalAction, Move
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import table_pb2 as commands
from riverlog.v1.events_pb2 import Event

TIME_OUTS_TO_SIT_OUT = 2

_RAISING = (Move.BET, Move.RAISE)
_REASONS = {
    Fault.TOO_SMALL: reasons.REASON_AMOUNT_TOO_SMALL,
    Fault.TOO_LARGE: reasons.REASON_AMOUNT_TOO_LARGE,
}


class AdvanceChoice(NamedTuple):
    """Kept outside the state, so that neither the log nor a snapshot can betray it."""

    ask: commands.ChooseInAdvance
    cause: ev.Cause


def act(state: TableState, player_id: str, ask: commands.Act, now_ms: int) -> list[Event]:
    seat, move, named = own_seat(state, player_id), MOVES.get(ask.kind), ask.turn
    if move is None:
        raise invalid("kind", "The action must be a fold, check, call, bet, raise or all-in.")
    hand = state.live_hand
    turn = hand.turn if hand else None
    if 0 < named < (turn.id if turn else state.turn_id_at(state.seq + 1)):
        raise Refusal(reasons.REASON_STALE_TURN, f"Turn {named} is over.", field="turn")
    if hand is None or turn is None or turn.seat != seat.number:
        whose = f"seat {turn.seat}'s" if turn else "nobody's"
        raise Refusal(reasons.REASON_NOT_YOUR_TURN, f"It is {whose} turn, not yours.")
    if named != turn.id:
        raise invalid("turn", f"The action must name its turn, which is {turn.id}.")
    return [_acted(turn, _judge(hand, turn, move, ask.amount), ev.ORIGIN_PLAYER, now_ms)]


def check_choice(state: TableState, player_id: str, ask: commands.ChooseInAdvance) -> None:
    """Refuse a choice that would not stand even now.

    A withdrawal is refused only if no choice can be standing, whatever hand and street it names.
    """
    seat, hand = own_seat(state, player_id), state.live_hand
    if ask.choice not in commands.Choice.values():
        raise invalid("choice", "The choice must be check/fold, check, call or call any.")
    if hand is None or (ask.choice and not _is_for(hand, ask)):
        raise Refusal(reasons.REASON_STALE_TURN, "That hand or street is not the one in play.")
    player = hand.players.get(seat.sitting_id)
    if player is None or hand.stuck or hand.engine.folded[player] or not hand.engine.stacks[player]:
        raise Refusal(reasons.REASON_NOT_IN_HAND, "You have no more turns in this hand.")
    if ask.choice and _chosen_move(hand, player, ask) is None:
        to_call = hand.to_call(player)
        message = f"That choice does not fit the price to call, which is now {to_call:,} WIN."
        raise Refusal(reasons.REASON_STALE_TURN, message, limit=to_call)


def due_for_turn(
    state: TableState,
    hand: TableHand,
    player: int,
    choices: dict[str, AdvanceChoice],
    now_ms: int,
    heard_ms: int,
) -> list[Event]:
    seat, turn = state.seats[hand.seats[player]], hand.turn
    if turn is None:
        event = Event()
        started = event.turn_started
        started.seat = seat.number
        started.deadline_ms = deadline_ms = now_ms + state.settings.timing.turn_ms
        started.bank_deadline_ms = deadline_ms + seat.time_bank_ms
        return [event]
    if seat.leaving or seat.absent:
        origin = ev.ORIGIN_LEAVING if seat.leaving else ev.ORIGIN_ABSENT
        return [_acted(turn, hand.engine.judge(player, Move.FOLD), origin, now_ms)]
    choice = choices.get(seat.player_id)
    if choice and (move := _chosen_move(hand, player, choice.ask)):
        event = _acted(turn, hand.engine.judge(player, move), ev.ORIGIN_ADVANCE, now_ms)
        event.cause.CopyFrom(choice.cause)
        return [event]
    if heard_ms < turn.bank_deadline_ms:
        return []
    move = Move.FOLD if hand.to_call(player) else Move.CHECK
    events = [_acted(turn, hand.engine.judge(player, move), ev.ORIGIN_TIME_OUT, now_ms)]
    if seat.time_outs + 1 >= TIME_OUTS_TO_SIT_OUT and not seat.sit_out_deadline_ms:
        events.append(sat_out(state, seat, now_ms, timed_out=True))
    return events


def _judge(hand: TableHand, turn: Turn, move: Move, amount: int) -> Action:
    try:
        action = hand.engine.judge(hand.seats.index(turn.seat), move, amount)
    except IllegalAction as fault:
        raise Refusal(
            _REASONS.get(fault.fault, reasons.REASON_ACTION_NOT_ALLOWED),
            f"{str(fault)[0].upper()}{str(fault)[1:]}.",
            limit=fault.limit,
            field="amount" if fault.fault in _REASONS else "kind",
        ) from None
    if amount and move not in _RAISING:
        # A client that names an amount has shown it to the player, so it must be the true one.
        true_amount = action.to if move is Move.ALL_IN else action.paid
        if amount != true_amount:
            message = f"This action's amount is {true_amount:,} WIN, not {amount:,}."
            raise invalid("amount", message, true_amount)
    return action


def _is_for(hand: TableHand, ask: commands.ChooseInAdvance) -> bool:
    return (ask.hand_id, ask.street) == (hand.started.hand_id, hand.street)


def _chosen_move(hand: TableHand, player: int, ask: commands.ChooseInAdvance) -> Move | None:
    """What a choice means now; None once the street or the price has changed its meaning.

    A lapse is for good: a price only rises until the player acts, and that drops the choice.
    """
    if not _is_for(hand, ask):
        return None
    to_call = hand.to_call(player)
    match ask.choice:
        case commands.CHOICE_CHECK_FOLD:
            return Move.FOLD if to_call else Move.CHECK
        case commands.CHOICE_CHECK if not to_call:
            return Move.CHECK
        case commands.CHOICE_CALL if 0 < to_call == ask.amount:
            return Move.CALL
        case commands.CHOICE_CALL_ANY:
            return Move.CALL if to_call else Move.CHECK
    return None


def _acted(turn: Turn, action: Action, origin: ev.Origin.ValueType, now_ms: int) -> Event:
    event, (move, paid, to, all_in) = Event(), action
    acted = event.player_acted
    acted.seat, acted.kind, acted.origin = turn.seat, KINDS[move], origin
    acted.paid, acted.to, acted.all_in = paid, to, all_in
    if now_ms > turn.deadline_ms:
        acted.time_bank_used_ms = max(min(now_ms, turn.bank_deadline_ms) - turn.deadline_ms, 0)
    return event
