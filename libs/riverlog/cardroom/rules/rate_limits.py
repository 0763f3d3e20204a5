"""How fast one player can make a table's log grow, other than by playing hands.

The counts are part of the state, so a new owner keeps them. Sitting out and leaving need no limit:
each must follow a sitting in, a buy-in or a joining, which have one.
"""

from riverlog.cardroom.state import TableState
from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog.v1.events_pb2 import Event

PER_MINUTE = 60
"""Changes of standing, and as many buy-ins."""
MAX_PLAYERS = 1_000
"""Those counted at one table; the least recent is forgotten first."""

COUNTED_KINDS = frozenset(
    (
        *("buy_in_requested", "sat_in", "auto_top_up_set", "straddle_set", "run_twice_set"),
        *("waiting_list_joined", "waiting_list_left", "host_ordered"),
    )
)

_MINUTE_MS = 60_000


def check_rate(state: TableState, player_id: str, event: Event, now_ms: int) -> None:
    """Refuse the command whose first event this would be, if it is one too many."""
    counts = _counts_for(state, event)
    if counts is None or event.HasField("waiting_list_left"):
        return
    times = counts.get(player_id, [])
    if len(times) == PER_MINUTE and (wait_ms := times[0] + _MINUTE_MS - now_ms) > 0:
        what = "buy chips" if counts is state.buy_ins_ms else "change your standing"
        message = f"You can {what} {PER_MINUTE} times a minute at a table; wait {wait_ms:,} ms."
        raise Refusal(errors_pb2.REASON_RATE_LIMITED, message, limit=wait_ms)


def count_command(state: TableState, event: Event) -> None:
    counts = _counts_for(state, event)
    if counts is None:
        return
    times = counts.pop(event.cause.player_id, [])
    for player_id, others in list(counts.items()):
        if others and others[-1] + _MINUTE_MS > event.time_ms and len(counts) < MAX_PLAYERS:
            break
        del counts[player_id]
    counts[event.cause.player_id] = [*times[1 - PER_MINUTE :], event.time_ms]


def allow_another_buy_in(state: TableState, player_id: str) -> None:
    """For a hand dealt, so that even at the fastest table a player can top up after each."""
    if times := state.buy_ins_ms.get(player_id):
        del times[0]


def _counts_for(state: TableState, event: Event) -> dict[str, list[int]] | None:
    if not state.rules.limits_changes:
        return None
    kind = event.WhichOneof("kind")
    if kind == "buy_in_requested":
        return state.buy_ins_ms
    return state.changes_ms if kind in COUNTED_KINDS else None
