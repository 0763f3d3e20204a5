"""New ids for players, sessions, tables and invitations."""

from riverlog.clock import Entropy
from riverlog.ids import ID_BYTES, encode_id


def new_id(entropy: Entropy) -> str:
    return encode_id(entropy(ID_BYTES))
