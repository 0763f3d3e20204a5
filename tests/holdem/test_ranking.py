import random
from collections import Counter
from itertools import combinations, pairwise

import pytest

from riverlog.holdem import DECK, Rank, best_five, evaluate, rank_of


def strength(cards):
    return evaluate(cards.split())


def test_the_deck_runs_from_the_deuce_of_clubs_to_the_ace_of_spades():
    assert (DECK[:5], DECK[-1], len(set(DECK))) == (("2c", "2d", "2h", "2s", "3c"), "As", 52)


def test_all_five_card_hands_give_the_known_count_of_each_rank():
    strengths = Counter(map(evaluate, combinations(DECK, 5)))
    ranks = Counter()
    for value, count in strengths.items():
        ranks[rank_of(value)] += count
    assert ranks == {
        Rank.HIGH_CARD: 1_302_540,
        Rank.PAIR: 1_098_240,
        Rank.TWO_PAIR: 123_552,
        Rank.THREE_OF_A_KIND: 54_912,
        Rank.STRAIGHT: 10_200,
        Rank.FLUSH: 5_108,
        Rank.FULL_HOUSE: 3_744,
        Rank.FOUR_OF_A_KIND: 624,
        Rank.STRAIGHT_FLUSH: 36,
        Rank.ROYAL_FLUSH: 4,
    }
    assert len(strengths) == 7_462


@pytest.mark.parametrize("size", [5, 6, 7])
def test_hands_are_ordered_as_phevaluator_orders_them(size):
    oracle = pytest.importorskip("phevaluator", reason="phevaluator has no wheel for this machine")
    chance = random.Random(size)
    # Narrow decks make the rare ranks common.
    decks = [DECK, DECK[:16], DECK[-24:], DECK[:20] + DECK[-4:], DECK[::2], DECK[::4]]
    hands = (chance.sample(deck, size) for deck in decks for _ in range(size**5))
    pairs = sorted({(evaluate(cards), -oracle.evaluate_cards(*cards)) for cards in hands})
    assert {rank_of(ours) for ours, _ in pairs} == set(Rank)
    assert all(low[0] < high[0] and low[1] < high[1] for low, high in pairwise(pairs))


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("2c 3d 4h 5s 6c", "Ac 2d 3h 4s 5c"),
        ("Ac 2d 3h 4s 5c", "Ac Ad Ah Ks Qc"),
        ("2c 2d 3h 4s 7c", "Qc Kd Ah 2s 3c"),
        ("3c 3d 3h 2s 2c", "2c 2d 2h As Ac"),
        ("9c 9d 6h 6s 3c 3d Ah", "9c 9d 6h 6s 5c 5d 4h"),
    ],
)
def test_the_better_hand_is_stronger(better, worse):
    assert strength(better) > strength(worse)


def test_only_the_best_five_cards_break_a_tie():
    assert strength("9c 9d 9h 9s Ac Kd Kh") == strength("9c 9d 9h 9s Ac 2d 3h")


@pytest.mark.parametrize(
    ("cards", "five"),
    [
        ("As 2d 3c 4h 5s Kd Kh", "5s 4h 3c 2d As"),
        ("2c Ks 2d Kd 2h 9c 8c", "2c 2d 2h Ks Kd"),
        ("3c 3d 9h 9s Ac 6d 6h", "9h 9s 6d 6h Ac"),
        ("2h 9h Kh 4h Jh 7h As", "Kh Jh 9h 7h 4h"),
    ],
)
def test_the_best_five_come_most_significant_first(cards, five):
    assert best_five(cards.split()) == tuple(five.split())


@pytest.mark.parametrize(
    ("cards", "cause"),
    [
        (["As", "Ks", "Qs", "Js"], "5 to 7 cards, not 4"),
        (DECK[:8], "5 to 7 cards, not 8"),
        (["As", "Ks", "Qs", "Js", "As"], "As appears twice"),
        (["As", "Ks", "Qs", "Js", "10s"], "'10s' is not a card"),
        (["As", "Ks", "Qs", "Js", []], "is not a card"),
    ],
)
def test_bad_cards_are_named(cards, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(cards)


def test_the_best_five_are_the_first_five_that_are_as_strong():
    chance = random.Random(5)
    # Small decks make the rare ranks, and cards of equal value, common.
    decks = [DECK, DECK[:16] + DECK[-4:], DECK[-20:], DECK[::4], DECK[:24:2] + DECK[-4::2]]
    ranks = set()
    for _ in range(3_000):
        cards = chance.sample(chance.choice(decks), chance.randint(5, 7))
        strength = evaluate(cards)
        five = next(five for five in combinations(cards, 5) if evaluate(five) == strength)
        values = [card[0] for card in five]
        order = "A23456789TJQK" if set(values) == set("A2345") else "23456789TJQKA"
        in_order = sorted(five, key=lambda card: (-values.count(card[0]), -order.index(card[0])))
        assert best_five(cards) == tuple(in_order)
        ranks.add(rank_of(strength))
    assert ranks == set(Rank)
