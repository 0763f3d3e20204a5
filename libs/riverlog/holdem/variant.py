"""A game is data: how many hole cards are dealt, how many of them play, and how much may be bet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from riverlog.holdem.cards import DECK, card_set
from riverlog.holdem.ranking import best_five, evaluate, strength_of

BOARD_CARDS = 5


@dataclass(frozen=True, slots=True)
class Variant:
    name: str
    hole_cards: int
    must_play: int | None
    """A hand has exactly so many hole cards, or with None any number."""
    pot_limit: bool

    @property
    def max_players(self) -> int:
        return (len(DECK) - BOARD_CARDS) // self.hole_cards

    def strength(self, hole: Sequence[str], board: Sequence[str]) -> int:
        """As `evaluate` gives it. Raises ValueError before the flop, when there is no hand."""
        if self.must_play is None:
            return evaluate([*hole, *board])
        return _best_choice(tuple(hole), tuple(board), self.must_play)[0]

    def best_five(self, hole: Sequence[str], board: Sequence[str]) -> tuple[str, ...]:
        if self.must_play is None:
            return best_five([*hole, *board])
        return best_five(_best_choice(tuple(hole), tuple(board), self.must_play)[1])


HOLDEM = Variant("Hold'em", hole_cards=2, must_play=None, pot_limit=False)
OMAHA = Variant("Omaha", hole_cards=4, must_play=2, pot_limit=True)


@lru_cache(maxsize=32)  # A showdown asks about each hand several times.
def _best_choice(
    hole: tuple[str, ...], board: tuple[str, ...], own: int
) -> tuple[int, tuple[str, ...]]:
    if len(hole) < own or not 3 <= len(board) <= BOARD_CARDS:
        raise ValueError(f"a hand is ranked from {own} hole cards and a board of 3 to 5")
    card_set(hole + board)  # It refuses a card that is in both.
    shared = [(card_set(cards), cards) for cards in combinations(board, 5 - own)]
    best, five = 0, hole
    for held in combinations(hole, own):
        held_set = card_set(held)
        for shared_set, cards in shared:
            if (strength := strength_of(held_set | shared_set)) > best:
                best, five = strength, held + cards
    return best, five
