"""Seats at a tournament's table: the tournament fills and empties them, and is told the result.

Each function returns the events that follow, or raises a `Refusal`, and leaves the state alone.
The table, and not the tournament, picks who is lifted and where an arrival sits, as only it knows
where the blinds are by the time that a directive comes.
"""

from riverlog.cardroom.rules.dealing import pause
from riverlog.cardroom.rules.seating import sat_out
from riverlog.cardroom.state import Direction, Seat, TableState
from riverlog.errors import Refusal, invalid
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from riverlog.v1.events_pb2 import Event

PLAYERS_OWN_COMMANDS = frozenset(("sit_out", "sit_in"))
"""Of those that change a player's standing."""


def not_at_a_tournament() -> Refusal:
    message = "At a tournament's table, only the tournament seats players, moves chips and closes."
    return Refusal(reasons.REASON_TOURNAMENT_TABLE, message)


def opening(first: ev.Directive) -> Event:
    """What the directive adds to this, a release that knows no tournaments cannot overlook."""
    event = Event(table_opened=ev.TableOpened(settings=first.open.settings))
    event.table_opened.settings.ClearField("options")
    event.table_opened.settings.ClearField("tournament")
    return event


def obey(state: TableState, directive: ev.Directive, now_ms: int) -> list[Event]:
    """A repeat has no events, and nor has what reaches a table that has closed."""
    obeyed = state.direction.obeyed if state.direction else 0
    if state.closed or directive.number <= obeyed:
        return []
    if directive.number != obeyed + 1 or directive.HasField("open") != (state.seq == 1):
        raise invalid("directives", f"The table has obeyed {obeyed}, so this cannot be its next.")
    events = [Event(obeyed=directive)]
    if directive.close and (hand := state.live_hand) is not None:
        by = ev.Decision(operator_id="house", why="The tournament is over.")
        events.append(Event(hand_voided=ev.HandVoided(hand_id=hand.started.hand_id, by=by)))
    return events + _seat(state, directive.seat) + pause(directive.open.call_ms, now_ms)


def _seat(state: TableState, arrivals: ev.Arrivals) -> list[Event]:
    free = sorted(state.free_seats(), key=lambda number: number <= state.big_blind_seat)
    if len(free) < len(arrivals.entrants):
        raise Refusal(reasons.REASON_TABLE_FULL, "Every seat is taken.", limit=state.settings.seats)
    return [
        Event(seated=ev.Seated(seat=number, entrant=entrant))
        for number, entrant in zip(free, arrivals.entrants, strict=False)
    ]


def due_for_entries(state: TableState, direction: Direction, now_ms: int) -> Event | None:
    """The next thing that the table must do about a seat, and then its report.

    No report leaves out a hand that has been settled, so each vouches for all time before it.
    """
    if now_ms < direction.linger_until_ms:
        return None
    for seat in state.seats.values():
        if seat.standing_up and not (seat.absent or state.in_live_hand(seat)):
            return sat_out(state, seat, now_ms, timed_out=False)
    if state.live_hand is None and (event := _next_to_go(state, direction)):
        return event
    return _report(state, direction)


def may_deal(direction: Direction, now_ms: int) -> bool:
    waits = direction.terms.halt == game.HALT_HAND_FOR_HAND and not direction.hand_owed
    return not waits and now_ms >= direction.linger_until_ms


def _next_to_go(state: TableState, direction: Direction) -> Event | None:
    in_line = state.clockwise_from(state.big_blind_seat)
    if out := next((seat for seat in in_line if not seat.stack), None):
        return _unseated(state, out, game.LEAVE_REASON_KNOCKED_OUT)
    if state.closing and in_line:
        reason = game.LEAVE_REASON_TOURNAMENT_OVER if direction.over else game.LEAVE_REASON_MOVED
        return _unseated(state, in_line[0], reason)
    if direction.keep and (lifted := next((s for s in in_line if not s.just_moved), None)):
        return _unseated(state, lifted, game.LEAVE_REASON_MOVED)
    return None


def _unseated(state: TableState, seat: Seat, reason: game.LeaveReason.ValueType) -> Event:
    entrant = ev.Entrant(
        entry_id=seat.sitting_id,
        player_id=seat.player_id,
        stack=seat.stack,
        time_bank_ms=max(seat.time_bank_ms, 0),
        absent=seat.absent,
        excluded=seat.standing_up,
        just_moved=reason == game.LEAVE_REASON_MOVED,
        posted_big_blind=seat.posted_big_blind or seat.player_id == state.big_blind_player_id,
        time_outs=seat.time_outs,
    )
    return Event(unseated=ev.Unseated(seat=seat.number, entrant=entrant, reason=reason))


def _report(state: TableState, direction: Direction) -> Event | None:
    last, news = direction.last_report, direction.news
    busy = direction.hand_owed or state.live_hand is not None
    lifting, closed = direction.keep is not None, state.closing and not state.seats
    unchanged = (direction.obeyed, state.maintenance) == (last.obeyed, last.maintenance)
    if unchanged and not (news.hand or news.lifted or (last.busy and not busy)):
        return None
    report = ev.TableReport(
        number=last.number + 1,
        obeyed=direction.obeyed,
        busy=busy,
        lifting=lifting,
        maintenance=state.maintenance,
        closed=closed,
    )
    report.MergeFrom(news)
    return Event(reported=report)
