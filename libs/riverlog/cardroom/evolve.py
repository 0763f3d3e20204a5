"""How each event changes a table. Live play, recovery and audit all run this, and need no key.

An event that cannot follow from the state raises `BrokenLog`, when it is written and again whenever
it is replayed.
"""

from collections.abc import Callable

from riverlog.cardroom import blinds, limits
from riverlog.cardroom.receipts import keep_receipt
from riverlog.cardroom.state import (
    Departure,
    Hold,
    Prompt,
    Seat,
    TableHand,
    TableState,
    Turn,
    Waiter,
)
from riverlog.cardroom.terms import MOVES, engine_for
from riverlog.cardroom.versions import UnknownEvent, check_version
from riverlog.holdem import Phase
from riverlog.log import BrokenLog
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from riverlog.v1.events_pb2 import Event

MAX_DEPARTURES = 1_000

_PLAY = {
    "turn_started",
    "clock_restarted",
    "player_acted",
    "bet_returned",
    "board_dealt",
    "cards_shown",
    "cards_mucked",
}
"""The events that move no money and no player: a hand can be voided without them."""


def evolve(state: TableState, event: Event) -> None:
    """Change the state in place. After a `BrokenLog` the state must be thrown away."""
    if event.seq != state.seq + 1 or event.table_id != state.table_id:
        raise BrokenLog(f"event {event.seq} of {event.table_id} cannot follow event {state.seq}")
    kind = event.WhichOneof("kind")
    if kind is None:
        raise UnknownEvent(f"event {event.seq} is of a kind that this release does not know")
    if (kind == "table_opened") != (state.seq == 0):
        raise BrokenLog("a table is opened by its first event, and by no other")
    if event.HasField("cause"):
        keep_receipt(state, event)
        limits.count_command(state, event)
    try:
        _EVOLVERS[kind](state, event)
    except LookupError as error:
        raise BrokenLog(f"{kind} names something that is not at the table: {error}") from error
    except ValueError as error:
        raise BrokenLog(f"{kind} breaks a rule: {error}") from error
    state.seq = event.seq


def recover(state: TableState, event: Event) -> None:
    """Like `evolve`, but a hand whose play cannot be replayed gets stuck, and the table lives."""
    hand, follows = state.live_hand, event.seq == state.seq + 1
    try:
        evolve(state, event)
    except BrokenLog:
        if hand is None or not follows or event.WhichOneof("kind") not in _PLAY:
            raise
        state.hand = hand_of(hand.started)
        state.hand.stuck, state.seq = True, event.seq


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise BrokenLog(otherwise)


# The table


def _table_opened(state: TableState, event: Event) -> None:
    opened = event.table_opened
    state.settings = opened.settings
    state.creator_id = opened.creator_id
    state.invitation_hash = opened.invitation_hash
    state.empty_since_ms = event.time_ms


def _rules_adopted(state: TableState, event: Event) -> None:
    version = event.rules_adopted.version
    check_version(version)
    _require(version > state.rules_version, "the rules did not move on to a later version")
    state.rules_version = version


def _table_closed(state: TableState, _: Event) -> None:
    _require(not state.seats, "the table closed with players seated")
    state.closed = True
    state.waiting.clear()


def _pause_ordered(state: TableState, event: Event) -> None:
    state.paused = event.pause_ordered.paused


def _closing_ordered(state: TableState, _: Event) -> None:
    state.closing = True
    state.waiting.clear()


def _pause_started(state: TableState, event: Event) -> None:
    state.pause_until_ms = event.pause_started.until_ms


# Money


def _buy_in_requested(state: TableState, event: Event) -> None:
    request = event.buy_in_requested
    if request.sitting_id == request.hold_id:
        _require(request.seat not in state.seats, "a taken seat was reserved")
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


def _answer_hold(state: TableState, seq: int, hold_id: str, available: int | None) -> Seat | None:
    """Close a hold, and return its seat unless the player has gone."""
    hold = state.holds.pop(hold_id)
    receipt = state.receipts.get(hold.request.player_id, {}).get(hold.command_id)
    if receipt is not None and receipt.hold_id == hold_id:
        receipt.hold_id, receipt.seq, receipt.available = "", seq, available
    seat = state.seat_of_sitting(hold.request.sitting_id)
    if seat is not None:
        seat.hold_id = ""
    return seat


def _bought_in(state: TableState, event: Event) -> None:
    bought = event.bought_in
    asked = state.holds[bought.hold_id].request
    _require(
        (bought.amount, bought.sitting_id) == (asked.amount, asked.sitting_id),
        "the buy-in is not the one that was asked for",
    )
    if seat := _answer_hold(state, event.seq, bought.hold_id, None):
        seat.incoming += bought.amount


def _buy_in_refused(state: TableState, event: Event) -> None:
    refused = event.buy_in_refused
    automatic = state.holds[refused.hold_id].request.automatic
    seat = _answer_hold(state, event.seq, refused.hold_id, refused.available)
    if seat and not seat.funded:
        _vacate(state, seat, event.time_ms)
    elif seat and automatic:
        seat.auto_top_up_to = 0


def _chips_added(state: TableState, event: Event) -> None:
    seat, amount = state.seats[event.chips_added.seat], event.chips_added.amount
    _require(0 < amount <= seat.incoming, "chips joined a stack without being bought")
    _require(not state.in_live_hand(seat), "chips joined a stack during its hand")
    seat.incoming -= amount
    seat.stack += amount
    seat.funded = state.ever_funded = True
    state.departures.pop(seat.player_id, None)
    if seat.stack >= state.settings.stake:
        seat.prompt, seat.prompt_deadline_ms = Prompt.NONE, 0


def _buy_in_returned(state: TableState, event: Event) -> None:
    returned = event.buy_in_returned
    _count_in_ledger(state, returned.ledger_number)
    if seat := state.seat_of_sitting(returned.sitting_id):
        _require(0 < returned.amount <= seat.incoming, "chips went back without being bought")
        seat.incoming -= returned.amount


def _cashed_out(state: TableState, event: Event) -> None:
    cashed = event.cashed_out
    seat = state.seats[cashed.seat]
    _require(not state.in_live_hand(seat), "a player was cashed out during their hand")
    _require(
        (cashed.sitting_id, cashed.amount, 0) == (seat.sitting_id, seat.stack, seat.incoming),
        "the cash-out is not the player's stack",
    )
    if cashed.amount:
        _count_in_ledger(state, cashed.ledger_number)
        state.payouts[cashed.ledger_number] = cashed
    _vacate(state, seat, event.time_ms)
    if seat.stack > state.settings.min_buy_in or (seat.funded and state.rules.who_returns_waits):
        recent = [item for item in state.departures.items() if item[1].until_ms > event.time_ms]
        state.departures = dict(recent[1 - MAX_DEPARTURES :])
        until_ms = event.time_ms + state.settings.timing.return_ms
        state.departures[seat.player_id] = Departure(seat.stack, until_ms)


def _paid_out(state: TableState, event: Event) -> None:
    del state.payouts[event.paid_out.ledger_number]


def _count_in_ledger(state: TableState, number: int) -> None:
    _require(number == state.ledger_number + 1, "the ledger numbers have a gap")
    state.ledger_number = number


def _vacate(state: TableState, seat: Seat, now_ms: int) -> None:
    del state.seats[seat.number]
    if not state.seats:
        state.empty_since_ms = now_ms


# Seats


def _leave_requested(state: TableState, event: Event) -> None:
    state.seats[event.leave_requested.seat].leaving = True


def _sat_out(state: TableState, event: Event) -> None:
    state.seats[event.sat_out.seat].sit_out_deadline_ms = event.sat_out.deadline_ms


def _sat_in(state: TableState, event: Event) -> None:
    seat = state.seats[event.sat_in.seat]
    if seat.sit_out_deadline_ms and state.rules.time_out_adds_up:
        left_ms = max(seat.sit_out_deadline_ms - event.time_ms, 0)
        seat.sat_out_ms = max(state.settings.timing.sit_out_ms - left_ms, 0)
    seat.sit_out_deadline_ms = seat.time_outs = 0


def _top_up_asked(state: TableState, event: Event) -> None:
    seat = state.seats[event.top_up_asked.seat]
    seat.prompt, seat.prompt_deadline_ms = Prompt.ASKED, event.top_up_asked.deadline_ms


def _top_up_accepted(state: TableState, event: Event) -> None:
    seat = state.seats[event.top_up_accepted.seat]
    seat.prompt, seat.prompt_deadline_ms = Prompt.ACCEPTED, event.top_up_accepted.deadline_ms


def _auto_top_up_set(state: TableState, event: Event) -> None:
    state.seats[event.auto_top_up_set.seat].auto_top_up_to = event.auto_top_up_set.to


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


# Hands


def _deck_replaced(state: TableState, event: Event) -> None:
    replaced, deck = event.deck_replaced, state.next_deck
    _require(replaced.doubt and replaced.recovery_id, "a deck was replaced with no doubt named")
    _require(state.live_hand is None, "a hand went on from a log in doubt")
    _require(
        deck is not None and deck.commitment == replaced.commitment,
        "the replaced deck is not the committed one",
    )
    state.next_deck = None
    for seat in state.seats.values():
        seat.seed = b""
    state.recovery = recovery_of(event)


def recovery_of(event: Event) -> game.Recovery:
    """What a `DeckReplaced` says, as views and proofs give it."""
    return game.Recovery(
        id=event.deck_replaced.recovery_id,
        doubt=event.deck_replaced.doubt,
        time_ms=event.time_ms,
        seq=event.seq,
        hand_number=event.hand + 1,
        replaced_commitment=event.deck_replaced.commitment,
    )


def _deck_committed(state: TableState, event: Event) -> None:
    _require(state.next_deck is None, "a committed deck was replaced")
    state.next_deck = event.deck_committed


def _seed_given(state: TableState, event: Event) -> None:
    seat = state.seats[event.seed_given.seat]
    _require(not seat.seed, "a player's seed was replaced")
    seat.seed = event.seed_given.value


def _hand_started(state: TableState, event: Event) -> None:
    started = event.hand_started
    check_version(started.rules_version)
    _require(
        started.rules_version == state.rules_version > 0,
        "the hand is not under the table's version of the rules",
    )
    _require(state.live_hand is None, "a hand started during another")
    _require(
        state.next_deck is not None and state.next_deck.commitment == started.commitment,
        "the hand's deck is not the committed one",
    )
    blinds.move_blinds(state, started)
    for seat in state.seats.values():
        seat.seed = b""
    timing = state.settings.timing
    for player in started.players:
        seat = state.seats[player.seat]
        _require(
            (player.sitting_id, player.stack) == (seat.sitting_id, seat.stack),
            "a stack did not carry over into the hand",
        )
        seat.sat_out_ms = 0
        limits.allow_another_buy_in(state, seat.player_id)
        seat.time_bank_ms = min(seat.time_bank_ms + timing.time_bank_refill_ms, timing.time_bank_ms)
    state.hand = hand_of(started)
    state.hands += 1
    state.next_deck = None
    state.pause_until_ms = 0


def hand_of(started: ev.HandStarted) -> TableHand:
    engine = engine_for(started)
    seats = [player.seat for player in started.players]
    players = {player.sitting_id: index for index, player in enumerate(started.players)}
    return TableHand(started, engine, seats, players, refund_due=engine.refund)


def _live(state: TableState, *, ending: bool = False) -> TableHand:
    hand = state.live_hand
    if hand is None or (hand.stuck and not ending):
        raise BrokenLog("no hand is in play")
    return hand


def _turn_started(state: TableState, event: Event) -> None:
    turn = event.turn_started
    turn_id = state.turn_id_at(event.seq)
    _live(state).turn = Turn(turn_id, turn.seat, turn.deadline_ms, turn.bank_deadline_ms)


def _clock_restarted(state: TableState, event: Event) -> None:
    turn = _live(state).turn
    if turn is None:
        raise BrokenLog("no clock is running")
    turn.deadline_ms = event.clock_restarted.deadline_ms
    turn.bank_deadline_ms = event.clock_restarted.bank_deadline_ms


def _player_acted(state: TableState, event: Event) -> None:
    hand, acted = _live(state), event.player_acted
    action = hand.engine.act(hand.seats.index(acted.seat), MOVES[acted.kind], acted.to)
    _require(
        action == (MOVES[acted.kind], acted.paid, acted.to, acted.all_in),
        "the action's amounts do not follow from the hand",
    )
    hand.turn = None
    hand.refund_due = hand.engine.refund
    seat = state.seats[acted.seat]
    seat.time_bank_ms -= acted.time_bank_used_ms
    seat.time_outs = seat.time_outs + 1 if acted.origin == ev.ORIGIN_TIME_OUT else 0


def _bet_returned(state: TableState, event: Event) -> None:
    hand, returned = _live(state), event.bet_returned
    due = (hand.seats.index(returned.seat), returned.amount)
    _require(hand.refund_due == due, "that bet was not uncalled")
    hand.refund_due = None


def _board_dealt(state: TableState, event: Event) -> None:
    _live(state).engine.deal(list(event.board_dealt.cards))
    state.pause_until_ms = 0


def _cards_shown(state: TableState, event: Event) -> None:
    shown = event.cards_shown
    if not shown.by_choice:
        hand = _live(state)
        hand.engine.show(hand.seats.index(shown.seat), list(shown.cards))
    elif state.hand is not None and state.hand.settled is not None:
        state.hand.shown_by_choice[state.hand.seats.index(shown.seat)] = list(shown.cards)
    else:
        raise BrokenLog("cards were shown by choice before the hand had ended")


def _cards_mucked(state: TableState, event: Event) -> None:
    hand = _live(state)
    hand.engine.muck(hand.seats.index(event.cards_mucked.seat))


def _hand_settled(state: TableState, event: Event) -> None:
    hand, settled = _live(state, ending=True), event.hand_settled
    _require(hand.stuck or hand.engine.phase is Phase.OVER, "the hand was settled before its end")
    _require([net.seat for net in settled.nets] == hand.seats, "the nets are not the players'")
    _require(sum(net.net for net in settled.nets) + settled.rake == 0, "chips were made or lost")
    _count_in_ledger(state, settled.ledger_number)
    for net in settled.nets:
        seat = state.seats[net.seat]
        seat.stack += net.net
        _require(seat.stack >= 0, "a player lost more than their stack")
    hand.settled = settled


def _hand_voided(state: TableState, event: Event) -> None:
    # Seats keep their stacks from before the hand until it is settled, so nothing is paid back.
    hand = _live(state, ending=True)
    _require(event.hand_voided.hand_id == hand.started.hand_id, "another hand was voided")
    hand.turn, hand.settled = None, ev.HandSettled()
    state.voided_hand_id, state.pause_until_ms = hand.started.hand_id, 0
    if state.rules.void_gives_the_blinds_back:
        blinds.move_blinds_back(state)


_EVOLVERS: dict[str, Callable[[TableState, Event], None]] = {
    "table_opened": _table_opened,
    "rules_adopted": _rules_adopted,
    "table_closed": _table_closed,
    "pause_ordered": _pause_ordered,
    "closing_ordered": _closing_ordered,
    "hand_voided": _hand_voided,
    "pause_started": _pause_started,
    "buy_in_requested": _buy_in_requested,
    "bought_in": _bought_in,
    "buy_in_refused": _buy_in_refused,
    "chips_added": _chips_added,
    "buy_in_returned": _buy_in_returned,
    "cashed_out": _cashed_out,
    "paid_out": _paid_out,
    "leave_requested": _leave_requested,
    "sat_out": _sat_out,
    "sat_in": _sat_in,
    "top_up_asked": _top_up_asked,
    "top_up_accepted": _top_up_accepted,
    "auto_top_up_set": _auto_top_up_set,
    "waiting_list_joined": _waiting_list_joined,
    "waiting_list_left": _waiting_list_left,
    "seat_offered": _seat_offered,
    "seat_clocks_restarted": _seat_clocks_restarted,
    "deck_replaced": _deck_replaced,
    "deck_committed": _deck_committed,
    "seed_given": _seed_given,
    "hand_started": _hand_started,
    "turn_started": _turn_started,
    "clock_restarted": _clock_restarted,
    "player_acted": _player_acted,
    "bet_returned": _bet_returned,
    "board_dealt": _board_dealt,
    "cards_shown": _cards_shown,
    "cards_mucked": _cards_mucked,
    "hand_settled": _hand_settled,
}
