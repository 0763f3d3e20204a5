"""Deletes the rows that have served their time. Any number of replicas may sweep at once."""

import asyncio
from contextlib import suppress
from datetime import timedelta
from typing import LiteralString

from riverlog.errors import Refusal
from riverlog_lobby.accounts.sessions import LISTED_AFTER_EXPIRY_MS
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.clock import now_ms
from riverlog_runtime.tables.client import TableClient

RETRY_WINDOW = timedelta(days=1)
UNOPENED_WINDOW = timedelta(minutes=10)

_INTERVAL_S = 60.0
_ROWS_PER_DELETE = 1_000


class CleanupJob:
    def __init__(self, database: Database, tables: TableClient) -> None:
        self._database = database
        self._tables = tables

    async def run(self) -> None:
        while True:
            pause_s = 1.0
            with suppress(Refusal):
                await self._sweep()
                pause_s = _INTERVAL_S
            await asyncio.sleep(pause_s)

    async def _sweep(self) -> None:
        await self._delete("sessions", "lapses_at < now()")
        await self._delete(
            "ended_sessions", "access_expires_ms < %s", now_ms() - LISTED_AFTER_EXPIRY_MS
        )
        await self._delete("guesses", "greatest(full_at, known_until) < now()")
        await self._delete("bindings", "touched_at < now() - %s", RETRY_WINDOW)
        unbound = "NOT EXISTS (SELECT FROM bindings WHERE table_id = tables.table_id)"
        await self._delete("tables", f"closed_at < now() - %s AND {unbound}", RETRY_WINDOW)
        await self._sweep_unopened()

    async def _sweep_unopened(self) -> None:
        """A table that nobody has tried to open for a while, and that has no log, never will."""
        found = await self._database.fetch(
            """
            SELECT table_id FROM tables
            WHERE closed_at IS NULL AND seq = 0 AND created_at < now() - %s
            """,
            (UNOPENED_WINDOW,),
        )
        table_ids = [table_id for (table_id,) in found]
        missing = list(set(table_ids) - set(await self._tables.heads(table_ids)))
        # The bindings go first, by their own rows: a retry that touches one then keeps its table.
        await self._database.fetch(
            "DELETE FROM bindings WHERE table_id = ANY(%s) AND touched_at < now() - %s",
            (missing, UNOPENED_WINDOW),
        )
        await self._database.fetch(
            """
            DELETE FROM tables t WHERE table_id = ANY(%s) AND seq = 0
                AND NOT EXISTS (SELECT FROM bindings WHERE table_id = t.table_id)
            """,
            (missing,),
        )

    async def _delete(self, table: LiteralString, due: LiteralString, *values: object) -> None:
        """In small steps, so that no lock is held for long."""
        statement = f"""
            DELETE FROM {table}
            WHERE ctid = ANY(ARRAY(SELECT ctid FROM {table} WHERE {due} LIMIT %s)) RETURNING 1
        """
        while await self._database.fetch(statement, (*values, _ROWS_PER_DELETE)):
            pass
