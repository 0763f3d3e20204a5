"""The best five of up to seven cards, as one integer that is higher for the better hand.

A strength holds, from the top: the rank, the card values that make it (the pair, the trips, the top
of the straight), and the kickers. Values are sets of 13 bits, and two sets of the same size compare
as integers just as they do card by card. There are no tables to build or to load.
"""

from collections.abc import Sequence
from enum import IntEnum

from riverlog.holdem.cards import RANKS, card_set


class Rank(IntEnum):
    HIGH_CARD = 1
    PAIR = 2
    TWO_PAIR = 3
    THREE_OF_A_KIND = 4
    STRAIGHT = 5
    FLUSH = 6
    FULL_HOUSE = 7
    FOUR_OF_A_KIND = 8
    STRAIGHT_FLUSH = 9
    ROYAL_FLUSH = 10


_VALUE_BITS = 13
_RANK_SHIFT = 2 * _VALUE_BITS
_ONE_SUIT = (1 << _VALUE_BITS) - 1
_ACE = 1 << 12
(
    _HIGH_CARD,
    _PAIR,
    _TWO_PAIR,
    _THREE_OF_A_KIND,
    _STRAIGHT,
    _FLUSH,
    _FULL_HOUSE,
    _FOUR_OF_A_KIND,
    _STRAIGHT_FLUSH,
    _ROYAL_FLUSH,
) = (rank << _RANK_SHIFT for rank in Rank)
_MATCHED = {_PAIR: 2, _TWO_PAIR: 2, _THREE_OF_A_KIND: 3, _FULL_HOUSE: 3, _FOUR_OF_A_KIND: 4}
"""How many cards there are of each value that makes the rank."""


def evaluate(cards: Sequence[str]) -> int:
    """The strength of the best five of 5 to 7 cards. Higher wins, and equal strengths tie."""
    if not 5 <= len(cards) <= 7:
        raise ValueError(f"a hand is ranked from 5 to 7 cards, not {len(cards)}")
    return strength_of(card_set(cards))


def strength_of(held: int) -> int:
    """`evaluate`, for a `card_set` of 5 to 7 cards."""
    clubs, diamonds = held & _ONE_SUIT, held >> 13 & _ONE_SUIT
    hearts, spades = held >> 26 & _ONE_SUIT, held >> 39
    # Seven cards that hold a flush or a straight cannot also hold a full house or four of a kind.
    for suit in (clubs, diamonds, hearts, spades):
        if suit.bit_count() >= 5:
            return _suited_strength(suit)
    values = clubs | diamonds | hearts | spades
    if top := _top_of_straight(values):
        return _STRAIGHT | top << _VALUE_BITS
    twice = clubs & diamonds | hearts & spades | (clubs | diamonds) & (hearts | spades)
    if not twice:
        return _HIGH_CARD | _highest(values, 5)
    thrice = clubs & diamonds & (hearts | spades) | hearts & spades & (clubs | diamonds)
    return _matched_strength(values, twice, thrice, clubs & diamonds & hearts & spades)


def rank_of(strength: int) -> Rank:
    """The rank of a strength that `evaluate` gave."""
    return Rank(strength >> _RANK_SHIFT)


def best_five(cards: Sequence[str]) -> tuple[str, ...]:
    """The five cards that play, most significant first. Of equal cards the earlier one plays."""
    strength = evaluate(cards)
    rank, made = strength >> _RANK_SHIFT << _RANK_SHIFT, strength >> _VALUE_BITS & _ONE_SUIT
    if rank in (_FLUSH, _STRAIGHT_FLUSH, _ROYAL_FLUSH):
        suits = [card[1] for card in cards]
        suit = max(suits, key=suits.count)
        cards = [card for card in cards if card[1] == suit]
    if rank in (_STRAIGHT, _STRAIGHT_FLUSH, _ROYAL_FLUSH):
        # Below the deuce, the index comes round to the ace.
        wanted = [(RANKS[made.bit_length() - 1 - below], 1) for below in range(5)]
    else:
        wanted = [(value, _MATCHED[rank]) for value in _values_in(made)]
        each = 2 if rank == _FULL_HOUSE else 1
        wanted += [(value, each) for value in _values_in(strength & _ONE_SUIT)]
    five: list[str] = []
    for value, count in wanted:
        five += [card for card in cards if card[0] == value][:count]
    return tuple(five)


def _values_in(values: int) -> list[str]:
    """Highest first."""
    return [RANKS[at] for at in range(values.bit_length() - 1, -1, -1) if values >> at & 1]


def _suited_strength(values: int) -> int:
    if top := _top_of_straight(values):
        return (_ROYAL_FLUSH if top == _ACE else _STRAIGHT_FLUSH) | top << _VALUE_BITS
    return _FLUSH | _highest(values, 5)


def _matched_strength(values: int, twice: int, thrice: int, four_times: int) -> int:
    """Rank a hand by the values that it holds at least twice, at least thrice, and four times."""
    if four_times:
        return _FOUR_OF_A_KIND | four_times << _VALUE_BITS | _highest(values ^ four_times, 1)
    if thrice:
        trips = _highest(thrice, 1)
        if twice != trips:
            return _FULL_HOUSE | trips << _VALUE_BITS | _highest(twice ^ trips, 1)
        return _THREE_OF_A_KIND | trips << _VALUE_BITS | _highest(values ^ trips, 2)
    if twice.bit_count() == 1:
        return _PAIR | twice << _VALUE_BITS | _highest(values ^ twice, 3)
    pairs = _highest(twice, 2)
    return _TWO_PAIR | pairs << _VALUE_BITS | _highest(values ^ pairs, 1)


def _top_of_straight(values: int) -> int:
    """The top value of the best straight, or 0. The ace also counts below the deuce."""
    run = values << 1 | values >> 12
    run &= run >> 1 & run >> 2 & run >> 3 & run >> 4
    return 4 << run.bit_length() if run else 0


def _highest(values: int, count: int) -> int:
    while values.bit_count() > count:
        values &= values - 1
    return values
