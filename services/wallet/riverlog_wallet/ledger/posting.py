"""The one way to write to the ledger: post inside a database transaction, announce after it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple, get_args

import structlog

from riverlog.clock import Clock
from riverlog.v1.table_pb2 import PlayerUpdate
from riverlog.v1.wallet_pb2 import StatementEntry, TransactionKind
from riverlog_runtime.nats.bus import Bus, player_subject
from riverlog_wallet.ledger.kinds import Kind, public_kind
from riverlog_wallet.limits import MAX_ANNOUNCED_ENTRIES
from riverlog_wallet.metrics import TRANSACTIONS
from riverlog_wallet.store.protocol import LedgerSession, LedgerStore
from riverlog_wallet.store.rows import Transaction

log = structlog.get_logger()

_COUNTERS = {kind: TRANSACTIONS.labels(kind) for kind in get_args(Kind)}


class Posted(NamedTuple):
    transaction_ids: list[int]
    time_ms: int


class Posting:
    """One database transaction, and what its players are to be told if it commits."""

    def __init__(self, session: LedgerSession, clock: Clock) -> None:
        self.session = session
        self.clock = clock
        self._to_announce: dict[str, list[StatementEntry]] = {}
        self._kinds: list[Kind] = []

    async def post(self, transactions: Sequence[Transaction]) -> Posted:
        """Write them in order. The caller has locked the wallet of every player involved."""
        time_ms = self.clock.now_ms()
        ids = await self.session.insert_transactions(transactions, time_ms)
        for transaction_id, transaction in zip(ids, transactions, strict=True):
            self._kinds.append(transaction.kind)
            if transaction.kind != "settlement":
                self._note(transaction, transaction_id, time_ms)
        return Posted(ids, time_ms)

    async def updates(self) -> dict[str, PlayerUpdate]:
        if not self._to_announce:
            return {}
        holdings = await self.session.read_holdings(list(self._to_announce))
        return {
            player_id: PlayerUpdate(
                balance=holdings[player_id].balance, entries=entries[-MAX_ANNOUNCED_ENTRIES:]
            )
            for player_id, entries in self._to_announce.items()
        }

    def report(self) -> None:
        """Once it has committed. Settlements, one for each hand, are counted and not logged."""
        for kind in self._kinds:
            _COUNTERS[kind].inc()
        for player_id, entries in self._to_announce.items():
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
        """For the kinds that are between two accounts, and so concern one player at most."""
        player_id = next((a.player_id for a, _ in transaction.entries if a.player_id), None)
        if player_id is None:
            return
        changes = {account.kind: amount for account, amount in transaction.entries}
        entry = StatementEntry(
            transaction_id=transaction_id,
            time_ms=time_ms,
            kind=public_kind(transaction.kind),
            available_change=changes.get("available", 0),
            at_tables_change=changes.get("escrow", 0),
            table_id=transaction.table_id or "",
            reference=transaction.reference,
        )
        self._to_announce.setdefault(player_id, []).append(entry)


async def check_instance(session: LedgerSession, instance: int) -> None:
    """What a caller read from one instance of the database, another may have lost. 0 is any."""
    if instance:
        await session.require_instance(instance)


class Ledger:
    def __init__(self, store: LedgerStore, clock: Clock, bus: Bus) -> None:
        self._store = store
        self._clock = clock
        self._bus = bus

    @asynccontextmanager
    async def posting(self, instance: int = 0) -> AsyncIterator[Posting]:
        """Given a `DATABASE_INSTANCE`, it refuses to post on any other."""
        async with self._store.transaction() as session:
            await check_instance(session, instance)
            posting = Posting(session, self._clock)
            yield posting
            updates = await posting.updates()
        posting.report()
        for player_id, update in updates.items():
            await self._bus.announce(player_subject(player_id), update.SerializeToString())
