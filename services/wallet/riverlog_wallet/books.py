"""The one way to write to the ledger: post inside a database transaction, announce after it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, Literal, NamedTuple, get_args

import structlog

from riverlog.v1.table_pb2 import PlayerUpdate
from riverlog.v1.wallet_pb2 import StatementEntry, TransactionKind
from riverlog_runtime.nats.bus import Bus, player_subject
from riverlog_runtime.postgres.database import Connection, Database
from riverlog_runtime.postgres.restores import require_instance
from riverlog_runtime.process.clock import now_ms
from riverlog_wallet.accounts import Account, read_holdings
from riverlog_wallet.limits import MAX_ANNOUNCED_ENTRIES
from riverlog_wallet.metrics import TRANSACTIONS

log = structlog.get_logger()

Kind = Literal[
    "deposit",
    "withdrawal",
    "welcome_grant",
    "refill",
    "buy_in",
    "settlement",
    "cash_out",
    "buy_in_return",
]
_COUNTERS = {kind: TRANSACTIONS.labels(kind) for kind in get_args(Kind)}


class Transaction(NamedTuple):
    kind: Kind
    actor: str
    reference: str
    entries: list[tuple[Account, int]]
    table_id: str | None = None
    ledger_number: int | None = None
    note: str = ""


class Posted(NamedTuple):
    transaction_ids: list[int]
    time_ms: int


_POST = """
    WITH numbered AS MATERIALIZED (
        SELECT nextval('transaction_ids') AS transaction_id, *
        FROM unnest(
            %b::text[], %b::text[], %b::text[], %b::integer[], %b::text[], %b::bigint[], %b::text[]
        ) WITH ORDINALITY
            AS given (kind, actor, reference, entry_count, table_id, ledger_number, note, place)
    ), ids AS MATERIALIZED (
        SELECT array_agg(transaction_id ORDER BY place) AS ids FROM numbered
    ), written AS (
        INSERT INTO transactions (
            transaction_id, time_ms, kind, actor, reference, entry_count, table_id, ledger_number,
            note
        )
        SELECT transaction_id, %b::bigint, kind, actor, reference, entry_count, table_id,
            ledger_number, note
        FROM numbered
    ), entered AS (
        INSERT INTO entries (transaction_id, position, account_id, player_id, amount)
        SELECT (SELECT ids FROM ids)[place], position, account_id, player_id, amount
        FROM unnest(%b::integer[], %b::integer[], %b::bigint[], %b::text[], %b::bigint[])
            AS given (place, position, account_id, player_id, amount)
    )
    SELECT ids FROM ids
"""


def public_kind(kind: str) -> TransactionKind.ValueType:
    return TransactionKind.Value(f"TRANSACTION_KIND_{kind.upper()}")


class Posting:
    """One database transaction, and what its players are to be told if it commits."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._news: dict[str, list[StatementEntry]] = {}
        self._kinds: list[Kind] = []

    async def post(self, transactions: Sequence[Transaction]) -> Posted:
        """Write them in order. The caller has locked the wallet of every player involved."""
        time_ms = now_ms()
        heads = [
            (t.kind, t.actor, t.reference, len(t.entries), t.table_id, t.ledger_number, t.note)
            for t in transactions
        ]
        entries = [
            (place, position, account.account_id, account.player_id, amount)
            for place, transaction in enumerate(transactions, 1)
            for position, (account, amount) in enumerate(transaction.entries, 1)
        ]
        parameters = (*_columns(heads), time_ms, *_columns(entries))
        rows = await self.connection.execute(_POST, parameters, binary=True)
        [(ids,)] = await rows.fetchall()
        for transaction_id, transaction in zip(ids, transactions, strict=True):
            self._kinds.append(transaction.kind)
            if transaction.kind != "settlement":
                self._note(transaction, transaction_id, time_ms)
        return Posted(ids, time_ms)

    async def updates(self) -> dict[str, PlayerUpdate]:
        if not self._news:
            return {}
        holdings = await read_holdings(self.connection, list(self._news))
        return {
            player_id: PlayerUpdate(
                balance=holdings[player_id].balance, entries=entries[-MAX_ANNOUNCED_ENTRIES:]
            )
            for player_id, entries in self._news.items()
        }

    def report(self) -> None:
        """Once it has committed. Settlements, one for each hand, are counted and not logged."""
        for kind in self._kinds:
            _COUNTERS[kind].inc()
        for player_id, entries in self._news.items():
            for entry in entries:
                log.info(
                    "posted",
                    kind=TransactionKind.Name(entry.kind).removeprefix("TRANSACTION_KIND_").lower(),
                    player=player_id,
                    table=entry.table_id,
                    transaction=entry.transaction_id,
                    change=entry.available_change,
                )

    def _note(self, transaction: Transaction, transaction_id: int, time_ms: int) -> None:
        """Every kind but a settlement is between one wallet and one other account."""
        changes = {account.kind: amount for account, amount in transaction.entries}
        [player_id] = (a.name for a, _ in transaction.entries if a.kind == "available")
        entry = StatementEntry(
            transaction_id=transaction_id,
            time_ms=time_ms,
            kind=public_kind(transaction.kind),
            available_change=changes["available"],
            at_tables_change=changes.get("escrow", 0),
            table_id=transaction.table_id or "",
            reference=transaction.reference,
        )
        self._news.setdefault(player_id, []).append(entry)


def _columns(rows: Sequence[tuple[Any, ...]]) -> list[list[Any]]:
    return [list(column) for column in zip(*rows, strict=True)]


class Books:
    def __init__(self, database: Database, bus: Bus) -> None:
        self._database = database
        self._bus = bus

    @asynccontextmanager
    async def posting(self, instance: int = 0) -> AsyncIterator[Posting]:
        """Given a `DATABASE_INSTANCE`, it refuses to post on any other."""
        async with self._database.transaction() as connection:
            if instance:
                await require_instance(connection, instance)
            posting = Posting(connection)
            yield posting
            updates = await posting.updates()
        posting.report()
        for player_id, update in updates.items():
            await self._bus.announce(player_subject(player_id), update.SerializeToString())
