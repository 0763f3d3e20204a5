"""`AccountStore` in Postgres."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from datetime import timedelta
from typing import LiteralString

from psycopg.rows import TupleRow

from riverlog.v1.account_pb2 import ROLE_PLAYER
from riverlog_lobby.accounts.players import Player
from riverlog_lobby.accounts.store import (
    Ending,
    KnownRestore,
    NewGuest,
    NewSession,
    RoomFacts,
    SessionHolder,
)
from riverlog_runtime.postgres.database import Connection, Database, Parameters, columns
from riverlog_runtime.postgres.restores import (
    DATABASE_INSTANCE,
    Restore,
    latest_restore,
    report_loss,
)

PLAYER_COLUMNS = """
    p.player_id, p.name, p.password_hash, p.role, p.bot, p.strong_password,
        p.totp_secret IS NOT NULL
"""
IS_SUSPENDED = "(suspended AND suspended_until > now())"
MAX_ADDRESSES_A_DAY = 50


async def lock_player(connection: Connection, player_id: str) -> Player | None:
    """A change to an account, its sessions or its table assignments locks the row first."""
    cursor = await connection.execute(
        f"""
        SELECT {PLAYER_COLUMNS} FROM players p
        WHERE player_id = %s AND deleted_at IS NULL FOR NO KEY UPDATE
        """,
        (player_id,),
    )
    row = await cursor.fetchone()
    return Player(*row) if row else None


class PostgresAccountConnection:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def transaction(self) -> AbstractAsyncContextManager[object]:
        return self._connection.transaction()

    async def lock_skeleton(self, skeleton: str) -> list[str]:
        lock = "SELECT pg_advisory_xact_lock(hashtext('riverlog name'), hashtext(%s))"
        await self._connection.execute(lock, (skeleton,))
        found = await self.fetch(
            "SELECT name_key FROM players WHERE name_skeleton = %s AND password_hash IS NOT NULL",
            (skeleton,),
        )
        return [key for (key,) in found]

    async def add_player(self, player: Player, name_key: str, skeleton: str | None) -> bool:
        cursor = await self._connection.execute(
            """
            INSERT INTO players (
                player_id, name, password_hash, role, bot, strong_password, name_key, name_skeleton
            )
            SELECT %s, %s, %s, %s, %s, %s, %s, %s
            WHERE NOT EXISTS (SELECT FROM players WHERE name_key = %s AND password_hash IS NOT NULL)
            ON CONFLICT (name_key) WHERE password_hash IS NOT NULL DO NOTHING
            """,
            (*player[:6], name_key, skeleton, name_key),
        )
        return bool(cursor.rowcount)

    async def add_guests(self, guests: list[NewGuest]) -> set[str]:
        rows = [
            (player.name, player.bot, name_key, skeleton, *session[:-1])
            for player, name_key, skeleton, session in guests
        ]
        found = await self.fetch(
            """
            WITH allowed AS MATERIALIZED (
                SELECT * FROM unnest(
                    %b::text[], %b::boolean[], %b::text[], %b::text[], %b::text[], %b::text[],
                    %b::bytea[], %b::bigint[], %b::text[]
                ) AS guest (
                    name, bot, key, skeleton, session_id, player_id,
                    refresh_hash, access_expires_ms, restore_id
                )
                WHERE NOT EXISTS (
                    SELECT FROM players WHERE name_key = key AND password_hash IS NOT NULL
                ) AND NOT EXISTS (
                    SELECT FROM players WHERE name_skeleton = skeleton AND password_hash IS NOT NULL
                )
            ), added AS (
                INSERT INTO players (player_id, name, name_key, bot, role)
                SELECT player_id, name, key, bot, %s FROM allowed
            )
            INSERT INTO sessions
                (session_id, player_id, refresh_hash, access_expires_ms, restore_id)
            SELECT session_id, player_id, refresh_hash, access_expires_ms, restore_id FROM allowed
            RETURNING player_id
            """,
            (*columns(rows), ROLE_PLAYER),
        )
        return {player_id for (player_id,) in found}

    async def room_facts(self) -> RoomFacts:
        query = (
            "SELECT (SELECT play_money FROM riverlog_wallet.ledger_mode), had_players "
            "FROM card_room"
        )
        return RoomFacts(*(await self.fetch(query))[0])

    async def note_addresses(self, hashes: dict[str, bytes]) -> None:
        await self._connection.execute(
            """
            INSERT INTO addresses (player_id, address_hash, day)
            SELECT * FROM unnest(%b::text[], %b::bytea[]) AS given (id, hash),
                LATERAL (SELECT (now() AT TIME ZONE 'UTC')::date AS today) clock
            WHERE (SELECT count(*) FROM addresses WHERE player_id = id AND day = today) < %s
            ON CONFLICT DO NOTHING
            """,
            (list(hashes), list(hashes.values()), MAX_ADDRESSES_A_DAY),
        )

    async def is_suspended(self, player_id: str) -> bool:
        query = f"SELECT 1 FROM players WHERE player_id = %s AND {IS_SUSPENDED}"
        return bool(await self.fetch(query, (player_id,)))

    async def add_session(self, session: NewSession) -> None:
        await self._connection.execute(
            """
            INSERT INTO sessions
                (session_id, player_id, refresh_hash, access_expires_ms, restore_id, lapses_at)
            VALUES (%s, %s, %s, %s, %s, now() + %s::interval)
            """,
            session,
        )

    async def sessions_of(self, player_id: str) -> list[str]:
        found = await self.fetch(
            "SELECT session_id FROM sessions WHERE player_id = %s ORDER BY access_expires_ms DESC",
            (player_id,),
        )
        return [session_id for (session_id,) in found]

    async def lock_holder(self, refresh_hash: bytes) -> SessionHolder | None:
        found = await self.fetch(
            f"""
            SELECT restore_id, {PLAYER_COLUMNS} FROM players p JOIN sessions USING (player_id)
            WHERE refresh_hash = %s FOR SHARE OF p
            """,
            (refresh_hash,),
        )
        return SessionHolder(Player(*found[0][1:]), found[0][0]) if found else None

    async def renew_session(
        self, refresh_hash: bytes, access_expires_ms: int, lapses_in: timedelta | None
    ) -> str | None:
        found = await self.fetch(
            """
            UPDATE sessions SET
                access_expires_ms = greatest(access_expires_ms, %s),
                lapses_at = now() + %s::interval, used_at = now()
            WHERE refresh_hash = %s AND (lapses_at IS NULL OR lapses_at > now())
            RETURNING session_id
            """,
            (access_expires_ms, lapses_in, refresh_hash),
        )
        return found[0][0] if found else None

    async def end_sessions(self, session_ids: list[str], listed_until_ms: int) -> None:
        await self._connection.execute(
            """
            WITH ended AS (
                DELETE FROM sessions WHERE session_id = ANY(%s)
                RETURNING session_id, access_expires_ms
            ), counter AS (
                UPDATE ending_counter SET last_number = last_number + (SELECT count(*) FROM ended)
                RETURNING last_number
            )
            INSERT INTO ended_sessions (number, session_id, access_expires_ms)
            SELECT last_number + 1 - row_number() OVER (), session_id,
                greatest(access_expires_ms, %s)
            FROM ended, counter
            """,
            (session_ids, listed_until_ms),
        )

    async def last_ending(self) -> Ending | None:
        found = await self.fetch(
            """
            SELECT number, session_id, access_expires_ms FROM ended_sessions
            ORDER BY number DESC LIMIT 1
            """
        )
        return Ending(*found[0]) if found else None

    async def has_lost(self, ending: Ending) -> bool:
        # An ending's row is deleted in time, so its absence alone says nothing.
        found = await self.fetch(
            """
            SELECT 1 FROM ending_counter WHERE last_number < %(number)s OR EXISTS (
                SELECT FROM ended_sessions
                WHERE number = %(number)s AND session_id <> %(session_id)s
            )
            """,
            ending._asdict(),
        )
        return bool(found)

    async def endings_after(
        self, number: int, expiring_after_ms: int, most: int
    ) -> tuple[int, list[Ending]]:
        cursor = await self._connection.execute(
            """
            SELECT c.last_number, e.number, e.session_id, e.access_expires_ms
            FROM ending_counter c LEFT JOIN LATERAL (
                SELECT * FROM ended_sessions
                WHERE number > CASE WHEN %(after)s > c.last_number THEN 0 ELSE %(after)s END
                    AND access_expires_ms > %(expiring_after_ms)s
                ORDER BY number LIMIT %(most)s
            ) e ON true
            ORDER BY e.number
            """,
            {"after": number, "expiring_after_ms": expiring_after_ms, "most": most},
            binary=True,
        )
        found = await cursor.fetchall()
        return found[0][0], [Ending(*row[1:]) for row in found if row[1] is not None]

    async def latest_restore(self) -> Restore:
        return await latest_restore(self._connection)

    async def report_loss(self) -> None:
        await report_loss(self._connection)

    async def find_restore(self, restore_id: str) -> KnownRestore | None:
        query = "SELECT old_tokens_expire_ms, sessions_ended FROM restores WHERE restore_id = %s"
        found = await self.fetch(query, (restore_id,))
        return KnownRestore(*found[0]) if found else None

    async def add_restore(self, restore_id: str, old_tokens_expire_ms: int) -> None:
        await self._connection.execute(
            """
            INSERT INTO restores (restore_id, old_tokens_expire_ms) VALUES (%s, %s)
            ON CONFLICT DO NOTHING
            """,
            (restore_id, old_tokens_expire_ms),
        )

    async def lock_sessions_before(self, restore_id: str, after_id: str, most: int) -> list[str]:
        found = await self.fetch(
            """
            SELECT session_id FROM sessions JOIN players USING (player_id)
            WHERE session_id > %s AND restore_id <> %s AND password_hash IS NOT NULL
            ORDER BY session_id LIMIT %s FOR UPDATE OF sessions
            """,
            (after_id, restore_id, most),
        )
        return [session_id for (session_id,) in found]

    async def note_sessions_ended(self, restore_id: str) -> None:
        statement = "UPDATE restores SET sessions_ended = true WHERE restore_id = %s"
        await self._connection.execute(statement, (restore_id,))

    async def fetch(self, query: LiteralString, values: Parameters | None = None) -> list[TupleRow]:
        """Its rows, if it returns any."""
        cursor = await self._connection.execute(query, values)
        return [] if cursor.rownumber is None else await cursor.fetchall()


class PostgresAccountStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[PostgresAccountConnection]:
        async with self._database.connection() as connection:
            yield PostgresAccountConnection(connection)

    async def find_players(self, player_ids: list[str]) -> dict[str, Player]:
        found = await self._database.fetch(
            f"SELECT {PLAYER_COLUMNS} FROM players p WHERE player_id = ANY(%s)", (player_ids,)
        )
        return {row[0]: Player(*row) for row in found}

    async def find_holder(
        self, player_id: str, session_id: str
    ) -> tuple[SessionHolder, Restore] | None:
        found = await self._database.fetch(
            f"""
            SELECT r.id, r.undecided, s.restore_id, {PLAYER_COLUMNS}
            FROM players p JOIN sessions s USING (player_id), riverlog_table.latest_restore r
            WHERE p.player_id = %s AND session_id = %s
            """,
            (player_id, session_id),
        )
        if not found:
            return None
        latest_id, undecided, restore_id, *player = found[0]
        return SessionHolder(Player(*player), restore_id), Restore(latest_id, undecided)

    async def names_without_skeleton(self, most: int) -> dict[str, str]:
        found = await self._database.fetch(
            """
            SELECT player_id, name FROM players
            WHERE name_skeleton IS NULL AND password_hash IS NOT NULL LIMIT %s
            """,
            (most,),
        )
        return dict(found)

    async def set_skeletons(self, skeletons: dict[str, str]) -> None:
        await self._database.fetch(
            """
            UPDATE players p SET name_skeleton = given.skeleton
            FROM unnest(%s::text[], %s::text[]) AS given (player_id, skeleton)
            WHERE p.player_id = given.player_id AND password_hash IS NOT NULL
            """,
            (list(skeletons), list(skeletons.values())),
        )

    async def players_without_wallet(self, older_than: timedelta, most: int) -> list[str]:
        found = await self._database.fetch(
            """
            SELECT player_id FROM players
            WHERE NOT wallet_open AND deleted_at IS NULL AND created_at < now() - %s
            ORDER BY created_at LIMIT %s
            """,
            (older_than, most),
        )
        return [player_id for (player_id,) in found]

    async def instance_with_players(self, player_ids: list[str]) -> int | None:
        found = await self._database.fetch(
            f"SELECT {DATABASE_INSTANCE} FROM players WHERE player_id = ANY(%b::text[])",
            (player_ids,),
        )
        return found[0][0] if len(found) == len(player_ids) else None

    async def note_wallets_open(self, player_ids: list[str], instance: int) -> None:
        # In the order in which the wallet locks them.
        await self._database.fetch(
            f"""
            UPDATE players SET wallet_open = true WHERE player_id = ANY(ARRAY(
                SELECT player_id FROM players
                WHERE player_id = ANY(%b::text[]) AND {DATABASE_INSTANCE} = %s
                ORDER BY player_id FOR NO KEY UPDATE
            ))
            """,
            (player_ids, instance),
        )
