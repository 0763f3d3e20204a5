"""The lists in Postgres."""

from collections.abc import Sequence

from riverlog_runtime.postgres.database import Database, columns
from riverlog_runtime.postgres.restores import require_instance
from riverlog_tournament.lists.rows import EntryRow, ListingRow
from riverlog_tournament.lists.store import Key

_LISTING = "tournament_id, seq, starts_ms, ended_ms, status, creator_id, invitation_hash, listing"
_WRITE_LISTINGS = f"""
    INSERT INTO listings ({_LISTING}) SELECT * FROM unnest(
        %b::text[], %b::bigint[], %b::bigint[], %b::bigint[], %b::smallint[], %b::text[],
        %b::bytea[], %b::bytea[]
    )
    ON CONFLICT (tournament_id) DO UPDATE SET (seq, ended_ms, status, listing)
        = (excluded.seq, excluded.ended_ms, excluded.status, excluded.listing)
    WHERE listings.seq < excluded.seq
"""
_WRITE_ENTRIES = """
    INSERT INTO entries
        (entry_id, seq, entered_ms, refunded, settled, tournament_id, player_id, entry)
    SELECT * FROM unnest(
        %b::text[], %b::bigint[], %b::bigint[], %b::boolean[], %b::boolean[], %b::text[],
        %b::text[], %b::bytea[]
    )
    ON CONFLICT (entry_id) DO UPDATE SET (seq, refunded, settled, entry)
        = (excluded.seq, excluded.refunded, excluded.settled, excluded.entry)
    WHERE entries.seq < excluded.seq
"""
_COMING = f"""
    SELECT {_LISTING} FROM listings
    WHERE invitation_hash = '' AND ended_ms = 0 AND (starts_ms, tournament_id) > (%s, %s)
    ORDER BY starts_ms, tournament_id LIMIT %s
"""
_PAST = f"""
    SELECT {_LISTING} FROM listings
    WHERE invitation_hash = '' AND ended_ms > 0 AND (ended_ms, tournament_id) < (%s, %s)
    ORDER BY ended_ms DESC, tournament_id DESC LIMIT %s
"""
_INVITED = "SELECT tournament_id FROM listings WHERE invitation_hash = %s AND invitation_hash <> ''"
_HOSTED = """
    SELECT count(*) FROM listings WHERE creator_id = %s AND invitation_hash <> '' AND ended_ms = 0
"""
_ENTRIES_OF = """
    SELECT entry_id, e.seq, entered_ms, refunded, settled, tournament_id, player_id, entry, listing
    FROM entries e JOIN listings USING (tournament_id)
    WHERE player_id = %s AND NOT refunded AND NOT (settled AND %s)
        AND (entered_ms, entry_id) < (%s, %s)
    ORDER BY entered_ms DESC, entry_id DESC LIMIT %s
"""
_FIRST, _LAST = (-1, ""), (2**63 - 1, "")


class PostgresListStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def write(
        self, instance: int, listings: Sequence[ListingRow], entries: Sequence[EntryRow]
    ) -> None:
        async with self._database.transaction() as connection:
            await require_instance(connection, instance)
            # In one order, so that a former owner's write cannot deadlock with ours.
            if listings:
                await connection.execute(_WRITE_LISTINGS, columns(sorted(listings)))
            if entries:
                await connection.execute(_WRITE_ENTRIES, columns(sorted(entries)))

    async def coming(self, after: Key | None, most: int) -> list[ListingRow]:
        rows = await self._database.fetch(_COMING, (*(after or _FIRST), most))
        return list(map(ListingRow._make, rows))

    async def past(self, before: Key | None, most: int) -> list[ListingRow]:
        rows = await self._database.fetch(_PAST, (*(before or _LAST), most))
        return list(map(ListingRow._make, rows))

    async def invited(self, invitation_hash: bytes) -> str | None:
        rows = await self._database.fetch(_INVITED, (invitation_hash,))
        return str(rows[0][0]) if rows else None

    async def count_hosted(self, creator_id: str) -> int:
        [(count,)] = await self._database.fetch(_HOSTED, (creator_id,))
        return int(count)

    async def entries_of(
        self, player_id: str, unsettled: bool, before: Key | None, most: int
    ) -> list[tuple[EntryRow, bytes]]:
        values = (player_id, unsettled, *(before or _LAST), most)
        rows = await self._database.fetch(_ENTRIES_OF, values)
        return [(EntryRow._make(row[:-1]), row[-1]) for row in rows]
