"""Serialised messages as fields of a `PlayResponse`, without building one around them."""

from functools import lru_cache

_UPDATES, _RESULTS = 1, 2
_LENGTH_DELIMITED = 2


def as_update(public: bytes, own: bytes = b"") -> bytes:
    """Protobuf reads the two as one `Update`. It is field 1 of `WatchResponse` and
    `GetTableResponse` too."""
    return b"".join((_head(_UPDATES, len(public) + len(own)), public, own))


def as_result(result: bytes) -> bytes:
    return _head(_RESULTS, len(result)) + result


@lru_cache(maxsize=4_096)
def _head(field: int, length: int) -> bytes:
    """The field's tag, and the length as a varint."""
    head = bytearray([field << 3 | _LENGTH_DELIMITED])
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    head.append(length)
    return bytes(head)
