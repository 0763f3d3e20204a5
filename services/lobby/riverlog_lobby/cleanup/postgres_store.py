"""`CleanupStore` in Postgres."""

from datetime import timedelta
from typing import LiteralString

from riverlog_runtime.postgres.database import Database

KEPT_FOR = timedelta(days=90)
"""Hashed addresses, and reported chat once the report is closed."""

_ROWS_PER_DELETE = 1_000
_UNASSIGNED = "NOT EXISTS (SELECT FROM bindings WHERE table_id = tables.table_id)"


class PostgresCleanupStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def delete_expired(self, endings_before_ms: int) -> None:
        await self._delete("sessions", "lapses_at < now()")
        await self._delete("ended_sessions", "access_expires_ms < %s", endings_before_ms)
        await self._delete("guesses", "greatest(full_at, known_until) < now()")
        await self._delete("reset_codes", "expires_at < now()")
        await self._delete("identities", "player_id IS NULL AND break_until < now()")
        await self._delete("addresses", "day < (now() - %s)::date", KEPT_FOR)
        await self._delete("chat_reports", "closed_at < now() - %s", KEPT_FOR)

    async def delete_repeated_place_changes(self, older_than: timedelta) -> None:
        repeated = """
            changed_at < now() - %s AND EXISTS (
                SELECT FROM place_changes later
                WHERE later.player_id = place_changes.player_id
                    AND later.number > place_changes.number
            )
        """
        await self._delete("place_changes", repeated, older_than)

    async def delete_assignments(self, untouched_for: timedelta) -> None:
        await self._delete("bindings", "touched_at < now() - %s", untouched_for)

    async def delete_closed_tables(self, closed_for: timedelta) -> None:
        await self._delete("tables", f"closed_at < now() - %s AND {_UNASSIGNED}", closed_for)

    async def unopened_tables(self, older_than: timedelta) -> list[str]:
        found = await self._database.fetch(
            """
            SELECT table_id FROM tables
            WHERE closed_at IS NULL AND seq = 0 AND created_at < now() - %s
            """,
            (older_than,),
        )
        return [table_id for (table_id,) in found]

    async def delete_unopened_tables(self, table_ids: list[str], untouched_for: timedelta) -> None:
        # The assignments go first, by their own rows: a retry that touches one keeps its table.
        await self._database.fetch(
            "DELETE FROM bindings WHERE table_id = ANY(%s) AND touched_at < now() - %s",
            (table_ids, untouched_for),
        )
        await self._database.fetch(
            f"DELETE FROM tables WHERE table_id = ANY(%s) AND seq = 0 AND {_UNASSIGNED}",
            (table_ids,),
        )

    async def _delete(self, table: LiteralString, due: LiteralString, *values: object) -> None:
        """In small steps, so that no lock is held for long."""
        statement = f"""
            DELETE FROM {table}
            WHERE ctid = ANY(ARRAY(SELECT ctid FROM {table} WHERE {due} LIMIT %s)) RETURNING 1
        """
        while await self._database.fetch(statement, (*values, _ROWS_PER_DELETE)):
            pass
