"""A log's state as bytes. A snapshot is a cache, so one in another form is simply not used."""

import dataclasses
import hashlib
import sys
import zlib
from typing import Any, Generic, TypeVar

import msgspec
from google.protobuf.message import DecodeError, Message

S = TypeVar("S")

DAMAGED = (zlib.error, msgspec.DecodeError, DecodeError)
"""What `decode` raises."""


def _from_message(message: Message) -> bytes:
    return message.SerializeToString()


def _to_message(kind: type[Any], data: bytes) -> Any:
    return kind.FromString(data)


class SnapshotCodec(Generic[S]):
    def __init__(self, kind: type[S], meaning: int) -> None:
        """`kind` is a dataclass, whose module names all the others that it holds.

        Raise `meaning` when that of a field changes, though its name and type do not.
        """
        shapes = [
            (each.__name__, field.name, str(field.type))
            for each in vars(sys.modules[kind.__module__]).values()
            if isinstance(each, type) and dataclasses.is_dataclass(each)
            for field in dataclasses.fields(each)
        ]
        self.form = hashlib.sha256(repr((meaning, shapes)).encode()).hexdigest()[:16]
        self._encoder = msgspec.msgpack.Encoder(enc_hook=_from_message)
        self._decoder = msgspec.msgpack.Decoder(kind, dec_hook=_to_message)

    def encode(self, state: S) -> bytes:
        """Compressed here, as Postgres's own method gains little on it."""
        return zlib.compress(self._encoder.encode(state), 1)

    def decode(self, stored: bytes) -> S:
        return self._decoder.decode(zlib.decompress(stored))
