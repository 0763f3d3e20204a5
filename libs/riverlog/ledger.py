"""The hash chain over WIN that enters and leaves: payments, grants, rake and the house's funds.

Table money is vouched for by its table's log. These transactions have no log behind them, so each
is a link whose hash covers the link before it. The encoding is stored for ever: see docs/money.md.
"""

import struct
from hashlib import sha256
from typing import NamedTuple

FIRST_HASH = bytes(32)
"""What stands before the first link."""

_LABEL = b"riverlog.ledger.v1"


class Link(NamedTuple):
    number: int
    """The place in the chain, from 1, with no gaps."""
    transaction_id: int
    time_ms: int
    amount: int
    """Positive for WIN that enters, and negative for WIN that leaves."""
    kind: str
    player_id: str
    actor: str
    reference: str
    note: str


def encode_link(link: Link) -> bytes:
    """Numbers have a fixed width and texts a stated length, so no two links share an encoding."""
    numbers = struct.pack(">4q", link.number, link.transaction_id, link.time_ms, link.amount)
    texts = (link.kind, link.player_id, link.actor, link.reference, link.note)
    encoded = (text.encode() for text in texts)
    return _LABEL + numbers + b"".join(struct.pack(">I", len(text)) + text for text in encoded)


def link_hash(previous_hash: bytes, link: Link) -> bytes:
    return sha256(previous_hash + encode_link(link)).digest()
