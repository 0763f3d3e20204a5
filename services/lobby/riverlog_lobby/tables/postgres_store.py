"""`TableListStore` in Postgres."""

from riverlog.v1 import lobby_pb2 as pb
from riverlog.v1.game_pb2 import TableSettings
from riverlog_lobby.tables.occupancy import PLAYING, Occupancy, Version
from riverlog_lobby.tables.rooms import has_no_pauses
from riverlog_lobby.tables.store import InvitedTable, UnclosedTable
from riverlog_runtime.postgres.database import Connection, Database

_LISTING_COLUMNS = f"""
    t.table_id, t.settings, t.free_seats, t.waiting,
    (SELECT count(*) FROM places WHERE table_id = t.table_id AND status IN {PLAYING})
"""
SETTINGS_COLUMNS = "settings, room_id, stake, seats, min_buy_in, max_buy_in, private, no_pauses"
_PICTURE_COLUMNS = "table_id, creator_id, recovery_ms, seq, digest, free_seats, waiting, paused"


class PostgresTableListStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def write(self, tables: list[tuple[Version, Occupancy]]) -> set[str]:
        async with self._database.transaction() as connection:
            newer = await _write_listings(connection, tables)
            rewritten = [table for _, table in tables if table.listing.table_id in newer]
            return await _write_places(connection, rewritten) if rewritten else set()

    async def delete_lost(self, table_ids: list[str]) -> set[str]:
        found = await self._database.fetch(
            """
            WITH gone AS (
                DELETE FROM tables WHERE table_id = ANY(%s) AND seq > 0 RETURNING table_id
            )
            SELECT player_id FROM places JOIN gone USING (table_id)
            """,
            (table_ids,),
        )
        return {player_id for (player_id,) in found}

    async def unclosed_tables(self) -> list[UnclosedTable]:
        found = await self._database.fetch(
            "SELECT table_id, recovery_ms, seq, digest FROM tables WHERE closed_at IS NULL"
        )
        return [
            UnclosedTable(table_id, Version(recovery_ms, seq), digest)
            for table_id, recovery_ms, seq, digest in found
        ]

    async def list_public(
        self, wanted: pb.TableFilter, after: tuple[int, str], most: int
    ) -> list[pb.TableListing]:
        stakes = wanted.min_stake, wanted.max_stake or 2**63 - 1
        found = await self._database.fetch(
            f"""
            SELECT {_LISTING_COLUMNS} FROM tables t
            WHERE closed_at IS NULL AND NOT private AND seq > 0 AND (stake, table_id) > (%s, %s)
                AND %s IN ('', room_id) AND stake BETWEEN %s AND %s AND free_seats >= %s
            ORDER BY stake, table_id LIMIT %s
            """,
            (*after, wanted.room_id, *stakes, wanted.min_free_seats, most),
        )
        return [_listing_of(*row) for row in found]

    async def find_invited(self, invitation_code: str) -> InvitedTable | None:
        found = await self._database.fetch(
            f"""
            SELECT closed_at IS NOT NULL, {_LISTING_COLUMNS} FROM tables t
            WHERE seq > 0 AND invitation_code = %s
            """,
            (invitation_code,),
        )
        return InvitedTable(_listing_of(*found[0][1:]), found[0][0]) if found else None

    async def read_places(self, player_ids: list[str], most_each: int) -> dict[str, pb.Places]:
        found = await self._database.fetch(
            f"""
            SELECT p.player_id, seat, status, deadline_ms, waiting_position, t.invitation_code,
                {_LISTING_COLUMNS}
            FROM unnest(%s::text[]) AS asked (player_id), LATERAL (
                SELECT * FROM places WHERE player_id = asked.player_id ORDER BY table_id LIMIT %s
            ) p JOIN tables t USING (table_id)
            ORDER BY t.created_at, t.table_id
            """,
            (player_ids, most_each),
        )
        places = {player_id: pb.Places() for player_id in player_ids}
        for player_id, seat, status, deadline_ms, waiting_position, code, *listing in found:
            places[player_id].places.add(
                table=_listing_of(*listing),
                seat=seat,
                status=status,
                deadline_ms=deadline_ms,
                waiting_position=waiting_position,
                invitation_code=code,
            )
        return places


def _listing_of(
    table_id: str, settings: bytes, free_seats: int, waiting: int, playing: int
) -> pb.TableListing:
    return pb.TableListing(
        table_id=table_id,
        settings=TableSettings.FromString(settings),
        free_seats=free_seats,
        waiting=waiting,
        playing=playing,
    )


def settings_row(settings: TableSettings) -> tuple[bytes, str, int, int, int, int, bool, bool]:
    """The values of `SETTINGS_COLUMNS`."""
    return (
        settings.SerializeToString(),
        settings.room_id,
        settings.stake,
        settings.seats,
        settings.min_buy_in,
        settings.max_buy_in,
        settings.private,
        has_no_pauses(settings),
    )


async def _write_listings(
    connection: Connection, tables: list[tuple[Version, Occupancy]]
) -> set[str]:
    """Write each table as of its version, and return those whose rows were behind that."""
    rows = [
        (
            table.listing.table_id,
            table.creator_id,
            *version,
            table.digest,
            table.listing.free_seats,
            table.listing.waiting,
            table.paused,
            table.closed,
            *settings_row(table.listing.settings),
        )
        for version, table in tables
    ]
    # Replicas lock rows in the order of their ids, so they cannot deadlock. At the same version,
    # digests differ where the row is from a release that kept less of the picture.
    cursor = await connection.execute(
        f"""
        INSERT INTO tables AS t ({_PICTURE_COLUMNS}, closed_at, {SETTINGS_COLUMNS})
        SELECT {_PICTURE_COLUMNS}, CASE WHEN closed THEN now() END, {SETTINGS_COLUMNS}
        FROM unnest(
            %s::text[], %s::text[], %s::bigint[], %s::bigint[], %s::bytea[], %s::int[], %s::int[],
            %s::bool[], %s::bool[], %s::bytea[], %s::text[], %s::bigint[], %s::int[], %s::bigint[],
            %s::bigint[], %s::bool[], %s::bool[]
        ) AS given ({_PICTURE_COLUMNS}, closed, {SETTINGS_COLUMNS})
        ORDER BY table_id
        ON CONFLICT (table_id) DO UPDATE SET
            creator_id = excluded.creator_id, recovery_ms = excluded.recovery_ms,
            seq = excluded.seq, digest = excluded.digest, free_seats = excluded.free_seats,
            waiting = excluded.waiting, paused = excluded.paused, no_pauses = excluded.no_pauses,
            closed_at = CASE
                WHEN excluded.closed_at IS NOT NULL THEN coalesce(t.closed_at, excluded.closed_at)
            END
        WHERE (excluded.recovery_ms, excluded.seq, excluded.digest <> t.digest)
            > (t.recovery_ms, t.seq, false)
        RETURNING table_id
        """,
        [list(column) for column in zip(*rows, strict=True)],
    )
    return {table_id for (table_id,) in await cursor.fetchall()}


async def _write_places(connection: Connection, tables: list[Occupancy]) -> set[str]:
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
