"""The byte strings in the index, and the SQL that reads them in a row `h` of `hands`.

An id is five bits a character, numbered so that packed ids sort as their text does. `player_ids`
joins those of a hand's players. `results` has for each of them a byte for the seat, and then the
net: signed, big-endian, and as wide as the hand's largest needs. `tallies` has the same form,
with the flags `VPIP` and `PFR`, and the player's share of the rake. `actions` has a byte for each
action, which is the player's place times 8 plus its `ActionKind`, and `NEW_STREET` for a deal.
"""

import base64
from collections.abc import Sequence
from typing import LiteralString

from riverlog.ids import ID_BYTES, is_id

MAX_PLAYERS = 9
VPIP, PFR = 1, 2
NEW_STREET = 255
MINUTE_MS = 60_000
HOUR_MS = 3_600_000
LAST_MS = ((1 << 31) - 1) * MINUTE_MS
"""The index counts minutes in 32 bits, which last until the year 6053."""

MINUTE: LiteralString = "(h.ended_ms / 60000)::integer"
_EACH_PLAYER: LiteralString = """
    SELECT substring(h.player_ids FROM place * 10 + 1 FOR 10) AS player_id,
        get_byte({column}, place * width) AS {byte}, (
            'x' || encode(substring({column} FROM place * width + 2 FOR width - 1), 'hex')
        )::bit(64)::bigint >> (72 - 8 * width) AS {number}
    FROM generate_series(0, 8) place,
        LATERAL (SELECT length({column}) * 10 / length(h.player_ids) AS width) result
    WHERE place * 10 < length(h.player_ids)
"""
"""A row for each player. The series has constant bounds, so that the planner knows its length."""
PLAYERS = _EACH_PLAYER.format(column="h.results", byte="seat", number="net")
TALLIES = _EACH_PLAYER.format(column="h.tallies", byte="flags", number="rake")

_SORTED = "234567abcdefghijklmnopqrstuvwxyz"
_TO_DIGITS = bytes.maketrans(_SORTED.encode(), b"0123456789abcdefghijklmnopqrstuv")
_FROM_BASE32 = bytes.maketrans(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", _SORTED.encode())


def pack_ids(ids: Sequence[str]) -> bytes:
    """Raises `ValueError` unless there are some, and all are ids."""
    if not ids or not all(map(is_id, ids)):
        raise ValueError("its ids are malformed")
    return int("".join(ids).encode().translate(_TO_DIGITS), 32).to_bytes(ID_BYTES * len(ids))


def unpack_ids(packed: bytes) -> list[str]:
    if not packed or len(packed) % ID_BYTES:
        raise ValueError("its ids are malformed")
    text = base64.b32encode(packed).translate(_FROM_BASE32).decode()
    return [text[start : start + 16] for start in range(0, len(text), 16)]


def pack_id(text: str) -> bytes:
    return pack_ids([text])


def unpack_id(packed: bytes) -> str:
    [text] = unpack_ids(packed)
    return text


def pack_results(seats: Sequence[int], nets: Sequence[int]) -> bytes:
    """Raises `ValueError` for a seat that is more than a byte."""
    width = max(max(nets), ~min(nets)).bit_length() // 8 + 1
    pairs = zip(seats, nets, strict=True)
    return b"".join([bytes((seat,)) + net.to_bytes(width, signed=True) for seat, net in pairs])


def unpack_results(packed: bytes, players: int) -> list[tuple[int, int]]:
    """Each player's seat and net."""
    width, left_over = divmod(len(packed), players)
    if left_over or not 2 <= width <= 9:
        raise ValueError("its results are malformed")
    return [
        (packed[start], int.from_bytes(packed[start + 1 : start + width], signed=True))
        for start in range(0, len(packed), width)
    ]
