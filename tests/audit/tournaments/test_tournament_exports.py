"""A tournament's hands through all three formats and their readers."""

import io
import json
from functools import cache

import pytest
from poker.constants import GameType
from poker.room.pokerstars import PokerStarsHandHistory
from pokerkit import HandHistory

from riverlog.cardroom.hand_replay import HAND_KINDS, FinishedHand
from riverlog.cardroom.options import posts_of
from riverlog.history import Status, judge_history
from riverlog.history.export.money import Money
from riverlog.history.export.ohh import write_ohh
from riverlog.history.export.phh import write_phh
from riverlog.history.export.pokerstars import write_pokerstars
from riverlog_runtime.crypto.sealing import DeckSeal
from tests.audit.history.test_export_options import final_stacks
from tests.audit.history.test_export_readers import read_with_hhp
from tests.audit.tournaments.stored_tournament import BUY_IN, FEE, entered
from tests.tournament.field import KEYS, TOURNAMENT_ID

DOLLARS = Money(currency="USD")
LEVELS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pokerkit")


@cache
def hands():
    """Each as its first player saw it."""
    found = []
    for log in (log for seed in range(12) for log in entered(seed).play_out().table_logs.values()):
        for number in {event.hand for event in log if event.HasField("hand_settled")}:
            events = [e for e in log if e.hand == number and e.WhichOneof("kind") in HAND_KINDS]
            started = events[0].hand_started
            secret = DeckSeal(KEYS).open(started.hand_id, started.secret)
            found.append(FinishedHand(events, secret, started.players[0].player_id))
    return found


def short_posts(hand):
    settings, posted = hand.started.settings, {p.kind: p.amount for p in posts_of(hand.started)}
    full = {"small blind": settings.tournament.small_blind, "big blind": settings.stake}
    full["ante"] = settings.options.ante
    return {kind for kind, amount in full.items() if posted.get(kind, 0) < amount}


def test_replay_accepts_them_with_every_kind_of_short_post():
    assert set().union(*map(short_posts, hands())) == {"small blind", "big blind", "ante"}
    for hand in hands():
        stacks = final_stacks(hand)
        for write, order in ((write_phh, stacks), (write_ohh, sorted(stacks))):
            (verdict,) = judge_history(text := write(hand, {}, 1, DOLLARS))
            assert verdict.status is Status.OK, (verdict.error, text)
            assert list(verdict.finishing_stacks) == [stacks[seat] for seat in order]


def test_each_can_be_stepped_through():
    for hand in hands():
        seats = hand.record({}).steps[-1].table.seats
        assert {seat.seat: seat.stack for seat in seats} == final_stacks(hand)


@pytest.mark.long
def test_pokerkit_reads_the_event_the_level_and_no_currency():
    """It prices a short big blind otherwise."""
    for hand in hands():
        (read,) = HandHistory.load_all(io.BytesIO(write_phh(hand, {}, 1, DOLLARS).encode()))
        at = hand.started.settings.tournament
        assert (read.event, read.level, read.table) == ("Test", at.level, at.number)
        assert read.currency is None
        if "big blind" not in short_posts(hand):
            odd_chips = sum(len(pot.winners) - 1 for pot in hand.settled.pots)
            assert list(read)[-1].stacks == pytest.approx(read.finishing_stacks, abs=odd_chips)


def test_open_hand_history_has_the_tournament_and_the_levels_own_small_blind():
    hand = next(hand for hand in hands() if hand.started.settings.tournament.level == 2)
    record = json.loads(write_ohh(hand, {}, 1, DOLLARS))["ohh"]
    info = record["tournament_info"]
    assert (record["tournament"], info["tournament_number"]) == (True, TOURNAMENT_ID)
    assert (info["buyin_amount"], info["fee_amount"], info["initial_stack"]) == (BUY_IN, FEE, 200)
    assert (info["currency"], record["currency"]) == ("USD", "XXX")
    assert (record["small_blind_amount"], record["big_blind_amount"]) == (20, 30)


@pytest.mark.parametrize("money", [DOLLARS, Money(play=True)])
def test_poker_reads_the_header_and_the_stacks(money):
    for hand in hands():
        read = PokerStarsHandHistory(text := write_pokerstars(hand, {}, 1, money))
        read.parse()
        settings = hand.started.settings
        assert (read.game_type, read.buyin, read.rake) == (GameType.TOUR, BUY_IN, FEE)
        assert (read.sb, read.bb) == (settings.tournament.small_blind, settings.stake)
        assert read.tournament_level == LEVELS[settings.tournament.level - 1]
        assert read.table_name == f"{read.tournament_ident} {settings.tournament.number}"
        assert {(p.seat, p.stack) for p in read.players if p.stack} == {
            (player.seat, player.stack) for player in hand.started.players
        }
        assert "$" not in text.partition("\n")[2]


@pytest.mark.long
def test_hhp_reads_the_header_and_the_posts():
    text = "".join(write_pokerstars(hand, {}, 1, DOLLARS) for hand in hands())
    for hand, read in zip(hands(), read_with_hhp(text), strict=True):
        info, at = read["info"], hand.started.settings.tournament
        assert (info["gametype"], info["donation"], info["rake"]) == ("tournament", BUY_IN, FEE)
        assert (info["sb"], read["table"]["tableno"]) == (at.small_blind, at.number)
        assert [p["amount"] for p in read["posts"]] == [p.amount for p in posts_of(hand.started)]
