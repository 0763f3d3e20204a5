"""Sealing of secrets and hole cards: AES-256-GCM with random nonces.

Plaintexts have a fixed length, so a box's size says nothing. Each box is bound to its purpose,
table, hand and seat, so one that is copied to another place does not open there.
"""

import os
from collections.abc import Sequence

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from riverlog.clock import Entropy
from riverlog.v1.events_pb2 import Sealed
from riverlog_runtime.crypto.keys import KeyRing

_NONCE_BYTES = 12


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
        return self._seal.close(f"{hand_id}/{seat}/{player_id}", "".join(cards).encode())

    def open(self, hand_id: str, seat: int, player_id: str, sealed: Sealed) -> tuple[str, str]:
        cards = self._seal.open(f"{hand_id}/{seat}/{player_id}", sealed).decode()
        return cards[:2], cards[2:]
