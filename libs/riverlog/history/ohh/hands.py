"""From an Open Hand History file to a verdict for each of its hands."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from riverlog.history.amounts import MAX_DIGITS, Numeral
from riverlog.history.lines import too_large
from riverlog.history.ohh.fields import Seating, read_record
from riverlog.history.ohh.objects import HAND_START, read_pieces, skip_filler
from riverlog.history.ohh.values import Node
from riverlog.history.record import Fields, label_of
from riverlog.history.referee import Referee
from riverlog.history.verdict import Status, Unreadable, Unsupported, Verdict, excerpt
from riverlog.holdem import MinRaise


def _without_repeats(pairs: list[tuple[str, object]]) -> Fields:
    fields: Fields = {}
    for name, value in pairs:
        if fields.setdefault(name, value) is not value:
            raise Unreadable(f"an object has the field {excerpt(name)} twice")
    return fields


_DECODER = json.JSONDecoder(
    parse_float=Numeral,
    parse_int=lambda text: int(text) if len(text) <= MAX_DIGITS else Numeral(text),
    parse_constant=Numeral,
    object_pairs_hook=_without_repeats,
    strict=False,
)


def judge_hands(texts: Iterable[str], min_raise: MinRaise) -> Iterator[Verdict]:
    """A hand is named by its `game_number`, or else by its place in the file."""
    count = 0
    for line, text in read_pieces(texts):
        if text is None:
            yield Verdict(status=Status.UNREADABLE, line=line, error=str(too_large(line)))
            continue
        end = 0
        if HAND_START.match(text):
            count += 1
            verdict, end = _judge_hand(text, line, count, min_raise)
            yield replace(verdict, line=line)
        if (stray := skip_filler(text, end)) < len(text):
            line += text.count("\n", 0, stray)
            found = excerpt(text[stray : stray + 50].partition("\n")[0])
            error = f'at line {line}, {found} is not the start of a hand, {{"ohh": ...'
            yield Verdict(status=Status.UNREADABLE, line=line, error=error)


def _judge_hand(text: str, line: int, count: int, min_raise: MinRaise) -> tuple[Verdict, int]:
    """Also returns where in the text the hand ends."""
    label: int | str = count
    end = len(text)
    try:
        document, end = _parse(text, line)
        hand = Node(document["ohh"], "ohh")
        number = hand.optional("game_number").value
        label = label_of(str(number)) if type(number) in (str, int) and number != "" else count
        seating = Seating(hand)
        verdict = Referee(read_record(hand, seating, min_raise)).judge()
        if verdict.finishing_stacks is not None:
            stacks = seating.as_listed(verdict.finishing_stacks)
            verdict = replace(verdict, finishing_stacks=stacks)
    except Unreadable as error:
        verdict = Verdict(status=Status.UNREADABLE, error=f"{error}, in the hand from line {line}")
    except Unsupported as error:
        verdict = Verdict(status=Status.UNSUPPORTED, error=str(error))
    return replace(verdict, hand=label), end


def _parse(text: str, first_line: int) -> tuple[Fields, int]:
    try:
        return _DECODER.raw_decode(text)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        if error.pos >= len(text.rstrip()):
            raise Unreadable("not JSON: the text breaks off") from None
        place = f"line {first_line + error.lineno - 1}, column {error.colno}"
        raise Unreadable(f"not JSON: {cause} at {place}") from None
    except RecursionError:
        raise Unreadable("arrays or objects are nested too deeply") from None
