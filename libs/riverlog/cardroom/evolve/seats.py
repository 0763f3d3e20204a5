"""A seated player's standing, the top-up question, and the waiting list."""

from riverlog.cardroom.evolve.checks import Evolver
from riverlog.cardroom.state import (
    Prompt,
    TableState,
    Waiter,
)
from riverlog.v1.events_pb2 import Event


def _leave_requested(state: TableState, event: Event) -> None:
    state.seats[event.leave_requested.seat].leaving = True


def _stand_up_ordered(state: TableState, event: Event) -> None:
    player_id = event.stand_up_ordered.player_id
    state.waiting.pop(player_id, None)
    if seat := state.seat_of(player_id):
        seat.standing_up = True


def _sat_out(state: TableState, event: Event) -> None:
    seat = state.seats[event.sat_out.seat]
    seat.sit_out_deadline_ms = event.sat_out.deadline_ms
    seat.absent = not state.policy.stands_up_the_absent


def _sat_in(state: TableState, event: Event) -> None:
    seat = state.seats[event.sat_in.seat]
    if seat.sit_out_deadline_ms and state.rules.time_out_adds_up:
        left_ms = max(seat.sit_out_deadline_ms - event.time_ms, 0)
        seat.sat_out_ms = max(state.settings.timing.sit_out_ms - left_ms, 0)
    seat.sit_out_deadline_ms = seat.time_outs = 0
    seat.absent = False


def _top_up_asked(state: TableState, event: Event) -> None:
    seat = state.seats[event.top_up_asked.seat]
    seat.prompt, seat.prompt_deadline_ms = Prompt.ASKED, event.top_up_asked.deadline_ms


def _top_up_accepted(state: TableState, event: Event) -> None:
    seat = state.seats[event.top_up_accepted.seat]
    seat.prompt, seat.prompt_deadline_ms = Prompt.ACCEPTED, event.top_up_accepted.deadline_ms


def _auto_top_up_set(state: TableState, event: Event) -> None:
    state.seats[event.auto_top_up_set.seat].auto_top_up_to = event.auto_top_up_set.to


def _straddle_set(state: TableState, event: Event) -> None:
    state.seats[event.straddle_set.seat].straddles = event.straddle_set.on


def _run_twice_set(state: TableState, event: Event) -> None:
    state.seats[event.run_twice_set.seat].runs_twice = event.run_twice_set.on


def _waiting_list_joined(state: TableState, event: Event) -> None:
    state.waiting.setdefault(event.waiting_list_joined.player_id, Waiter())


def _waiting_list_left(state: TableState, event: Event) -> None:
    del state.waiting[event.waiting_list_left.player_id]


def _seat_offered(state: TableState, event: Event) -> None:
    offer = event.seat_offered
    waiter = state.waiting[offer.player_id]
    waiter.offered_seat, waiter.deadline_ms = offer.seat, offer.deadline_ms


def _seat_clocks_restarted(state: TableState, event: Event) -> None:
    timing, now_ms = state.settings.timing, event.time_ms
    for seat in state.seats.values():
        seat.sat_out_ms = 0
        if seat.prompt is Prompt.ASKED:
            seat.prompt_deadline_ms = now_ms + timing.top_up_answer_ms
        elif seat.prompt is Prompt.ACCEPTED:
            seat.prompt_deadline_ms = now_ms + timing.top_up_hold_ms
        if seat.sit_out_deadline_ms:
            seat.sit_out_deadline_ms = now_ms + timing.sit_out_ms
    for waiter in state.waiting.values():
        if waiter.offered_seat:
            waiter.deadline_ms = now_ms + timing.seat_offer_ms


EVOLVERS: dict[str, Evolver] = {
    "leave_requested": _leave_requested,
    "stand_up_ordered": _stand_up_ordered,
    "sat_out": _sat_out,
    "sat_in": _sat_in,
    "top_up_asked": _top_up_asked,
    "top_up_accepted": _top_up_accepted,
    "auto_top_up_set": _auto_top_up_set,
    "straddle_set": _straddle_set,
    "run_twice_set": _run_twice_set,
    "waiting_list_joined": _waiting_list_joined,
    "waiting_list_left": _waiting_list_left,
    "seat_offered": _seat_offered,
    "seat_clocks_restarted": _seat_clocks_restarted,
}
