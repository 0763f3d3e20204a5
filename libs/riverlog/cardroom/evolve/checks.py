"""What the subjects share: the form of an event's function, and how it refuses an event."""

from collections.abc import Callable

from riverlog.cardroom.state import TableState
from riverlog.log import BrokenLog
from riverlog.v1.events_pb2 import Event

Evolver = Callable[[TableState, Event], None]


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise BrokenLog(otherwise)
