"""What can be said of a recorded hand."""

from dataclasses import dataclass
from decimal import Decimal
from enum import Enum
from typing import NamedTuple

Amount = int | Decimal


class Status(Enum):
    OK = "ok"
    UNFINISHED = "unfinished"
    MISMATCH = "mismatch"
    ILLEGAL = "illegal"
    UNSUPPORTED = "unsupported"
    UNREADABLE = "unreadable"


class Turn(NamedTuple):
    """The choice at which a record stops.

    Both raise amounts are None where raising is closed, and the maximum where the stack is unknown.
    """

    player: str
    call: Amount
    min_raise_to: Amount | None
    max_raise_to: Amount | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """The judgement of one hand. Amounts are in the record's own units.

    `hand` is its name in the file, or else its place there, and None for a fault that belongs to no
    hand. `line` is where it starts. An unknown stack finishes as None, and so does one that unknown
    cards would decide.
    """

    status: Status
    hand: int | str | None = None
    line: int | None = None
    finishing_stacks: tuple[Amount | None, ...] | None = None
    to_act: Turn | None = None
    action_index: int | None = None
    error: str | None = None


class Unreadable(Exception):
    """The input is in neither format."""


class Unsupported(Exception):
    """The input is a hand of a game or a feature that the engine lacks."""


def excerpt(text: str) -> str:
    """Quote a piece of the input, short enough for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "...")
