"""Which database a replica serves. An era begins whenever it may have gone back in time.

The judging is in the schema, in the function `serve`, so that replicas cannot disagree.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple


class Doubt(IntEnum):
    """Why an era began. The numbers are stored, and are those of `riverlog.v1.Doubt`."""

    UNSPECIFIED = 0
    OTHER_DATABASE = 1
    COMMITS_LOST = 2
    LONG_STOP = 3


class Era(NamedTuple):
    number: int = 0
    id: str = ""
    doubt: Doubt = Doubt.UNSPECIFIED
    witnesses: Sequence[str] = ()
    """The addresses of the replicas that served the era before."""
    synchronous: bool = False
    """Whether commits waited for a standby in the era before."""
    instance: int = 0
    """Every write names it, so that none lands in a database that may lack what it follows."""


class Served(NamedTuple):
    """What a replica has learnt of the database by serving it."""

    era: Era = Era()
    until_us: int | None = None
    """The database's note of when it was last served. One with an earlier note has gone back."""
    synchronous: bool = False
    """Whether commits wait for a standby."""
    restored_ms: int = 0
    """When the era began, if that was or may yet prove a restore."""
