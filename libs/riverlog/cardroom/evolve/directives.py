"""A tournament's table: the directives that it obeys, its entries, and its reports."""

from riverlog.cardroom.evolve.checks import Evolver, require
from riverlog.cardroom.options import are_known
from riverlog.cardroom.policy import TOURNAMENT
from riverlog.cardroom.state import Direction, Seat, TableHand, TableState
from riverlog.cardroom.versions import UnknownEvent
from riverlog.log import BrokenLog
from riverlog.v1 import events_pb2 as ev
from riverlog.v1.events_pb2 import Event
from riverlog.v1.game_pb2 import TableSettings


def follow_terms(state: TableState) -> None:
    """Bring the blinds and the ante up to the latest level, unless a hand is in play."""
    direction = state.direction
    if direction is None or state.live_hand is not None:
        return
    terms, settings = direction.terms, TableSettings()
    if terms.level != state.settings.tournament.level:
        settings.CopyFrom(state.settings)
        settings.stake, settings.tournament.level = terms.big_blind, terms.level
        settings.tournament.small_blind = terms.small_blind
        settings.options.ante, settings.options.big_blind_ante = terms.ante, terms.ante > 0
        if not settings.options.ByteSize():
            settings.ClearField("options")
        state.settings = settings


def note_hand(state: TableState, hand: TableHand, settled_ms: int) -> None:
    """For a hand that has just been settled."""
    if (direction := state.direction) is None:
        return
    news = direction.news
    require(not news.hand, "a hand was not reported")
    news.hand, news.settled_ms, direction.hand_owed = state.hands, settled_ms, False
    for player in hand.started.players:
        seat = state.seats[player.seat]
        seat.just_moved = seat.posted_big_blind = False
        news.stacks.add(entry_id=seat.sitting_id, before=player.stack, after=seat.stack)
    if state.closing or direction.keep or not all(change.after for change in news.stacks):
        # The rest of the pause lets the tournament answer the report before the next deal.
        direction.linger_until_ms = settled_ms + state.settings.timing.hand_pause_ms * 2 // 3
    follow_terms(state)


def _direction(state: TableState) -> Direction:
    if state.direction is None:
        raise BrokenLog("the table is not a tournament's")
    return state.direction


def _open(state: TableState, event: Event) -> None:
    opened = event.obeyed.open
    require(event.seq == 2, "a table joined a tournament after it had opened")
    if not are_known(opened.settings.options):
        raise UnknownEvent("the table has an option that this release does not know")
    state.policy, state.direction = TOURNAMENT, Direction(opened.terms)
    state.settings, state.invitation_hash = opened.settings, opened.invitation_hash


def _obeyed(state: TableState, event: Event) -> None:
    directive, kind = event.obeyed, event.obeyed.WhichOneof("kind")
    if kind == "open":
        _open(state, event)
    direction = _direction(state)
    require(directive.number == direction.obeyed + 1, "the directives' numbers have a gap")
    direction.obeyed = directive.number
    match kind:
        case "terms":
            direction.terms = directive.terms
        case "seat":
            direction.keep = None
        case "keep" if directive.keep:
            direction.keep = directive.keep
        case "keep" | "close":
            state.closing, direction.over = True, direction.over or directive.close
        case "deal_one":
            direction.hand_owed = True
        case None:
            raise UnknownEvent(f"event {event.seq} is a directive that this release does not know")
    _drop_spent_orders(state, direction)
    follow_terms(state)


def _drop_spent_orders(state: TableState, direction: Direction) -> None:
    if len(state.seats) <= (direction.keep or 0):
        direction.keep = None
    if len(state.seats) < 2:
        direction.hand_owed = False


def _seated(state: TableState, event: Event) -> None:
    _direction(state)
    number, entrant = event.seated.seat, event.seated.entrant
    require(number in state.free_seats(), "an entry was given a seat that is not free")
    require(state.seat_of(entrant.player_id) is None, "a player was given a second seat")
    require(entrant.stack > 0, "an entry was seated with no chips")
    state.seats[number] = Seat(
        number,
        entrant.player_id,
        entrant.entry_id,
        entrant.time_bank_ms,
        stack=entrant.stack,
        funded=True,
        absent=entrant.absent,
        just_moved=entrant.just_moved,
        posted_big_blind=entrant.posted_big_blind,
        standing_up=entrant.excluded,
        time_outs=entrant.time_outs,
    )


def _unseated(state: TableState, event: Event) -> None:
    direction, entrant = _direction(state), event.unseated.entrant
    seat = state.seats[event.unseated.seat]
    require(not state.in_live_hand(seat), "a player was lifted during their hand")
    require(
        (entrant.entry_id, entrant.stack) == (seat.sitting_id, seat.stack),
        "an entry left with chips that are not its stack",
    )
    del state.seats[seat.number]
    if entrant.stack:
        direction.news.lifted.append(entrant)
    _drop_spent_orders(state, direction)


def _reported(state: TableState, event: Event) -> None:
    direction = _direction(state)
    require(
        event.reported.number == direction.last_report.number + 1, "the reports' numbers have a gap"
    )
    direction.last_report, direction.news = event.reported, ev.TableReport()


EVOLVERS: dict[str, Evolver] = {
    "obeyed": _obeyed,
    "seated": _seated,
    "unseated": _unseated,
    "reported": _reported,
}
