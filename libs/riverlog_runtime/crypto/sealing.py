"""Sealing of secrets and hole cards: AES-256-GCM with random nonces.

A box's size says only how many cards it holds. Each box is bound to its purpose, table, hand and
seat, so one that is copied to another place does not open there.
"""

import os
from collections.abc import Sequence

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from riverlog.clock import Entropy
from riverlog.v1.events_pb2 import Sealed
from riverlog_runtime.crypto.keys import KeyRing

_NONCE_BYTES = 12
_TAG_BYTES = 16


class SealError(Exception):
    """A box does not open: it was changed or moved, or its key is missing."""


class MissingKey(SealError):
    """The key that sealed a box is not in the ring."""


class _Seal:
    def __init__(self, ring: KeyRing, purpose: str, nonces: Entropy) -> None:
        self._nonces = nonces
        self._purpose = purpose
        self._current_id = ring.current_id
        self._ciphers = {key_id: AESGCM(key) for key_id, key in ring.keys.items()}

    def close(self, place: str, plaintext: bytes) -> Sealed:
        nonce = self._nonces(_NONCE_BYTES)
        box = self._ciphers[self._current_id].encrypt(nonce, plaintext, self._bind(place))
        return Sealed(key_id=self._current_id, box=nonce + box)

    def open(self, place: str, sealed: Sealed) -> bytes:
        cipher = self._ciphers.get(sealed.key_id)
        if cipher is None:
            raise MissingKey(f"the {self._purpose} key {sealed.key_id!r} is not in the key ring")
        box = sealed.box
        try:
            return cipher.decrypt(box[:_NONCE_BYTES], box[_NONCE_BYTES:], self._bind(place))
        except (InvalidTag, ValueError):
            raise SealError(f"the {self._purpose} box of {place} does not open") from None

    def _bind(self, place: str) -> bytes:
        return f"riverlog/{self._purpose}/{place}".encode()


class DeckSeal:
    """Hands' secrets, for the table and audit services."""

    def __init__(self, ring: KeyRing, nonces: Entropy = os.urandom) -> None:
        self._seal = _Seal(ring, "deck", nonces)

    def seal(self, hand_id: str, secret: bytes) -> Sealed:
        return self._seal.close(hand_id, secret)

    def open(self, hand_id: str, sealed: Sealed) -> bytes:
        return self._seal.open(hand_id, sealed)


class HoleCardSeal:
    """Hole cards, for the table service and the gateway."""

    def __init__(self, ring: KeyRing, nonces: Entropy = os.urandom) -> None:
        self._seal = _Seal(ring, "hole-card", nonces)

    def seal(self, hand_id: str, seat: int, player_id: str, cards: Sequence[str]) -> Sealed:
        place = _place_of_cards(hand_id, seat, player_id, len(cards))
        return self._seal.close(place, "".join(cards).encode())

    def open(self, hand_id: str, seat: int, player_id: str, sealed: Sealed) -> tuple[str, ...]:
        count = (len(sealed.box) - _NONCE_BYTES - _TAG_BYTES) // 2
        cards = self._seal.open(_place_of_cards(hand_id, seat, player_id, count), sealed).decode()
        return tuple([cards[at : at + 2] for at in range(0, len(cards), 2)])


def _place_of_cards(hand_id: str, seat: int, player_id: str, count: int) -> str:
    """Any count but two is named, so that a release that takes every box for two cannot open it."""
    place = f"{hand_id}/{seat}/{player_id}"
    return place if count == 2 else f"{place}/{count}"
