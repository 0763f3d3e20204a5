"""A private table: its host's orders, and the scores."""

from riverlog.cardroom.evolve.checks import Evolver, require
from riverlog.cardroom.state import Score, TableState
from riverlog.cardroom.versions import UnknownEvent
from riverlog.log import BrokenLog
from riverlog.v1.events_pb2 import Event
from riverlog.v1.view_pb2 import Hosting

MAX_SCORES = 200


def count_in_score(state: TableState, player_id: str, *, brought: int = 0, out: int = 0) -> None:
    if state.hosting is None:
        return
    score = state.scores.pop(player_id, None) or Score()
    score.brought += brought
    score.cashed_out += out
    state.scores[player_id] = score
    if len(state.scores) > MAX_SCORES:
        del state.scores[next(each for each in state.scores if state.seat_of(each) is None)]


def _hosting(state: TableState, host_id: str) -> Hosting:
    if state.hosting is None or state.hosting.host_id != host_id:
        raise BrokenLog("the order is not the host's")
    return state.hosting


def _host_ordered(state: TableState, event: Event) -> None:
    hosting, order = _hosting(state, event.cause.player_id), event.host_ordered
    match order.WhichOneof("kind"):
        case "pause":
            hosting.paused = order.pause
        case "no_spectators":
            hosting.no_spectators = order.no_spectators
        case "close":
            state.closing = True
            state.waiting.clear()
        case "remove_player_id":
            _remove(state, order.remove_player_id)
        case "bar_player_id":
            hosting.barred_player_ids.append(order.bar_player_id)
            _remove(state, order.bar_player_id)
        case "unbar_player_id":
            hosting.barred_player_ids.remove(order.unbar_player_id)
        case "new_host_id":
            hosting.host_id = order.new_host_id
        case _:
            raise UnknownEvent(f"event {event.seq} is an order that this release does not know")


def _remove(state: TableState, player_id: str) -> None:
    state.waiting.pop(player_id, None)
    if seat := state.seat_of(player_id):
        seat.removed = True


def _invitation_changed(state: TableState, event: Event) -> None:
    changed = event.invitation_changed
    _hosting(state, changed.host_id)
    require(changed.invitation_hash, "a private table was left with no code")
    state.invitation_hash = changed.invitation_hash


EVOLVERS: dict[str, Evolver] = {
    "host_ordered": _host_ordered,
    "invitation_changed": _invitation_changed,
}
