"""The dealer's part of a hand: starting it, the board, the showdown and the payout.

Each function returns the events that follow, or raises a `Refusal`, and leaves the state alone.
The common events are filled in place, which takes a third as long as keywords do.
"""

from riverlog.cardroom.dealer import Cards
from riverlog.cardroom.options import may_straddle
from riverlog.cardroom.rules.blinds import next_lineup
from riverlog.cardroom.rules.seating import own_seat
from riverlog.cardroom.state import TableHand, TableState, street_of
from riverlog.errors import Refusal, invalid
from riverlog.fairness.deck import MAX_SEED_BYTES, MIN_SEED_BYTES
from riverlog.holdem import Phase, Rank, rank_of
from riverlog.ids import hand_id_of
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from riverlog.v1 import table_pb2 as commands
from riverlog.v1.events_pb2 import Event

_DESERTED_PAUSE_MS = 1_000
"""Where everybody is absent, nothing else would slow the growth of the log."""
_OVER = Phase.OVER
_RANKS = {rank: game.HandRank.Value(f"HAND_RANK_{rank.name}") for rank in Rank}


def check_seed(seed: commands.Seed) -> None:
    if not MIN_SEED_BYTES <= len(seed.value) <= MAX_SEED_BYTES:
        message = f"A seed must be {MIN_SEED_BYTES} to {MAX_SEED_BYTES} bytes."
        raise invalid("seed", message, MAX_SEED_BYTES)


def give_seed(state: TableState, player_id: str, seed: commands.Seed) -> list[Event]:
    """A late or repeated seed is no fault, and is left out."""
    seat, deck = state.seat_of(player_id), state.next_deck
    if seat is None or seat.seed or deck is None or deck.commitment != seed.commitment:
        return []
    event = Event()
    given = event.seed_given
    given.seat, given.value = seat.number, seed.value
    return [event]


def show_cards(
    state: TableState, player_id: str, ask: commands.ShowCards, dealer: Cards
) -> list[Event]:
    seat, hand = own_seat(state, player_id), state.hand
    if hand is None or hand.started.hand_id != ask.hand_id:
        message = "Only the cards of the table's latest hand can be shown."
        raise Refusal(reasons.REASON_STALE_TURN, message, field="hand_id")
    player = hand.players.get(seat.sitting_id)
    if player is None:
        raise Refusal(reasons.REASON_NOT_IN_HAND, "You were not dealt into that hand.")
    if hand.settled is None or ask.hand_id == state.voided_hand_id:
        message = "Cards can be shown only after a hand has been played to its end."
        raise Refusal(reasons.REASON_ACTION_NOT_ALLOWED, message)
    if hand.engine.shown[player] or player in hand.shown_by_choice:
        raise Refusal(reasons.REASON_ACTION_NOT_ALLOWED, "Your cards have been shown already.")
    cards = dealer.hole_cards(hand.started, state.hands, player)
    return [Event(cards_shown=ev.CardsShown(seat=seat.number, cards=cards, by_choice=True))]


def start_hand(state: TableState, dealer: Cards, now_ms: int, heard_ms: int) -> list[Event]:
    deck, paused_ms = state.next_deck, heard_ms if state.awaits_new_seeds else now_ms
    if deck is None or state.is_stopped or paused_ms < state.pause_until_ms:
        return []
    lineup = next_lineup(state, dealer.draw)
    if lineup is None:
        return []
    event = Event()
    started = event.hand_started
    started.hand_id = hand_id_of(state.table_id, state.hands + 1)
    started.rules_version = state.rules_version
    started.small_blind_seat = lineup.small_blind.number
    started.big_blind_seat = lineup.big_blind.number
    if len(lineup.seats) > 2:
        third = lineup.seats[2]  # The blinds are the first two.
        if third.straddles and may_straddle(state.settings, third.stack):
            started.straddle_seat = third.number
    started.commitment = deck.commitment
    started.settings.CopyFrom(state.settings)
    started.secret.CopyFrom(deck.secret)
    add_player, add_seed = started.players.add, started.seeds.add
    for seat in lineup.seats:
        player = add_player()
        player.seat, player.stack = seat.number, seat.stack
        player.player_id, player.sitting_id = seat.player_id, seat.sitting_id
    for seat in state.clockwise_from(0):
        if seat.seed:
            seed = add_seed()
            seed.seat, seed.value = seat.number, seat.seed
    dealer.seal_hole_cards(started, state.hands + 1)
    return [event]


def due_for_dealer(state: TableState, hand: TableHand, dealer: Cards, now_ms: int) -> list[Event]:
    """The next step of a hand in which nobody is to bet."""
    engine = hand.engine
    if engine.phase is _OVER:
        settled = _settled(hand, state.ledger_number + 1 if state.policy.moves_money else 0)
        pause_ms = state.settings.timing.hand_pause_ms
        if all(state.seats[seat].absent for seat in hand.seats):
            pause_ms = max(pause_ms, _DESERTED_PAUSE_MS)
        return [settled, *pause(pause_ms, now_ms)]
    if engine.may_run_twice and _all_want_two_runs(state, hand):
        return [Event(run_twice_agreed=ev.RunTwiceAgreed())]
    if engine.to_act is not None:
        seat = hand.seats[engine.to_act]
        cards = dealer.hole_cards(hand.started, state.hands, engine.to_act)
        if engine.must_show(engine.to_act, cards):
            return [Event(cards_shown=ev.CardsShown(seat=seat, cards=cards))]
        return [Event(cards_mucked=ev.CardsMucked(seat=seat))]
    if (
        engine.all_in_runout
        and not state.pause_until_ms
        and (pause_ms := state.settings.timing.street_pause_ms)
    ):
        return pause(pause_ms, now_ms)
    if now_ms < state.pause_until_ms:
        return []
    dealt, due = hand.board_cards, engine.cards_due
    cards = dealer.board(hand.started, state.hands)[dealt : dealt + due]
    event = Event()
    board = event.board_dealt
    board.street = street_of(len(engine.board_in_deal) + due)
    board.second_run = len(engine.board) == 5
    board.cards.extend(cards)
    return [event]


def _all_want_two_runs(state: TableState, hand: TableHand) -> bool:
    """It is settled before any hand is shown, so nobody can choose after seeing the others."""
    engine = hand.engine
    live = (seat for seat, folded in zip(hand.seats, engine.folded, strict=True) if not folded)
    return not any(engine.shown) and all(state.seats[seat].runs_twice for seat in live)


def _settled(hand: TableHand, ledger_number: int) -> Event:
    """It needs only the cards that were shown, so anybody can work it out again."""
    started, engine, seats, event = hand.started, hand.engine, hand.seats, Event()
    settlement = engine.settle(started.settings.rake_bp, started.settings.rake_cap or None)
    settled = event.hand_settled
    settled.ledger_number, settled.hand_id = ledger_number, started.hand_id
    settled.rake = settlement.rake
    add_net = settled.nets.add
    for player, stack in zip(started.players, settlement.stacks, strict=True):
        net = add_net()
        net.seat, net.sitting_id, net.net = player.seat, player.sitting_id, stack - player.stack
    for pot in settlement.pots:
        result = settled.pots.add(amount=pot.amount, rake=pot.rake, run=pot.run)
        board = engine.boards[pot.run - 1]
        result.seats.extend([seats[each] for each in pot.players])
        for each, amount in pot.shares:
            winner = result.winners.add(seat=seats[each], amount=amount)
            if shown := engine.shown[each]:
                winner.rank = _RANKS[rank_of(engine.variant.strength(shown, board))]
                winner.best_five.extend(engine.variant.best_five(shown, board))
    return event


def pause(length_ms: int, now_ms: int) -> list[Event]:
    return [Event(pause_started=ev.PauseStarted(until_ms=now_ms + length_ms))] if length_ms else []
