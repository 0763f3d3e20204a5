"""The model-written rule cases, and real hands that others played."""

import os
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from riverlog.history import Status, judge_history, judge_phh
from riverlog.holdem import MinRaise

HERE = Path(__file__).parent
REAL_HANDS = Path(os.environ.get("RIVERLOG_TEST_HANDS") or HERE)


def cases():
    for file in ("standard", "double", "omaha"):
        text = (HERE / f"cases-{file}.phhs").read_text()
        rule = MinRaise.DOUBLE if file == "double" else MinRaise.STANDARD
        for name, case in tomllib.loads(text).items():
            yield pytest.param(text, rule, int(name), case["_expect"], id=case["_title"])


@pytest.mark.parametrize(("text", "rule", "number", "expected"), list(cases()))
def test_rule_case(text, rule, number, expected):
    verdict = next(v for v in judge_phh(text, min_raise=rule) if v.hand == number)
    turn = verdict.to_act._asdict() if verdict.to_act else {}
    found = {
        "status": verdict.status.value,
        "finishing_stacks": list(verdict.finishing_stacks or ()),
        "to_act": {key: value for key, value in turn.items() if value is not None},
        "action_index": verdict.action_index,
    }
    assert {key: value for key, value in found.items() if value} == expected


def test_cases_of_recorded_stacks_beside_hidden_cards():
    text = (HERE / "cases-records.phhs").read_text()
    expected = [case["_expect"]["status"] for case in tomllib.loads(text).values()]
    assert [verdict.status.value for verdict in judge_phh(text)] == expected


@pytest.mark.parametrize(
    ("name", "hands"),
    [
        ("pluribus.phhs", 5_017),
        ("wsop-2023.phhs", 6),
        ("home-games.phhs", 3_006),
        ("omaha.phhs", 3_000),
        ("home-games.ohh", 381),
    ],
)
def test_every_real_hand_is_legal_and_pays_as_recorded(name, hands):
    path = REAL_HANDS / name
    if not path.exists():
        pytest.skip(f"{path.name} is absent: set RIVERLOG_TEST_HANDS to its folder")
    with path.open("rb") as file:
        assert Counter(verdict.status for verdict in judge_history(file)) == {Status.OK: hands}
