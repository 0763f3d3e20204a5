"""The chain's encoding is stored for ever, so it is spelt out here byte by byte."""

from hashlib import sha256

from riverlog.ledger import FIRST_HASH, Link, encode_link, link_hash

LINK = Link(1, 2, 3, -4, "withdrawal", "ann", "op", "r", "é")


def test_a_link_is_hashed_as_documented():
    encoded = (
        b"riverlog.ledger.v1"
        + bytes.fromhex("0000000000000001 0000000000000002 0000000000000003 fffffffffffffffc")
        + b"\0\0\0\x0awithdrawal\0\0\0\x03ann\0\0\0\x02op\0\0\0\x01r\0\0\0\x02\xc3\xa9"
    )
    assert encode_link(LINK) == encoded
    assert link_hash(FIRST_HASH, LINK) == sha256(bytes(32) + encoded).digest()
    assert link_hash(b"\1" * 32, LINK) == sha256(b"\1" * 32 + encoded).digest()
