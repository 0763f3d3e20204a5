"""Who is dealt in, and who posts. The big blind leads: the small blind and the button follow it.

Stepping away dodges no blind: who misses one, or leaves and comes back, waits for the big blind.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from riverlog.cardroom.state import BlindsBefore, Seat, TableState
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import view_pb2 as view


class Lineup(NamedTuple):
    seats: list[Seat]
    """Clockwise from the left of the button, which is last."""
    small_blind: Seat
    big_blind: Seat


def next_lineup(state: TableState, draw: Callable[[int], int]) -> Lineup | None:
    """None while fewer than two players are ready. `draw` picks a table's first big blind."""
    ready = ready_seats(state)
    if len(ready) < 2:
        return None
    first = 0 if state.hands else draw(len(ready))
    in_line = [s for s in ready[first:] + ready[:first] if s.player_id != state.big_blind_player_id]
    big = next((seat for seat in in_line if not seat.posted_big_blind), in_line[0])
    if any(seat.wait_reason for seat in ready) and anybody_waits(state):
        ready = [seat for seat in ready if seat is big or not seat.wait_reason]
    place = ready.index(big)
    first = place if len(ready) == 2 else place - 1
    return Lineup(ready[first:] + ready[:first], ready[place - 1], big)


def ready_seats(state: TableState) -> list[Seat]:
    """Clockwise from the left of the last big blind."""
    least = state.least_stack
    return [seat for seat in state.clockwise_from(state.big_blind_seat) if _is_ready(seat, least)]


def anybody_waits(state: TableState) -> bool:
    """Nobody does unless two players who need not are ready."""
    least = state.least_stack
    return sum(_is_ready(s, least) and not s.wait_reason for s in state.seats.values()) >= 2


def wait_reason_on_arrival(
    state: TableState, player_id: str, now_ms: int
) -> view.WaitReason.ValueType:
    if state.rules.who_returns_waits and state.departure_of(player_id, now_ms):
        return view.WAIT_REASON_RETURNED
    if state.settings.newcomers_wait and state.hands:
        return view.WAIT_REASON_NEWCOMER
    return view.WAIT_REASON_UNSPECIFIED


def move_blinds(state: TableState, started: ev.HandStarted) -> None:
    """For `evolve`, before the hand is counted."""
    # A table's first big blind is drawn. It is not drawn again if that hand is voided.
    last_seat = state.big_blind_seat if state.hands else started.big_blind_seat - 1
    state.blinds_before = BlindsBefore(last_seat, state.big_blind_player_id, [])
    for seat in _who_misses_a_blind(state, started):
        if not seat.wait_reason:
            seat.wait_reason = view.WAIT_REASON_MISSED_BLIND
            state.blinds_before.missed_by.append(seat.sitting_id)
    for player in started.players:
        state.seats[player.seat].wait_reason = view.WAIT_REASON_UNSPECIFIED
    state.big_blind_seat = started.big_blind_seat
    state.big_blind_player_id = state.seats[started.big_blind_seat].player_id


def move_blinds_back(state: TableState) -> None:
    """For `evolve`: a voided hand's blinds were neither paid nor missed."""
    before = state.blinds_before
    state.big_blind_seat, state.big_blind_player_id = before.seat, before.player_id
    for seat in state.seats.values():
        if seat.sitting_id in before.missed_by:
            seat.wait_reason = view.WAIT_REASON_UNSPECIFIED


def _is_ready(seat: Seat, least_stack: int) -> bool:
    return seat.stack >= least_stack and not seat.sit_out_deadline_ms and not seat.leaving


def _who_misses_a_blind(state: TableState, started: ev.HandStarted) -> list[Seat]:
    big = started.big_blind_seat
    passed = list(_between(state, state.big_blind_seat, big)) if state.hands else []
    if not state.rules.any_missed_blind_waits:
        return [seat for seat in passed if seat.sit_out_deadline_ms]
    passed += _between(state, started.small_blind_seat, big)
    return [seat for seat in passed if seat.funded and not _is_ready(seat, state.least_stack)]


def _between(state: TableState, first: int, last: int) -> Iterator[Seat]:
    for seat in state.clockwise_from(first):
        if seat.number == last:
            return
        yield seat
