"""Recognises an append on its way to Postgres, by an event that one of its rows holds."""

import re
from contextlib import suppress

from google.protobuf.message import DecodeError

from riverlog.v1.events_pb2 import Event

_BYTE_STRING = re.compile(rb"(?=\xc4(.)|\xc5(..))", re.DOTALL)
"""How MessagePack begins each of a row's events: a mark, and its length."""


def append_of(kind, where=lambda _: True, message=Event):
    """A marker for a trap. Few kinds are named in a row's columns, so the payloads are read.

    `where` is asked about the event's part of that kind.
    """

    def is_in(request):
        events = _events_in(request, message)
        return any(event.HasField(kind) and where(getattr(event, kind)) for event in events)

    return is_in


def _events_in(request, message):
    for found in _BYTE_STRING.finditer(request):
        start, length = found.end(found.lastindex), int.from_bytes(found[found.lastindex])
        with suppress(DecodeError):
            yield message.FromString(request[start : start + length])
