"""A table's state as bytes. A snapshot is a cache, so one in another format is simply not used."""

import dataclasses
import hashlib
from typing import Any

import msgspec
from google.protobuf.message import Message

from riverlog.cardroom import state as cardroom_state
from riverlog.cardroom.state import TableState
from riverlog.holdem import Hand

EVENTS_PER_SNAPSHOT = 500

_MEANING = 1
"""Raise this when a field keeps its name and type but changes its meaning."""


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


encode_state = msgspec.msgpack.Encoder(enc_hook=_from_message).encode
decode_state = msgspec.msgpack.Decoder(TableState, dec_hook=_to_message).decode
