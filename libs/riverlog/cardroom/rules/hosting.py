"""The host of a private table. No order of theirs touches a hand, a stack or a card.

Each function returns what follows, or raises a `Refusal`, and leaves the state alone. An order that
would change nothing has no event.
"""

from riverlog.cardroom.state import TableState
from riverlog.errors import Refusal, invalid
from riverlog.ids import is_id
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1.events_pb2 import Event, InvitationChanged
from riverlog.v1.game_pb2 import HostOrder
from riverlog.v1.lobby_pb2 import Score
from riverlog.v1.view_pb2 import Hosting

MAX_BARRED = 100


def host(state: TableState, player_id: str, order: HostOrder, _now_ms: int) -> list[Event]:
    changes = _would_change(state, _hosting_of(state, player_id), order)
    return [Event(host_ordered=order)] if changes else []


def change_invitation(state: TableState, player_id: str, invitation_hash: bytes) -> list[Event]:
    _hosting_of(state, player_id)
    changed = InvitationChanged(host_id=player_id, invitation_hash=invitation_hash)
    return [] if invitation_hash == state.invitation_hash else [Event(invitation_changed=changed)]


def scores_for(state: TableState, player_id: str) -> list[Score]:
    """The highest net first. A stack counts as it was before the hand in play."""
    hosting, seated = state.hosting, {seat.player_id: seat for seat in state.seats.values()}
    if hosting is None or not (
        player_id in (hosting.host_id, *seated)
        or (player_id in state.scores and player_id not in hosting.barred_player_ids)
    ):
        message = "Scores are for the host and the players of a private table."
        raise Refusal(reasons.REASON_FORBIDDEN, message)
    scores = []
    for each, kept in state.scores.items():
        holds, brought, out = (
            seated[each].stack if each in seated else 0,
            kept.brought,
            kept.cashed_out,
        )
        net = holds + out - brought
        scores.append(Score(player_id=each, brought=brought, holds=holds, cashed_out=out, net=net))
    return sorted(scores, key=lambda score: -score.net)


def _hosting_of(state: TableState, player_id: str) -> Hosting:
    if state.hosting is None or state.hosting.host_id != player_id:
        raise Refusal(reasons.REASON_FORBIDDEN, "Only the host of a private table can do that.")
    return state.hosting


def _would_change(state: TableState, hosting: Hosting, order: HostOrder) -> bool:
    barred = hosting.barred_player_ids
    match order.WhichOneof("kind"):
        case "pause":
            return order.pause != hosting.paused
        case "no_spectators":
            return order.no_spectators != hosting.no_spectators
        case "close" if order.close:
            return not state.closing
        case "remove_player_id":
            target = _another(hosting, order.remove_player_id, "remove_player_id")
            if (seat := state.seat_of(target)) is None and target not in state.waiting:
                message = "That player neither sits nor waits at this table."
                raise Refusal(reasons.REASON_NOT_SEATED, message, field="remove_player_id")
            return seat is None or not seat.removed
        case "bar_player_id":
            target = _another(hosting, order.bar_player_id, "bar_player_id")
            if not is_id(target) and state.seat_of(target) is None:
                raise invalid("bar_player_id", "That is not a player's id.")
            if target not in barred and len(barred) >= MAX_BARRED:
                message = f"A table bars at most {MAX_BARRED} players; change its code instead."
                raise Refusal(reasons.REASON_TOO_MANY, message, limit=MAX_BARRED)
            return target not in barred
        case "unbar_player_id":
            return order.unbar_player_id in barred
        case "new_host_id":
            seat = state.seat_of(_another(hosting, order.new_host_id, "new_host_id"))
            if seat is None or not seat.funded or seat.removed:
                message = "The new host must be a player who sits at this table."
                raise Refusal(reasons.REASON_NOT_SEATED, message, field="new_host_id")
            return True
    raise invalid("host", "The order asks for nothing that a host does.")


def _another(hosting: Hosting, player_id: str, field: str) -> str:
    if player_id == hosting.host_id:
        raise invalid(field, "The host must name another player.")
    return player_id
