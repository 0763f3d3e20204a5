"""What goes into a store and comes out of it."""

from typing import Literal, NamedTuple

from riverlog.v1.care_pb2 import LimitKind, LimitPeriod
from riverlog.v1.errors_pb2 import REASON_UNSPECIFIED, Reason
from riverlog.v1.wallet_pb2 import Balance
from riverlog_wallet.ledger.kinds import Kind

AccountKind = Literal["available", "escrow", "rake", "collected", "outside", "prize_pool", "house"]


class Account(NamedTuple):
    account_id: int
    kind: AccountKind
    name: str
    """The id of its player, sitting, entry, table or tournament; empty if there is only one."""
    player_id: str | None
    table_id: str | None
    balance: int
    """When it was read."""


class NewAccount(NamedTuple):
    name: str
    player_id: str | None
    table_id: str | None


class Holdings(NamedTuple):
    balance: Balance
    escrow: dict[str, int]
    """By table, leaving out those with none."""


class Transaction(NamedTuple):
    kind: Kind
    actor: str
    reference: str
    entries: list[tuple[Account, int]]
    table_id: str | None = None
    ledger_number: int | None = None
    note: str = ""


class Cursor(NamedTuple):
    """How far a table's records have been applied."""

    ledger_number: int
    fault: str
    """Why the next one cannot be; empty unless the table is parked."""


class Hold(NamedTuple):
    """A hold that was asked for, and its lasting answer."""

    hold_id: str
    table_id: str
    seq: int
    player_id: str
    """Empty for a guarantee, and so is the sitting."""
    sitting_id: str
    amount: int
    transaction_id: int | None
    """Set if it was granted."""
    available: int | None
    """Set if it was refused: what the wallet had to offer."""
    reason: Reason.ValueType = REASON_UNSPECIFIED
    """Why it was refused, unless for want of WIN."""


class Answer(NamedTuple):
    """A payment that was asked for, and its lasting answer."""

    player_id: str
    amount: int
    note: str
    transaction_id: int | None
    refusal: bytes | None
    """A serialised `riverlog.v1.Error`, if there is no transaction."""


class ChainHead(NamedTuple):
    """The last link in the hash chain of payments."""

    number: int
    hash: bytes


class PlayerStatus(NamedTuple):
    """What the lobby knows of a player."""

    deleted: bool
    suspended: bool
    staff: bool
    guest: bool
    on_break: bool = False
    held: bool = False
    """Its password was reset in the last 24 hours."""


class SeatingBars(NamedTuple):
    """What the lobby has against a player sitting down at a table."""

    maintenance: bool
    shared_address: bool


class StoredLimit(NamedTuple):
    kind: LimitKind.ValueType
    period: LimitPeriod.ValueType
    amount: int
    changes_ms: int = 0
    """When `next_amount` takes its place; 0 for never."""
    next_amount: int | None = None


class StatementLine(NamedTuple):
    transaction_id: int
    time_ms: int
    kind: Kind
    table_id: str
    """Empty for a payment."""
    reference: str
    actor: str
    available_change: int
    at_tables_change: int
