"""From a hand's secret to its commitment, and from the players' seeds to the deal.

The secret gives a hidden order of the cards, and a salt for each position. The commitment covers
one salted hash per position, so single cards can be proven while the rest stay hidden. The
commitment and the seeds then give a public order in which the positions are dealt. Every hash has a
label of its own, and every field in it a fixed or stated width.
"""

import hmac
import itertools
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from typing import Generic, NamedTuple, TypeVar

from riverlog.holdem import DECK
from riverlog.holdem.variant import BOARD_CARDS

SECRET_BYTES = 32
MIN_SEED_BYTES = 16
MAX_SEED_BYTES = 32

_BLOCK = 64
_INNER_PAD = bytes(byte ^ 0x36 for byte in range(256))
_OUTER_PAD = bytes(byte ^ 0x5C for byte in range(256))
_POSITIONS = [bytes([position]) for position in range(len(DECK))]
_DRAWS = [(choices - 1, choices, 256 - 256 % choices) for choices in range(len(DECK), 1, -1)]
"""Each step of a shuffle: the position to fill, the choices, and the first byte that is unfair."""

_Card = TypeVar("_Card")


class Deal(NamedTuple, Generic[_Card]):
    hole_cards: list[list[_Card]]
    """By player, counting from 0 at the left of the button."""
    board: list[_Card]
    """All five, whether or not the hand gets that far."""
    second_run: list[_Card]
    """The next five. A second run takes as many as it needs, from the first on."""


def hand_context(table_id: str, number: int) -> bytes:
    """What ties every hash to one hand: the table's 16 characters, and the number in 8 bytes."""
    return table_id.encode() + number.to_bytes(8, "big")


def hidden_order(secret: bytes, context: bytes) -> list[str]:
    """The card at each of the 52 positions."""
    return [DECK[index] for index in _shuffle(secret, b"riverlog/order" + context)]


def salt(secret: bytes, context: bytes, position: int) -> bytes:
    return hmac.digest(secret, b"riverlog/salt" + context + bytes([position]), "sha256")


def card_hash(context: bytes, position: int, card: str, card_salt: bytes) -> bytes:
    fields = context + bytes([position]) + card.encode() + card_salt
    return sha256(b"riverlog/card" + fields).digest()


def card_hashes(secret: bytes, context: bytes, order: Sequence[str]) -> list[bytes]:
    """`card_hash` of each position, with its `salt`.

    The HMAC is spelt out as in RFC 2104, as `hmac` takes longer to set its key up than to hash.
    """
    key = (secret if len(secret) <= _BLOCK else sha256(secret).digest()).ljust(_BLOCK, b"\0")
    inner = key.translate(_INNER_PAD) + b"riverlog/salt" + context
    outer, label = key.translate(_OUTER_PAD), b"riverlog/card" + context
    return [
        sha256(
            label + at + card.encode() + sha256(outer + sha256(inner + at).digest()).digest()
        ).digest()
        for at, card in zip(_POSITIONS, order, strict=False)
    ]


def commitment_of(hashes: Iterable[bytes]) -> bytes:
    return sha256(b"riverlog/deck" + b"".join(hashes)).digest()


def dealing_order(commitment: bytes, seeds: Iterable[tuple[int, bytes]]) -> list[int]:
    """The positions, in the order in which they are dealt. A seed is (seat, value)."""
    mixed = b"".join(bytes([seat, len(value)]) + value for seat, value in sorted(seeds))
    return _shuffle(sha256(b"riverlog/seeds" + commitment + mixed).digest(), b"riverlog/deal")


def deal(
    order: Sequence[_Card],
    commitment: bytes,
    seeds: Iterable[tuple[int, bytes]],
    *,
    players: int,
    hole_cards: int,
) -> Deal[_Card]:
    """Who gets the card at which position of `order`, in which a proof has gaps.

    Cards go round the table one at a time. The board follows, and then any second run. Nothing is
    burnt, as nobody can see a card's back.
    """
    held = players * hole_cards
    if held + BOARD_CARDS > len(DECK):
        raise ValueError(f"a deck is too small for {players} players with {hole_cards} cards each")
    run = held + BOARD_CARDS
    cards = [order[position] for position in dealing_order(commitment, seeds)[: run + BOARD_CARDS]]
    hands = [cards[player:held:players] for player in range(players)]
    return Deal(hands, cards[held:run], cards[run:])


def _shuffle(key: bytes, label: bytes) -> list[int]:
    """Fisher-Yates from the top. A byte that would favour the low numbers is thrown away."""
    order = list(range(len(DECK)))
    stream = itertools.chain.from_iterable(_keyed_blocks(key, label))
    for top, choices, limit in _DRAWS:
        while (byte := next(stream)) >= limit:
            pass
        other = byte % choices
        order[top], order[other] = order[other], order[top]
    return order


def _keyed_blocks(key: bytes, label: bytes) -> Iterator[bytes]:
    for block in itertools.count():
        yield hmac.digest(key, label + block.to_bytes(4, "big"), "sha256")
