"""What the wallet asks of its store. Any call can raise the refusal UNAVAILABLE.

Locks are always taken in one order, so no two calls deadlock: tables by id, then wallets by
player, then the players' statuses, then the outside, then the house. A tournament is locked as a
table is.

A retry takes its locks too, and commits. That writes to Postgres's log, so the retry waits for a
synchronous standby, and never vouches for a first attempt that the standby lacks.
"""

from collections.abc import Collection, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from riverlog_runtime.postgres.restores import Restore
from riverlog_wallet.ledger.kinds import Kind
from riverlog_wallet.store.rows import (
    Account,
    AccountKind,
    Answer,
    ChainHead,
    Cursor,
    Hold,
    Holdings,
    NewAccount,
    PlayerStatus,
    SeatingBars,
    StatementLine,
    StoredLimit,
    Transaction,
)


class ConstraintViolation(Exception):
    """The store's own guards refused a write, and the whole transaction is undone."""


class LedgerSession(Protocol):
    """One use of the store. Each method is one round trip at most."""

    # Accounts

    async def open_accounts(
        self, kind: AccountKind, accounts: Sequence[NewAccount]
    ) -> dict[str, Account]:
        """Those that were not there, by name. Nobody else sees them before the commit."""

    async def read_accounts(
        self, kind: AccountKind, names: Collection[str], *, lock: bool = False
    ) -> dict[str, Account]:
        """Those of the named accounts that exist, by name. Locks are taken in that order."""

    async def read_holdings(self, player_ids: list[str]) -> dict[str, Holdings]:
        """All as of one moment. A player with no wallet has nothing."""

    async def read_player_statuses(
        self, player_ids: list[str], *, lock: bool
    ) -> dict[str, PlayerStatus]:
        """Of those whom the lobby knows. With `lock`, it cannot change them before the commit."""

    async def seating_bars(self, table_ids: list[str], player_ids: list[str]) -> list[SeatingBars]:
        """For each player at the table in the same place, as if the earlier ones sat down first."""

    # Limits

    async def read_limits(self, player_ids: list[str]) -> dict[str, list[StoredLimit]]:
        """Of those who have any."""

    async def save_limits(self, player_id: str, limits: Sequence[StoredLimit]) -> None:
        """In place of all that the player had. The wallet must be locked."""

    async def net_results(self, player_id: str, since_ms: list[int]) -> list[int]:
        """What the player won or lost in hands and tournaments after each of these times."""

    async def deposits(self, player_id: str, since_ms: list[int]) -> list[int]:
        """The sum of the player's deposits after each of these times."""

    # Transactions

    async def insert_transactions(
        self, transactions: Sequence[Transaction], time_ms: int
    ) -> list[int]:
        """Write them in order, change the balances, and return their ids, which rise."""

    async def kind_of(self, transaction_id: int) -> Kind:
        """The transaction must exist."""

    async def last_refill_ms(self, player_id: str) -> int | None:
        """The time of the player's latest refill."""

    async def is_play_money(self) -> bool | None:
        """None until the ledger has been given its mode."""

    # Table money

    async def lock_tables(self, table_ids: list[str]) -> dict[str, Cursor]:
        """Their cursors, which start at 0. The lock covers escrows, rake, prize pool and holds."""

    async def save_cursors(self, cursors: dict[str, Cursor]) -> None:
        """By table. The tables must be locked."""

    async def find_holds(self, hold_ids: list[str]) -> dict[str, Hold]: ...

    async def insert_holds(self, holds: Sequence[Hold]) -> None:
        """Their ids must be new."""

    async def find_pool_moves(self, references: Collection[str]) -> set[tuple[str, Kind]]:
        """The kinds that each of these entries or tournaments has had, into a prize pool or out."""

    # Payments

    async def rake_taken(self) -> int:
        """At all tables ever, collected or not."""

    async def find_answer(self, scope: str, reference: str) -> Answer | None: ...

    async def insert_answer(
        self, scope: str, reference: str, answer: Answer, actor: str, time_ms: int
    ) -> None:
        """The reference must be new in its scope."""

    async def chain_head(self) -> ChainHead:
        """Number 0 with `FIRST_HASH` while the chain is empty."""

    async def insert_links(self, links: Sequence[tuple[ChainHead, int]]) -> None:
        """Each with its transaction's id. Its number and that id must be new to the chain."""

    async def chain_holds(self, head: ChainHead) -> bool:
        """Whether the chain has a link with that number and hash."""

    # Restores

    async def require_instance(self, instance: int) -> None:
        """Refuse, as UNAVAILABLE, unless this is that `DATABASE_INSTANCE`."""

    async def latest_restore(self) -> Restore: ...

    async def report_loss(self) -> None:
        """Say that something which this process saw committed is gone."""

    async def is_reconciled(self, restore_id: str) -> bool: ...

    async def mark_reconciled(self, restore_id: str, operator_id: str, time_ms: int) -> None:
        """A second time changes nothing."""


class LedgerStore(Protocol):
    def transaction(self) -> AbstractAsyncContextManager[LedgerSession]:
        """Commits at its end, unless the body raises. The body waits for nothing but the store."""

    def reading(self) -> AbstractAsyncContextManager[LedgerSession]:
        """For reads that take no lock, and need not be of one moment."""

    async def statement(self, player_id: str, before_id: int, most: int) -> list[StatementLine]:
        """The transactions that changed any account of the player's, newest first."""

    async def has_grants_and_payments(self) -> tuple[bool, bool]:
        """Whether there was ever a grant or refill, and whether a deposit or withdrawal."""

    async def set_mode_once(self, play_money: bool) -> None:
        """Changes nothing if the ledger has a mode."""
