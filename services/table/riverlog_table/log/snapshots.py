"""How often a table's state is saved, and in what form."""

from riverlog.cardroom.state import TableState
from riverlog_runtime.owned_log.snapshots import SnapshotCodec

EVENTS_PER_SNAPSHOT = 500

_CODEC = SnapshotCodec(TableState, meaning=2)
FORMAT, encode_state, decode_state = _CODEC.form, _CODEC.encode, _CODEC.decode
