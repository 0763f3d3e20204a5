"""Chips that come to the table or leave it, and the seats that they take and free."""

from riverlog.cardroom.evolve.checks import Evolver, require
from riverlog.cardroom.evolve.hosting import count_in_score
from riverlog.cardroom.rules import blinds
from riverlog.cardroom.state import (
    Departure,
    Hold,
    Prompt,
    Seat,
    TableState,
)
from riverlog.v1.events_pb2 import BuyInRefused, Event

MAX_DEPARTURES = 1_000


def _buy_in_requested(state: TableState, event: Event) -> None:
    request = event.buy_in_requested
    if request.sitting_id == request.hold_id:
        require(request.seat not in state.seats, "a taken seat was reserved")
        state.seats[request.seat] = Seat(
            request.seat,
            request.player_id,
            request.sitting_id,
            time_bank_ms=state.settings.timing.time_bank_ms,
            wait_reason=blinds.wait_reason_on_arrival(state, request.player_id, event.time_ms),
        )
        state.waiting.pop(request.player_id, None)
    state.seats[request.seat].hold_id = request.hold_id
    state.holds[request.hold_id] = Hold(request, event.cause.command_id)
    if event.HasField("cause"):
        state.receipts[request.player_id][event.cause.command_id].hold_id = request.hold_id


def _answer_hold(
    state: TableState, seq: int, hold_id: str, refused: BuyInRefused | None
) -> Seat | None:
    """Close a hold, and return its seat unless the player has gone."""
    hold = state.holds.pop(hold_id)
    receipt = state.receipts.get(hold.request.player_id, {}).get(hold.command_id)
    if receipt is not None and receipt.hold_id == hold_id:
        receipt.hold_id, receipt.seq = "", seq
        if refused is not None:
            receipt.available, receipt.reason = refused.available, refused.reason
    seat = state.seat_of_sitting(hold.request.sitting_id)
    if seat is not None:
        seat.hold_id = ""
    return seat


def _bought_in(state: TableState, event: Event) -> None:
    bought = event.bought_in
    asked = state.holds[bought.hold_id].request
    require(
        (bought.amount, bought.sitting_id) == (asked.amount, asked.sitting_id),
        "the buy-in is not the one that was asked for",
    )
    if seat := _answer_hold(state, event.seq, bought.hold_id, None):
        seat.incoming += bought.amount


def _buy_in_refused(state: TableState, event: Event) -> None:
    refused = event.buy_in_refused
    automatic = state.holds[refused.hold_id].request.automatic
    seat = _answer_hold(state, event.seq, refused.hold_id, refused)
    if seat and not seat.funded:
        _vacate(state, seat, event.time_ms)
    elif seat and automatic:
        seat.auto_top_up_to = 0


def _chips_added(state: TableState, event: Event) -> None:
    seat, amount = state.seats[event.chips_added.seat], event.chips_added.amount
    require(0 < amount <= seat.incoming, "chips joined a stack without being bought")
    require(not state.in_live_hand(seat), "chips joined a stack during its hand")
    seat.incoming -= amount
    seat.stack += amount
    count_in_score(state, seat.player_id, brought=amount)
    seat.funded = state.ever_funded = True
    state.departures.pop(seat.player_id, None)
    if seat.stack >= state.settings.stake:
        seat.prompt, seat.prompt_deadline_ms = Prompt.NONE, 0


def _buy_in_returned(state: TableState, event: Event) -> None:
    returned = event.buy_in_returned
    count_in_ledger(state, returned.ledger_number)
    if seat := state.seat_of_sitting(returned.sitting_id):
        require(0 < returned.amount <= seat.incoming, "chips went back without being bought")
        seat.incoming -= returned.amount


def _cashed_out(state: TableState, event: Event) -> None:
    cashed = event.cashed_out
    seat = state.seats[cashed.seat]
    require(not state.in_live_hand(seat), "a player was cashed out during their hand")
    require(
        (cashed.sitting_id, cashed.amount, 0) == (seat.sitting_id, seat.stack, seat.incoming),
        "the cash-out is not the player's stack",
    )
    if cashed.amount:
        count_in_ledger(state, cashed.ledger_number)
        state.payouts[cashed.ledger_number] = cashed
    if seat.funded:
        count_in_score(state, seat.player_id, out=cashed.amount)
    _vacate(state, seat, event.time_ms)
    if seat.stack > state.settings.min_buy_in or (seat.funded and state.rules.who_returns_waits):
        recent = [item for item in state.departures.items() if item[1].until_ms > event.time_ms]
        state.departures = dict(recent[1 - MAX_DEPARTURES :])
        until_ms = event.time_ms + state.settings.timing.return_ms
        state.departures[seat.player_id] = Departure(seat.stack, until_ms)


def _paid_out(state: TableState, event: Event) -> None:
    del state.payouts[event.paid_out.ledger_number]


def count_in_ledger(state: TableState, number: int) -> None:
    require(number == state.ledger_number + 1, "the ledger numbers have a gap")
    state.ledger_number = number


def _vacate(state: TableState, seat: Seat, now_ms: int) -> None:
    del state.seats[seat.number]
    if not state.seats:
        state.empty_since_ms = now_ms


EVOLVERS: dict[str, Evolver] = {
    "buy_in_requested": _buy_in_requested,
    "bought_in": _bought_in,
    "buy_in_refused": _buy_in_refused,
    "chips_added": _chips_added,
    "buy_in_returned": _buy_in_returned,
    "cashed_out": _cashed_out,
    "paid_out": _paid_out,
}
