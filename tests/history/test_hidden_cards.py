"""Recorded stacks beside unknown cards: a mismatch only if no cards could give them."""

import random

import pytest

from riverlog.history import Status, judge_phh
from riverlog.holdem import DECK
from tests.history.writing import phh

UNKNOWN = "d dh p1 ????, d dh p2 ????, d dh p3 ????"
TWO = f"{UNKNOWN}, p3 cbr 100, p1 cc, p2 f"
THREE = f"{UNKNOWN}, p3 cbr 100, p1 cc, p2 cc"
BOARD = "d db 2c7d8c, d db 3d, d db Kh"
ACES = f"{TWO}, {BOARD}, p1 sm AsAh, p3 sm ????"
NOBODY = f"{TWO}, {BOARD}, p1 sm ????, p3 sm ????"
NUTS = f"{TWO}, d db AcKcQc, d db 3d, d db 4h, p1 sm JcTc, p3 sm ????"
FIFTH_CARD = f"{TWO}, p1 sm AsAh, p3 sm %s, d db AcAd8c, d db 9c, d db ??"
# Only the ace of clubs beats p1's flush, and one player at most can hold it.
ONE_ACE = f"{THREE}, d db Kc9c7c, d db 4c, d db 2c, p1 sm QcJc, p2 sm ????, p3 sm ????"


def judge(actions, recorded, **fields):
    (verdict,) = judge_phh(phh(actions, finishing_stacks=recorded, **fields))
    return verdict


@pytest.mark.parametrize(
    ("actions", "recorded"),
    [
        (ACES, [0, 90, 210]),
        (ACES, [105, 90, 105]),
        (ACES, "[inf, 90, 210]"),
        (NOBODY, [210, 90, 0]),
        (NOBODY, [105, 90, 105]),
        (FIFTH_CARD % "JcTc", [0, 90, 210]),
        (ONE_ACE, [0, 300, 0]),
    ],
)
def test_a_result_that_some_cards_would_give_is_not_judged(actions, recorded):
    assert judge(actions, recorded).status is Status.UNSUPPORTED


@pytest.mark.parametrize(
    ("actions", "recorded"),
    [
        pytest.param(ACES, [0, 100, 200], id="a folded player gets the blind back"),
        pytest.param(ACES, [70, 90, 140], id="an uneven split"),
        pytest.param(ACES, [0, 90, 500], id="chips from nowhere"),
        pytest.param(ACES, "[inf, 90, 211]", id="more than the pot"),
        pytest.param(NUTS, [0, 90, 210], id="nothing beats the nuts"),
        pytest.param(NUTS, [105, 90, 105], id="nothing ties them"),
        pytest.param(NOBODY, [0, 90, 0], id="nobody wins"),
        pytest.param(NOBODY, [0, 300, 0], id="a folded player wins"),
        pytest.param(FIFTH_CARD % "KsKh", [0, 90, 210], id="drawing dead"),
        pytest.param(ONE_ACE, [0, 150, 150], id="two would need one card"),
        pytest.param(f"{TWO}, {BOARD}, p1 sm AsAh", [999, 90, 0], id="a show is left out"),
    ],
)
def test_a_result_that_no_cards_would_give_is_a_mismatch(actions, recorded):
    assert judge(actions, recorded).status is Status.MISMATCH


@pytest.mark.parametrize(
    ("recorded", "status"),
    [
        ([60, 0, 160], Status.UNSUPPORTED),
        ([30, 190, 0], Status.UNSUPPORTED),
        ([220, 0, 0], Status.MISMATCH),
        ([30, 160, 30], Status.MISMATCH),
    ],
)
def test_side_pots_must_fit_one_order_of_the_hands(recorded, status):
    actions = f"{THREE}, {BOARD}, p1 sm ????, p2 sm ????, p3 sm ????"
    assert judge(actions, recorded, starting_stacks=[20, 100, 100]).status is status


def test_a_record_that_stops_at_the_showdown_may_give_the_stacks_as_they_stand():
    assert judge(f"{TWO}, {BOARD}, p1 sm AsAh", [0, 90, 0]).status is Status.UNFINISHED


def test_stacks_that_unknown_cards_would_decide_stay_unknown():
    verdict = judge(NOBODY, [0, 95, 205])
    assert verdict.finishing_stacks == (None, 90, None)
    assert verdict.error.endswith("give the recorded stacks; p2 finishes with 90, not 95")


@pytest.mark.parametrize("actions", [ACES, NOBODY, ACES.replace("sm ????", "sm QsQh")])
def test_missing_chips_suggest_rake(actions):
    verdict = judge(actions, [205.5, 90, 0])
    assert verdict.status is Status.MISMATCH
    assert verdict.error.endswith("are 4.5 short: if that is rake, record it in _rake")
    assert judge(actions, [205.5, 90, 0], _rake=4.5).status is not Status.MISMATCH
    assert "rake" not in judge(actions, [215, 90, 0]).error


def test_hiding_cards_never_makes_a_true_record_a_mismatch():
    dice = random.Random(11)
    for _ in range(150):
        count = dice.randint(3, 6)
        # Half a deck makes for many ties.
        cards = dice.sample([card for card in DECK if card[0] in "9TJQKA"], 2 * count + 5)
        stacks = sorted(dice.choice((21, 50, 50, 77)) for _ in range(count - 2))
        fields = {
            "starting_stacks": [stacks[0], 100, 100, *stacks[1:]],
            "antes": [0] * count,
            "blinds_or_straddles": [5, 10] + [0] * (count - 2),
            "_rake": dice.choice((0, 7)),
        }

        def actions(cards, count=count):
            players = [f"p{number}" for number in range(1, count + 1)]
            holes = [cards[2 * index] + cards[2 * index + 1] for index in range(count)]
            return ", ".join(
                [f"d dh {player} ????" for player in players]
                + ["p3 cbr 100", *(f"{player} cc" for player in players[3:] + players[:2])]
                + [f"d db {''.join(street)}" for street in (cards[-5:-2], cards[-2], cards[-1])]
                + [f"{player} sm {hole}" for player, hole in zip(players, holes, strict=True)]
            )

        (whole,) = judge_phh(phh(actions(cards), **fields))
        true, hidden = list(whole.finishing_stacks), [dice.choice((c, c, "??")) for c in cards]
        assert judge(actions(hidden), true, **fields).status in (Status.OK, Status.UNSUPPORTED)
        true[dice.randrange(count)] += 2
        assert judge(actions(hidden), true, **fields).status is Status.MISMATCH


@pytest.mark.parametrize(
    ("recorded", "status"),
    [([210, 90, 0], Status.OK), ([209, 90, 1], Status.MISMATCH), ([0, 90, 210], Status.UNFINISHED)],
)
def test_a_hidden_hand_that_is_never_shown_may_be_recorded_as_beaten(recorded, status):
    assert judge(f"{TWO}, {BOARD}, p1 sm AsAh", recorded).status is status


def test_hidden_omaha_cards_are_searched_by_omahas_rules():
    """Three of the board must play, so nothing beats four aces but a straight flush."""
    play = "d dh p1 AsAh3c4d, d dh p2 ????????, d dh p3 ????????, p3 cc, p1 cc, p2 f"
    for board, status in (("AcAd8c 9h Kh", Status.MISMATCH), ("AcAd8c 9c Tc", Status.UNSUPPORTED)):
        streets = ", ".join(f"d db {cards}, p1 cc, p3 cc" for cards in board.split())
        actions = f"{play}, {streets}, p1 sm -, p3 sm ????????"
        fields = {"variant": "'PO'"}
        assert judge(actions, [90, 90, 120], **fields).status is status
