"""The table list in Postgres. Lists are read from there, so every replica gives the same answer."""

from riverlog.errors import Refusal, invalid
from riverlog.ids import is_id
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import lobby_pb2 as pb
from riverlog.v1.game_pb2 import TableSettings
from riverlog_lobby.tables.occupancy import PLAYING, Occupancy, Version
from riverlog_lobby.tables.rooms import has_no_pauses
from riverlog_runtime.postgres.database import Connection, Database
from riverlog_runtime.rpc.paging import page_size, page_token, read_page_token

LISTING_COLUMNS = f"""
    t.table_id, t.settings, t.free_seats, t.waiting,
    (SELECT count(*) FROM places WHERE table_id = t.table_id AND status IN {PLAYING})
"""
SETTINGS_COLUMNS = "settings, room_id, stake, seats, min_buy_in, max_buy_in, private, no_pauses"
_PICTURE_COLUMNS = "table_id, creator_id, recovery_ms, seq, digest, free_seats, waiting, paused"


def listing_of(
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


async def write_listings(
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


async def delete_listings(database: Database, table_ids: list[str]) -> set[str]:
    """Delete tables that the log has lost, and return the players who had places there.

    Their bindings go too, so a retry finds a seat afresh. A row that was never written stays, as
    its command may still open the table.
    """
    found = await database.fetch(
        """
        WITH gone AS (DELETE FROM tables WHERE table_id = ANY(%s) AND seq > 0 RETURNING table_id)
        SELECT player_id FROM places JOIN gone USING (table_id)
        """,
        (table_ids,),
    )
    return {player_id for (player_id,) in found}


async def list_tables(database: Database, request: pb.ListTablesRequest) -> pb.ListTablesResponse:
    size, wanted = page_size(request.page_size), request.filter
    stake, table_id = "0", ""
    if request.page_token:
        stake, table_id = read_page_token(request.page_token, r"([0-9]{1,18})/([a-z2-7]{16})")
    found = await database.fetch(
        f"""
        SELECT {LISTING_COLUMNS} FROM tables t
        WHERE closed_at IS NULL AND NOT private AND seq > 0 AND (stake, table_id) > (%s, %s)
            AND %s IN ('', room_id) AND stake BETWEEN %s AND %s AND free_seats >= %s
        ORDER BY stake, table_id LIMIT %s
        """,
        (
            int(stake),
            table_id,
            wanted.room_id,
            wanted.min_stake,
            wanted.max_stake or 2**63 - 1,
            wanted.min_free_seats,
            size + 1,
        ),
    )
    page = pb.ListTablesResponse(tables=[listing_of(*row) for row in found[:size]])
    if len(found) > size:
        last = page.tables[-1]
        page.next_page_token = page_token(last.settings.stake, last.table_id)
    return page


async def find_invitation(database: Database, typed: str) -> pb.TableListing:
    code, field = typed.strip().lower(), "invitation_code"
    if not code:
        raise invalid(field, "The invitation code is missing.")
    query = f"SELECT closed_at, {LISTING_COLUMNS} FROM tables t WHERE seq > 0 AND {field} = %s"
    found = await database.fetch(query, (code,)) if is_id(code) else []
    if not found:
        message = "No table has that invitation code."
        raise Refusal(reasons.REASON_TABLE_NOT_FOUND, message, field=field)
    closed_at, *listing = found[0]
    if closed_at is not None:
        raise Refusal(reasons.REASON_TABLE_CLOSED, "The table has closed.", field=field)
    return listing_of(*listing)
