"""`SeatingStore` in Postgres. Requests and their assignments are in the table `bindings`."""

import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime

from riverlog.v1.game_pb2 import TableSettings
from riverlog.v1.view_pb2 import SEAT_STATUS_BUYING_IN
from riverlog_lobby.accounts.players import Player
from riverlog_lobby.accounts.postgres_store import lock_player
from riverlog_lobby.seating.requests import SeatRequest
from riverlog_lobby.seating.store import (
    UNDER_WAY,
    Assignment,
    Move,
    PlannedTable,
    SeatSearch,
    StandingTable,
)
from riverlog_lobby.tables.occupancy import PLAYING
from riverlog_lobby.tables.postgres_store import SETTINGS_COLUMNS, settings_row
from riverlog_runtime.postgres.database import Connection, Database
from riverlog_runtime.postgres.restores import DATABASE_INSTANCE, require_instance

_ROOM_LOCKS = zlib.crc32(b"riverlog lobby rooms") >> 1
_STANDING_LOCK = zlib.crc32(b"riverlog lobby standing tables")
_THE_REQUEST = "player_id = %s AND command_id = %s"
_ASSIGNMENT_COLUMNS = f"""
    table_id, take_seat_id, after_recovery_ms, after_seq, unrefused, seated,
    coalesce(CASE WHEN NOT invitation_changed THEN invitation_code END, ''),
    CASE WHEN seq = 0 THEN settings END, {DATABASE_INSTANCE}
"""


def _key(request: SeatRequest) -> tuple[str, str]:
    """The values for `_THE_REQUEST`."""
    return request.player_id, request.command_id


class PostgresSeatingTransaction:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def lock_player(self, player_id: str) -> Player | None:
        return await lock_player(self._connection, player_id)

    async def count_copy(self, request: SeatRequest) -> tuple[bytes, Assignment | None] | None:
        cursor = await self._connection.execute(
            f"""
            WITH counted AS (
                UPDATE bindings SET unrefused = unrefused + 1, touched_at = now()
                WHERE {_THE_REQUEST} RETURNING *
            )
            SELECT counted.digest, {_ASSIGNMENT_COLUMNS}
            FROM counted LEFT JOIN tables USING (table_id)
            """,
            _key(request),
        )
        row = await cursor.fetchone()
        if row is None:
            return None
        return row[0], Assignment(*row[1:]) if row[1] else None

    async def assign(
        self, request: SeatRequest, table_id: str, take_seat_id: str
    ) -> Assignment | None:
        cursor = await self._connection.execute(
            f"""
            WITH chosen AS (SELECT * FROM tables WHERE table_id = %s), assigned AS (
                INSERT INTO bindings (
                    player_id, command_id, digest, table_id, take_seat_id, after_recovery_ms,
                    after_seq, unrefused, bound_at
                )
                SELECT %s, %s, %s, table_id, %s, recovery_ms, coalesce(head, 0), 1, now()
                FROM chosen LEFT JOIN riverlog_table.log_tables USING (table_id)
                ON CONFLICT (player_id, command_id) DO UPDATE SET
                    table_id = excluded.table_id, take_seat_id = excluded.take_seat_id,
                    after_recovery_ms = excluded.after_recovery_ms,
                    after_seq = excluded.after_seq, unrefused = 1, touched_at = now(),
                    bound_at = now()
                RETURNING *
            )
            SELECT {_ASSIGNMENT_COLUMNS} FROM assigned JOIN chosen USING (table_id)
            """,
            (table_id, *request, take_seat_id),
        )
        row = await cursor.fetchone()
        return Assignment(*row) if row else None

    async def count_refusal(self, request: SeatRequest, take_seat_id: str) -> int | None:
        cursor = await self._connection.execute(
            f"""
            UPDATE bindings SET unrefused = unrefused - 1
            WHERE {_THE_REQUEST} AND take_seat_id = %s AND NOT seated RETURNING unrefused
            """,
            (*_key(request), take_seat_id),
        )
        row = await cursor.fetchone()
        return row[0] if row else None

    async def release(self, request: SeatRequest) -> None:
        deleted = await self._connection.execute(
            f"DELETE FROM bindings WHERE {_THE_REQUEST} AND leave_id IS NULL", _key(request)
        )
        if not deleted.rowcount:
            await self._connection.execute(
                f"UPDATE bindings SET table_id = NULL, take_seat_id = NULL WHERE {_THE_REQUEST}",
                _key(request),
            )

    async def add_move(
        self, request: SeatRequest, leave_id: str, from_table_id: str, asked_at: datetime
    ) -> None:
        await self._connection.execute(
            """
            INSERT INTO bindings (player_id, command_id, digest, leave_id, from_table_id, asked_at)
            VALUES (%s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING
            """,
            (*request, leave_id, from_table_id, asked_at),
        )

    async def find_move(self, request: SeatRequest) -> tuple[bytes, Move] | None:
        cursor = await self._connection.execute(
            f"""
            SELECT digest, leave_id, has_left, table_id IS NOT NULL, {DATABASE_INSTANCE}
            FROM bindings WHERE {_THE_REQUEST}
            """,
            _key(request),
        )
        row = await cursor.fetchone()
        return (row[0], Move(*row[1:])) if row else None

    async def is_overtaken(self, request: SeatRequest) -> bool:
        cursor = await self._connection.execute(
            """
            SELECT FROM bindings own JOIN bindings other USING (player_id, from_table_id)
            WHERE player_id = %s AND own.command_id = %s AND other.command_id <> own.command_id
                AND other.table_id IS NOT NULL AND other.bound_at >= own.asked_at
            LIMIT 1
            """,
            _key(request),
        )
        return bool(cursor.rowcount)

    async def lock_table(self, table_id: str) -> bool:
        query = "SELECT FROM tables WHERE table_id = %s FOR KEY SHARE"
        return bool((await self._connection.execute(query, (table_id,))).rowcount)

    async def add_table(self, table: PlannedTable, most_unclosed: int) -> bool:
        table_id, creator_id, settings, code, quick, separate = table
        cursor = await self._connection.execute(
            f"""
            INSERT INTO tables (
                table_id, creator_id, invitation_code, quick, separate_addresses, free_seats,
                {SETTINGS_COLUMNS}
            )
            SELECT %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s
            WHERE (
                SELECT count(*) FROM tables
                WHERE creator_id = %s AND closed_at IS NULL AND NOT tournament
            ) < %s
            """,
            (
                *(
                    table_id,
                    creator_id,
                    code,
                    quick,
                    separate,
                    settings.seats,
                    *settings_row(settings),
                ),
                *(creator_id, most_unclosed),
            ),
        )
        return bool(cursor.rowcount)

    async def lock_standing_tables(self) -> list[StandingTable]:
        await self._connection.execute("SELECT pg_advisory_xact_lock(%s)", (_STANDING_LOCK,))
        cursor = await self._connection.execute(
            """
            SELECT table_id, settings, free_seats, seq > 0, paused FROM tables
            WHERE creator_id = '' AND closed_at IS NULL AND NOT tournament
            ORDER BY created_at, table_id
            """
        )
        return [
            StandingTable(table_id, TableSettings.FromString(settings), *rest)
            for table_id, settings, *rest in await cursor.fetchall()
        ]

    async def find_spare_seat(self, search: SeatSearch) -> str | None:
        await self._connection.execute(
            "SELECT pg_advisory_xact_lock(%s::int, %s::int)",
            (_ROOM_LOCKS, zlib.crc32(search.room_id.encode()) >> 1),
        )
        cursor = await self._connection.execute(
            """
            WITH coming AS (
                SELECT table_id, count(*) AS players, bool_or(player_id = %(player_id)s) AS own
                FROM bindings b
                WHERE NOT seated AND touched_at > now() - %(under_way)s AND NOT EXISTS (
                    SELECT FROM places WHERE table_id = b.table_id AND player_id = b.player_id
                )
                GROUP BY table_id
            )
            SELECT table_id FROM tables t LEFT JOIN coming USING (table_id), LATERAL (
                SELECT count(*) FILTER (WHERE status = ANY(%(playing)s)) AS playing,
                    count(*) FILTER (WHERE status = %(buying_in)s) AS buying_in
                FROM places WHERE table_id = t.table_id
            ) seated
            WHERE closed_at IS NULL AND NOT private AND (seq > 0 OR quick AND players > 0)
                AND NOT paused AND (NOT no_pauses OR %(no_pauses)s)
                AND room_id = %(room_id)s AND %(stake)s IN (0, stake) AND options = %(options)s
                AND %(buy_in)s BETWEEN min_buy_in AND max_buy_in
                AND free_seats > coalesce(players, 0) AND own IS NOT TRUE
                AND table_id <> ALL(%(avoid)s)
                AND table_id NOT IN (SELECT table_id FROM places WHERE player_id = %(player_id)s)
            ORDER BY playing >= 2 DESC, playing + buying_in + coalesce(players, 0) DESC,
                seats - free_seats DESC, created_at
            LIMIT 1
            """,
            {
                **search._asdict(),
                "avoid": list(search.avoid),
                "under_way": UNDER_WAY,
                "playing": list(PLAYING),
                "buying_in": SEAT_STATUS_BUYING_IN,
            },
        )
        row = await cursor.fetchone()
        return row[0] if row else None


class PostgresSeatingStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[PostgresSeatingTransaction]:
        async with self._database.transaction() as connection:
            yield PostgresSeatingTransaction(connection)

    async def now(self) -> datetime:
        time: datetime = (await self._database.fetch("SELECT now()"))[0][0]
        return time

    async def note_seated(self, request: SeatRequest, take_seat_id: str, instance: int) -> None:
        async with self._database.connection() as connection:
            await require_instance(connection, instance)
            await connection.execute(
                f"UPDATE bindings SET seated = true WHERE {_THE_REQUEST} AND take_seat_id = %s",
                (*_key(request), take_seat_id),
            )

    async def set_invitation(self, table_id: str, code: str) -> bool:
        changed = await self._database.fetch(
            """
            WITH changed AS (
                UPDATE tables SET invitation_code = %s, invitation_changed = true
                WHERE table_id = %s RETURNING table_id
            ), told AS (
                INSERT INTO place_changes (player_id)
                SELECT player_id FROM places JOIN changed USING (table_id)
            )
            TABLE changed
            """,
            (code, table_id),
        )
        return bool(changed)

    async def note_left(self, request: SeatRequest, instance: int) -> None:
        async with self._database.connection() as connection:
            await require_instance(connection, instance)
            await connection.execute(
                f"UPDATE bindings SET has_left = true WHERE {_THE_REQUEST}", _key(request)
            )
