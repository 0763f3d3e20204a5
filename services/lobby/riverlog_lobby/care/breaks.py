"""Takes players on a break off their tables. The wallet keeps them from sitting again.

At a tournament's table the same ruling makes them absent, and they keep the seat.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from riverlog.errors import Refusal
from riverlog.internal.v1.dealer_pb2 import Ruling
from riverlog.v1.view_pb2 import SEAT_STATUS_SITTING_OUT
from riverlog_lobby.accounts.passwords.store import PasswordStore
from riverlog_runtime.tables.client import TableClient

_INTERVAL_S = 2.0
_PLACES = """
    SELECT player_id, table_id FROM players JOIN places USING (player_id)
    WHERE break_taken_at > now() - interval '7 days' AND break_until > now()
"""
# An absent player may sit there for hours, and need not be ruled on for all that time.
_STILL_TO_RULE = f"""
    {_PLACES} AND NOT (
        status = {SEAT_STATUS_SITTING_OUT} AND break_taken_at < now() - interval '1 minute'
        AND (SELECT tournament FROM tables WHERE table_id = places.table_id)
    )
    LIMIT 1000
"""
_WHY = "The player asked to leave after the hand."
"""The table's log is for ever, and need not say that it was a break."""


class Breaks:
    def __init__(
        self, store: PasswordStore, tables: TableClient, leads: Callable[[], bool]
    ) -> None:
        self._store = store
        self._tables = tables
        self._leads = leads

    async def stand_up(self, player_id: str) -> None:
        with suppress(Refusal):
            places = await self._store.fetch(f"{_PLACES} AND player_id = %s", (player_id,))
            await self._order(places)

    async def run(self) -> None:
        """For a table that could not be reached, or a seat that the lobby had yet to hear of."""
        while True:
            await asyncio.sleep(_INTERVAL_S)
            if self._leads():
                with suppress(Refusal):
                    await self._order(await self._store.fetch(_STILL_TO_RULE))

    async def _order(self, places: list[tuple[str, str]]) -> None:
        async def order(player_id: str, table_id: str) -> None:
            with suppress(Refusal):
                ruling = Ruling(stand_up_player_id=player_id, why=_WHY)
                await self._tables.rule(player_id, table_id, ruling)

        await asyncio.gather(*(order(*place) for place in places))
