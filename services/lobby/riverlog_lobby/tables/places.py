"""Where players sit and wait: the rows, and telling a player that they have changed."""

import asyncio
import itertools
from collections.abc import Iterable

from riverlog.errors import Refusal
from riverlog.v1.lobby_pb2 import Places
from riverlog.v1.table_pb2 import PlayerUpdate
from riverlog_lobby.tables.listings import LISTING_COLUMNS, listing_of
from riverlog_lobby.tables.occupancy import Occupancy
from riverlog_runtime.nats.bus import Bus, player_subject
from riverlog_runtime.postgres.database import Connection, Database

MAX_PLACES_LISTED = 1_000
"""So many fit in one NATS message."""

_PLAYERS_PER_READ = 200
_MAX_UNTOLD = 200_000
_RETRY_S = 0.25


async def write_places(connection: Connection, tables: list[Occupancy]) -> set[str]:
    """Make these tables' places what is given, and return the players whose rows changed."""
    table_ids = [table.listing.table_id for table in tables]
    rows = [
        (table.listing.table_id, player_id, *position)
        for table in tables
        for player_id, position in table.positions.items()
    ]
    columns = [[row[column] for row in rows] for column in range(6)]
    cursor = await connection.execute(
        """
        WITH given (table_id, player_id, seat, status, deadline_ms, waiting_position) AS (
            SELECT * FROM unnest(
                %s::text[], %s::text[], %s::int[], %s::int[], %s::bigint[], %s::int[]
            )
        ), gone AS (
            DELETE FROM places
            WHERE table_id = ANY(%s)
                AND (table_id, player_id) NOT IN (SELECT table_id, player_id FROM given)
            RETURNING player_id
        ), changed AS (
            INSERT INTO places AS p (
                table_id, player_id, seat, status, deadline_ms, waiting_position
            )
            SELECT * FROM given
            ON CONFLICT (table_id, player_id) DO UPDATE SET
                seat = excluded.seat, status = excluded.status,
                deadline_ms = excluded.deadline_ms, waiting_position = excluded.waiting_position
            WHERE p IS DISTINCT FROM excluded
            RETURNING player_id
        )
        SELECT player_id FROM gone UNION SELECT player_id FROM changed
        """,
        (*columns, table_ids),
    )
    return {player_id for (player_id,) in await cursor.fetchall()}


async def read_places(database: Database, player_ids: list[str]) -> dict[str, Places]:
    found = await database.fetch(
        f"""
        SELECT p.player_id, seat, status, deadline_ms, waiting_position, t.invitation_code,
            {LISTING_COLUMNS}
        FROM unnest(%s::text[]) AS asked (player_id), LATERAL (
            SELECT * FROM places WHERE player_id = asked.player_id ORDER BY table_id LIMIT %s
        ) p JOIN tables t USING (table_id)
        ORDER BY t.created_at, t.table_id
        """,
        (player_ids, MAX_PLACES_LISTED),
    )
    places = {player_id: Places() for player_id in player_ids}
    for player_id, seat, status, deadline_ms, waiting_position, code, *listing in found:
        places[player_id].places.add(
            table=listing_of(*listing),
            seat=seat,
            status=status,
            deadline_ms=deadline_ms,
            waiting_position=waiting_position,
            invitation_code=code,
        )
    return places


async def has_a_place(connection: Connection, player_id: str) -> bool:
    cursor = await connection.execute(
        "SELECT 1 FROM places WHERE player_id = %s LIMIT 1", (player_id,)
    )
    return await cursor.fetchone() is not None


class PlacesPublisher:
    """Sends players all their places, as read after the change was written.

    Every replica announces every change that it sees, whoever wrote it. One replica's late message
    may overtake another's newer one, but its own next message then puts that right.
    """

    def __init__(self, database: Database, bus: Bus) -> None:
        self._database = database
        self._bus = bus
        self._untold: dict[str, None] = {}
        self._work = asyncio.Event()

    def add(self, player_ids: Iterable[str]) -> None:
        if len(self._untold) < _MAX_UNTOLD:
            self._untold.update(dict.fromkeys(player_ids))
        self._work.set()

    async def run(self) -> None:
        while True:
            await self._work.wait()
            self._work.clear()
            while player_ids := list(itertools.islice(self._untold, _PLAYERS_PER_READ)):
                for player_id in player_ids:
                    del self._untold[player_id]
                if not await self._tell(player_ids):
                    self._untold.update(dict.fromkeys(player_ids))
                    await asyncio.sleep(_RETRY_S)

    async def _tell(self, player_ids: list[str]) -> bool:
        if not self._bus.connected:
            return False
        try:
            found = await read_places(self._database, player_ids)
        except Refusal:
            return False
        for player_id, places in found.items():
            update = PlayerUpdate(places=places).SerializeToString()
            if not await self._bus.announce(player_subject(player_id), update):
                return False
        return True
