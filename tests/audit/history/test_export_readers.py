"""What other people's readers make of our exports, on seeded hands of every shape."""

import io
import json
import random
import subprocess
import tomllib
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest
from poker import Card
from poker.constants import Currency, MoneyType
from poker.room.pokerstars import PokerStarsHandHistory
from pokerkit import HandHistory

from riverlog.history import Status, judge_phh
from riverlog.history.export.money import Money
from riverlog.history.export.phh import write_phh
from riverlog.history.export.pokerstars import write_pokerstars
from riverlog.v1 import game_pb2 as game
from riverlog.v1.account_pb2 import Profile
from tests.audit.history.finished_hands import finished
from tests.cardroom.room import Room
from tests.harness.card_leaks import cards_in

ROOT = Path(__file__).parents[3]
DOLLARS = Money(currency="USD")
PROFILES = {"p1": Profile(name="Kwon"), "p2": Profile(name="Ánh collected"), "p3": Profile()}
NAMES = {1: "KWON_p1", 2: "Ánh_COLLECTED_p2", 3: "p3", 4: "p4", 5: "p5"}
VERBS = {kind: name.removeprefix("ACTION_KIND_").lower() for name, kind in game.ActionKind.items()}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pokerkit")


def play(seed):
    dice = random.Random(seed)
    stacks = {seat: 1_000 + 240 * seat for seat in range(1, dice.randint(2, 5) + 1)}
    room = Room(stacks, seed=seed)
    weights = dice.choice(((3, 5, 1, 0), (1, 9, 1, 0), (1, 3, 1, 3)))
    while not room.view.hand.over:
        if not (turn := room.turn).id:
            room.wait(1_000)
        elif dice.random() < 0.05:
            room.wait(turn.bank_deadline_ms - room.now)
        else:
            (action,) = dice.choices(turn.actions, weights[: len(turn.actions)])
            sized = action.kind in (game.ACTION_KIND_BET, game.ACTION_KIND_RAISE)
            room.act(VERBS[action.kind].upper(), action.min_amount if sized else 0)
    for seat in room.view.seats:
        if not seat.shown_cards and dice.random() < 0.4:
            room.send(seat.seat, show_cards={"hand_id": room.view.hand.hand_id})
    return finished(room, "p2")


@pytest.fixture(scope="module")
def hands():
    return [play(seed) for seed in range(120)]


def events(hand, kind):
    return [getattr(event, kind) for event in hand.events if event.HasField(kind)]


def wins(hand):
    won = Counter()
    for winner in (winner for pot in hand.settled.pots for winner in pot.winners):
        won[NAMES[winner.seat]] += winner.amount
    return won


def read_with_hhp(text):
    subprocess.run(["make", "-s", "node_modules"], cwd=ROOT, check=True)
    script = "console.log(JSON.stringify(require('hhp').parseHands(fs.readFileSync(0, 'utf8'))))"
    command = ["node", "--input-type=commonjs", "-e", script]
    done = subprocess.run(command, cwd=ROOT, input=text.encode(), capture_output=True, check=True)
    read = json.loads(done.stdout)
    assert not read["errors"]
    return read["parsedHands"]


def read_with_poker(hand, money):
    read = PokerStarsHandHistory(write_pokerstars(hand, PROFILES, 1, money))
    read.parse()
    return read


def test_the_hands_have_every_kind_of_late_show_and_several_side_pots(hands):
    shapes = set()
    for hand in hands:
        folded = {a.seat for a in events(hand, "player_acted") if VERBS[a.kind] == "fold"}
        mucked = {muck.seat for muck in events(hand, "cards_mucked")}
        for seat in (show.seat for show in events(hand, "cards_shown") if show.by_choice):
            fate = "folded" if seat in folded else "mucked" if seat in mucked else "won"
            shapes.add((fate, len(hand.board)))
    assert shapes >= {(fate, cards) for fate in ("folded", "won") for cards in (0, 3, 5)}
    assert ("mucked", 5) in shapes
    assert max(len(hand.settled.pots) for hand in hands) >= 3


def test_nothing_of_a_hand_holds_a_card_that_its_viewer_never_saw(hands):
    unseen_mucks = 0
    for hand in hands:
        shown = {show.seat: show.cards for show in events(hand, "cards_shown")}
        unseen_mucks += sum(muck.seat not in (2, *shown) for muck in events(hand, "cards_mucked"))
        seen = set(hand.board).union(hand.hole_cards[2], *shown.values())
        texts = [write(hand, {}, 1, DOLLARS) for write in (write_phh, write_pokerstars)]
        assert list(map(cards_in, [*texts, hand.record({})])) == [seen] * 3
        assert hand.seen_cards == seen
    assert unseen_mucks


def test_hhp_reads_what_happened(hands):
    text = "".join(write_pokerstars(hand, PROFILES, 1, DOLLARS) for hand in hands)
    for hand, read in zip(hands, read_with_hhp(text), strict=True):
        players, info = hand.started.players, read["info"]
        assert (info["currency"], info["sb"], info["bb"]) == ("$", 50, 100)
        assert (info["year"], info["hour"], info["min"], info["timezone"]) == (1970, 0, 16, "UTC")
        assert (read["table"]["maxseats"], read["table"]["button"]) == (6, players[-1].seat)
        assert {(s["seatno"], s["player"], s["chips"]) for s in read["seats"]} == {
            (player.seat, NAMES[player.seat], player.stack) for player in players
        }
        hole = read["holecards"]
        assert [read["hero"], hole["card1"], hole["card2"]] == [NAMES[2], *hand.hole_cards[2]]
        board = read.get("board", {})
        assert [board[f"card{n}"] for n in range(1, 6) if f"card{n}" in board] == hand.board

        parts = ("preflop", "flop", "turn", "river", "showdown")
        steps = [step for part in parts for step in read[part]]
        assert [(s["player"], s["type"]) for s in steps if s["type"] in VERBS.values()] == [
            (NAMES[acted.seat], VERBS[acted.kind]) for acted in events(hand, "player_acted")
        ]
        collected = Counter()
        for step in steps:
            collected[step["player"]] += step["amount"] if step["type"] == "collect" else 0
        assert +collected == wins(hand)
        (pot,) = (line for line in read["summary"] if line["type"] == "pot")
        assert pot["amount"] == wins(hand).total()
        showed = (line for line in read["summary"] if line["type"] == "showed")
        assert {line["player"]: [line["card1"], line["card2"]] for line in showed} == {
            NAMES[show.seat]: list(show.cards) for show in events(hand, "cards_shown")
        }


@pytest.mark.parametrize("money", [DOLLARS, Money(play=True)])
def test_poker_reads_what_happened(hands, money):
    for hand in hands:
        read, players = read_with_poker(hand, money), hand.started.players
        assert (read.sb, read.bb, read.currency) == (50, 100, None if money.play else Currency.USD)
        assert read.extra["money_type"] is (MoneyType.PLAY if money.play else MoneyType.REAL)
        assert {(p.seat, p.name, p.stack) for p in read.players if p.stack} == {
            (player.seat, NAMES[player.seat], player.stack) for player in players
        }
        assert (read.button.seat, read.hero.seat) == (players[-1].seat, 2)
        assert list(read.board or ()) == [Card(card) for card in hand.board]
        assert read.total_pot == wins(hand).total()
        # It takes the summary's second line for the board, so without one it skips seat 1.
        assert set(read.winners) == set(wins(hand)) - (set() if hand.board else {NAMES[1]})


@pytest.mark.parametrize(
    ("utc", "eastern"),
    [
        ("2026-01-01 03:00:00", "2025/12/31 22:00:00"),
        ("2026-07-01 16:30:05", "2026/07/01 12:30:05"),
    ],
)
def test_the_header_has_eastern_time_in_winter_and_in_summer(utc, eastern):
    hand, began = play(0), datetime.fromisoformat(utc).replace(tzinfo=UTC)
    hand.started_ms = int(began.timestamp()) * 1000
    assert f"[{eastern} ET]\n" in write_pokerstars(hand, {}, 1, DOLLARS)
    assert read_with_poker(hand, DOLLARS).date == began


@pytest.mark.parametrize(
    ("money", "blinds"),
    [
        (Money(), "(50/100)"),
        (Money(play=True), "(50/100)"),
        (Money(currency="EUR"), "(€50/€100 EUR)"),
        (Money(currency="CHF"), "(50/100 CHF)"),
    ],
)
def test_only_play_money_is_marked_so(hands, money, blinds):
    text = write_pokerstars(hands[0], {}, 1, money)
    assert (blinds in text, "(Play Money)" in text) == (True, money.play)


def test_every_show_is_in_both_formats_and_replay_and_pokerkit_still_agree(hands):
    for hand in hands:
        phh, text = (write(hand, PROFILES, 1, DOLLARS) for write in (write_phh, write_pokerstars))
        (ours,) = tomllib.loads(phh).values()
        for show in events(hand, "cards_shown"):
            assert f"p{ours['seats'].index(show.seat) + 1} sm {''.join(show.cards)}" in phh
            assert f"{NAMES[show.seat]}: shows [{' '.join(show.cards)}]" in text
        assert [verdict.status for verdict in judge_phh(phh)] == [Status.OK]

        odd_chips = sum(len(pot.winners) - 1 for pot in hand.settled.pots)
        (from_phh,) = HandHistory.load_all(io.BytesIO(phh.encode()))
        (from_text,) = HandHistory.from_pokerstars(text, error_status=True)
        assert from_phh.currency == "USD"
        for history in (from_phh, from_text):
            stacks = list(history)[-1].stacks
            assert stacks == pytest.approx(ours["finishing_stacks"], abs=odd_chips)
