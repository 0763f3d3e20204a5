"""A simulation verifies, and other programs read its exports. RIVERLOG_AUDIT_HANDS is its size."""

import io
import json
import re
import tomllib
import warnings
from collections import Counter

import pytest
from pokerkit import HandHistory

from riverlog.history import Status, judge_phh
from riverlog.history.export.money import Money
from riverlog.history.export.phh import write_phh
from riverlog.history.export.pokerstars import write_pokerstars
from riverlog.v1.account_pb2 import Profile
from riverlog.v1.game_pb2 import ACTION_KIND_BET, ACTION_KIND_RAISE
from tests.audit.auditing import audit, audit_json
from tests.audit.history.finished_hands import finished
from tests.cardroom.room import Room
from tests.harness.stored_events import events_of


@pytest.fixture(scope="module")
def phh(simulated):
    return audit(simulated, "export", "--format", "phh")


def test_verify_finds_nothing_and_replay_agrees_with_every_exported_hand(simulated, phh, tmp_path):
    report = audit_json(simulated, "verify")
    assert (report["findings"], report["escrow"]) == ([], 0)
    (tmp_path / "all.phhs").write_text(phh)
    lines = simulated.cli("replay", tmp_path / "all.phhs", "--json").stdout.splitlines()
    assert Counter(json.loads(line)["status"] for line in lines) == {"ok": report["hands"]}
    assert report["hands"] >= simulated.report["hands"]
    assert "??" not in phh


def test_an_export_of_what_does_not_exist_is_refused(simulated):
    export, table_id = ("export", "--format", "phh"), "a" * 16
    assert "TABLE_NOT_FOUND" in audit(simulated, *export, "--table", table_id, status=2)
    assert f"{table_id}-1" in audit(simulated, *export, "--hand", f"{table_id}-1", status=2)


def raised_after_two_all_ins(stack):
    """The hands where short all-ins may have reopened the betting, which pokerkit can miss."""
    found, all_ins = set(), Counter()
    for table in stack.report["table_ids"]:
        for event in events_of(stack, table, "player_acted"):
            if event.player_acted.kind in (ACTION_KIND_BET, ACTION_KIND_RAISE):
                hand_id = f"{table}-{event.hand}"
                if all_ins[hand_id] >= 2:
                    found.add(hand_id)
                all_ins[hand_id] += event.player_acted.all_in
    return found


@pytest.mark.parametrize("file_format", ["phh", "pokerstars"])
def test_pokerkit_reaches_our_finishing_stacks(simulated, phh, file_format):
    split_pots = {
        event.hand_settled.hand_id: sum(len(pot.winners) - 1 for pot in event.hand_settled.pots)
        for table in simulated.report["table_ids"]
        for event in events_of(simulated, table, "hand_settled")
    }
    ours = list(tomllib.loads(phh).values())
    text = phh if file_format == "phh" else audit(simulated, "export", "--format", "pokerstars")
    texts = re.split(r"^(?=\[\d+\]$|PokerStars Hand #)", text, flags=re.MULTILINE)[1:]
    disputed = raised_after_two_all_ins(simulated)
    odd_chips = 0
    for hand, text in zip(ours, texts, strict=True):
        if hand["_hand_id"] in disputed:
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # pokerkit warns of each fold where a check was free.
            if file_format == "phh":
                [history] = HandHistory.load_all(io.BytesIO(text.encode()))
            else:
                [history] = HandHistory.from_pokerstars(text, error_status=True)
            end = list(history)[-1]
        assert not end.status, hand["_hand_id"]
        # pokerkit gives all of a pot's odd chips to one winner, and merges pots before splitting.
        differences = [a - b for a, b in zip(end.stacks, hand["finishing_stacks"], strict=True)]
        assert sum(differences) == 0
        assert max(map(abs, differences)) <= split_pots[hand["_hand_id"]], hand["_hand_id"]
        odd_chips += any(differences)
    print(f"{len(ours)} hands: {len(disputed)} left out, and {odd_chips} differ by odd chips")


@pytest.mark.parametrize("min_raise", ["MIN_RAISE_DOUBLE", "MIN_RAISE_STANDARD"])
@pytest.mark.parametrize("viewer", [None, "p2"])
def test_replay_honours_the_rake_and_the_raise_rule_of_an_export(viewer, min_raise):
    room = Room({1: 1_337, 2: 5_000, 3: 5_000}, rake_bp=450, min_raise=min_raise)
    room.act("RAISE", 300)
    room.act("RAISE", room.turn.actions[2].min_amount)
    room.wait(45_000)
    while room.turn.id:
        room.check_or_call()
    [verdict] = judge_phh([write_phh(finished(room, viewer), {}, 1, Money()).encode()])
    assert room.events("hand_settled")[0].rake > 0
    assert verdict.status is Status.OK


@pytest.mark.parametrize(
    "name",
    [
        '"]\nvariant = "FT',
        "x' 9-max Seat #9 is the button",
        "a: folds\n*** SUMMARY ***",
        "Seat 1: b (9 in chips)",
        "Dealt to c [As Ah] \\ \x7f\u2028\U0001f0a1",
    ],
)
@pytest.mark.filterwarnings("ignore:The field 'time_zone_abbreviation'")
def test_no_name_breaks_out_of_its_field(name):
    room = Room({1: 5_000, 2: 5_000}, name=name)
    while room.turn.id:
        room.check_or_call()
    hand, profiles = finished(room), {"p1": Profile(name=name), "p2": Profile(name=name)}
    [read] = tomllib.loads(write_phh(hand, profiles, 1, Money())).values()
    assert (read["table"], read["players"], read["variant"]) == (name, [name, name], "NT")

    text = write_pokerstars(hand, profiles, 1, Money())
    [history] = HandHistory.from_pokerstars(text, error_status=True)
    assert len(text.splitlines()) == len(write_pokerstars(hand, {}, 1, Money()).splitlines())
    assert all(re.fullmatch(r"\w+", word) for word in (history.table, *history.players))
    assert list(list(history)[-1].stacks) == read["finishing_stacks"]
