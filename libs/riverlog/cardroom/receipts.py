"""What makes a command safe to retry: its first answer is kept, and follows from the log.

A command that changed nothing is not in the log, yet its retry must not undo a later one. So the
owner remembers it, and names it in the cause of that later command, for the owners that follow.
"""

from hashlib import sha256

from google.protobuf.message import Message

from riverlog.cardroom.state import Receipt, TableState
from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog.v1.events_pb2 import Cause, Event
from riverlog.v1.table_pb2 import Command

WINDOW_COMMANDS = 32
"""For each player at each table."""
WINDOW_MS = 10 * 60 * 1000
WINDOW_PLAYERS = 256
MAX_NAMED = 4
"""The unlogged commands that one cause names."""

_DIGEST_BYTES = 8

_Receipts = dict[str, dict[str, Receipt]]


class UnloggedReceipts:
    """The first answers to commands that have no event."""

    def __init__(self) -> None:
        self._unchanged: _Receipts = {}
        self._choices: _Receipts = {}
        """These are never named, as the log must not betray a choice in advance."""

    def find(self, cause: Cause) -> Receipt | None:
        if not (self._unchanged or self._choices):
            return None
        return _find(self._unchanged, cause) or _find(self._choices, cause)

    def keep(self, cause: Cause, receipt: Receipt, *, choice: bool) -> None:
        receipts = self._choices if choice else self._unchanged
        _keep(receipts, cause.player_id, cause.command_id, receipt)

    def name_in(self, cause: Cause) -> None:
        """Move the player's latest into a cause that is about to be logged."""
        own = self._unchanged.get(cause.player_id, {})
        for command_id in list(own)[-MAX_NAMED:]:
            receipt = own.pop(command_id)
            cause.unlogged.add(command_id=command_id, digest=receipt.digest, seq=receipt.seq)
        if not own:
            self._unchanged.pop(cause.player_id, None)


def cause_of(player_id: str, command: Command) -> Cause:
    cause = Cause()
    cause.player_id, cause.command_id, cause.digest = player_id, command.id, digest_of(command)
    return cause


def digest_of(command: Command) -> bytes:
    """The seed is left out: a retry may carry a newer one. Unknown fields are dropped."""
    command.DiscardUnknownFields()
    kind = command.WhichOneof("kind") or ""
    return digest_of_ask(kind, getattr(command, kind) if kind else None)


def digest_of_ask(kind: str, ask: Message | None) -> bytes:
    """For the part of a command that its field `kind` holds, which has no unknown fields."""
    contents = b"" if ask is None else ask.SerializeToString(deterministic=True)
    return sha256(kind.encode() + b"/" + contents).digest()[:_DIGEST_BYTES]


def find_receipt(state: TableState, cause: Cause) -> Receipt | None:
    return _find(state.receipts, cause)


def keep_receipt(state: TableState, event: Event) -> None:
    cause, time_ms, receipts = event.cause, event.time_ms, state.receipts
    player_id = cause.player_id
    if unlogged := cause.unlogged:
        for earlier in unlogged:
            receipt = Receipt(earlier.digest, earlier.seq, time_ms)
            _keep(receipts, player_id, earlier.command_id, receipt)
    _keep(receipts, player_id, cause.command_id, Receipt(cause.digest, event.seq, time_ms))


def _find(receipts: _Receipts, cause: Cause) -> Receipt | None:
    own = receipts.get(cause.player_id)
    receipt = own.get(cause.command_id) if own else None
    if receipt is not None and receipt.digest != cause.digest:
        message = "This id was already used for another command; give each command a new id."
        raise Refusal(errors_pb2.REASON_ID_REUSED, message, field="id")
    return receipt


def _keep(receipts: _Receipts, player_id: str, command_id: str, receipt: Receipt) -> None:
    own = receipts.pop(player_id, None)
    if own is None:
        own = {}
        _forget_old_players(receipts, receipt.time_ms)
    receipts[player_id] = own
    own[command_id] = receipt
    if len(own) > WINDOW_COMMANDS:
        del own[next(iter(own))]


def _forget_old_players(receipts: _Receipts, now_ms: int) -> None:
    for player_id, own in list(receipts.items()):
        recent = now_ms - next(reversed(own.values())).time_ms <= WINDOW_MS
        if recent and len(receipts) < WINDOW_PLAYERS:
            return
        del receipts[player_id]
