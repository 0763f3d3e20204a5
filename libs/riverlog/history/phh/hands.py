"""From a PHH file to a verdict for each of its hands. No hand's fault stops the others."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import replace

from riverlog.history.amounts import Numeral
from riverlog.history.lines import read_lines, too_large
from riverlog.history.phh.fields import REQUIRED, read_record
from riverlog.history.phh.sections import Section, read_sections
from riverlog.history.record import Fields, label_of
from riverlog.history.referee import Referee
from riverlog.history.verdict import Status, Unreadable, Unsupported, Verdict, excerpt
from riverlog.holdem import MinRaise

MAX_KEY_PARTS = 16  # tomllib's time and memory grow with the square of this.

_TOML_ERROR = re.compile(r"(.*) \(at (?:line (\d+), column (\d+)|end of document)\)", re.DOTALL)


def judge_hands(texts: Iterable[str], min_raise: MinRaise) -> Iterator[Verdict]:
    for section in read_sections(texts):
        yield from _judge_section(section, min_raise)


def has_a_hand(head: str) -> bool:
    return _keys(line for _, line in read_lines([head], len(head))) >= {
        "variant",
        "starting_stacks",
    }


def _keys(lines: Iterable[str]) -> set[str]:
    return {line.partition("=")[0].strip() for line in lines}


def _judge_section(section: Section, min_raise: MinRaise) -> Iterator[Verdict]:
    try:
        hands = _find_hands(_parse(section), section.name)
    except Unreadable as error:
        if section.passed_headers:
            for part in section.cut_at_passed_headers():
                yield from _judge_section(part, min_raise)
        else:
            is_hand = section.name is not None or not _keys(section.lines).isdisjoint(REQUIRED)
            hand, line = _label(section.name) if is_hand else None, section.first_line
            yield Verdict(status=Status.UNREADABLE, hand=hand, line=line, error=str(error))
        return
    for name, fields in hands:
        yield replace(_judge_hand(fields, min_raise), hand=_label(name), line=section.first_line)


def _judge_hand(fields: Fields, min_raise: MinRaise) -> Verdict:
    try:
        return Referee(read_record(fields, min_raise)).judge()
    except Unreadable as error:
        return Verdict(status=Status.UNREADABLE, error=str(error))
    except Unsupported as error:
        return Verdict(status=Status.UNSUPPORTED, error=str(error))


def _parse(section: Section) -> Fields:
    hand = f"the text from line {section.first_line}"
    if section.too_large:
        raise too_large(section.first_line)
    if section.most_dots >= MAX_KEY_PARTS:
        raise Unreadable(f"{hand} has a key of more than {MAX_KEY_PARTS} parts")
    try:
        return tomllib.loads(
            "\n".join([*section.lines, ""]), parse_float=lambda text: Numeral(text.replace("_", ""))
        )
    except tomllib.TOMLDecodeError as error:
        raise Unreadable(_locate(str(error), section)) from None
    except RecursionError:
        raise Unreadable(f"{hand} nests arrays or tables too deeply") from None
    except ValueError:
        raise Unreadable(f"{hand} has a number with too many digits") from None


def _locate(message: str, section: Section) -> str:
    """Restate tomllib's message with the line counted from the start of the file."""
    found = _TOML_ERROR.fullmatch(message)
    if not found or not found[2]:
        cause = found[1] if found else message
        return f"not TOML: {cause:.100} at the end of the hand from line {section.first_line}"
    index = int(found[2]) - 1
    place = f"line {section.first_line + index}, column {found[3]}"
    return f"not TOML: {found[1]:.100} at {place}, in {excerpt(section.lines[index])}"


def _find_hands(document: Fields, name: str | None) -> list[tuple[str | None, Fields]]:
    if name is None and not document.keys().isdisjoint(REQUIRED):
        return [(None, document)]
    hands: list[tuple[str | None, Fields]] = []
    for place, (key, fields) in enumerate(document.items()):
        # Outside the hands there may be notes about the file. They have none of a hand's fields.
        has_header = name is not None and place == 0
        if isinstance(fields, dict) and (has_header or not fields.keys().isdisjoint(REQUIRED)):
            hands.append((key, fields))
        elif has_header:
            raise Unreadable("a hand's header is written [1], with single brackets")
    return hands


def _label(name: str | None) -> int | str:
    return 1 if name is None else label_of(name)
