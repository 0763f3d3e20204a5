"""`PasswordStore` in Postgres. Password attempts are in the table `guesses`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import LiteralString

from psycopg.errors import UniqueViolation
from psycopg.rows import TupleRow

from riverlog_lobby.accounts.passwords.store import AccountUse
from riverlog_lobby.accounts.players import Player
from riverlog_lobby.accounts.postgres_store import (
    PLAYER_COLUMNS,
    PostgresAccountConnection,
    PostgresAccountStore,
    lock_player,
)
from riverlog_lobby.seating.store import UNDER_WAY
from riverlog_runtime.postgres.database import Parameters


class PostgresPasswordConnection(PostgresAccountConnection):
    async def lock_player(self, player_id: str) -> Player | None:
        return await lock_player(self._connection, player_id)

    async def register_guest(self, player: Player, name_key: str, skeleton: str) -> bool:
        try:
            await self._connection.execute(
                """
                UPDATE players SET name = %(name)s, name_key = %(key)s, bot = %(bot)s,
                    name_skeleton = %(skeleton)s, password_hash = %(password_hash)s,
                    strong_password = %(strong_password)s
                WHERE player_id = %(player_id)s
                """,
                player._asdict() | {"key": name_key, "skeleton": skeleton},
            )
        except UniqueViolation:
            return False
        return True

    async def let_sessions_lapse(
        self, player_id: str, lapses_in: timedelta, restore_id: str
    ) -> None:
        await self._connection.execute(
            "UPDATE sessions SET lapses_at = now() + %s, restore_id = %s WHERE player_id = %s",
            (lapses_in, restore_id, player_id),
        )

    async def set_password(self, player: Player) -> None:
        await self._connection.execute(
            """
            WITH unused AS (
                DELETE FROM reset_codes USING players WHERE reset_codes.player_id = %(player_id)s
                    AND players.player_id = %(player_id)s AND password_hash <> %(password_hash)s
            )
            UPDATE players SET password_hash = %(password_hash)s,
                strong_password = %(strong_password)s
            WHERE player_id = %(player_id)s
            """,
            player._asdict(),
        )

    async def account_use(self, player_id: str) -> AccountUse:
        wallet = await self.fetch(
            """
            SELECT in_escrow, CASE
                WHEN (SELECT play_money FROM riverlog_wallet.ledger_mode) THEN 0 ELSE available
            END
            FROM riverlog_wallet.ledger_wallets WHERE player_id = %s
            """,
            (player_id,),
        )
        in_escrow, real_win = wallet[0] if wallet else (False, 0)
        [(has_a_seat,)] = await self.fetch(
            """
            SELECT EXISTS (SELECT FROM places WHERE player_id = %(player)s) OR EXISTS (
                SELECT FROM bindings
                WHERE player_id = %(player)s AND table_id IS NOT NULL AND NOT seated
                    AND touched_at > now() - %(under_way)s
            )
            """,
            {"player": player_id, "under_way": UNDER_WAY},
        )
        return AccountUse(in_escrow or has_a_seat, real_win)

    async def erase_player(self, player_id: str) -> None:
        # Limits cannot follow an identity to its next account, so it waits as long as it would
        # have had to for their removal.
        await self._connection.execute(
            """
            WITH identity AS (
                UPDATE identities SET player_id = NULL, subject = NULL, break_until = greatest(
                    (SELECT break_until FROM players WHERE player_id = %(id)s),
                    (SELECT now() + '24 hours' FROM riverlog_wallet.ledger_limits
                        WHERE player_id = %(id)s)
                )
                WHERE player_id = %(id)s
            ), codes AS (DELETE FROM reset_codes WHERE player_id = %(id)s
            ), own_mutes AS (DELETE FROM mutes WHERE %(id)s IN (player_id, muted_id)
            ), reminder AS (DELETE FROM reminders WHERE player_id = %(id)s)
            UPDATE players SET name = '', name_key = '', name_skeleton = NULL, password_hash = NULL,
                strong_password = NULL, totp_secret = NULL, new_totp_secret = NULL,
                    deleted_at = now()
            WHERE player_id = %(id)s
            """,
            {"id": player_id},
        )

    async def charge_attempt(self, key: bytes, interval: timedelta) -> tuple[timedelta, bool]:
        [(owed, known)] = await self.fetch(
            """
            INSERT INTO guesses (key, full_at) VALUES (%(key)s, clock_timestamp() + %(interval)s)
            ON CONFLICT (key)
            DO UPDATE SET full_at = greatest(guesses.full_at, clock_timestamp()) + %(interval)s
            RETURNING full_at - clock_timestamp(), known_until > now()
            """,
            {"key": key, "interval": interval},
        )
        return owed, known


class PostgresPasswordStore(PostgresAccountStore):
    async def fetch(self, query: LiteralString, values: Parameters = ()) -> list[TupleRow]:
        return await self._database.fetch(query, values)

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[PostgresPasswordConnection]:
        async with self._database.connection() as connection:
            yield PostgresPasswordConnection(connection)

    async def find_registered(self, name_key: str) -> Player | None:
        found = await self._database.fetch(
            f"""
            SELECT {PLAYER_COLUMNS} FROM players p
            WHERE name_key = %s AND password_hash IS NOT NULL
            """,
            (name_key,),
        )
        return Player(*found[0]) if found else None

    async def refund_attempt(self, key: bytes, interval: timedelta) -> None:
        statement = "UPDATE guesses SET full_at = full_at - %s WHERE key = %s"
        await self._database.fetch(statement, (interval, key))

    async def note_known_source(self, key: bytes, known_for: timedelta) -> None:
        await self._database.fetch(
            """
            INSERT INTO guesses (key, full_at, known_until) VALUES (%s, now(), now() + %s)
            ON CONFLICT (key) DO UPDATE SET known_until = excluded.known_until
            """,
            (key, known_for),
        )
