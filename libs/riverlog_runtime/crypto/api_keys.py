"""The form of an API key: a prefix, its id and its secret. Only its hash is stored."""

import hashlib

from riverlog.clock import Entropy

PREFIX = "rlk_"


def new_key(key_id: str, entropy: Entropy) -> str:
    return f"{PREFIX}{key_id}_{entropy(32).hex()}"


def hash_of(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()
