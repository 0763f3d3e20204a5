"""One recorded hand, whatever its format, with the players in the engine's order."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from riverlog.history.amounts import Chip, describe
from riverlog.history.verdict import Amount, Unreadable, Unsupported
from riverlog.holdem import MinRaise, Variant

UNKNOWN_CARD = "??"

Fields = dict[str, object]

_CARD = re.compile(r"(10|[2-9tjqka?])([cdhs?])")
_CARDS = re.compile(f"(?:{_CARD.pattern})+")
_SUIT_SYMBOLS = str.maketrans("♣♦♥♠♧♢♡♤", "cdhscdhs", ",\ufe0f")


class Verb(Enum):
    NOTHING = auto()
    DEAL_HOLE = auto()
    DEAL_BOARD = auto()
    FOLD = auto()
    CHECK_OR_CALL = auto()
    CHECK = auto()
    CALL = auto()
    """For `amount`."""
    BET_OR_RAISE = auto()
    """To `amount`."""
    BET_OR_RAISE_BY = auto()
    """Adding `amount`."""
    SHOW = auto()
    """With no cards, those that were dealt."""
    REVEAL = auto()
    """The record names hole cards, at any time. That is no act of the player's."""
    MUCK = auto()
    OF_ANOTHER_GAME = auto()


class Step(NamedTuple):
    """One action, with players counted from 0. `number` is its index in the record."""

    text: str
    verb: Verb
    player: int = 0
    cards: tuple[str, ...] = ()
    amount: Amount = 0
    number: int = 0


class Wins(NamedTuple):
    """A result that is recorded as what the pots paid. Whoever did not show has mucked."""

    by_player: list[Amount]
    rakes: list[Amount]
    """From each pot that the record lists."""


@dataclass(frozen=True, slots=True)
class Record:
    """A stack of None is unknown. A negative blind is a post: it does not move the first turn."""

    variant: Variant
    names: list[str]
    stacks: list[Amount | None]
    antes: list[Amount]
    blinds: list[Amount]
    min_bet: Amount
    trim_antes: bool
    min_raise: MinRaise
    steps: list[Step]
    rake: Amount = 0
    finishing_stacks: list[Amount | None] | None = None
    wins: Wins | None = None

    def chip(self) -> Chip:
        """The unit of play. Finishing stacks have no say in it, as they may hold half chips."""
        bets = [step.amount for step in self.steps]
        amounts = [*self.stacks, *self.antes, *self.blinds, self.min_bet, self.rake, *bets]
        paid = [*self.wins.by_player, *self.wins.rakes] if self.wins else []
        return Chip(filter(None, [*amounts, *paid]))


def check_player_count(count: int, variant: Variant, field: str) -> None:
    if count < 2:
        raise Unreadable(f"{field} must list at least 2 players, not {count}")
    if count > variant.max_players:
        raise Unsupported(f"one deck serves at most {variant.max_players} players, not {count}")


def read_cards(words: list[str]) -> tuple[str, ...]:
    text = "".join(words).lower().translate(_SUIT_SYMBOLS)
    if not _CARDS.fullmatch(text):
        raise Unreadable("a card is a rank of 23456789TJQKA and a suit of cdhs, or ?? if unknown")
    return tuple(
        UNKNOWN_CARD if "?" in (rank, suit) else rank.replace("10", "t").upper() + suit
        for rank, suit in _CARD.findall(text)
    )


def read_min_raise(fields: Fields, default: MinRaise) -> MinRaise:
    rule = fields.get("_min_raise", default.value)
    if isinstance(rule, str) and rule.strip().lower() in ("double", "standard"):
        return MinRaise(rule.strip().lower())
    raise Unreadable(f"_min_raise must be 'double' or 'standard', not {describe(rule)}")


def label_of(name: str) -> int | str:
    """A hand's name, as a verdict gives it."""
    return int(name) if re.fullmatch("0|[1-9][0-9]{0,14}", name) else name[:100]
