"""A hand, from its start to its settlement or voiding."""

from riverlog.cardroom.evolve.checks import Evolver, require
from riverlog.cardroom.evolve.directives import follow_terms, note_hand
from riverlog.cardroom.evolve.money import count_in_ledger
from riverlog.cardroom.proto_mapping import MOVES, engine_for
from riverlog.cardroom.rules import blinds, rate_limits
from riverlog.cardroom.state import (
    TableHand,
    TableState,
    Turn,
)
from riverlog.cardroom.versions import check_version
from riverlog.holdem import Phase
from riverlog.log import BrokenLog
from riverlog.v1 import events_pb2 as ev
from riverlog.v1.events_pb2 import Event


def _hand_started(state: TableState, event: Event) -> None:
    started = event.hand_started
    check_version(started.rules_version)
    require(
        started.rules_version == state.rules_version > 0,
        "the hand is not under the table's version of the rules",
    )
    require(state.live_hand is None, "a hand started during another")
    require(
        state.next_deck is not None and state.next_deck.commitment == started.commitment,
        "the hand's deck is not the committed one",
    )
    players = list(started.players)  # While these live, protobuf need not wrap them again.
    blinds.move_blinds(state, started)
    for seat in state.seats.values():
        seat.seed = b""
    timing = state.settings.timing
    refill_ms, most_ms = timing.time_bank_refill_ms, timing.time_bank_ms
    for player in players:
        seat = state.seats[player.seat]
        if player.sitting_id != seat.sitting_id or player.stack != seat.stack:
            raise BrokenLog("a stack did not carry over into the hand")
        seat.sat_out_ms = 0
        rate_limits.allow_another_buy_in(state, seat.player_id)
        seat.time_bank_ms = min(seat.time_bank_ms + refill_ms, most_ms)
    state.hand = hand_of(started)
    state.hands += 1
    state.next_deck = None
    state.pause_until_ms = 0


def hand_of(started: ev.HandStarted) -> TableHand:
    engine, dealt_in = engine_for(started), list(started.players)
    seats = [player.seat for player in dealt_in]
    players = {player.sitting_id: index for index, player in enumerate(dealt_in)}
    return TableHand(started, engine, seats, players, refund_due=engine.refund)


def _live(state: TableState, *, ending: bool = False) -> TableHand:
    hand = state.hand
    if hand is None or hand.settled is not None or (hand.stuck and not ending):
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
    number, to, engine = acted.seat, acted.to, hand.engine
    player, move = hand.seats.index(number), MOVES[acted.kind]
    if engine.act(player, move, to) != (move, acted.paid, to, acted.all_in):
        raise BrokenLog("the action's amounts do not follow from the hand")
    hand.turn = None
    hand.refund_due = engine.refund
    seat = state.seats[number]
    seat.time_bank_ms -= acted.time_bank_used_ms
    seat.time_outs = seat.time_outs + 1 if acted.origin == ev.ORIGIN_TIME_OUT else 0


def _bet_returned(state: TableState, event: Event) -> None:
    hand, returned = _live(state), event.bet_returned
    due = (hand.seats.index(returned.seat), returned.amount)
    require(hand.refund_due == due, "that bet was not uncalled")
    hand.refund_due = None


def _run_twice_agreed(state: TableState, _: Event) -> None:
    _live(state).engine.run_twice()


def _board_dealt(state: TableState, event: Event) -> None:
    hand, cards = _live(state), list(event.board_dealt.cards)
    hand.engine.deal(cards)
    hand.board_cards += len(cards)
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
    require(hand.stuck or hand.engine.phase is Phase.OVER, "the hand was settled before its end")
    nets = list(settled.nets)
    amounts = [net.net for net in nets]
    require([net.seat for net in nets] == hand.seats, "the nets are not the players'")
    require(sum(amounts) + settled.rake == 0, "chips were made or lost")
    if state.policy.moves_money:
        count_in_ledger(state, settled.ledger_number)
    else:
        require(not settled.ledger_number, "a tournament's chips went to the ledger")
    for number, amount in zip(hand.seats, amounts, strict=True):
        seat = state.seats[number]
        seat.stack += amount
        require(seat.stack >= 0, "a player lost more than their stack")
    hand.settled = settled
    note_hand(state, hand, event.time_ms)


def _hand_voided(state: TableState, event: Event) -> None:
    # Seats keep their stacks from before the hand until it is settled, so nothing is paid back.
    hand = _live(state, ending=True)
    require(event.hand_voided.hand_id == hand.started.hand_id, "another hand was voided")
    hand.turn, hand.settled = None, ev.HandSettled()
    state.voided_hand_id, state.pause_until_ms = hand.started.hand_id, 0
    if state.rules.void_gives_the_blinds_back:
        blinds.move_blinds_back(state)
    follow_terms(state)


EVOLVERS: dict[str, Evolver] = {
    "hand_started": _hand_started,
    "turn_started": _turn_started,
    "clock_restarted": _clock_restarted,
    "player_acted": _player_acted,
    "bet_returned": _bet_returned,
    "run_twice_agreed": _run_twice_agreed,
    "board_dealt": _board_dealt,
    "cards_shown": _cards_shown,
    "cards_mucked": _cards_mucked,
    "hand_settled": _hand_settled,
    "hand_voided": _hand_voided,
}
