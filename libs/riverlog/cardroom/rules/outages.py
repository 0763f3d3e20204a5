"""What a table does after a fault of ours, so that the fault costs no player anything.

Each function returns the events that follow, and leaves the state alone.
"""

from riverlog.cardroom.rules.dealing import pause
from riverlog.cardroom.state import TableState
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from riverlog.v1.events_pb2 import Event

NEW_SEEDS_MS = 3_000
"""The least time between a deck's replacement and its deal, also at a table with no pauses."""


def restart_clocks(state: TableState, now_ms: int) -> list[Event]:
    """Every clock that runs against a player starts afresh."""
    hand, events = state.live_hand, []
    if hand is not None and hand.turn is not None:
        deadline_ms = now_ms + state.settings.timing.turn_ms
        bank_deadline_ms = deadline_ms + state.seats[hand.turn.seat].time_bank_ms
        restarted = ev.ClockRestarted(deadline_ms=deadline_ms, bank_deadline_ms=bank_deadline_ms)
        events.append(Event(clock_restarted=restarted))
    events += restart_seat_clocks(state)
    if state.awaits_new_seeds and state.pause_until_ms and state.seats:
        events += _pause_for_seeds(state, now_ms)
    return events


def restart_all_but_the_turn(state: TableState, now_ms: int) -> list[Event]:
    """For an outage that does not touch the hand in play."""
    return [e for e in restart_clocks(state, now_ms) if not e.HasField("clock_restarted")]


def recover_from_doubt(
    state: TableState, doubt: game.Doubt.ValueType, recovery_id: str, now_ms: int
) -> list[Event]:
    """Players may have seen more than the log holds, so none of its unplayed cards are dealt."""
    if state.closed or state.next_deck is None or not state.rules.recovers:
        return []
    replaced = ev.DeckReplaced(
        recovery_id=recovery_id, doubt=doubt, commitment=state.next_deck.commitment
    )
    events = [Event(deck_replaced=replaced), *_pause_for_seeds(state, now_ms)]
    if (hand := state.live_hand) is not None:
        voided = ev.HandVoided(hand_id=hand.started.hand_id, doubt=doubt)
        events.insert(0, Event(hand_voided=voided))
    return events + restart_seat_clocks(state)


def restart_seat_clocks(state: TableState) -> list[Event]:
    # A player who has just sat in may have been trying to all through the outage.
    counting = state.seat_deadlines_ms() or any(seat.sat_out_ms for seat in state.seats.values())
    if counting and state.rules.recovers:
        return [Event(seat_clocks_restarted=ev.SeatClocksRestarted())]
    return []


def _pause_for_seeds(state: TableState, now_ms: int) -> list[Event]:
    return pause(max(NEW_SEEDS_MS, state.settings.timing.hand_pause_ms), now_ms)
