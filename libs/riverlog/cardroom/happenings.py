"""What everybody may know of a table's events. This is an allow-list: a field or an event that is
not named here reaches no player."""

from collections.abc import Callable, Iterable

from riverlog.cardroom.options import forced_bets
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import view_pb2 as view
from riverlog.v1.view_pb2 import Happening


def tell(update: view.Update, events: Iterable[ev.Event]) -> None:
    """Add to an update what everybody may know of these events."""
    for event in events:
        tell_one(update, event, event.WhichOneof("kind") or "")


def tell_one(update: view.Update, event: ev.Event, kind: str) -> None:
    if kind == "player_acted":  # The commonest is filled in place, in a third of the time.
        action, happening = event.player_acted, update.happenings.add()
        acted = happening.acted
        acted.seat, acted.kind, acted.paid, acted.to = (
            action.seat,
            action.kind,
            action.paid,
            action.to,
        )
        acted.all_in, acted.timed_out = action.all_in, action.origin == ev.ORIGIN_TIME_OUT
        happening.seq, happening.time_ms = event.seq, event.time_ms
    elif (teller := _TELLERS.get(kind)) and (told := teller(event)):
        told.seq, told.time_ms = event.seq, event.time_ms
        update.happenings.append(told)


def _sat(event: ev.Event) -> Happening | None:
    asked = event.buy_in_requested
    if asked.sitting_id != asked.hold_id:
        return None
    return Happening(sat=Happening.Sat(seat=asked.seat, player_id=asked.player_id))


def _bought(event: ev.Event) -> Happening:
    added = event.chips_added
    return Happening(bought=Happening.Bought(seat=added.seat, amount=added.amount))


def _turned_away(event: ev.Event) -> Happening | None:
    refused = event.buy_in_refused
    if not refused.freed_seat:
        return None
    return Happening(left=Happening.Left(seat=refused.freed_seat, player_id=refused.player_id))


def _left(event: ev.Event) -> Happening:
    out = event.cashed_out
    left = Happening.Left(
        seat=out.seat, player_id=out.player_id, amount=out.amount, reason=out.reason
    )
    return Happening(left=left)


def _seated(event: ev.Event) -> Happening:
    entrant = event.seated.entrant
    sat = Happening.Sat(seat=event.seated.seat, player_id=entrant.player_id, stack=entrant.stack)
    return Happening(sat=sat)


def _unseated(event: ev.Event) -> Happening:
    out = event.unseated
    left = Happening.Left(
        seat=out.seat, player_id=out.entrant.player_id, amount=out.entrant.stack, reason=out.reason
    )
    return Happening(left=left)


def _dealt(event: ev.Event) -> Happening:
    started = event.hand_started
    dealt = Happening.Dealt(
        hand_id=started.hand_id,
        seats=[player.seat for player in started.players],
        small_blind_seat=started.small_blind_seat,
        big_blind_seat=started.big_blind_seat,
        straddle_seat=started.straddle_seat,
        antes=sum(forced_bets(started).antes) if started.settings.options.ante else 0,
    )
    return Happening(dealt=dealt)


def _returned(event: ev.Event) -> Happening:
    bet = event.bet_returned
    return Happening(returned=Happening.Returned(seat=bet.seat, amount=bet.amount))


def _board(event: ev.Event) -> Happening:
    dealt = event.board_dealt
    board = Happening.Board(street=dealt.street, cards=dealt.cards, second_run=dealt.second_run)
    return Happening(board=board)


def _hosted(event: ev.Event) -> Happening:
    hosted = Happening.Hosted(host_id=event.cause.player_id, order=event.host_ordered)
    return Happening(hosted=hosted)


def _invitation_changed(event: ev.Event) -> Happening:
    return Happening(hosted=Happening.Hosted(host_id=event.invitation_changed.host_id))


def _shown(event: ev.Event) -> Happening:
    shown = event.cards_shown
    return Happening(shown=Happening.Shown(seat=shown.seat, cards=shown.cards))


def _mucked(event: ev.Event) -> Happening:
    return Happening(mucked=Happening.Mucked(seat=event.cards_mucked.seat))


def _settled(event: ev.Event) -> Happening:
    settled = event.hand_settled
    return Happening(settled=Happening.Settled(hand_id=settled.hand_id, pots=settled.pots))


def _voided(event: ev.Event) -> Happening:
    voided = event.hand_voided
    return Happening(voided=Happening.Voided(hand_id=voided.hand_id, doubt=voided.doubt))


def _deck_replaced(event: ev.Event) -> Happening:
    replaced = event.deck_replaced
    told = Happening.DeckReplaced(doubt=replaced.doubt, commitment=replaced.commitment)
    return Happening(deck_replaced=told)


_TELLERS: dict[str, Callable[[ev.Event], Happening | None]] = {
    "buy_in_requested": _sat,
    "chips_added": _bought,
    "buy_in_refused": _turned_away,
    "cashed_out": _left,
    "seated": _seated,
    "unseated": _unseated,
    "hand_started": _dealt,
    "bet_returned": _returned,
    "board_dealt": _board,
    "cards_shown": _shown,
    "cards_mucked": _mucked,
    "hand_settled": _settled,
    "hand_voided": _voided,
    "deck_replaced": _deck_replaced,
    "host_ordered": _hosted,
    "invitation_changed": _invitation_changed,
    "run_twice_agreed": lambda _: Happening(run_twice=Happening.RunTwice()),
    "clock_restarted": lambda _: Happening(resumed=Happening.Resumed()),
}
