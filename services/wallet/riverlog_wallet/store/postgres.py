"""The ledger in Postgres. The guards on what is written are in the schema: see `migrations/`."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from typing import cast

import psycopg

from riverlog.ledger import FIRST_HASH
from riverlog.v1.wallet_pb2 import Balance
from riverlog_runtime.postgres import restores
from riverlog_runtime.postgres.database import Database, columns
from riverlog_runtime.postgres.restores import Restore
from riverlog_wallet.ledger.kinds import Kind
from riverlog_wallet.store.postgres_limits import LimitQueries
from riverlog_wallet.store.protocol import ConstraintViolation, LedgerSession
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
    Transaction,
)

_COLUMNS = "account_id, kind, name, player_id, table_id, balance"
_OPEN = f"""
    INSERT INTO accounts (kind, name, player_id, table_id)
    SELECT %s, * FROM unnest(%b::text[], %b::text[], %b::text[])
    ON CONFLICT DO NOTHING RETURNING {_COLUMNS}
"""
_READ = f"SELECT {_COLUMNS} FROM accounts WHERE kind = %s AND name = ANY(%b::text[])"
_LOCK = _READ + " ORDER BY name FOR NO KEY UPDATE"
_HOLDINGS = """
    SELECT wallet.name, wallet.balance, wallet.version, escrow.table_id, escrow.held
    FROM accounts wallet
    LEFT JOIN LATERAL (
        SELECT table_id, sum(balance)::bigint AS held FROM accounts
        WHERE player_id = wallet.name AND funded AND kind = 'escrow'
        GROUP BY table_id
    ) escrow ON true
    WHERE wallet.kind = 'available' AND wallet.name = ANY(%b::text[])
"""
_STATUSES = """
    SELECT id, deleted, suspended, staff, guest, on_break, held
    FROM unnest(%b::text[]) id, read_standing(id, %s)
"""
_SEATING_BARS = "SELECT maintenance, shared_address FROM seating_bars(%b::text[], %b::text[])"
_RAKE_TAKEN = "SELECT coalesce(sum(balance), 0) FROM accounts WHERE kind = 'rake'"
# The index `funded_escrows` holds only the sittings of the moment, however long the ledger.
_IN_ESCROW = """
    SELECT coalesce(sum(balance), 0), count(*) FROM accounts WHERE funded AND kind = 'escrow'
"""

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
_KIND = "SELECT kind FROM transactions WHERE transaction_id = %s"
_LAST_REFILL = "SELECT max(time_ms) FROM transactions WHERE kind = 'refill' AND actor = %s"
_MODE = "SELECT play_money FROM mode"
_SET_MODE = "INSERT INTO mode (play_money) VALUES (%s) ON CONFLICT DO NOTHING"
_HISTORY = """
    SELECT
        EXISTS (SELECT FROM transactions WHERE kind = 'welcome_grant')
            OR EXISTS (SELECT FROM transactions WHERE kind = 'refill'),
        EXISTS (SELECT FROM transactions WHERE kind IN ('deposit', 'withdrawal'))
"""

# Taking a busy player for an average one, the planner would fetch and sort their whole history.
_WALK_THE_INDEX = """
    SET LOCAL enable_bitmapscan = off; SET LOCAL enable_seqscan = off; SET LOCAL jit = off
"""
_PAGE = """
    SELECT transaction_id, t.time_ms, t.kind, t.table_id, t.reference, t.actor,
        own.available, own.escrow
    FROM (
        SELECT DISTINCT ON (transaction_id) transaction_id FROM entries
        WHERE player_id = %(player)s AND amount <> 0 AND transaction_id < %(before)s::bigint
        ORDER BY transaction_id DESC LIMIT %(rows)s
    ) page,
    LATERAL (
        SELECT time_ms, kind, table_id, reference, actor FROM transactions
        WHERE transaction_id = page.transaction_id LIMIT 1
    ) t,
    LATERAL (
        SELECT sum(amount) FILTER (WHERE kind = 'available')::bigint AS available,
            sum(amount) FILTER (WHERE kind = 'escrow')::bigint AS escrow
        FROM entries e,
            LATERAL (SELECT kind FROM accounts WHERE account_id = e.account_id LIMIT 1) account
        WHERE transaction_id = page.transaction_id AND player_id = %(player)s
    ) own
    ORDER BY transaction_id DESC
"""

_LOCK_TABLES = """
    INSERT INTO cursors (table_id) SELECT id FROM unnest(%b::text[]) id ORDER BY id COLLATE "C"
    ON CONFLICT (table_id) DO UPDATE SET fault = cursors.fault
    RETURNING table_id, ledger_number, fault
"""
# An upsert finds each row by its key, whatever the planner believes of the table's size.
_SAVE_CURSORS = """
    INSERT INTO cursors (table_id, ledger_number, fault)
    SELECT * FROM unnest(%b::text[], %b::bigint[], %b::text[])
    ON CONFLICT (table_id)
    DO UPDATE SET ledger_number = excluded.ledger_number, fault = excluded.fault
"""
_HOLD = "hold_id, table_id, seq, player_id, sitting_id, amount, transaction_id, available, reason"
_FIND_HOLDS = f"SELECT {_HOLD} FROM holds WHERE hold_id = ANY(%b::text[])"
_INSERT_HOLDS = f"""
    INSERT INTO holds ({_HOLD}) SELECT * FROM unnest(
        %b::text[], %b::text[], %b::bigint[], %b::text[], %b::text[], %b::bigint[], %b::bigint[],
        %b::bigint[], %b::smallint[]
    )
"""
# The kinds are those of the index `once_per_tournament`.
_POOL_MOVES = """
    SELECT reference, kind FROM transactions WHERE reference = ANY(%b::text[])
        AND kind IN ('entry_taken', 'prize', 'fee_refund', 'guarantee', 'guarantee_return', 'fees')
"""

_ANSWER = "player_id, amount, note, transaction_id, refusal"
_FIND_ANSWER = f"SELECT {_ANSWER} FROM answers WHERE scope = %s AND reference = %s"
_INSERT_ANSWER = f"""
    INSERT INTO answers (scope, reference, {_ANSWER}, actor, time_ms)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s)
"""
_HEAD = "SELECT number, hash FROM chain ORDER BY number DESC LIMIT 1"
_LINKS = """
    INSERT INTO chain (number, hash, transaction_id)
    SELECT * FROM unnest(%b::bigint[], %b::bytea[], %b::bigint[])
"""
_IN_CHAIN = "SELECT FROM chain WHERE number = %s AND hash = %s"
_IS_RECONCILED = "SELECT FROM reconciled WHERE restore_id = %s"
_RECONCILE = """
    INSERT INTO reconciled (restore_id, time_ms, actor) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING
"""


class PostgresLedgerStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[LedgerSession]:
        try:
            async with self._database.transaction() as connection:
                yield _Session(connection)
        except (psycopg.IntegrityError, psycopg.DataError) as error:
            raise ConstraintViolation(error.diag.message_primary) from error

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[LedgerSession]:
        async with self._database.connection() as connection:
            yield _Session(connection)

    async def statement(self, player_id: str, before_id: int, most: int) -> list[StatementLine]:
        async with self._database.transaction() as connection:
            await connection.execute(_WALK_THE_INDEX, prepare=False)
            parameters = {"player": player_id, "before": before_id, "rows": most}
            rows = await (await connection.execute(_PAGE, parameters, binary=True)).fetchall()
        return [
            StatementLine(number, ms, kind, table or "", reference, actor, wallet or 0, escrow or 0)
            for number, ms, kind, table, reference, actor, wallet, escrow in rows
        ]

    async def has_grants_and_payments(self) -> tuple[bool, bool]:
        [(has_grants, has_payments)] = await self._database.scan(_HISTORY)
        return has_grants, has_payments

    async def set_mode_once(self, play_money: bool) -> None:
        await self._database.fetch(_SET_MODE, (play_money,))

    async def escrow_totals(self) -> tuple[int, int]:
        """For the metrics alone: the WIN at all tables, and how many sittings hold it."""
        [(win, sittings)] = await self._database.scan(_IN_ESCROW)
        return int(win), sittings


class _Session(LimitQueries):
    async def open_accounts(
        self, kind: AccountKind, accounts: Sequence[NewAccount]
    ) -> dict[str, Account]:
        if not accounts:
            return {}
        # An insert waits for another of the same name, so they too go in the order of locks.
        parameters = (kind, *columns(sorted(accounts)))
        rows = await self._connection.execute(_OPEN, parameters, binary=True)
        return {row[2]: Account(*row) for row in await rows.fetchall()}

    async def read_accounts(
        self, kind: AccountKind, names: Collection[str], *, lock: bool = False
    ) -> dict[str, Account]:
        if not names:
            return {}
        query = _LOCK if lock else _READ
        rows = await self._connection.execute(query, (kind, list(names)), binary=True)
        return {row[2]: Account(*row) for row in await rows.fetchall()}

    async def read_holdings(self, player_ids: list[str]) -> dict[str, Holdings]:
        holdings = {player_id: Holdings(Balance(), {}) for player_id in player_ids}
        rows = await self._connection.execute(_HOLDINGS, (player_ids,), binary=True)
        for player_id, available, version, table_id, held in await rows.fetchall():
            balance, escrow = holdings[player_id]
            balance.available, balance.version = available, version
            if table_id is not None:
                balance.at_tables += held
                escrow[table_id] = held
        return holdings

    async def read_player_statuses(
        self, player_ids: list[str], *, lock: bool
    ) -> dict[str, PlayerStatus]:
        rows = await self._connection.execute(_STATUSES, (sorted(player_ids), lock), binary=True)
        return {row[0]: PlayerStatus(*row[1:]) for row in await rows.fetchall()}

    async def seating_bars(self, table_ids: list[str], player_ids: list[str]) -> list[SeatingBars]:
        rows = await self._connection.execute(_SEATING_BARS, (table_ids, player_ids))
        return [SeatingBars(*row) for row in await rows.fetchall()]

    async def rake_taken(self) -> int:
        [(rake,)] = await (await self._connection.execute(_RAKE_TAKEN)).fetchall()
        return int(rake)

    async def insert_transactions(
        self, transactions: Sequence[Transaction], time_ms: int
    ) -> list[int]:
        heads = [
            (t.kind, t.actor, t.reference, len(t.entries), t.table_id, t.ledger_number, t.note)
            for t in transactions
        ]
        entries = [
            (place, position, account.account_id, account.player_id, amount)
            for place, transaction in enumerate(transactions, 1)
            for position, (account, amount) in enumerate(transaction.entries, 1)
        ]
        parameters = (*columns(heads), time_ms, *columns(entries))
        rows = await self._connection.execute(_POST, parameters, binary=True)
        [(ids,)] = await rows.fetchall()
        return list(ids)

    async def kind_of(self, transaction_id: int) -> Kind:
        [(kind,)] = await (await self._connection.execute(_KIND, (transaction_id,))).fetchall()
        return cast(Kind, kind)

    async def last_refill_ms(self, player_id: str) -> int | None:
        [(time_ms,)] = await (await self._connection.execute(_LAST_REFILL, (player_id,))).fetchall()
        return None if time_ms is None else int(time_ms)

    async def is_play_money(self) -> bool | None:
        row = await (await self._connection.execute(_MODE)).fetchone()
        return None if row is None else bool(row[0])

    async def lock_tables(self, table_ids: list[str]) -> dict[str, Cursor]:
        rows = await self._connection.execute(_LOCK_TABLES, (table_ids,), binary=True)
        return {
            table_id: Cursor(number, fault) for table_id, number, fault in await rows.fetchall()
        }

    async def save_cursors(self, cursors: dict[str, Cursor]) -> None:
        if cursors:
            numbers, faults = zip(*cursors.values(), strict=True)
            parameters = (list(cursors), list(numbers), list(faults))
            await self._connection.execute(_SAVE_CURSORS, parameters)

    async def find_holds(self, hold_ids: list[str]) -> dict[str, Hold]:
        rows = await self._connection.execute(_FIND_HOLDS, (hold_ids,), binary=True)
        return {row[0]: Hold(*row) for row in await rows.fetchall()}

    async def insert_holds(self, holds: Sequence[Hold]) -> None:
        await self._connection.execute(_INSERT_HOLDS, columns(holds))

    async def find_pool_moves(self, references: Collection[str]) -> set[tuple[str, Kind]]:
        rows = await self._connection.execute(_POOL_MOVES, (list(references),), binary=True)
        return {(reference, kind) for reference, kind in await rows.fetchall()}

    async def find_answer(self, scope: str, reference: str) -> Answer | None:
        row = await (await self._connection.execute(_FIND_ANSWER, (scope, reference))).fetchone()
        return None if row is None else Answer(*row)

    async def insert_answer(
        self, scope: str, reference: str, answer: Answer, actor: str, time_ms: int
    ) -> None:
        await self._connection.execute(_INSERT_ANSWER, (scope, reference, *answer, actor, time_ms))

    async def chain_head(self) -> ChainHead:
        row = await (await self._connection.execute(_HEAD)).fetchone()
        return ChainHead(*row or (0, FIRST_HASH))

    async def insert_links(self, links: Sequence[tuple[ChainHead, int]]) -> None:
        rows = [(*head, transaction_id) for head, transaction_id in links]
        await self._connection.execute(_LINKS, columns(rows))

    async def chain_holds(self, head: ChainHead) -> bool:
        return bool((await self._connection.execute(_IN_CHAIN, head)).rowcount)

    async def require_instance(self, instance: int) -> None:
        await restores.require_instance(self._connection, instance)

    async def latest_restore(self) -> Restore:
        return await restores.latest_restore(self._connection)

    async def report_loss(self) -> None:
        await restores.report_loss(self._connection)

    async def is_reconciled(self, restore_id: str) -> bool:
        return bool((await self._connection.execute(_IS_RECONCILED, (restore_id,))).rowcount)

    async def mark_reconciled(self, restore_id: str, operator_id: str, time_ms: int) -> None:
        await self._connection.execute(_RECONCILE, (restore_id, time_ms, operator_id))
