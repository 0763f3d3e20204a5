"""A table's state as bytes. A snapshot is a cache, so one in another format is simply not used."""

import dataclasses
import hashlib
import zlib
from typing import Any

import msgspec
from google.protobuf.message import Message

from riverlog.cardroom import state as cardroom_state
from riverlog.cardroom.state import TableState
from riverlog.holdem import Hand

EVENTS_PER_SNAPSHOT = 500

_MEANING = 2
"""Raise this when the encoding changes, or the meaning of a field with the same name and type."""


def _format() -> str:
    kinds = [kind for kind in vars(cardroom_state).values() if isinstance(kind, type)]
    shapes = [
        (kind.__name__, field.name, str(field.type))
        for kind in (*kinds, Hand)
        if dataclasses.is_dataclass(kind)
        for field in dataclasses.fields(kind)
    ]
    return hashlib.sha256(repr((_MEANING, shapes)).encode()).hexdigest()[:16]


FORMAT = _format()


def _from_message(message: Message) -> bytes:
    return message.SerializeToString()


def _to_message(kind: type[Any], data: bytes) -> Any:
    return kind.FromString(data)


_encode = msgspec.msgpack.Encoder(enc_hook=_from_message).encode
_decode = msgspec.msgpack.Decoder(TableState, dec_hook=_to_message).decode


def encode_state(state: TableState) -> bytes:
    """Compressed here, as Postgres's own method gains little on it."""
    return zlib.compress(_encode(state), 1)


def decode_state(stored: bytes) -> TableState:
    state: TableState = _decode(zlib.decompress(stored))
    return state
