"""The action notation of PHH: "d dh p1 AsKd", "d db 2c3c4c", "p1 cbr 300" and the rest."""

import re

from riverlog.history.amounts import Numeral, describe, read_amount
from riverlog.history.record import Step, Verb, read_cards
from riverlog.history.verdict import Unreadable, excerpt

_PLAYER = re.compile(r"p([0-9]{1,4})")


def read_step(text: object, index: int) -> Step:
    """Read `actions[index]`, in any letter case. Whether it is legal is not decided here."""
    if not isinstance(text, str):
        raise Unreadable(f"actions[{index}] must be text, not {describe(text)}")
    try:
        return _read_words(text, text.partition("#")[0].lower().split())._replace(number=index)
    except Unreadable as error:
        raise Unreadable(f"actions[{index}], {excerpt(text)}: {error}") from None


def _read_words(text: str, words: list[str]) -> Step:
    match words:
        case []:
            return Step(text, Verb.NOTHING)
        case ["d", "dh", player, *cards]:
            return Step(text, Verb.DEAL_HOLE, _read_player(player), read_cards(cards))
        case ["d", "db", *cards]:
            return Step(text, Verb.DEAL_BOARD, cards=read_cards(cards))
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
            return Step(text, Verb.SHOW, _read_player(player))
        case [player, "sm", *cards]:
            return Step(text, Verb.SHOW, _read_player(player), read_cards(cards))
        case [player, "pb"] | [player, "sd", *_]:
            return Step(text, Verb.OF_ANOTHER_GAME, _read_player(player))
    raise Unreadable(
        "expected 'd dh p1 CARDS', 'd db CARDS', 'p1 f', 'p1 cc', 'p1 cbr AMOUNT' or 'p1 sm CARDS'"
    )


def _read_player(word: str) -> int:
    if not (player := _PLAYER.fullmatch(word)):
        raise Unreadable("players are written p1, p2 and so on")
    return int(player[1]) - 1
