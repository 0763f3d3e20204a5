"""An all-in whose board is dealt twice."""

import pytest

from riverlog.holdem import Hand, IllegalAction, Move, Phase

HOLES = (["As", "Ah"], ["Ks", "Kh"], ["Qs", "Qh"])
ACES_WIN, QUEENS_WIN = "2c3d8c 9d 4s", "Qc7d7c 2d 5s"


def all_in(stacks=(101, 300, 300)):
    hand = Hand(stacks, blinds=[5, 10, 0], big_blind=10)
    for player in (2, 0, 1):
        hand.act(player, Move.ALL_IN)
    hand.run_twice()
    for player, cards in enumerate(HOLES):
        hand.show(player, cards)
    return hand


def deal(hand, *runs):
    for street in " ".join(runs).split():
        hand.deal([street[at : at + 2] for at in range(0, len(street), 2)])
    return hand


def test_each_half_of_a_side_pot_goes_to_the_best_hand_in_it():
    settlement = deal(all_in(), ACES_WIN, QUEENS_WIN).settle()
    assert [(pot.run, pot.shares) for pot in settlement.pots] == [
        (1, ((0, 152),)),
        (1, ((1, 199),)),
        (2, ((2, 151),)),
        (2, ((2, 199),)),
    ]
    assert settlement.stacks == (152, 199, 350)


def test_rake_is_taken_once():
    settlement = deal(all_in(), ACES_WIN, QUEENS_WIN).settle(1_000, rake_cap=30)
    assert (settlement.rake, sum(settlement.stacks)) == (30, 671)
    assert [(pot.amount, pot.rake) for pot in settlement.pots] == [
        (158, 13),
        (208, 17),
        (145, 0),
        (190, 0),
    ]


def test_the_first_run_ends_before_the_second_and_no_card_comes_in_both():
    hand = deal(all_in(), ACES_WIN)
    assert (hand.phase, hand.cards_due, hand.second_board) == (Phase.DEALING, 3, [])
    with pytest.raises(IllegalAction, match="9d appears twice"):
        deal(hand, "Qc7d9d")


def test_the_runs_share_the_cards_from_before_the_all_in():
    hand = Hand([100, 100], blinds=[10, 5], big_blind=10)
    hand.act(1, Move.CALL)
    hand.act(0, Move.CHECK)
    with pytest.raises(IllegalAction, match="only an all-in before the river"):
        hand.run_twice()
    deal(hand, "2c3d8c").act(0, Move.ALL_IN)
    hand.act(1, Move.CALL)
    hand.run_twice()
    hand.show(0, HOLES[0])
    hand.show(1, HOLES[1])
    deal(hand, "9d 4s", "Kc 5s")
    assert hand.second_board == ["2c", "3d", "8c", "Kc", "5s"]
    assert hand.settle().stacks == (100, 100)
