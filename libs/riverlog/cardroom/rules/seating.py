"""Seats and their chips: the commands that players send, and what the table does by itself.

Each function returns the events that follow, or raises a `Refusal`, and leaves the state alone.
A command that would change nothing has none.
"""

from riverlog.cardroom.admission import check_invited
from riverlog.cardroom.state import Prompt, Seat, TableState
from riverlog.errors import Refusal, check_amount, invalid, unavailable
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from riverlog.v1 import table_pb2 as commands
from riverlog.v1.events_pb2 import Event
from riverlog.v1.view_pb2 import Hosting

MAX_WAITING = 50
MAX_HOLDS = 64
"""Buy-ins that wait for the wallet at one table, those of players who have left included."""


def own_seat(state: TableState, player_id: str) -> Seat:
    seat = state.seat_of(player_id)
    if seat is None:
        raise Refusal(reasons.REASON_NOT_SEATED, "You have no seat at this table.")
    return seat


def take_seat(
    state: TableState, player_id: str, ask: commands.TakeSeat, now_ms: int
) -> list[Event]:
    _check_newcomer(state, player_id, ask.invitation_code)
    number = _seat_to_take(state, player_id, ask.seat)
    least, most = state.settings.min_buy_in, state.settings.max_buy_in
    departure = state.departure_of(player_id, now_ms)
    if departure is not None and departure.stack > least:
        most = max(most, departure.stack)
        if ask.buy_in < departure.stack:
            message = f"You left with {departure.stack:,} WIN, and must bring at least that back."
            raise Refusal(
                reasons.REASON_RETURNING_WITH_LESS, message, limit=departure.stack, field="buy_in"
            )
    check_amount("buy_in", "A buy-in", ask.buy_in, least, most)
    _check_no_hold(state, player_id)
    return [_request(state, number, player_id, "", ask.buy_in)]


def top_up(state: TableState, player_id: str, ask: commands.TopUp, now_ms: int) -> list[Event]:
    seat = _staying_seat(state, player_id)
    _check_no_hold(state, player_id)
    settings = state.settings
    least = 1 if seat.prompt is Prompt.NONE else settings.min_buy_in - seat.stack
    # During a hand the stack that the chips will join is not known yet.
    stack = 0 if state.in_live_hand(seat) else seat.stack
    most = max(settings.max_buy_in - stack - seat.incoming, 0)
    check_amount("amount", "This top-up", ask.amount, least, most)
    events = [_request(state, seat.number, player_id, seat.sitting_id, ask.amount)]
    return [*events, _accept(state, seat, now_ms)] if seat.prompt is Prompt.ASKED else events


def answer_top_up(
    state: TableState, player_id: str, answer: commands.AnswerTopUp, now_ms: int
) -> list[Event]:
    seat = own_seat(state, player_id)
    if seat.prompt is Prompt.NONE:
        raise Refusal(reasons.REASON_NO_TOP_UP_PROMPT, "The table has not asked you to top up.")
    if answer.yes:
        accepted = _accept(state, seat, now_ms)
        return _unless_so(state, seat.prompt is Prompt.ACCEPTED, accepted)
    return [_cash_out(state, seat, game.LEAVE_REASON_TOP_UP_DECLINED)]


def set_auto_top_up(
    state: TableState, player_id: str, ask: commands.SetAutoTopUp, _now_ms: int
) -> list[Event]:
    seat = _staying_seat(state, player_id)
    if ask.to:
        settings = state.settings
        check_amount("to", "An automatic top-up", ask.to, settings.min_buy_in, settings.max_buy_in)
    event = Event(auto_top_up_set=ev.AutoTopUpSet(seat=seat.number, to=ask.to))
    return _unless_so(state, seat.auto_top_up_to == ask.to, event)


def set_straddle(
    state: TableState, player_id: str, ask: commands.SetPreference, _now_ms: int
) -> list[Event]:
    seat = _seat_with_option(state, player_id, state.settings.options.straddle, "straddle")
    event = Event(straddle_set=ev.PreferenceSet(seat=seat.number, on=ask.on))
    return _unless_so(state, seat.straddles == ask.on, event)


def set_run_twice(
    state: TableState, player_id: str, ask: commands.SetPreference, _now_ms: int
) -> list[Event]:
    seat = _seat_with_option(state, player_id, state.settings.options.run_twice, "run it twice")
    event = Event(run_twice_set=ev.PreferenceSet(seat=seat.number, on=ask.on))
    return _unless_so(state, seat.runs_twice == ask.on, event)


def sit_out(state: TableState, player_id: str, _: commands.SitOut, now_ms: int) -> list[Event]:
    seat = _staying_seat(state, player_id)
    event = sat_out(state, seat, now_ms, timed_out=False)
    return _unless_so(state, seat.absent or seat.sit_out_deadline_ms > 0, event)


def sat_out(state: TableState, seat: Seat, now_ms: int, *, timed_out: bool) -> Event:
    left_ms = state.settings.timing.sit_out_ms - seat.sat_out_ms
    deadline_ms = seat.sit_out_deadline_ms or now_ms + left_ms
    if not state.policy.stands_up_the_absent:
        deadline_ms = 0
    return Event(sat_out=ev.SatOut(seat=seat.number, deadline_ms=deadline_ms, timed_out=timed_out))


def sit_in(state: TableState, player_id: str, _: commands.SitIn, _now_ms: int) -> list[Event]:
    seat = _staying_seat(state, player_id)
    if seat.absent and seat.standing_up:
        raise Refusal(reasons.REASON_ON_A_BREAK, "You have chosen to play no more hands here.")
    present = not (seat.absent or seat.sit_out_deadline_ms)
    return _unless_so(state, present, Event(sat_in=ev.SatIn(seat=seat.number)))


def leave(state: TableState, player_id: str, _: commands.Leave, _now_ms: int) -> list[Event]:
    seat = own_seat(state, player_id)
    if state.in_live_hand(seat):
        event = Event(leave_requested=ev.LeaveRequested(seat=seat.number))
        return _unless_so(state, seat.leaving, event)
    return [_cash_out(state, seat, game.LEAVE_REASON_ASKED)]


def join_waiting_list(
    state: TableState, player_id: str, ask: commands.JoinWaitingList, _now_ms: int
) -> list[Event]:
    _check_newcomer(state, player_id, ask.invitation_code)
    if player_id not in state.waiting and len(state.waiting) >= MAX_WAITING:
        message = f"The waiting list is full: it holds {MAX_WAITING} players."
        raise Refusal(reasons.REASON_WAITING_LIST_FULL, message, limit=MAX_WAITING)
    event = Event(waiting_list_joined=ev.WaitingListJoined(player_id=player_id))
    return _unless_so(state, player_id in state.waiting, event)


def leave_waiting_list(
    state: TableState, player_id: str, _: commands.LeaveWaitingList, _now_ms: int
) -> list[Event]:
    if player_id not in state.waiting:
        raise Refusal(reasons.REASON_NOT_SEATED, "You are not in this table's waiting list.")
    return [Event(waiting_list_left=ev.WaitingListLeft(player_id=player_id))]


def hold_granted(state: TableState, hold_id: str) -> list[Event]:
    asked = state.holds[hold_id].request
    bought = ev.BoughtIn(
        hold_id=hold_id, player_id=asked.player_id, sitting_id=asked.sitting_id, amount=asked.amount
    )
    if state.seat_of_sitting(asked.sitting_id) is None:
        returned = _return(state, asked.player_id, asked.sitting_id, asked.amount)
        return [Event(bought_in=bought), returned]
    return [Event(bought_in=bought)]


def hold_refused(
    state: TableState, hold_id: str, available: int, reason: reasons.Reason.ValueType
) -> list[Event]:
    asked = state.holds[hold_id].request
    refused = ev.BuyInRefused(
        hold_id=hold_id, player_id=asked.player_id, available=available, reason=reason
    )
    seat = state.seat_of_sitting(asked.sitting_id)
    if seat is not None and not seat.funded:
        refused.freed_seat = seat.number
    return [Event(buy_in_refused=refused)]


def payouts_made(state: TableState, ledger_number: int) -> list[Event]:
    return [
        Event(paid_out=ev.PaidOut(ledger_number=number, player_id=out.player_id, amount=out.amount))
        for number, out in state.payouts.items()
        if number <= ledger_number
    ]


def due_for_seats(state: TableState, now_ms: int, heard_ms: int) -> Event | None:
    """The next thing that the table itself must do about a seat or the waiting list."""
    hand = state.live_hand
    playing = hand.players if hand is not None else ()
    for seat in state.seats.values():
        if seat.sitting_id in playing:
            continue
        if (event := _due_for_seat(state, seat, now_ms, heard_ms)) is not None:
            return event
    if state.waiting and not state.maintenance:
        return _due_for_waiting_list(state, now_ms, heard_ms)
    return None


def _due_for_seat(state: TableState, seat: Seat, now_ms: int, heard_ms: int) -> Event | None:
    settings = state.settings
    if seat.incoming:
        return _add_or_return(state, seat)
    if seat.leaving or seat.standing_up:
        return _cash_out(state, seat, game.LEAVE_REASON_ASKED)
    if seat.removed:
        return _cash_out(state, seat, game.LEAVE_REASON_REMOVED)
    if state.closing:
        return _cash_out(state, seat, game.LEAVE_REASON_TABLE_CLOSED)
    if state.maintenance:
        return None  # The seat is kept.
    if seat.sit_out_deadline_ms > 0:
        # Who has no time left has been heard, and must not slip back in before the next beat.
        no_time_left = seat.sat_out_ms >= settings.timing.sit_out_ms
        if seat.sit_out_deadline_ms <= (now_ms if no_time_left else heard_ms):
            return _cash_out(state, seat, game.LEAVE_REASON_SAT_OUT)
    if seat.hold_id:
        return None  # The seat is kept until the wallet answers.
    if seat.stack < seat.auto_top_up_to:
        amount = seat.auto_top_up_to - seat.stack
        event = _request(state, seat.number, seat.player_id, seat.sitting_id, amount)
        event.buy_in_requested.automatic = True
        return event
    if seat.stack >= settings.stake:
        return None
    if seat.prompt is Prompt.NONE:
        deadline_ms = now_ms + settings.timing.top_up_answer_ms
        return Event(top_up_asked=ev.TopUpAsked(seat=seat.number, deadline_ms=deadline_ms))
    if seat.prompt_deadline_ms <= heard_ms:
        return _cash_out(state, seat, game.LEAVE_REASON_TOP_UP_TOO_LATE)
    return None


def _add_or_return(state: TableState, seat: Seat) -> Event:
    # A first buy-in was checked when it was asked for, and a returning player's may pass the cap.
    room = state.settings.max_buy_in - seat.stack if seat.funded else seat.incoming
    if room <= 0 or seat.leaving:
        return _return(state, seat.player_id, seat.sitting_id, seat.incoming)
    amount = min(room, seat.incoming)
    return Event(
        chips_added=ev.ChipsAdded(seat=seat.number, player_id=seat.player_id, amount=amount)
    )


def _due_for_waiting_list(state: TableState, now_ms: int, heard_ms: int) -> Event | None:
    for player_id, waiter in state.waiting.items():
        if waiter.offered_seat and waiter.deadline_ms <= heard_ms:
            left = ev.WaitingListLeft(player_id=player_id, offer_expired=True)
            return Event(waiting_list_left=left)
        if not waiter.offered_seat:
            free = state.free_seats()
            if not free:
                return None
            deadline_ms = now_ms + state.settings.timing.seat_offer_ms
            offer = ev.SeatOffered(player_id=player_id, seat=free[0], deadline_ms=deadline_ms)
            return Event(seat_offered=offer)
    return None


def _unless_so(state: TableState, already: bool, event: Event) -> list[Event]:
    return [] if already and state.rules.logs_only_changes else [event]


def _staying_seat(state: TableState, player_id: str) -> Seat:
    seat = own_seat(state, player_id)
    if seat.leaving:
        raise Refusal(reasons.REASON_LEAVING, "You are leaving this table when the hand ends.")
    return seat


def _seat_with_option(state: TableState, player_id: str, allowed: bool, what: str) -> Seat:
    seat = own_seat(state, player_id)
    if not allowed:
        raise Refusal(reasons.REASON_OPTION_NOT_ALLOWED, f"Nobody can {what} at this table.")
    return seat


def _check_newcomer(state: TableState, player_id: str, invitation_code: str) -> None:
    if state.closing:
        raise Refusal(reasons.REASON_TABLE_CLOSED, "The table is closing.")
    if seat := state.seat_of(player_id):
        message = f"You already have seat {seat.number} at this table."
        raise Refusal(reasons.REASON_ALREADY_SEATED, message)
    if player_id not in state.waiting:
        hosting = state.hosting or Hosting()
        check_invited(hosting, state.invitation_hash, player_id, invitation_code)


def _check_no_hold(state: TableState, player_id: str) -> None:
    if any(hold.request.player_id == player_id for hold in state.holds.values()):
        message = "Your earlier buy-in at this table is still with the wallet."
        raise Refusal(reasons.REASON_BUY_IN_PENDING, message)
    if len(state.holds) >= MAX_HOLDS:
        raise unavailable("The wallet")


def _seat_to_take(state: TableState, player_id: str, asked: int) -> int:
    count = state.settings.seats
    if asked > count:
        raise invalid("seat", f"The table has seats 1 to {count}, and no seat {asked}.", count)
    choices = state.free_seats()
    waiter = state.waiting.get(player_id)
    if waiter is not None and waiter.offered_seat:
        choices.insert(0, waiter.offered_seat)
    if asked and asked not in choices:
        raise Refusal(reasons.REASON_SEAT_TAKEN, f"Seat {asked} is taken.", field="seat")
    if not choices:
        raise Refusal(reasons.REASON_TABLE_FULL, "Every seat is taken.", limit=count)
    return asked or choices[0]


def _request(state: TableState, seat: int, player_id: str, sitting_id: str, amount: int) -> Event:
    """Must be the next event, as the hold takes its id from the sequence number."""
    hold_id = f"{state.table_id}-{state.seq + 1}"
    request = ev.BuyInRequested(
        seat=seat,
        player_id=player_id,
        sitting_id=sitting_id or hold_id,
        hold_id=hold_id,
        amount=amount,
    )
    return Event(buy_in_requested=request)


def _accept(state: TableState, seat: Seat, now_ms: int) -> Event:
    deadline_ms = now_ms + state.settings.timing.top_up_hold_ms
    if seat.prompt is Prompt.ACCEPTED:
        deadline_ms = seat.prompt_deadline_ms  # Saying yes again buys no time.
    return Event(top_up_accepted=ev.TopUpAccepted(seat=seat.number, deadline_ms=deadline_ms))


def _return(state: TableState, player_id: str, sitting_id: str, amount: int) -> Event:
    returned = ev.BuyInReturned(
        ledger_number=state.ledger_number + 1,
        player_id=player_id,
        sitting_id=sitting_id,
        amount=amount,
    )
    return Event(buy_in_returned=returned)


def _cash_out(state: TableState, seat: Seat, reason: game.LeaveReason.ValueType) -> Event:
    cashed = ev.CashedOut(
        ledger_number=state.ledger_number + 1 if seat.stack else 0,
        player_id=seat.player_id,
        sitting_id=seat.sitting_id,
        amount=seat.stack,
        seat=seat.number,
        reason=reason,
    )
    return Event(cashed_out=cashed)
