"""A finished hand as text in the style of PokerStars, which tracking tools import.

The format has no quoting, and its readers search each line for key words. So a name keeps only its
letters and digits, and a player's gets a piece of their id, which tells namesakes apart.

It has no specification either, and common readers fail on some of what PokerStars itself writes.
So this keeps to the part that they all read: a currency's sign only in the header and the stacks,
side pots without numbers, no remarks on posts or among actions, and no labels in the summary.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from zoneinfo import ZoneInfo

from riverlog.cardroom.hand_replay import FinishedHand
from riverlog.cardroom.options import forced_bets, posts_of, small_blind_of
from riverlog.history.export.money import Money
from riverlog.holdem import HOLDEM, OMAHA, Rank, rank_of
from riverlog.v1 import events_pb2 as ev
from riverlog.v1 import game_pb2 as game
from riverlog.v1.account_pb2 import Profile

_EASTERN = ZoneInfo("America/New_York")
_TIME = "%Y/%m/%d %H:%M:%S"
_SIGNS = {"USD": "$", "CAD": "$", "EUR": "€", "GBP": "£", "INR": "₹", "CNY": "¥", "VND": "₫"}
_KEY_WORDS = re.compile("won|collected")
_STREETS = {0: "Flop", 3: "Flop", 4: "Turn", 5: "River"}
_GAMES = {HOLDEM: "Hold'em No Limit", OMAHA: "Omaha Pot Limit"}
_RUNS = ("", "FIRST ", "SECOND ")
_ALL_IN = " and is all-in"
_NUMERALS = {100: "C", 90: "XC", 50: "L", 40: "XL", 10: "X", 9: "IX", 5: "V", 4: "IV", 1: "I"}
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


def _number(an_id: str) -> int:
    """Trackers want a number that fits 63 bits, and is the same in every export."""
    return int.from_bytes(sha256(an_id.encode()).digest()[:7])


def _roman(level: int) -> str:
    text = ""
    for value, numeral in _NUMERALS.items():
        times, level = divmod(level, value)
        text += numeral * times
    return text


def _cards(cards: Sequence[str]) -> str:
    return f"[{' '.join(cards)}]"


class _Writer:
    def __init__(self, hand: FinishedHand, profiles: Mapping[str, Profile], money: Money) -> None:
        self._hand = hand
        self._money = money
        self._names = {
            player.seat: _word(profiles.get(player.player_id, Profile()).name, player.player_id)
            for player in hand.started.players
        }
        self._board: list[str] = []
        self._run = 0
        self._bet = max(forced_bets(hand.started).blinds)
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
                case "run_twice_agreed":
                    self._run = 1
                case "board_dealt":
                    yield self._street(event.board_dealt)
                case "cards_shown" if event.cards_shown.seat in self._folded:
                    after.append(self._show(event.cards_shown, 0))
                case "cards_shown":  # One that comes after a muck takes its place.
                    showdown[event.cards_shown.seat] = event
                case "cards_mucked":
                    showdown[event.cards_mucked.seat] = event
        for run in (1, 2) if self._run else (0,):
            if showdown:
                yield f"*** {_RUNS[run]}SHOW DOWN ***"
            for event in showdown.values():
                mucked = event.cards_mucked.seat
                yield self._muck(mucked) if mucked else self._show(event.cards_shown, run)
            yield from self._payout(run)
        yield from self._summary()
        yield from after

    def _head(self) -> Iterator[str]:
        hand, started, currency = self._hand, self._hand.started, self._money.currency
        settings, sign = started.settings, _SIGNS.get(currency, "")
        began = datetime.fromtimestamp(hand.started_ms // 1000, UTC)
        small, big, tournament = small_blind_of(settings), settings.stake, settings.tournament
        if settings.HasField("tournament"):
            number = _number(tournament.tournament_id)
            price = f"{sign}{tournament.buy_in}+{sign}{tournament.fee} {currency}".rstrip()
            level = f"Level {_roman(tournament.level)} ({small}/{big})"
            title = f"Tournament #{number}, {price} {_GAMES[hand.variant]} - {level}"
            table, sign = f"{number} {tournament.number}", ""  # Its chips have no currency.
        else:
            blinds = f"{sign}{small}/{sign}{big} {currency}".rstrip()
            title = f"{_GAMES[hand.variant]} ({blinds})"
            table = _word(settings.name, hand.table_id) + " (Play Money)" * self._money.play
        yield (
            f"PokerStars Hand #{_number(started.hand_id)}: {title}"
            f" - {began:{_TIME}} UTC [{began.astimezone(_EASTERN):{_TIME}} ET]"
        )
        yield f"Table '{table}' {settings.seats}-max Seat #{started.players[-1].seat} is the button"
        for player in sorted(started.players, key=lambda player: player.seat):
            yield f"Seat {player.seat}: {self._names[player.seat]} ({sign}{player.stack} in chips)"
        for seat, kind, amount, _ in posts_of(started):
            what = "the ante" if kind == "ante" else kind
            yield f"{self._names[seat]}: posts {what} {amount}"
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
        return f"{name}: {words[acted.kind]}{_ALL_IN if acted.all_in else ''}"

    def _street(self, dealt: ev.BoardDealt) -> str:
        if dealt.second_run and self._run == 1:
            self._run, self._board = 2, self._board[: -len(self._hand.second_run)]
        before = f" {_cards(self._board)}" if self._board else ""
        self._board += dealt.cards
        self._bet = 0
        street = _STREETS[len(self._board)].upper()
        return f"*** {_RUNS[self._run]}{street} ***{before} {_cards(dealt.cards)}"

    def _show(self, shown: ev.CardsShown, run: int) -> str:
        """Before the flop there is no hand to name."""
        board, seat, cards = self._hand.boards[max(run, 1) - 1], shown.seat, _cards(shown.cards)
        rank = _RANKS[rank_of(self._hand.variant.strength(shown.cards, board))] if board else ""
        won = 0 if seat in self._folded else self._won(seat, run)
        result = f"won ({won})" if won else "lost"
        before = f"{self._fates[seat]}," if run == 2 else f"showed {cards}"
        self._fates[seat] = f"{before} and {result} with {rank or 'no showdown'}"
        line = f"{self._names[seat]}: shows {cards}"
        # With a rank, readers would take a folded hand for one that contests the pot.
        return f"{line} ({rank})" if rank and seat not in self._folded else line

    def _muck(self, seat: int) -> str:
        cards = self._hand.hole_cards.get(seat)
        self._fates[seat] = f"mucked {_cards(cards)}" if cards else "mucked"
        return f"{self._names[seat]}: mucks hand"

    def _won(self, seat: int, run: int = 0) -> int:
        pots = [pot for pot in self._hand.settled.pots if run in (0, pot.run)]
        return sum(winner.amount for pot in pots for winner in pot.winners if winner.seat == seat)

    def _payout(self, run: int) -> Iterator[str]:
        pots = [pot for pot in self._hand.settled.pots if pot.run == run]
        for index, pot in reversed(list(enumerate(pots))):
            pot_name = "pot" if len(pots) == 1 else "side pot" if index else "main pot"
            for winner in pot.winners:
                yield f"{self._names[winner.seat]} collected {winner.amount} from {pot_name}"

    def _summary(self) -> Iterator[str]:
        settled = self._hand.settled
        count = len(settled.pots) // len(self._hand.boards)
        main, *sides = (
            sum(p.amount - p.rake for p in settled.pots[n::count]) for n in range(count)
        )
        parts = f" Main pot {main}. Side pot {sum(sides)}." if sides else ""
        yield "*** SUMMARY ***"
        yield f"Total pot {sum(pot.amount for pot in settled.pots)}{parts} | Rake {settled.rake}"
        if self._run:
            yield "Hand was run twice"
        for run, board in enumerate(filter(None, self._hand.boards), bool(self._run)):
            yield f"{_RUNS[run]}Board {_cards(board)}"
        for seat, name in sorted(self._names.items()):
            fate = self._fates.get(seat) or f"collected ({self._won(seat)})"
            yield f"Seat {seat}: {name} {fate}"
