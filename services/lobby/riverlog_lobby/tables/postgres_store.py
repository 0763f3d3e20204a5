"""`TableListStore` in Postgres."""

from collections.abc import Sequence
from datetime import timedelta

from psycopg.types.json import Jsonb

from riverlog.v1 import lobby_pb2 as pb
from riverlog.v1.game_pb2 import GAME_HOLDEM, TableSettings
from riverlog_lobby.tables.occupancy import PLAYING, Occupancy, Version, is_unlisted
from riverlog_lobby.tables.rooms import has_no_pauses
from riverlog_lobby.tables.store import InvitedTable, OpenTable, UnclosedTable
from riverlog_runtime.postgres.database import Database

_LISTING_COLUMNS = f"""
    t.table_id, t.settings, t.free_seats, t.waiting, t.paused,
    (SELECT count(*) FROM places WHERE table_id = t.table_id AND status IN {PLAYING})
"""
SETTINGS_COLUMNS = (
    "settings, options, room_id, stake, seats, min_buy_in, max_buy_in, private, no_pauses, game"
)


class PostgresTableListStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def write(self, tables: Sequence[Occupancy]) -> None:
        pictures = Jsonb([_picture_of(table) for table in tables])
        await self._database.fetch("SELECT FROM write_tables(%s)", (pictures,))

    async def rewind(self, table_id: str, lost: Version, to: Version) -> None:
        await self._database.fetch(
            """
            UPDATE tables SET recovery_ms = %s, seq = %s, digest = ''
            WHERE table_id = %s AND recovery_ms = %s AND seq = %s
            """,
            (*to, table_id, *lost),
        )

    async def delete_lost(self, table_ids: list[str]) -> None:
        await self._database.fetch(
            """
            WITH gone AS (
                DELETE FROM tables WHERE table_id = ANY(%s) AND seq > 0 RETURNING table_id
            )
            INSERT INTO place_changes (player_id)
            SELECT player_id FROM places JOIN gone USING (table_id)
            """,
            (table_ids,),
        )

    async def unclosed_tables(self, after_id: str, most: int) -> list[UnclosedTable]:
        found = await self._database.fetch(
            """
            SELECT table_id, recovery_ms, seq, digest FROM tables
            WHERE closed_at IS NULL AND table_id > %s ORDER BY table_id LIMIT %s
            """,
            (after_id, most),
        )
        return [
            UnclosedTable(table_id, Version(recovery_ms, seq), digest)
            for table_id, recovery_ms, seq, digest in found
        ]

    async def open_tables(self, table_ids: list[str]) -> list[OpenTable]:
        found = await self._database.fetch(
            f"""
            SELECT recovery_ms, seq, digest,
                ARRAY(SELECT player_id FROM places WHERE table_id = t.table_id), {_LISTING_COLUMNS}
            FROM tables t WHERE table_id = ANY(%s) AND closed_at IS NULL AND seq > 0
            """,
            (table_ids,),
        )
        return [
            OpenTable(Version(recovery_ms, seq), digest, _listing_of(*listing), player_ids)
            for recovery_ms, seq, digest, player_ids, *listing in found
        ]

    async def list_public(
        self, wanted: pb.TableFilter, after: tuple[int, str], most: int
    ) -> list[pb.TableListing]:
        stakes = wanted.min_stake, wanted.max_stake or 2**63 - 1
        options = wanted.options.SerializeToString() if wanted.HasField("options") else None
        found = await self._database.fetch(
            f"""
            SELECT {_LISTING_COLUMNS} FROM tables t
            WHERE closed_at IS NULL AND NOT private AND seq > 0 AND (stake, table_id) > (%s, %s)
                AND %s IN ('', room_id) AND stake BETWEEN %s AND %s AND free_seats >= %s
                AND %s IN (0, game) AND options = coalesce(%s, options)
            ORDER BY stake, table_id LIMIT %s
            """,
            (*after, wanted.room_id, *stakes, wanted.min_free_seats, wanted.game, options, most),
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
            SELECT p.player_id, seat, status, deadline_ms, waiting_position,
                CASE WHEN NOT removed THEN t.invitation_code END, {_LISTING_COLUMNS}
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

    async def add_place_changes(self, player_ids: list[str]) -> None:
        statement = "INSERT INTO place_changes (player_id) SELECT unnest(%s::text[])"
        await self._database.fetch(statement, (player_ids,))

    async def place_changes(
        self, partitions: list[int], overdue: timedelta, most: int
    ) -> dict[int, str]:
        # The partitions go as bytes, as psycopg takes longer over a list than Postgres over it all.
        found = await self._database.fetch(
            """
            SELECT number, player_id FROM place_changes
            WHERE position(substr(sha256(convert_to(player_id, 'UTF8')), 1, 1) IN %s) > 0
                OR changed_at < now() - %s
            ORDER BY number LIMIT %s
            """,
            (bytes(partitions), overdue, most),
        )
        return dict(found)

    async def delete_place_changes(self, numbers: list[int]) -> list[int]:
        statement = "DELETE FROM place_changes WHERE number = ANY(%s::bigint[]) RETURNING number"
        return [number for (number,) in await self._database.fetch(statement, (numbers,))]


def _listing_of(
    table_id: str, settings: bytes, free_seats: int, waiting: int, paused: bool, playing: int
) -> pb.TableListing:
    return pb.TableListing(
        table_id=table_id,
        settings=TableSettings.FromString(settings),
        free_seats=free_seats,
        waiting=waiting,
        playing=playing,
        paused=paused,
    )


def settings_row(settings: TableSettings) -> tuple[bytes | str | int, ...]:
    """The values of `SETTINGS_COLUMNS`."""
    return (
        settings.SerializeToString(),
        settings.options.SerializeToString(),
        settings.room_id,
        settings.stake,
        settings.seats,
        settings.min_buy_in,
        settings.max_buy_in,
        is_unlisted(settings),
        has_no_pauses(settings),
        settings.options.game or GAME_HOLDEM,
    )


def _picture_of(table: Occupancy) -> dict[str, object]:
    """For the function `write_tables`."""
    listing = table.listing
    row = settings_row(listing.settings)
    settings = ["\\x" + value.hex() if isinstance(value, bytes) else value for value in row]
    return {
        **table.version._asdict(),
        **dict(zip(SETTINGS_COLUMNS.split(", "), settings, strict=True)),
        "table_id": listing.table_id,
        "creator_id": table.creator_id,
        "digest": "\\x" + table.digest.hex(),
        "free_seats": listing.free_seats,
        "waiting": listing.waiting,
        "paused": listing.paused,
        "closed": table.closed,
        "tournament": listing.settings.HasField("tournament"),
        "positions": {player_id: at._asdict() for player_id, at in table.positions.items()},
    }
