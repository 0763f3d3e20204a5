"""Accounts: opening, locking and reading them. Only entries change their balances.

Locks are always taken in one order, so no two calls deadlock: tables by id, then wallets by
player, then the player's standing, then the outside. A table's lock covers its escrows and rake.

A retry takes its locks too, and commits. That writes to Postgres's log, so the retry waits for a
synchronous standby, and never vouches for a first attempt that the standby lacks.
"""

from collections.abc import Collection
from typing import Literal, NamedTuple

from riverlog.v1.wallet_pb2 import Balance
from riverlog_runtime.postgres.database import Connection

AccountKind = Literal["available", "escrow", "rake", "outside"]


class Account(NamedTuple):
    account_id: int
    kind: AccountKind
    name: str
    """The player's id for a wallet, the sitting's for an escrow, the table's for rake."""
    player_id: str | None
    table_id: str | None
    balance: int
    """When it was read."""


class Cursor(NamedTuple):
    ledger_number: int
    fault: str


_COLUMNS = "account_id, kind, name, player_id, table_id, balance"
_OPEN = f"""
    INSERT INTO accounts (kind, name, player_id, table_id) VALUES (%s, %s, %s, %s)
    ON CONFLICT DO NOTHING RETURNING {_COLUMNS}
"""
_OPEN_RAKES = """
    INSERT INTO accounts (kind, name, table_id) SELECT 'rake', id, id FROM unnest(%b::text[]) id
"""
_READ = f"SELECT {_COLUMNS} FROM accounts WHERE kind = %s AND name = ANY(%b::text[])"
_LOCK = _READ + " ORDER BY name FOR NO KEY UPDATE"
_LOCK_TABLES = """
    INSERT INTO cursors (table_id) SELECT id FROM unnest(%b::text[]) id ORDER BY id COLLATE "C"
    ON CONFLICT (table_id) DO UPDATE SET fault = cursors.fault
    RETURNING table_id, ledger_number, fault
"""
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


async def open_account(
    connection: Connection, kind: AccountKind, name: str, player_id: str, table_id: str | None
) -> Account | None:
    """The new account, which nobody else sees before the commit; None if it was there already."""
    rows = await connection.execute(_OPEN, (kind, name, player_id, table_id))
    row = await rows.fetchone()
    return None if row is None else Account(*row)


async def read_accounts(
    connection: Connection, kind: AccountKind, names: Collection[str], *, lock: bool = False
) -> dict[str, Account]:
    """Those of the named accounts that exist, by name."""
    if not names:
        return {}
    rows = await connection.execute(_LOCK if lock else _READ, (kind, list(names)), binary=True)
    return {row[2]: Account(*row) for row in await rows.fetchall()}


async def rake_accounts(connection: Connection, table_ids: set[str]) -> dict[str, Account]:
    """Each table has its own, so that tables never wait for each other. They must be locked."""
    found = await read_accounts(connection, "rake", table_ids)
    if missing := table_ids - found.keys():
        await connection.execute(_OPEN_RAKES, (list(missing),))
        found |= await read_accounts(connection, "rake", missing)
    return found


async def lock_tables(connection: Connection, table_ids: list[str]) -> dict[str, Cursor]:
    rows = await connection.execute(_LOCK_TABLES, (table_ids,), binary=True)
    return {table_id: Cursor(number, fault) for table_id, number, fault in await rows.fetchall()}


async def lock_wallet(connection: Connection, player_id: str) -> Account | None:
    return (await read_accounts(connection, "available", [player_id], lock=True)).get(player_id)


async def lock_outside(connection: Connection) -> Account:
    return (await read_accounts(connection, "outside", [""], lock=True))[""]


class Holdings(NamedTuple):
    balance: Balance
    escrow: dict[str, int]
    """By table, leaving out those with none."""


async def read_holdings(connection: Connection, player_ids: list[str]) -> dict[str, Holdings]:
    """All as of one moment. A player with no wallet has nothing."""
    holdings = {player_id: Holdings(Balance(), {}) for player_id in player_ids}
    rows = await connection.execute(_HOLDINGS, (player_ids,), binary=True)
    for player_id, available, version, table_id, held in await rows.fetchall():
        balance, escrow = holdings[player_id]
        balance.available, balance.version = available, version
        if table_id is not None:
            balance.at_tables += held
            escrow[table_id] = held
    return holdings


async def read_balance(connection: Connection, player_id: str) -> Balance:
    return (await read_holdings(connection, [player_id]))[player_id].balance
