"""A finished hand as text in the style of PokerStars, which tracking tools import.

The format has no quoting, and its readers search each line for key words. So a name keeps only its
letters and digits, and a player's gets a piece of their id, which tells namesakes apart.

It has no specification either, and common readers fail on some of what PokerStars itself writes.
So this keeps to the part that they all read: a currency's sign only in the header and the stacks,
side pots without numbers, no remarks among the actions, and no labels in the summary.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from zoneinfo import ZoneInfo

from riverlog.cardroom.hand_replay import FinishedHand
from riverlog.history.export.money import Money
from riverlog.holdem import Rank, evaluate, rank_of
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from riverlog.v1.account_pb2 import Profile

_EASTERN = ZoneInfo("America/New_York")
_TIME = "%Y/%m/%d %H:%M:%S"
_SIGNS = {"USD": "$", "CAD": "$", "EUR": "€", "GBP": "£", "INR": "₹", "CNY": "¥", "VND": "₫"}
_KEY_WORDS = re.compile("won|collected")
_STREETS = {0: "Flop", 3: "Flop", 4: "Turn", 5: "River"}
_RANKS = {
    Rank.HIGH_CARD: "high card",
    Rank.PAIR: "a pair",
    Rank.TWO_PAIR: "two pair",
    Rank.THREE_OF_A_KIND: "three of a kind",
    Rank.STRAIGHT: "a straight",
    Rank.FLUSH: "a flush",
    Rank.FULL_HOUSE: "a full house",
    Rank.FOUR_OF_A_KIND: "four of a kind",
    Rank.STRAIGHT_FLUSH: "a straight flush",
    Rank.ROYAL_FLUSH: "a Royal Flush",
}


def write_pokerstars(
    hand: FinishedHand, profiles: Mapping[str, Profile], _index: int, money: Money
) -> str:
    return "\n".join(_Writer(hand, profiles, money).lines()) + "\n\n\n\n"


def _word(name: str, owner_id: str) -> str:
    word = "_".join([*re.findall(r"[^\W_]+", name), owner_id[:8]])
    return _KEY_WORDS.sub(lambda found: found[0].upper(), word)


def _cards(cards: Sequence[str]) -> str:
    return f"[{' '.join(cards)}]"


def _rank(hole: Sequence[str], board: Sequence[str]) -> Rank:
    if board:
        return rank_of(evaluate([*hole, *board]))
    return Rank.PAIR if hole[0][0] == hole[1][0] else Rank.HIGH_CARD


class _Writer:
    def __init__(self, hand: FinishedHand, profiles: Mapping[str, Profile], money: Money) -> None:
        self._hand = hand
        self._money = money
        self._names = {
            player.seat: _word(profiles.get(player.player_id, Profile()).name, player.player_id)
            for player in hand.started.players
        }
        self._board: list[str] = []
        self._bet = hand.started.settings.stake
        self._fates: dict[int, str] = {}
        self._folded: set[int] = set()

    def lines(self) -> Iterator[str]:
        yield from self._head()
        # The format has the showdown after the river, even when an all-in turned the cards up.
        showdown, after = {}, []
        for event in self._hand.events:
            match event.WhichOneof("kind"):
                case "player_acted":
                    yield self._action(event.player_acted)
                case "bet_returned":
                    bet = event.bet_returned
                    yield f"Uncalled bet ({bet.amount}) returned to {self._names[bet.seat]}"
                case "board_dealt":
                    yield self._street(event.board_dealt.cards)
                case "cards_shown" if event.cards_shown.seat in self._folded:
                    after.append(self._show(event.cards_shown))
                case "cards_shown":  # One that comes after a muck takes its place.
                    showdown[event.cards_shown.seat] = self._show(event.cards_shown)
                case "cards_mucked":
                    showdown[event.cards_mucked.seat] = self._muck(event.cards_mucked.seat)
        if showdown:
            yield from ("*** SHOW DOWN ***", *showdown.values())
        yield from self._payout()
        yield from self._summary()
        yield from after

    def _head(self) -> Iterator[str]:
        hand, started, currency = self._hand, self._hand.started, self._money.currency
        settings, sign = started.settings, _SIGNS.get(currency, "")
        # Trackers want a number that fits 63 bits, and is the same in every export.
        number = int.from_bytes(sha256(started.hand_id.encode()).digest()[:7])
        began = datetime.fromtimestamp(hand.started_ms // 1000, UTC)
        blinds = f"{sign}{settings.stake // 2}/{sign}{settings.stake} {currency}".rstrip()
        yield (
            f"PokerStars Hand #{number}: Hold'em No Limit ({blinds})"
            f" - {began:{_TIME}} UTC [{began.astimezone(_EASTERN):{_TIME}} ET]"
        )
        mark = " (Play Money)" if self._money.play else ""
        yield (
            f"Table '{_word(settings.name, hand.table_id)}{mark}' {settings.seats}-max"
            f" Seat #{started.players[-1].seat} is the button"
        )
        for player in sorted(started.players, key=lambda player: player.seat):
            yield f"Seat {player.seat}: {self._names[player.seat]} ({sign}{player.stack} in chips)"
        yield f"{self._names[started.small_blind_seat]}: posts small blind {settings.stake // 2}"
        yield f"{self._names[started.big_blind_seat]}: posts big blind {settings.stake}"
        yield "*** HOLE CARDS ***"
        for player in started.players:
            if hand.viewer in (None, player.player_id):
                yield f"Dealt to {self._names[player.seat]} {_cards(hand.hole_cards[player.seat])}"

    def _action(self, acted: ev.PlayerActed) -> str:
        name = self._names[acted.seat]
        words = {
            game.ACTION_KIND_FOLD: "folds",
            game.ACTION_KIND_CHECK: "checks",
            game.ACTION_KIND_CALL: f"calls {acted.paid}",
            game.ACTION_KIND_BET: f"bets {acted.to}",
            game.ACTION_KIND_RAISE: f"raises {acted.to - self._bet} to {acted.to}",
        }
        self._bet = max(self._bet, acted.to)
        if acted.kind == game.ACTION_KIND_FOLD:
            when = "on the" if self._board else "before"
            self._fates[acted.seat] = f"folded {when} {_STREETS[len(self._board)]}"
            self._folded.add(acted.seat)
        return f"{name}: {words[acted.kind]}{' and is all-in' if acted.all_in else ''}"

    def _street(self, cards: Sequence[str]) -> str:
        before = f" {_cards(self._board)}" if self._board else ""
        self._board += cards
        self._bet = 0
        return f"*** {_STREETS[len(self._board)].upper()} ***{before} {_cards(cards)}"

    def _show(self, shown: ev.CardsShown) -> str:
        rank = _RANKS[_rank(shown.cards, self._hand.board)]
        won = self._won(shown.seat)
        result = f"won ({won})" if won else "lost"
        self._fates[shown.seat] = f"showed {_cards(shown.cards)} and {result} with {rank}"
        line = f"{self._names[shown.seat]}: shows {_cards(shown.cards)}"
        # With a rank, readers would take a folded hand for one that contests the pot.
        return line if shown.seat in self._folded else f"{line} ({rank})"

    def _muck(self, seat: int) -> str:
        cards = self._hand.hole_cards.get(seat)
        self._fates[seat] = f"mucked {_cards(cards)}" if cards else "mucked"
        return f"{self._names[seat]}: mucks hand"

    def _won(self, seat: int) -> int:
        pots = self._hand.settled.pots
        return sum(winner.amount for pot in pots for winner in pot.winners if winner.seat == seat)

    def _payout(self) -> Iterator[str]:
        pots = self._hand.settled.pots
        for index, pot in reversed(list(enumerate(pots))):
            pot_name = "pot" if len(pots) == 1 else "side pot" if index else "main pot"
            for winner in pot.winners:
                yield f"{self._names[winner.seat]} collected {winner.amount} from {pot_name}"

    def _summary(self) -> Iterator[str]:
        settled = self._hand.settled
        main, *sides = (pot.amount - pot.rake for pot in settled.pots)
        parts = f" Main pot {main}. Side pot {sum(sides)}." if sides else ""
        yield "*** SUMMARY ***"
        yield f"Total pot {sum(pot.amount for pot in settled.pots)}{parts} | Rake {settled.rake}"
        if self._board:
            yield f"Board {_cards(self._board)}"
        for seat, name in sorted(self._names.items()):
            fate = self._fates.get(seat) or f"collected ({self._won(seat)})"
            yield f"Seat {seat}: {name} {fate}"
