"""Cutting a stream of JSON where each hand starts, so that one hand at a time is in memory.

A hand starts with `{"ohh":`, which no string can hold, as its quotes would be escaped. So a hand
that is cut short or broken never swallows the next, however the file is laid out.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from riverlog.history.lines import MAX_HAND_CHARS, check_skipped

HAND_START = re.compile(r'\{\s{0,200}+"ohh"\s{0,200}+:')

_LONGEST_START = 410
# What may lie between hands: an array's punctuation, and what joining and pasting files leaves.
_FILLER = re.compile(r"(?:[\s,\[\]\ufeff\x1a]++|`++\w*+)*+")


class Piece(NamedTuple):
    """The text from one hand's start to the next, or before the first. None if it is too large."""

    first_line: int
    text: str | None


def skip_filler(text: str, start: int = 0) -> int:
    filler = _FILLER.match(text, start)
    return filler.end() if filler else start


def read_pieces(texts: Iterable[str]) -> Iterator[Piece]:
    """Yield each piece when it ends, or as soon as it is too large."""
    kept, first_line, line, skipped = "", 1, 1, 0
    for text in texts:
        kept, start = kept + text.replace("\xa0", " "), 0
        for found in HAND_START.finditer(kept, 1):
            piece, start = kept[start : found.start()], found.start()
            if not skipped:
                yield Piece(first_line, piece if len(piece) <= MAX_HAND_CHARS else None)
            first_line = line = line + piece.count("\n")
            skipped = 0
        kept = kept[start:]
        if len(kept) > MAX_HAND_CHARS + _LONGEST_START:
            if not skipped:
                yield Piece(first_line, None)
            passed, kept = kept[:-_LONGEST_START], kept[-_LONGEST_START:]
            line, skipped = line + passed.count("\n"), skipped + len(passed)
            check_skipped(skipped, first_line)
    if not skipped:
        yield Piece(first_line, kept if len(kept) <= MAX_HAND_CHARS else None)
