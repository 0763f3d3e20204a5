"""Whether any cards in place of the unknown ones would give the result that a record claims.

The claimed winnings tell who won each pot, from the last side pot back to the main one: whoever
has winnings left, and is in that pot, must have won it. Then the deck is searched for cards that
make those players win. A hidden hand can always lose, by not being turned up.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

from riverlog.history.record import UNKNOWN_CARD
from riverlog.holdem import Variant
from riverlog.holdem.pots import Pot, split

MAX_HANDS_TRIED = 100_000
"""A search that gets no further in so many hands leaves the result possible."""

Winnings = Sequence[Fraction | None]
"""The chips that each player is said to take from the pots; None where that is not known."""


@dataclass(frozen=True, slots=True)
class Showdown:
    """`pots` are after rake, and name only the players who can still win them."""

    variant: Variant
    pots: Sequence[Pot]
    holes: Sequence[Sequence[str]]
    board: Sequence[str]
    unseen: Sequence[str]
    run_twice: bool = False

    @property
    def contenders(self) -> set[int]:
        return {player for pot in self.pots if len(pot.players) > 1 for player in pot.players}

    def certain_winnings(self, player: int) -> int:
        return sum(pot.amount for pot in self.pots if pot.players == (player,))

    def could_pay(self, winnings: Winnings) -> bool:
        if not self._are_within_reach(winnings):
            return False
        left = {p: won for p, won in enumerate(winnings) if won is not None}
        # A share of one chip cannot be told from the rounding that a record is allowed, and
        # winnings do not tell who won which of two runs.
        if self.run_twice or any(
            pot.amount < 2 * len(pot.players) or not left.keys() >= set(pot.players)
            for pot in self.pots
        ):
            return True
        contests = []
        for pot in reversed(self.pots):
            winners = [player for player in pot.players if left[player] >= 1]
            if not winners:
                return False
            for winner, share in split(pot.amount, winners):
                left[winner] -= share
            if len(pot.players) > 1:
                contests.append((winners, [p for p in pot.players if p not in winners]))
        return all(abs(rest) < 1 for rest in left.values()) and _Search(self, contests).succeeds()

    def _are_within_reach(self, winnings: Winnings) -> bool:
        known = {player: won for player, won in enumerate(winnings) if won is not None}
        for player, won in known.items():
            most = sum(pot.amount for pot in self.pots if player in pot.players)
            if not self.certain_winnings(player) - 1 < won < most + 1:
                return False
        return sum(known.values()) <= sum(pot.amount for pot in self.pots) + len(known)


class _Search:
    """Looks for cards under which each contest's winners tie, and beat its losers."""

    def __init__(self, showdown: Showdown, contests: list[tuple[list[int], list[int]]]) -> None:
        self._showdown = showdown
        self._contests = contests
        known = {p for p in showdown.contenders if UNKNOWN_CARD not in showdown.holes[p]}
        hidden_winners = {player for winners, _ in contests for player in winners} - known
        self._players = [*known, *hidden_winners]
        self._tried = 0

    def succeeds(self) -> bool:
        boards = _completions(self._showdown.board, self._showdown.unseen)
        return any(self._deal(board, set(board), {}) for board in boards)

    def _deal(self, board: list[str], taken: set[str], strengths: dict[int, int]) -> bool:
        if len(strengths) == len(self._players):
            return True
        player = self._players[len(strengths)]
        unseen = [card for card in self._showdown.unseen if card not in taken]
        # More unknown cards than can play would add nothing that fewer do not allow.
        playing = self._showdown.variant.must_play
        for hole in _completions(self._showdown.holes[player], unseen, playing):
            self._tried += 1
            if self._tried > MAX_HANDS_TRIED:
                return True
            dealt = strengths | {player: self._showdown.variant.strength(hole, board)}
            if self._fits(dealt) and self._deal(board, taken.union(hole), dealt):
                return True
        return False

    def _fits(self, strengths: Mapping[int, int]) -> bool:
        for winners, losers in self._contests:
            best = {strengths[player] for player in winners if player in strengths}
            beaten = [strengths[player] for player in losers if player in strengths]
            if len(best) > 1 or (best and beaten and max(beaten) >= max(best)):
                return False
        return True


def _completions(
    cards: Sequence[str], unseen: Sequence[str], most: int | None = None
) -> Iterator[list[str]]:
    """Each way to fill in the unknown cards, or at most so many of them."""
    known = [card for card in cards if card != UNKNOWN_CARD]
    count = min(len(cards) - len(known), most or len(cards))
    return ([*known, *drawn] for drawn in combinations(unseen, count))
