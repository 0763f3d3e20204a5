"""Which table a command is bound to: a new one, or the liveliest that has a seat to spare."""

import zlib
from collections.abc import Collection

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog.v1.game_pb2 import TableSettings
from riverlog.v1.view_pb2 import SEAT_STATUS_BUYING_IN
from riverlog_lobby.accounts.players import new_id
from riverlog_lobby.seating.assignments import UNDER_WAY
from riverlog_lobby.tables.listings import SETTINGS_COLUMNS, settings_row
from riverlog_lobby.tables.occupancy import PLAYING
from riverlog_lobby.tables.rooms import Rooms, has_no_pauses
from riverlog_runtime.postgres.database import Connection

MAX_OPEN_TABLES = 100
"""For each creator."""

_ROOM_LOCKS = zlib.crc32(b"riverlog lobby rooms") >> 1


async def plan_table(
    connection: Connection, rooms: Rooms, creator_id: str, asked: TableSettings, *, quick: bool
) -> str:
    """Make the row of a table that is yet to open. The creator's row must be locked."""
    table_id, settings = new_id(), TableSettings()
    settings.CopyFrom(asked)
    settings.name = asked.name or rooms.made_up_name(asked.room_id, table_id)
    code = new_id() if settings.private else None
    cursor = await connection.execute(
        f"""
        INSERT INTO tables (
            table_id, creator_id, invitation_code, quick, free_seats, {SETTINGS_COLUMNS}
        )
        SELECT %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s
        WHERE (SELECT count(*) FROM tables WHERE creator_id = %s AND closed_at IS NULL) < %s
        """,
        (
            *(table_id, creator_id, code, quick, settings.seats, *settings_row(settings)),
            *(creator_id, MAX_OPEN_TABLES),
        ),
    )
    if not cursor.rowcount:
        message = f"You have opened {MAX_OPEN_TABLES} tables that are still open, the most allowed."
        raise Refusal(errors_pb2.REASON_TOO_MANY_TABLES, message, limit=MAX_OPEN_TABLES)
    return table_id


async def find_spare_seat(
    connection: Connection,
    player_id: str,
    usual: TableSettings,
    stake: int,
    buy_in: int,
    avoid: Collection[str],
) -> str | None:
    """A public table that deals, in the room of `usual`, and has pauses if that one has.

    One where hands are being dealt comes first, then the one with the most who play or are about
    to, and then the fullest, as those who sit out may come back.

    The room stays locked until the transaction ends. Under that lock each player sees who is
    already on the way to a table, even to one that has not opened yet. That is what brings racing
    players together without overfilling a table.
    """
    await connection.execute(
        "SELECT pg_advisory_xact_lock(%s::int, %s::int)",
        (_ROOM_LOCKS, zlib.crc32(usual.room_id.encode()) >> 1),
    )
    cursor = await connection.execute(
        """
        WITH coming AS (
            SELECT table_id, count(*) AS players, bool_or(player_id = %(player)s) AS own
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
            AND room_id = %(room)s AND %(stake)s IN (0, stake)
            AND %(buy_in)s BETWEEN min_buy_in AND max_buy_in
            AND free_seats > coalesce(players, 0) AND own IS NOT TRUE
            AND table_id <> ALL(%(avoid)s)
            AND table_id NOT IN (SELECT table_id FROM places WHERE player_id = %(player)s)
        ORDER BY playing >= 2 DESC, playing + buying_in + coalesce(players, 0) DESC,
            seats - free_seats DESC, created_at
        LIMIT 1
        """,
        {
            "player": player_id,
            "under_way": UNDER_WAY,
            "playing": list(PLAYING),
            "buying_in": SEAT_STATUS_BUYING_IN,
            "room": usual.room_id,
            "no_pauses": has_no_pauses(usual),
            "stake": stake,
            "buy_in": buy_in,
            "avoid": list(avoid),
        },
    )
    row = await cursor.fetchone()
    return row[0] if row else None
