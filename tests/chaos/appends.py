"""Recognises an append on its way to Postgres, by an event that one of its rows holds."""

import re
from contextlib import suppress

from google.protobuf.message import DecodeError

from riverlog.v1.events_pb2 import Event

_BYTE_STRING = re.compile(rb"(?=\xc4(.)|\xc5(..))", re.DOTALL)
"""How MessagePack begins each of a row's events: a mark, and its length."""


def append_of(kind):
    """A marker for a trap. Few kinds are named in a row's columns, so the payloads are read."""

    def is_in(request):
        return any(event.HasField(kind) for event in _events_in(request))

    return is_in


def _events_in(request):
    for found in _BYTE_STRING.finditer(request):
        start, length = found.end(found.lastindex), int.from_bytes(found[found.lastindex])
        with suppress(DecodeError):
            yield Event.FromString(request[start : start + length])
