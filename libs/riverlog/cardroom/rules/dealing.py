"""The dealer's part of a hand: starting it, the board, the showdown and the payout.

Each function returns the events that follow, or raises a `Refusal`, and leaves the state alone.
"""

from riverlog.cardroom.dealer import Cards
from riverlog.cardroom.rules.blinds import next_lineup
from riverlog.cardroom.rules.seating import own_seat
from riverlog.cardroom.state import TableHand, TableState, street_of
from riverlog.errors import Refusal, invalid
from riverlog.fairness.deck import MAX_SEED_BYTES, MIN_SEED_BYTES
from riverlog.holdem import Phase, PotAward, best_five, evaluate, rank_of
from riverlog.ids import hand_id_of
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from riverlog.v1 import table_pb2 as commands
from riverlog.v1.events_pb2 import Event


def check_seed(seed: commands.Seed) -> None:
    if not MIN_SEED_BYTES <= len(seed.value) <= MAX_SEED_BYTES:
        message = f"A seed must be {MIN_SEED_BYTES} to {MAX_SEED_BYTES} bytes."
        raise invalid("seed", message, MAX_SEED_BYTES)


def give_seed(state: TableState, player_id: str, seed: commands.Seed) -> list[Event]:
    """A late or repeated seed is no fault, and is left out."""
    seat, deck = state.seat_of(player_id), state.next_deck
    if seat is None or seat.seed or deck is None or deck.commitment != seed.commitment:
        return []
    return [Event(seed_given=ev.SeedGiven(seat=seat.number, value=seed.value))]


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
    if deck is None or state.paused or paused_ms < state.pause_until_ms:
        return []
    lineup = next_lineup(state, dealer.draw)
    if lineup is None:
        return []
    started = ev.HandStarted(
        hand_id=hand_id_of(state.table_id, state.hands + 1),
        rules_version=state.rules_version,
        settings=state.settings,
        small_blind_seat=lineup.small_blind.number,
        big_blind_seat=lineup.big_blind.number,
        commitment=deck.commitment,
        secret=deck.secret,
    )
    for seat in lineup.seats:
        started.players.add(
            seat=seat.number, player_id=seat.player_id, sitting_id=seat.sitting_id, stack=seat.stack
        )
    for seat in state.clockwise_from(0):
        if seat.seed:
            started.seeds.add(seat=seat.number, value=seat.seed)
    dealer.seal_hole_cards(started, state.hands + 1)
    return [Event(hand_started=started)]


def due_for_dealer(state: TableState, hand: TableHand, dealer: Cards, now_ms: int) -> list[Event]:
    """The next step of a hand in which nobody is to bet."""
    engine = hand.engine
    if engine.phase is Phase.OVER:
        settled = Event(hand_settled=settlement_of(hand, state.ledger_number + 1))
        return [settled, *pause(state.settings.timing.hand_pause_ms, now_ms)]
    if engine.to_act is not None:
        seat = hand.seats[engine.to_act]
        cards = dealer.hole_cards(hand.started, state.hands, engine.to_act)
        if engine.must_show(engine.to_act, cards):
            return [Event(cards_shown=ev.CardsShown(seat=seat, cards=cards))]
        return [Event(cards_mucked=ev.CardsMucked(seat=seat))]
    pause_ms = state.settings.timing.street_pause_ms
    if engine.all_in_runout and pause_ms and not state.pause_until_ms:
        return pause(pause_ms, now_ms)
    if now_ms < state.pause_until_ms:
        return []
    dealt, due = len(engine.board), engine.cards_due
    cards = dealer.board(hand.started, state.hands)[dealt : dealt + due]
    return [Event(board_dealt=ev.BoardDealt(street=street_of(dealt + due), cards=cards))]


def settlement_of(hand: TableHand, ledger_number: int) -> ev.HandSettled:
    """It needs only the cards that were shown, so anybody can work it out again."""
    settings = hand.started.settings
    settlement = hand.engine.settle(settings.rake_bp, settings.rake_cap or None)
    return ev.HandSettled(
        ledger_number=ledger_number,
        hand_id=hand.started.hand_id,
        nets=[
            ev.PlayerNet(seat=player.seat, sitting_id=player.sitting_id, net=stack - player.stack)
            for player, stack in zip(hand.started.players, settlement.stacks, strict=True)
        ],
        rake=settlement.rake,
        pots=[_pot_result(hand, pot) for pot in settlement.pots],
    )


def _pot_result(hand: TableHand, pot: PotAward) -> game.PotResult:
    seats = [hand.seats[player] for player in pot.players]
    result = game.PotResult(amount=pot.amount, rake=pot.rake, seats=seats)
    for player, amount in pot.shares:
        winner = result.winners.add(seat=hand.seats[player], amount=amount)
        if shown := hand.engine.shown[player]:
            cards = [*shown, *hand.engine.board]
            winner.rank = game.HandRank.Value(f"HAND_RANK_{rank_of(evaluate(cards)).name}")
            winner.best_five.extend(best_five(cards))
    return result


def pause(length_ms: int, now_ms: int) -> list[Event]:
    return [Event(pause_started=ev.PauseStarted(until_ms=now_ms + length_ms))] if length_ms else []
