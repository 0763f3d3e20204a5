"""Brings every table into line with the maintenance row. One replica does it; a repeat is free."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from riverlog.clock import Clock
from riverlog.errors import Refusal
from riverlog.internal.v1.dealer_pb2 import Ruling
from riverlog.v1.errors_pb2 import REASON_TABLE_CLOSED, REASON_TABLE_NOT_FOUND
from riverlog_lobby.accounts.passwords.store import PasswordStore
from riverlog_lobby.staff.service import TABLES_AT_ONCE
from riverlog_runtime.tables.client import TableClient

_INTERVAL_S = 1.0
_AGAIN_S = 30.0
"""A former leader's order can arrive late, and a table's log can go back."""


class MaintenanceJob:
    def __init__(
        self, store: PasswordStore, tables: TableClient, leads: Callable[[], bool], clock: Clock
    ) -> None:
        self._store = store
        self._tables = tables
        self._leads = leads
        self._clock = clock
        self._stopped: set[str] = set()
        """The tables that this replica has stopped, and not started again."""
        self._again_s = 0.0

    async def run(self) -> None:
        while True:
            if self._leads():
                with suppress(Refusal):
                    await self._round()
            await asyncio.sleep(_INTERVAL_S)

    async def _round(self) -> None:
        [(on, operator_id, why)] = await self._store.fetch(
            "SELECT coalesce(maintenance_from <= now(), false), maintenance_by, "
            "maintenance_why FROM card_room"
        )
        again = self._clock.monotonic_s() >= self._again_s
        if not operator_id or not (on or again or self._stopped):
            return
        listed = await self._store.fetch(
            "SELECT table_id, paused, tournament FROM tables WHERE closed_at IS NULL"
        )
        if on:
            # A tournament's table is also paused in a break, which ends by itself.
            due = {
                each
                for each, paused, tournament in listed
                if each not in self._stopped or (again and (tournament or not paused))
            }
        else:
            due = self._stopped | {each for each, paused, _ in listed if paused}
        if again:
            self._again_s = self._clock.monotonic_s() + _AGAIN_S
        ruling, slots = Ruling(maintenance=on, why=why), asyncio.Semaphore(TABLES_AT_ONCE)

        async def order(table_id: str) -> None:
            try:
                async with slots:
                    await self._tables.rule(operator_id, table_id, ruling)
            except Refusal as refusal:
                if refusal.reason not in (REASON_TABLE_CLOSED, REASON_TABLE_NOT_FOUND):
                    return
                self._stopped.discard(table_id)
            else:
                (self._stopped.add if on else self._stopped.discard)(table_id)

        await asyncio.gather(*map(order, due))
