"""Omaha's hands and its pot limit."""

import random

import pytest
from phevaluator import evaluate_omaha_cards

from riverlog.holdem import DECK, OMAHA, Fault, Hand, IllegalAction, Move, Options, Rank, rank_of


def omaha(stacks=(900, 900, 900), blinds=(5, 10, 0), **options):
    return Hand(stacks, blinds=blinds, big_blind=10, variant=OMAHA, **options)


@pytest.mark.parametrize(
    ("hole", "board", "rank"),
    [
        pytest.param("Ah Kc Qc 3d", "2h 7h 9h Jh 6s", Rank.HIGH_CARD, id="a flush with one"),
        pytest.param("Ah Kh Qh 3d", "2h 7h 9c Jd 6s", Rank.HIGH_CARD, id="a flush with three"),
        pytest.param("Ah Kh Qc 3d", "2h 7h 9h Jd 6s", Rank.FLUSH, id="a flush with two"),
        pytest.param("Kc 9d 8d 2s", "Kh Kd Js Jc 5h", Rank.THREE_OF_A_KIND, id="a house with one"),
        pytest.param("9c 9d 9h 2s", "Kh Kd Js 7c 5h", Rank.TWO_PAIR, id="a house with three"),
        pytest.param("5s 5c 3d 3c", "Kh Kd Js Jc 5h", Rank.FULL_HOUSE, id="a house with two"),
        pytest.param("As Ah Kd Kc", "5c 6d 7h 8s 9c", Rank.PAIR, id="a straight on the board"),
    ],
)
def test_a_hand_is_two_hole_cards_and_three_of_the_board(hole, board, rank):
    hole, board = hole.split(), board.split()
    assert rank_of(OMAHA.strength(hole, board)) is rank
    five = OMAHA.best_five(hole, board)
    assert (len(set(five) & set(hole)), len(set(five) & set(board))) == (2, 3)


def test_hands_are_ordered_as_phevaluator_orders_them():
    dice, found = random.Random(4), set()
    for _ in range(3_000):
        cards = dice.sample(DECK, 9)
        found.add((OMAHA.strength(cards[5:], cards[:5]), evaluate_omaha_cards(*cards)))
    theirs = [rank for _, rank in sorted(found, reverse=True)]
    assert theirs == sorted(set(theirs)) and len(dict(found)) == len(found)


def test_there_is_no_hand_before_the_flop():
    with pytest.raises(ValueError, match="a board of 3 to 5"):
        OMAHA.strength(["As", "Ah", "Ad", "Ac"], [])


def test_the_limit_counts_the_call_and_counts_a_blind_once():
    hand = omaha()
    assert hand.options() == Options(10, 20, 35)
    hand.act(2, Move.RAISE, 35)
    assert hand.options() == Options(30, 70, 115)


def test_the_limit_counts_antes_and_a_straddle():
    hand = omaha([900] * 4, [5, 10, 20, 0], antes=[2] * 4)
    assert (hand.to_act, hand.options()) == (3, Options(20, 40, 83))


@pytest.mark.parametrize("move", [Move.ALL_IN, Move.RAISE])
def test_an_all_in_above_the_limit_is_refused(move):
    with pytest.raises(IllegalAction, match="with this pot the largest raise is to 35") as refused:
        omaha([900, 900, 36]).act(2, move, 36)
    assert (refused.value.fault, refused.value.limit) == (Fault.TOO_LARGE, 35)


def test_only_a_raise_that_takes_the_whole_stack_is_all_in():
    assert omaha([900, 900, 35]).act(2, Move.ALL_IN).all_in
    assert not omaha([900, 900, 36]).act(2, Move.RAISE, 35).all_in


def test_a_limit_below_the_minimum_is_a_legal_bet():
    hand = omaha([900, 900], [10, 5], min_bet=50)
    hand.act(1, Move.CALL)
    hand.act(0, Move.CHECK)
    hand.deal(["2c", "7d", "8c"])
    assert hand.options() == Options(0, 20, 20)


def test_a_player_shows_all_four_cards():
    hand = omaha([20, 20], [10, 5])
    hand.act(1, Move.ALL_IN)
    hand.act(0, Move.CALL)
    with pytest.raises(IllegalAction, match="a player has 4 cards, not 2"):
        hand.show(0, ["As", "Ah"])
