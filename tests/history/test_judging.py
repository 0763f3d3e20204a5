import json
from decimal import Decimal

import pytest

from riverlog.history import Status, judge_phh
from riverlog.holdem import MinRaise
from tests.history.writing import DEAL, phh

UNKNOWN = "d dh p1 ????, d dh p2 ????, d dh p3 ????"
ALL_IN = "p3 cbr 100, p1 cc, p2 f"
BOARD = "d db 2c7d8c, d db 3d, d db 4h"
ROYAL_BOARD = "d db AcKcQc, d db Jc, d db Tc"


def judge(*arguments, **fields):
    (verdict,) = judge_phh(phh(*arguments, **fields))
    return verdict


@pytest.mark.parametrize(
    "actions",
    [
        f"{DEAL}, {ALL_IN}, {BOARD}",
        f"{DEAL}, {ALL_IN}, p3 sm -, p1 sm AhAs, {BOARD}",
        f"{DEAL}, {ALL_IN}, d db 2c7d8c, p3 sm QsQh, d db 3d, d db 4h, p1 sm -, p2 sm KsKh",
        f"{UNKNOWN}, {ALL_IN}, {BOARD}, p1 sm AsAh, p3 sm",
        f"{UNKNOWN}, {ALL_IN}, {BOARD}, p3 sm",
        f"{UNKNOWN}, {ALL_IN}, p3 sm, {BOARD}, p1 sm",
        f"{UNKNOWN}, {ALL_IN}, p1 sm ????, p3 sm ????, {BOARD}, p3 sm QsQh, p1 sm AsAh",
        f"{UNKNOWN}, {ALL_IN}, {BOARD}, p1 sm 9s5h, p3 sm ????",
        f"d dh p3 Qs, d dh p1 As??, d dh p2 ????, d dh p3 Qh, {ALL_IN}, {BOARD}, p1 sm AsAh",
        f"{DEAL}, , # note, P3 CBR 100.0 # all-in, p1  cc, p2 f, d db 10H 7♦ 8C, d db 3d, d db 4h",
    ],
)
def test_a_showdown_may_be_recorded_in_many_ways(actions):
    verdict = judge(actions)
    assert (verdict.status, verdict.finishing_stacks) == (Status.OK, (210, 90, 0))


def test_a_mucked_hand_loses_even_if_it_was_the_best():
    assert judge(f"{DEAL}, {ALL_IN}, {BOARD}, p1 sm").finishing_stacks == (0, 90, 210)


def test_cards_may_be_shown_after_a_hand_won_without_a_showdown():
    assert judge(f"{DEAL}, p3 f, p1 f, p2 sm Ks, p1 sm -").status is Status.OK


def test_an_unknown_board_does_not_matter_without_a_showdown():
    verdict = judge(f"{DEAL}, p3 f, p1 cc, p2 cc, d db ??????, p1 cbr 10, p2 f")
    assert verdict.finishing_stacks == (110, 90, 100)


def test_the_last_player_with_chips_may_check_once_to_nobody():
    stacks = [100, 100, 8]
    actions = f"{DEAL}, p3 cc, p1 f, p2 cc"
    assert judge(f"{actions}, {BOARD}", starting_stacks=stacks).finishing_stacks == (95, 113, 0)
    assert judge(f"{actions}, p2 cc", starting_stacks=stacks).action_index == 6


@pytest.mark.parametrize(
    "actions",
    [
        "",
        "d dh p1 AsAh",
        f"{DEAL}, p3 f, p1 cc, p2 cc",
        f"{DEAL}, {ALL_IN}, p1 sm -, p3 sm -, d db 2c7d8c",
        f"{UNKNOWN}, {ALL_IN}, {BOARD}, p1 sm AsAh",
    ],
)
def test_a_hand_may_stop_where_nobody_is_to_bet(actions):
    verdict = judge(actions)
    assert (verdict.status, verdict.to_act) == (Status.UNFINISHED, None)


@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ("d dh p1 AsAh, d dh p2 AsKh", "As appears twice"),
        ("d dh p1 AsAhAd", "two cards and no more"),
        ("d dh p1 AsAh, p3 f", "p2 has not been dealt"),
        (f"{DEAL}, p4 f", "the players are p1 to p3"),
        (f"{DEAL}, p0 f", "the players are p1 to p3"),
        (f"{DEAL}, p1 cc", "it is p3's turn"),
        (f"{DEAL}, d db 2c7d8c", "it is p3's turn"),
        (f"{DEAL}, p3 sd", "no draw"),
        (f"{DEAL}, p3 sm -", "until the betting is over"),
        (f"{DEAL}, p3 f, p1 f, p2 cc", "the hand is over"),
        (f"{DEAL}, p3 f, p1 f, d db 2c7d8c", "the hand is over"),
        (f"{DEAL}, {ALL_IN}, d db 2c7d", "3 cards, not 2"),
        (f"{DEAL}, {ALL_IN}, d db 2c7dKs", "Ks appears twice"),
        (f"{DEAL}, {ALL_IN}, {BOARD}, d db 5h", "the board is complete"),
        (f"{DEAL}, {ALL_IN}, p1 sm AcAd", "p1 holds AsAh"),
        (f"{DEAL}, {ALL_IN}, p1 sm AsAs", "As appears twice"),
        (f"{DEAL}, {ALL_IN}, p2 sm -", "p2 has folded"),
        (f"{UNKNOWN}, {ALL_IN}, {BOARD}, p1 sm 2c2d", "2c appears twice"),
    ],
)
def test_an_illegal_action_is_found_and_explained(actions, cause):
    verdict = judge(actions)
    assert (verdict.status, verdict.action_index) == (Status.ILLEGAL, actions.count(", "))
    assert cause in verdict.error


@pytest.mark.parametrize(
    ("actions", "fields", "cause"),
    [
        (DEAL, {"variant": "'FT'", "min_bet": None}, "variant 'FT'"),
        (f"{DEAL}, {ALL_IN}, {BOARD}, {ROYAL_BOARD}, {BOARD}", {}, "run more than twice"),
        (f"{DEAL}, {ALL_IN}, d db ??????, d db 3d, d db 4h", {}, "unknown board"),
        (f"{UNKNOWN}, {ALL_IN}, {BOARD}, p1 sm ????, p3 sm -", {}, "unknown hole"),
        (
            f"{UNKNOWN}, {ALL_IN}, {BOARD}, p1 sm 9s5h, p3 sm ????",
            {"finishing_stacks": [0, 90, 210]},
            "unknown hole",
        ),
        (f"{DEAL}, p3 f, p1 f", {"_rake": 1}, "without a flop"),
    ],
)
def test_what_cannot_be_judged_is_named(actions, fields, cause):
    verdict = judge(actions, **fields)
    assert verdict.status is Status.UNSUPPORTED
    assert cause in verdict.error


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"min_bet": None, "antes": None}, "has no antes, min_bet"),
        ({"min_bet": "true"}, "min_bet must be a number, not true or false"),
        ({"min_bet": "'10'"}, "min_bet must be a number, not the text '10'"),
        ({"min_bet": "2020-01-01"}, "not a date"),
        ({"min_bet": 0}, "min_bet must be more than 0"),
        ({"min_bet": "nan"}, "min_bet must be an amount"),
        ({"min_bet": "inf"}, "min_bet must be an amount"),
        ({"min_bet": "1e999999999999999999999"}, "min_bet must be an amount"),
        ({"min_bet": "1e999"}, "more than 30 digits"),
        ({"min_bet": "1e-999"}, "more than 30 decimal places"),
        ({"min_bet": "0x" + "f" * 9000}, "more than 30 digits"),
        ({"min_bet": "9" * 9000}, "digits"),
        ({"antes": [0, 0]}, "antes must have an entry for each of 3 players, not 2"),
        ({"antes": 0}, "antes must be an array"),
        ({"blinds_or_straddles": [-5, 10, 0]}, "blinds_or_straddles[0] must not be negative"),
        ({"starting_stacks": [100, 0, 100]}, "starting_stacks[1] must be more than 0"),
        ({"starting_stacks": [100]}, "at least 2 players"),
        ({"finishing_stacks": "[1, 2, -inf]"}, "finishing_stacks[2]"),
        ({"ante_trimming_status": 1}, "must be true or false"),
        ({"_min_raise": "'triple'"}, "_min_raise must be"),
        ({"_rake": 11}, "more than the pots hold"),
        ({"actions": "d dh p1 AsXx"}, "actions[0], 'd dh p1 AsXx': a card is"),
        ({"actions": f"{DEAL}, p3 raises"}, "actions[3], 'p3 raises': expected"),
        ({"actions": f"{DEAL}, p3 cbr 1,000"}, "must be an amount"),
        ({"actions": f"{DEAL}, p3 cbr ²"}, "must be an amount"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_malformed_field_is_named(fields, cause):
    verdict = judge(**fields)
    assert verdict.status is Status.UNREADABLE
    assert cause in verdict.error


def test_decimal_amounts_are_exact_and_played_in_their_smallest_unit():
    cents = {"blinds_or_straddles": [0.05, 0.1, 0], "min_bet": 0.1, "starting_stacks": [0.3] * 3}
    verdict = judge(f"{DEAL}, p3 cbr 0.30, p1 f, p2 cc, {ROYAL_BOARD}", **cents)
    assert verdict.finishing_stacks == (Decimal("0.25"), Decimal("0.33"), Decimal("0.32"))
    assert judge(f"{DEAL}, p3 cbr 0.19", **cents).error.endswith("the smallest raise is to 0.2")


@pytest.mark.parametrize(
    ("recorded", "status"),
    [([95, 102.5, 102.5], Status.OK), ([95, 102, 103], Status.MISMATCH)],
)
def test_recorded_stacks_may_differ_by_less_than_one_chip(recorded, status):
    verdict = judge(f"{DEAL}, p3 cbr 100, p1 f, p2 cc, {ROYAL_BOARD}", finishing_stacks=recorded)
    assert (verdict.status, verdict.finishing_stacks) == (status, (95, 103, 102))


def test_an_unknown_stack_covers_any_bet_and_stays_unknown():
    stacks = "[100, inf, inf]"
    assert judge(DEAL, starting_stacks=stacks).to_act == ("p3", 10, 20, None)
    verdict = judge(f"{DEAL}, p3 cbr 5000, p1 f, p2 f", starting_stacks=stacks)
    assert verdict.finishing_stacks == (95, None, None)


def test_heads_up_antes_are_reversed_like_the_blinds():
    heads_up = {"antes": [0, 7], "blinds_or_straddles": [5, 10], "starting_stacks": [100, 100]}
    verdict = judge("d dh p1 ????, d dh p2 ????, p2 cbr 20, p1 f", **heads_up)
    assert verdict.finishing_stacks == (83, 117)


def test_a_straddle_moves_the_first_turn_and_a_post_does_not():
    assert judge(DEAL, blinds_or_straddles=[5, 10, 20]).to_act == ("p1", 15, 30, 100)
    assert judge(DEAL, blinds_or_straddles=[5, 10, -10]).to_act == ("p3", 0, 20, 100)


def test_the_minimum_bet_need_not_be_the_big_blind():
    assert judge(DEAL, min_bet=25).to_act == ("p3", 10, 35, 100)


@pytest.mark.parametrize("default", MinRaise)
@pytest.mark.parametrize(("rule", "least"), [("'double'", 60), ("'standard'", 50)])
def test_a_hands_own_minimum_raise_beats_the_default(default, rule, least):
    (verdict,) = judge_phh(phh(f"{DEAL}, p3 cbr 30", _min_raise=rule), min_raise=default)
    assert verdict.to_act.min_raise_to == least


def test_recorded_rake_comes_out_of_the_pots_in_proportion():
    actions = f"{DEAL}, p3 cbr 99, p1 cc, p2 cc, {BOARD}"
    verdict = judge(actions, starting_stacks=[20, 99, 200], _rake=11)
    assert verdict.finishing_stacks == (57, 150, 101)


def test_a_second_run_is_read_from_the_actions_or_from_its_own_field():
    second_run = json.dumps(ROYAL_BOARD.split(", "))
    for verdict in (
        judge(f"{DEAL}, {ALL_IN}, {BOARD}, {ROYAL_BOARD}"),
        judge(f"{DEAL}, {ALL_IN}, {BOARD}", _second_run=second_run),
    ):
        assert (verdict.status, verdict.finishing_stacks) == (Status.OK, (158, 90, 52))
