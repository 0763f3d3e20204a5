"""The action notation of PHH: "d dh p1 AsKd", "d db 2c3c4c", "p1 cbr 300" and the rest."""

import re
from enum import Enum
from typing import NamedTuple

from riverlog.history.amounts import Numeral, describe, read_amount
from riverlog.history.verdict import Amount, Unreadable, excerpt

UNKNOWN_CARD = "??"

_PLAYER = re.compile(r"p([0-9]{1,4})")
_CARD = re.compile(r"(10|[2-9tjqka?])([cdhs?])")
_CARDS = re.compile(f"(?:{_CARD.pattern})+")
_SUIT_SYMBOLS = str.maketrans("♣♦♥♠♧♢♡♤", "cdhscdhs", ",\ufe0f")


class Verb(Enum):
    NOTHING = "nothing"
    DEAL_HOLE = "dh"
    DEAL_BOARD = "db"
    FOLD = "f"
    CHECK_OR_CALL = "cc"
    BET_OR_RAISE = "cbr"
    SHOW = "show"
    MUCK = "muck"
    OF_ANOTHER_GAME = "other"


class Step(NamedTuple):
    """One action, with players counted from 0."""

    text: str
    verb: Verb
    player: int = 0
    cards: tuple[str, ...] = ()
    amount: Amount = 0


def read_step(text: object, index: int) -> Step:
    """Read `actions[index]`, in any letter case. Whether it is legal is not decided here."""
    if not isinstance(text, str):
        raise Unreadable(f"actions[{index}] must be text, not {describe(text)}")
    try:
        return _read_words(text, text.partition("#")[0].lower().split())
    except Unreadable as error:
        raise Unreadable(f"actions[{index}], {excerpt(text)}: {error}") from None


def _read_words(text: str, words: list[str]) -> Step:
    match words:
        case []:
            return Step(text, Verb.NOTHING)
        case ["d", "dh", player, *cards]:
            return Step(text, Verb.DEAL_HOLE, _read_player(player), _read_cards(cards))
        case ["d", "db", *cards]:
            return Step(text, Verb.DEAL_BOARD, cards=_read_cards(cards))
        case [player, "f"]:
            return Step(text, Verb.FOLD, _read_player(player))
        case [player, "cc"]:
            return Step(text, Verb.CHECK_OR_CALL, _read_player(player))
        case [player, "cbr", numeral]:
            amount = read_amount(Numeral(numeral), "the bet")
            return Step(text, Verb.BET_OR_RAISE, _read_player(player), amount=amount)
        case [player, "sm"]:
            return Step(text, Verb.MUCK, _read_player(player))
        case [player, "sm", "-"]:
            return Step(text, Verb.SHOW, _read_player(player), (UNKNOWN_CARD, UNKNOWN_CARD))
        case [player, "sm", *cards]:
            return Step(text, Verb.SHOW, _read_player(player), _read_cards(cards))
        case [player, "pb"] | [player, "sd", *_]:
            return Step(text, Verb.OF_ANOTHER_GAME, _read_player(player))
    raise Unreadable(
        "expected 'd dh p1 CARDS', 'd db CARDS', 'p1 f', 'p1 cc', 'p1 cbr AMOUNT' or 'p1 sm CARDS'"
    )


def _read_player(word: str) -> int:
    if not (player := _PLAYER.fullmatch(word)):
        raise Unreadable("players are written p1, p2 and so on")
    return int(player[1]) - 1


def _read_cards(words: list[str]) -> tuple[str, ...]:
    text = "".join(words).translate(_SUIT_SYMBOLS)
    if not _CARDS.fullmatch(text):
        raise Unreadable("a card is a rank of 23456789TJQKA and a suit of cdhs, or ?? if unknown")
    return tuple(
        UNKNOWN_CARD if "?" in (rank, suit) else rank.replace("10", "t").upper() + suit
        for rank, suit in _CARD.findall(text)
    )
