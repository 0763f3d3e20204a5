"""Keeps one table with a free seat open for each of the rooms' standing tables.

One replica does this. Two may overlap for a moment, so a table is planned under a lock, and a
planned one counts as free: whoever finds it unopened opens that same table.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from riverlog.clock import Clock, Entropy
from riverlog.errors import Refusal
from riverlog.internal.v1.dealer_pb2 import Ruling
from riverlog.v1.events_pb2 import TableOpened
from riverlog.v1.game_pb2 import TableSettings
from riverlog_lobby.seating.store import SeatingStore, StandingTable
from riverlog_lobby.seating.table_choice import plan_table
from riverlog_lobby.tables.projection import Projection
from riverlog_lobby.tables.rooms import Rooms

SURPLUS_S = 30.0
"""A surplus table is closed after so long, or after its room's idle time if that is shorter."""

_INTERVAL_S = 1.0
_HOUSE = "house"
_CLOSE = Ruling(close_if_empty=True, why="The standing table is not needed.")


class StandingTables:
    def __init__(
        self,
        store: SeatingStore,
        rooms: Rooms,
        projection: Projection,
        leads: Callable[[], bool],
        clock: Clock,
        entropy: Entropy,
    ) -> None:
        self._store = store
        self._rooms = rooms
        self._projection = projection
        self._tables = projection.tables
        self._leads = leads
        self._clock = clock
        self._entropy = entropy
        self._wanted = {_terms(settings): settings for settings in rooms.standing_tables()}
        self._surplus_since: dict[str, float] = {}

    async def run(self) -> None:
        while True:
            if self._leads():
                with suppress(Refusal):
                    await self._round()
            await asyncio.sleep(_INTERVAL_S if self._wanted else SURPLUS_S)

    async def _round(self) -> None:
        free = await self._plan()
        kept: dict[bytes, StandingTable] = {}
        # A table that deals and has players comes first, as an empty one beside it is surplus.
        # A paused one is not replaced, or maintenance would have tables opened without end.
        for row in sorted(free, key=lambda row: (row.paused, not _is_in_use(row))):
            kept.setdefault(_terms(row.settings), row)
        now, since = self._clock.monotonic_s(), self._surplus_since
        self._surplus_since = {}
        for row in free:
            terms = _terms(row.settings)
            with suppress(Refusal):
                if terms in self._wanted and kept[terms] is row:
                    if not row.opened:
                        await self._open(row)
                elif row.opened and not _is_in_use(row):
                    self._surplus_since[row.table_id] = began = since.get(row.table_id, now)
                    if now - began >= min(SURPLUS_S, row.settings.timing.idle_ms / 1000):
                        await self._tables.rule(_HOUSE, row.table_id, _CLOSE)

    async def _plan(self) -> list[StandingTable]:
        """Returns the standing tables that have a free seat, oldest first."""
        async with self._store.transaction() as transaction:
            free = [row for row in await transaction.lock_standing_tables() if row.free_seats]
            covered = {_terms(row.settings) for row in free}
            missing = [each for terms, each in self._wanted.items() if terms not in covered]
            for settings in missing:
                await plan_table(transaction, self._rooms, self._entropy, "", settings, quick=False)
            if missing:
                free = [row for row in await transaction.lock_standing_tables() if row.free_seats]
            return free

    async def _open(self, row: StandingTable) -> None:
        await self._tables.open_standing(row.table_id, TableOpened(settings=row.settings))
        await self._projection.catch_up(row.table_id)


def _terms(settings: TableSettings) -> bytes:
    """All but the name, so that a table makes way when its room's rake or clocks are changed."""
    terms = TableSettings()
    terms.CopyFrom(settings)
    terms.ClearField("name")
    return terms.SerializeToString(deterministic=True)


def _is_in_use(row: StandingTable) -> bool:
    return row.free_seats < row.settings.seats
