"""From chunks of a file, however an editor saved it, to text, and to lines of bounded length."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from riverlog.encoding import SAMPLE_BYTES, encoding_of
from riverlog.history.verdict import Unreadable

MAX_INPUT_BYTES = 1 << 30
TOO_LARGE = f"the input is larger than {MAX_INPUT_BYTES >> 30} GiB: split it into several files"
MAX_HAND_CHARS = 256 << 10
MAX_SKIPPED_CHARS = 4 << 20

Chunks = Iterable[bytes | str]

_PIECE_SIZE = 1 << 16
_LEAST_HEAD_BYTES = 96
"""Shorter than any hand, so that no verdict waits for more input to tell the encoding by."""
_SWAPPED_NEWLINE = "\u0a00"
# Joining files leaves byte-order marks inside the result, and DOS tools end a file with Ctrl-Z.
_FILE_MARKS = "\ufeff\x1a"
_CODE_FENCE = re.compile(r"```\w*+\s*+")


def read_text(chunks: Chunks) -> Iterator[str]:
    """Pieces of the text, with plain newlines."""
    return _with_plain_newlines(_decode(_pieces(chunks)))


def check_skipped(characters: int, first_line: int) -> None:
    """For a reader that passes over text to find the next hand."""
    if characters > MAX_SKIPPED_CHARS:
        raise Unreadable(
            f"no hand starts within {MAX_SKIPPED_CHARS:,} characters of line {first_line},"
            " so the rest was not read"
        )


def too_large(first_line: int) -> Unreadable:
    return Unreadable(
        f"the text from line {first_line} is too large: "
        f"the limit for a hand is {MAX_HAND_CHARS:,} characters"
    )


def read_lines(texts: Iterable[str], max_length: int) -> Iterator[tuple[int, str]]:
    """Yield (number, line) without line ends.

    A line longer than `max_length` comes as soon as that is known, in several parts.
    """
    number = 1
    parts: list[str] = []
    length = 0
    for text in texts:
        *whole, rest = text.split("\n")
        if whole:
            whole[0] = "".join(parts) + whole[0]
            parts, length = [], 0
        for line in whole:
            yield number, _as_typed(line)
            number += 1
        parts.append(rest)
        length += len(rest)
        if length > max_length:
            yield number, "".join(parts)
            parts, length = ["#"], 0  # What follows is no start of a line, so never a header.
    if length:
        yield number, _as_typed("".join(parts))


def _as_typed(line: str) -> str:
    """Drop what saving and pasting add: file marks, code fences and no-break spaces."""
    line = line.strip(_FILE_MARKS)
    return "" if _CODE_FENCE.fullmatch(line) else line.replace("\xa0", " ")


def _pieces(chunks: Chunks) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        for start in range(0, len(chunk), _PIECE_SIZE):
            piece = chunk[start : start + _PIECE_SIZE]
            encoded = piece.encode(errors="replace") if isinstance(piece, str) else piece
            size += len(encoded)
            if size > MAX_INPUT_BYTES:
                raise Unreadable(TOO_LARGE)
            yield encoded


def _decode(pieces: Iterator[bytes]) -> Iterator[str]:
    head = b""
    while len(head) < _LEAST_HEAD_BYTES and (piece := next(pieces, None)):
        head += piece
    if head.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        raise Unreadable("the input is a compressed file: unpack it first")
    try:
        decoder = codecs.getincrementaldecoder(encoding_of(head))(errors="replace")
    except UnicodeError as error:
        raise Unreadable(f"the input cannot be read, as {error}") from None
    start = decoder.decode(head)
    if "\0" in start[:16]:
        raise Unreadable("the input is binary data, not text")
    if _SWAPPED_NEWLINE in start[:SAMPLE_BYTES]:
        raise Unreadable("the input is binary, or UTF-16 of unclear byte order: save it as UTF-8")
    yield from chain([start], map(decoder.decode, pieces))
    yield decoder.decode(b"", final=True)


def _with_plain_newlines(texts: Iterator[str]) -> Iterator[str]:
    after_return = False
    for text in filter(None, texts):
        rest = text.removeprefix("\n") if after_return else text
        after_return = text.endswith("\r")
        yield rest.replace("\r\n", "\n").replace("\r", "\n")
