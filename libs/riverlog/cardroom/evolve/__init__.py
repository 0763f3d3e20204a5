"""How each event changes a table. Live play, loading and audit all run this, and need no key.

An event that cannot follow from the state raises `BrokenLog`, when it is written and again whenever
it is replayed.

Each kind of event has one function, listed in `EVOLVERS` at the foot of its subject's module:
`lifecycle`, `hosting`, `money`, `seats`, `decks`, `hands` or `directives`.
"""

from riverlog.cardroom.evolve import decks, directives, hands, hosting, lifecycle, money, seats
from riverlog.cardroom.receipts import keep_receipt
from riverlog.cardroom.rules import rate_limits
from riverlog.cardroom.state import TableState
from riverlog.cardroom.versions import UnknownEvent
from riverlog.log import BrokenLog
from riverlog.v1.events_pb2 import Event

_EVOLVERS = {
    kind: evolver
    for subject in (lifecycle, hosting, money, seats, decks, hands, directives)
    for kind, evolver in subject.EVOLVERS.items()
}

_PLAY = {
    "turn_started",
    "clock_restarted",
    "player_acted",
    "bet_returned",
    "run_twice_agreed",
    "board_dealt",
    "cards_shown",
    "cards_mucked",
}
"""The events that move no money and no player: a hand can be voided without them."""


def evolve(state: TableState, event: Event) -> None:
    """Change the state in place. After a `BrokenLog` the state must be thrown away."""
    check_place(state, event)
    evolve_next(state, event, event.WhichOneof("kind") or "")


def check_place(state: TableState, event: Event) -> None:
    if event.seq != state.seq + 1 or event.table_id != state.table_id:
        raise BrokenLog(f"event {event.seq} of {event.table_id} cannot follow event {state.seq}")


def evolve_next(state: TableState, event: Event, kind: str) -> None:
    """`evolve`, for a caller who knows the event's kind, and that it is this table's next."""
    if not kind:
        raise UnknownEvent(f"event {event.seq} is of a kind that this release does not know")
    if (kind == "table_opened") != (state.seq == 0):
        raise BrokenLog("a table is opened by its first event, and by no other")
    if event.HasField("cause"):
        keep_receipt(state, event)
        if kind in rate_limits.COUNTED_KINDS:
            rate_limits.count_command(state, event)
    try:
        _EVOLVERS[kind](state, event)
    except LookupError as error:
        raise BrokenLog(f"{kind} names something that is not at the table: {error}") from error
    except ValueError as error:
        raise BrokenLog(f"{kind} breaks a rule: {error}") from error
    state.seq += 1
    state.time_ms = event.time_ms


def evolve_or_mark_stuck(state: TableState, event: Event) -> None:
    """Like `evolve`, but a hand whose play cannot be replayed gets stuck, and the table lives."""
    hand, follows = state.live_hand, event.seq == state.seq + 1
    try:
        evolve(state, event)
    except BrokenLog:
        if hand is None or not follows or event.WhichOneof("kind") not in _PLAY:
            raise
        state.hand = hands.hand_of(hand.started)
        state.hand.stuck, state.seq = True, event.seq
