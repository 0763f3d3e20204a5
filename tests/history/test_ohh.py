"""Open Hand History: judging its hands, and reading its files as people save them."""

import json
from decimal import Decimal

import pytest

from riverlog.history import Status, judge_history
from riverlog.history.lines import MAX_HAND_CHARS

STEAL = "1 Post_SB 0.05, 2 Post_BB 0.1, 3 Raise 0.3, 1 Fold, 2 Fold"
ALL_IN = "1 Post_SB 0.05, 2 Post_BB 0.1, 3 Raise 1, 1 Fold, 2 Call 0.9"
SHOWN = f"{ALL_IN}, Showdown, 2 Shows_Cards AsAh, 3 Shows_Cards KsKh"
ACES_WIN, KINGS_WIN = "Flop 2c7d8c, Turn 3d, River Jh", "Flop Kc7h8s, Turn 3s, River Jd"


def ohh(play=STEAL, wins=None, stacks=(1, 1, 1), rake=0, **fields):
    """`play` has streets, and actions by the players with the ids 1, 2 and so on."""
    rounds = [{"street": "Preflop", "actions": []}]
    for first, *rest in map(str.split, play.split(", ")):
        last = rest[-1] if rest else ""
        cards = [last[at : at + 2] for at in range(0, len(last), 2)]
        if not first.isdigit():
            rounds.append({"street": first, "cards": cards, "actions": []})
            continue
        action = {"player_id": int(first), "action": rest[0].replace("_", " ")}
        if len(rest) == 2:
            action |= {"cards": cards} if "Cards" in rest[0] else {"amount": float(last)}
        rounds[-1]["actions"].append(action)
    won = [
        {"player_id": i, "win_amount": amount}
        for i, amount in ({3: 0.25} if wins is None else wins).items()
    ]
    hand = {
        "game_number": "7",
        "game_type": "Holdem",
        "bet_limit": {"bet_type": "NL"},
        "dealer_seat": len(stacks),
        "small_blind_amount": 0.05,
        "big_blind_amount": 0.1,
        "players": [
            {"id": i, "seat": i, "name": "Đặng", "starting_stack": stack}
            for i, stack in enumerate(stacks, 1)
        ],
        "rounds": rounds,
        "pots": [{"rake": rake, "player_wins": won}],
    }
    return {"ohh": hand | fields}


def judge(*arguments, **fields):
    (verdict,) = judge_history(json.dumps(ohh(*arguments, **fields)))
    return verdict


def statuses(contents):
    return [verdict.status.value for verdict in judge_history(contents)]


def test_a_win_leaves_out_the_uncalled_bet_and_stacks_are_in_the_order_of_the_players():
    record = ohh()
    record["ohh"]["players"].reverse()
    record["ohh"]["players"].append(
        {"id": 9, "seat": 9, "starting_stack": 4, "is_sitting_out": True}
    )
    (verdict,) = judge_history(json.dumps(record))
    assert (verdict.status, verdict.hand) == (Status.OK, 7)
    assert verdict.finishing_stacks == (Decimal("1.15"), Decimal("0.9"), Decimal("0.95"), 4)
    assert judge(wins={3: 0.45}).error.startswith("player 3 wins 0.25, not 0.45")


@pytest.mark.parametrize(
    ("wins", "status"),
    [
        ({2: 1.03, 3: 1.02}, Status.OK),
        ({2: 1.02, 3: 1.03}, Status.OK),
        ({2: 1.04, 3: 1.01}, Status.MISMATCH),
        ({2: 1.03, 3: 1.03}, Status.MISMATCH),
        ({2: 1.02, 3: 1.02, 1: 0.01}, Status.MISMATCH),
        ({2: 2.05}, Status.MISMATCH),
    ],
)
def test_the_wins_of_two_runs_add_up_exactly_and_are_off_by_odd_chips_alone(wins, status):
    assert judge(f"{SHOWN}, {ACES_WIN}, {KINGS_WIN}", wins).status is status


def test_a_pot_that_splits_evenly_has_no_odd_chip_to_move():
    play = f"{SHOWN.replace('KsKh', 'AcAd')}, {ACES_WIN}"
    assert judge(play, {2: 1.02, 3: 1.02}, rake=0.01).status is Status.OK
    assert judge(play, {2: 1.03, 3: 1.01}, rake=0.01).status is Status.MISMATCH


@pytest.mark.parametrize(
    ("winner", "status"), [(2, Status.OK), (3, Status.MISMATCH), (1, Status.MISMATCH)]
)
def test_a_hand_that_is_not_shown_loses(winner, status):
    play = f"{ALL_IN}, {ACES_WIN}, Showdown, 2 Shows_Cards AsAh, 1 Shows_Cards Jc"
    assert judge(play, {winner: 2.05}).status is status


def test_antes_that_everybody_posts_make_a_side_pot():
    antes = "1 Post_Ante 0.2, 2 Post_Ante 0.2, 3 Post_Ante 0.07"
    play = f"{antes}, 1 Post_SB 0.05, 2 Post_BB 0.1, 1 Fold, {KINGS_WIN}, Showdown"
    play += ", 2 Shows_Cards AsAh, 3 Shows_Cards KsKh"
    assert judge(play, {3: 0.21, 2: 0.36}, stacks=(1, 1, 0.07)).status is Status.OK


@pytest.mark.parametrize(
    ("posts", "won"),
    [
        ("1 Post_BB 0.1, 2 Post_Extra_Blind 0.1, 2 Check, 3 Fold, 1 Fold", {2: 0.2}),
        ("1 Post_BB 0.1, 2 Post_BB 0.1, 2 Check, 3 Fold, 1 Fold", {2: 0.2}),
        (
            "1 Post_SB 0.05, 2 Post_BB 0.1, 3 Post_SB 0.05, 3 Post_BB 0.1, 3 Check, 1 Fold, 2 Fold",
            {3: 0.3},
        ),
    ],
)
def test_a_newcomers_big_blind_is_live_and_their_small_one_dead(posts, won):
    assert judge(posts, won).status is Status.OK


def test_a_player_with_no_chips_is_not_dealt_in():
    assert judge(stacks=(1, 1, 1, 0), dealer_seat=3.0).finishing_stacks[-1] == 0


def test_a_straddler_keeps_the_option():
    play = "1 Post_SB 0.05, 2 Post_BB 0.1, 3 Straddle 0.2, 1 Call 0.15, 2 Call 0.1"
    assert judge(play).status is Status.MISMATCH, "it pays a hand that has not ended"
    verdict = judge(play, {})
    assert verdict.to_act == ("player 3", 0, Decimal("0.3"), 1)
    assert judge(f"{play}, Flop 2c7d8c").status is Status.ILLEGAL


@pytest.mark.parametrize(
    ("play", "fields", "index", "error"),
    [
        ("3 Call 0.09", {}, 2, "the call is 0.1"),
        ("3 Check", {}, 2, "cannot check"),
        ("3 Raise 0.3, 1 Raise 0.4", {}, 3, "the smallest raise is to 0.5"),
        ("1 Fold", {}, 2, "it is player 3's turn"),
        ("3 Raise 0.36", {"game_type": "Omaha", "bet_limit": {"bet_type": "PL"}}, 2, "to 0.35"),
        ("1 Dealt_Cards AsAh, 2 Dealt_Cards AsKh", {}, 3, "As appears twice"),
    ],
)
def test_an_illegal_action_is_named_by_its_place(play, fields, index, error):
    verdict = judge(f"1 Post_SB 0.05, 2 Post_BB 0.1, {play}", **fields)
    assert (verdict.status, verdict.action_index) == (Status.ILLEGAL, index)
    assert error in verdict.error


@pytest.mark.parametrize(
    ("fields", "status", "error"),
    [
        ({"game_type": "OmahaHiLo"}, "unsupported", "'NL OmahaHiLo'"),
        ({"play": "1 Added_To_Pot 1"}, "unsupported", "actions[0] is 'Added To Pot'"),
        (
            {"play": f"{SHOWN}, {ACES_WIN}, {KINGS_WIN}, Flop 2d4d5d, Turn 6d, River 9d"},
            "unsupported",
            "more than twice",
        ),
        ({"play": STEAL.replace("BB 0.1", "BB 0.07")}, "unsupported", "posts a blind of 0.07"),
        ({"play": "3 Fold, 1 Fold"}, "unsupported", "nobody posts the big blind"),
        ({"dealer_seat": 2.5}, "unreadable", "must be a whole number, not 2.5"),
        ({"players": None}, "unreadable", "ohh has no players"),
        ({"dealer_seat": "3"}, "unreadable", "dealer_seat must be a whole number"),
        ({"play": "8 Fold"}, "unreadable", "rounds[0].actions[0].player_id is 8"),
        ({"play": "1 Dealt_Cards AsXx"}, "unreadable", "actions[0].cards: a card is"),
        ({"stacks": (1, 1, float("nan"))}, "unreadable", "players[2].starting_stack must be"),
        ({"stacks": (1, 1, 10**40)}, "unreadable", "more than 30 digits"),
    ],
)
def test_what_cannot_be_judged_names_its_cause(fields, status, error):
    verdict = judge(**fields)
    assert verdict.status.value == status and error in verdict.error


ONE, INDENTED = json.dumps(ohh(), ensure_ascii=False), json.dumps(ohh(), indent=2)


@pytest.mark.parametrize(
    "text",
    [
        f"{ONE}\n\n{ONE}\n",
        f"{ONE}{ONE}",
        f"{INDENTED}\n\n{INDENTED}".replace("\n", "\r\n"),
        f"{INDENTED}\n{INDENTED}".replace("\n", "\n\n").replace("  ", "\xa0 "),
        f"[{ONE},\n{ONE}]",
        f"```json\n{ONE}\n\ufeff{ONE}\n```\n\x1a",
    ],
    ids=["lines", "joined", "indented", "pasted", "an array", "fenced"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_file_reads_the_same_however_it_is_laid_out_saved_and_cut(text, encoding):
    data = text.encode(encoding)
    assert statuses(data) == ["ok", "ok"]
    assert statuses(data[at : at + 7] for at in range(0, len(data), 7)) == ["ok", "ok"]


@pytest.mark.parametrize(
    ("bad", "error"),
    [
        (ONE[:200], "not JSON"),
        (ONE.replace('"pots":', '"pots"'), "at line 3, column"),
        (ONE.replace('"ohh"', '"oh"'), "at line 3, "),
        (ONE.replace('"pots":', '"dealer_seat": 1, "pots":'), "the field 'dealer_seat' twice"),
        ('{"ohh": ' + "[" * 100_000, "nested too deeply"),
        ('{"ohh": "' + "x" * 3 * MAX_HAND_CHARS, "from line 3 is too large"),
    ],
    ids=["cut short", "broken", "no hand", "a field twice", "nested", "huge"],
)
def test_a_bad_hand_names_its_place_and_does_not_stop_the_rest(bad, error):
    verdicts = list(judge_history(f"{ONE}\n\n{bad}\n\n{ONE}"))
    assert [(v.status.value, v.line) for v in verdicts] == [("ok", 1), ("unreadable", 3), ("ok", 5)]
    assert error in verdicts[1].error and "line 3" in verdicts[1].error


def test_a_hand_is_judged_before_the_rest_is_read_and_endless_text_is_given_up_on():
    def endless():
        yield f"{ONE}\n{ONE[:20]}"
        while True:
            yield "x" * 100_000

    assert statuses(endless()) == ["ok", "unreadable", "unreadable"]
