"""Hands with every option, through all three formats and their readers."""

import io
import json
import re
import tomllib
from collections import Counter

import pytest
from pokerkit import HandHistory

from riverlog.history import Status, judge_history
from riverlog.history.export.money import Money
from riverlog.history.export.ohh import write_ohh
from riverlog.history.export.phh import write_phh
from riverlog.history.export.pokerstars import write_pokerstars
from riverlog.holdem import OMAHA
from riverlog.v1.account_pb2 import Profile
from tests.audit.history.finished_hands import finished
from tests.cardroom.mixed import mixed_hand
from tests.harness.card_leaks import cards_in

DOLLARS = Money(currency="USD")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pokerkit")


@pytest.fixture(scope="module")
def rooms():
    return [mixed_hand(seed) for seed in range(200)]


def final_stacks(hand):
    nets = zip(hand.started.players, hand.settled.nets, strict=True)
    return {player.seat: player.stack + net.net for player, net in nets}


@pytest.mark.parametrize("viewer", [None, "p1", ""], ids=["auditor", "player", "support"])
def test_replay_accepts_what_is_exported_and_pays_it_the_same(rooms, viewer):
    for room in rooms:
        hand = finished(room, viewer)
        stacks = final_stacks(hand)
        for write, order in ((write_phh, stacks), (write_ohh, sorted(stacks))):
            (verdict,) = judge_history(text := write(hand, {}, 1, DOLLARS))
            assert verdict.status is Status.OK, (verdict.error, text)
            assert list(verdict.finishing_stacks) == [stacks[seat] for seat in order]


def test_each_format_has_every_card_that_its_viewer_saw_and_no_other(rooms):
    for hand in (finished(room, "p1") for room in rooms):
        for write in (write_phh, write_ohh, write_pokerstars):
            assert cards_in(write(hand, {}, 1, DOLLARS)) == hand.seen_cards


def test_a_win_that_is_moved_to_a_loser_is_a_mismatch(rooms):
    for room in rooms:
        record = json.loads(write_ohh(finished(room, "p1"), {}, 1, DOLLARS))
        wins = [win for pot in record["ohh"]["pots"] for win in pot["player_wins"]]
        losers = {seat.seat for seat in room.view.seats} - {win["player_id"] for win in wins}
        wins[0]["win_amount"] -= 1
        record["ohh"]["pots"][0]["player_wins"] += [
            {"player_id": s, "win_amount": 1} for s in losers
        ][:1]
        assert [verdict.status for verdict in judge_history(json.dumps(record))] == [
            Status.MISMATCH
        ]


def test_a_name_stays_text_in_open_hand_history(rooms):
    name = '"}\n\n{"ohh": \u2028'
    text = write_ohh(finished(rooms[0]), {"p1": Profile(name=name)}, 1, Money())
    assert json.loads(text)["ohh"]["players"][0]["display"] == name
    assert [verdict.status for verdict in judge_history(text)] == [Status.OK]


def test_pokerkit_reads_our_omaha(rooms):
    """It knows no second run or rake, and prices a short big blind otherwise."""
    compared = Counter()
    for hand in (finished(room) for room in rooms):
        text = write_phh(hand, {}, 1, DOLLARS)
        (ours,), (theirs,) = (
            tomllib.loads(text).values(),
            HandHistory.load_all(io.BytesIO(text.encode())),
        )
        short = any(
            s < 100 + a
            for s, a in zip(ours["starting_stacks"], [max(ours["antes"])] * 9, strict=False)
        )
        if hand.variant is OMAHA and not short:
            stacks = list(theirs)[-1].stacks
            if not hand.second_run and not hand.settled.rake:
                odd_chips = sum(len(pot.winners) - 1 for pot in hand.settled.pots)
                assert stacks == pytest.approx(ours["finishing_stacks"], abs=odd_chips)
            compared[bool(hand.second_run), bool(hand.settled.rake)] += 1
    assert len(compared) == 4 and compared.total() > 30


def test_pokerstars_text_accounts_for_every_chip(rooms):
    for hand in map(finished, rooms):
        text, stacks = write_pokerstars(hand, {}, 1, Money()), Counter()
        street = Counter()
        for line in text.splitlines():
            if line.startswith("***") and "HOLE" not in line:
                street.clear()
            elif found := re.match(r"Seat \d: p(\d) \((\d+) in chips", line):
                stacks[found[1]] = int(found[2])
            elif found := re.match(r"p(\d): (posts|calls|bets|raises \d+ to)\D*(\d+)", line):
                paid = int(found[3]) - (street[found[1]] if "raises" in found[2] else 0)
                stacks[found[1]] -= paid
                street[found[1]] += 0 if "ante" in line else paid
            elif found := re.match(r"p(\d) collected (\d+)", line):
                stacks[found[1]] += int(found[2])
            elif found := re.match(r"Uncalled bet \((\d+)\) returned to p(\d)", line):
                stacks[found[2]] += int(found[1])
        assert {int(seat): chips for seat, chips in stacks.items()} == final_stacks(hand), text
        assert ("Omaha Pot Limit" in text) == (hand.variant is OMAHA)
        assert ("posts straddle" in text) == bool(hand.started.straddle_seat)
        if hand.second_run:
            boards = re.findall(r"^(?:FIRST|SECOND) Board \[(.*)\]", text, re.MULTILINE)
            assert "Hand was run twice" in text and [b.split() for b in boards] == hand.boards


def test_no_hand_is_named_before_there_is_a_board(rooms):
    hands = [hand for hand in map(finished, rooms) if not hand.board]
    texts = [write_pokerstars(hand, {}, 1, Money()) for hand in hands]
    assert any(": shows [" in text for text in texts)
    assert not any(re.search(r"\] \(| with (?!no showdown)", text) for text in texts)
