"""`StaffStore` in Postgres."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from riverlog.v1.account_pb2 import Role
from riverlog_lobby.accounts.passwords.postgres_store import (
    PostgresPasswordConnection,
    PostgresPasswordStore,
)
from riverlog_lobby.accounts.players import Player
from riverlog_lobby.accounts.postgres_store import PLAYER_COLUMNS
from riverlog_lobby.staff.store import AdminAction, RecordedAction


class PostgresStaffConnection(PostgresPasswordConnection):
    async def set_role(self, player_id: str, role: Role.ValueType) -> None:
        statement = "UPDATE players SET role = %s WHERE player_id = %s"
        await self._connection.execute(statement, (role, player_id))

    async def set_suspended(self, player_id: str, suspended: bool) -> None:
        statement = "UPDATE players SET suspended = %s WHERE player_id = %s"
        await self._connection.execute(statement, (suspended, player_id))

    async def has_colleague(self, staff: Player) -> bool:
        lock = "SELECT pg_advisory_xact_lock(hashtext('riverlog first staff'))"
        await self._connection.execute(lock)
        found = await self._fetch(
            """
            SELECT 1 FROM players
            WHERE role = %s AND player_id <> %s AND deleted_at IS NULL AND NOT suspended LIMIT 1
            """,
            (staff.role, staff.player_id),
        )
        return bool(found)

    async def lock_sessions_of(self, player_id: str) -> list[str]:
        query = "SELECT session_id FROM sessions WHERE player_id = %s FOR UPDATE"
        return [session_id for (session_id,) in await self._fetch(query, (player_id,))]

    async def replace_sessions(self, new_ids: dict[str, str], listed_until_ms: int) -> None:
        sessions = await self._fetch(
            """
            SELECT session_id, player_id, refresh_hash, lapses_at, restore_id FROM sessions
            WHERE session_id = ANY(%s)
            """,
            (list(new_ids),),
        )
        await self.end_sessions(list(new_ids), listed_until_ms)
        await self._connection.cursor().executemany(
            """
            INSERT INTO sessions
                (session_id, player_id, access_expires_ms, refresh_hash, lapses_at, restore_id)
            VALUES (%s, %s, 0, %s, %s, %s)
            """,
            [(new_ids[old_id], *kept) for old_id, *kept in sessions],
        )

    async def record(self, action: AdminAction) -> None:
        await self._connection.execute(
            """
            INSERT INTO admin_actions (time_ms, operator_id, action, target, why)
            VALUES (%s, %s, %s, %s, %s)
            """,
            action,
        )


class PostgresStaffStore(PostgresPasswordStore):
    @asynccontextmanager
    async def connection(self) -> AsyncIterator[PostgresStaffConnection]:
        async with self._database.connection() as connection:
            yield PostgresStaffConnection(connection)

    async def actions_before(self, action_id: int, most: int) -> list[RecordedAction]:
        found = await self._database.fetch(
            f"""
            SELECT action_id, time_ms, operator_id, action, target, why, {PLAYER_COLUMNS}
            FROM admin_actions JOIN players p ON p.player_id = operator_id
            WHERE action_id < %s ORDER BY action_id DESC LIMIT %s
            """,
            (action_id, most),
        )
        return [RecordedAction(row[0], AdminAction(*row[1:6]), Player(*row[6:])) for row in found]

    async def find_namesakes(self, name_key: str, most: int) -> list[str]:
        found = await self._database.fetch(
            """
            SELECT player_id FROM players
            WHERE bare_name(name_key) = bare_name(%s) AND deleted_at IS NULL LIMIT %s
            """,
            (name_key, most),
        )
        return [player_id for (player_id,) in found]

    async def unclosed_tables(self) -> list[str]:
        found = await self._database.scan("SELECT table_id FROM tables WHERE closed_at IS NULL")
        return [table_id for (table_id,) in found]
