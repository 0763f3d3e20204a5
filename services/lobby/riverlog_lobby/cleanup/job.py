"""Deletes the rows that are no longer needed. One replica does it, though two would do no harm."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from riverlog.clock import Clock
from riverlog.errors import Refusal
from riverlog_lobby.accounts.sessions import LISTED_AFTER_EXPIRY_MS
from riverlog_lobby.cleanup.store import CleanupStore
from riverlog_runtime.tables.client import TableClient

RETRY_WINDOW = timedelta(days=1)
UNOPENED_WINDOW = timedelta(minutes=10)

_INTERVAL_S = 60.0


class CleanupJob:
    def __init__(
        self, store: CleanupStore, tables: TableClient, leads: Callable[[], bool], clock: Clock
    ) -> None:
        self._leads = leads
        self._store = store
        self._clock = clock
        self._tables = tables

    async def run(self) -> None:
        while True:
            pause_s = 1.0
            if self._leads():
                with suppress(Refusal):
                    await self._clean_up()
                    pause_s = _INTERVAL_S
            await asyncio.sleep(pause_s)

    async def _clean_up(self) -> None:
        await self._store.delete_expired(self._clock.now_ms() - LISTED_AFTER_EXPIRY_MS)
        await self._store.delete_repeated_place_changes(timedelta(seconds=_INTERVAL_S))
        await self._store.delete_assignments(RETRY_WINDOW)
        await self._store.delete_closed_tables(RETRY_WINDOW)
        # A table that nobody has tried to open for a while, and that has no log, never will.
        unopened = await self._store.unopened_tables(UNOPENED_WINDOW)
        heads = await self._tables.heads(unopened)
        without_log = [table_id for table_id in unopened if table_id not in heads]
        await self._store.delete_unopened_tables(without_log, UNOPENED_WINDOW)
