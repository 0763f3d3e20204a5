"""What the lobby orders at a table. Each ruling states an end, so repeating one does nothing."""

from riverlog.cardroom.rules.directives import not_at_a_tournament
from riverlog.cardroom.rules.hosting import change_invitation
from riverlog.cardroom.rules.outages import restart_seat_clocks
from riverlog.cardroom.state import TableState
from riverlog.errors import Refusal
from riverlog.internal.v1.dealer_pb2 import Ruling
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import events_pb2 as ev
from riverlog.v1.events_pb2 import Event


def voids(ruling: Ruling) -> bool:
    return bool(ruling.void_hand_id or ruling.close_at_once)


def decide_ruling(state: TableState, operator_id: str, ruling: Ruling) -> list[Event]:
    by = ev.Decision(operator_id=operator_id, why=ruling.why)
    empty = not (state.seats or state.waiting)
    closing = ruling.close_after_hand or ruling.close_at_once or (ruling.close_if_empty and empty)
    if state.closed and not closing:
        raise Refusal(reasons.REASON_TABLE_CLOSED, "The table has closed.")
    if closing and not (state.policy.players_seat_themselves or state.closed):
        raise not_at_a_tournament()
    if ruling.invitation_hash:
        return change_invitation(state, operator_id, ruling.invitation_hash)
    hand, events = state.live_hand, []
    if hand is not None and (ruling.close_at_once or ruling.void_hand_id == hand.started.hand_id):
        events.append(Event(hand_voided=ev.HandVoided(hand_id=hand.started.hand_id, by=by)))
    elif ruling.void_hand_id and ruling.void_hand_id != state.voided_hand_id:
        message = "That hand is not in play, so it cannot be voided."
        raise Refusal(reasons.REASON_STALE_TURN, message, field="hand_id")
    if closing and not (state.closing or state.closed):
        events.append(Event(closing_ordered=ev.ClosingOrdered(by=by)))
    if ruling.HasField("pause") and ruling.pause != state.paused:
        events.append(Event(pause_ordered=ev.PauseOrdered(paused=ruling.pause, by=by)))
    if ruling.HasField("maintenance") and ruling.maintenance != state.maintenance:
        events.append(
            Event(maintenance_ordered=ev.MaintenanceOrdered(on=ruling.maintenance, by=by))
        )
        events += [] if ruling.maintenance else restart_seat_clocks(state)
    if player_id := ruling.stand_up_player_id:
        seat = state.seat_of(player_id)
        if player_id in state.waiting or (seat is not None and not seat.standing_up):
            events.append(Event(stand_up_ordered=ev.StandUpOrdered(player_id=player_id, by=by)))
    return events
