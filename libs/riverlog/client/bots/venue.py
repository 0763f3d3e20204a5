"""One table of a simulation, and the guests who have played at it.

When the database goes back in time, the table or a guest's account may be gone, and a guest who had
cashed out may be seated again. So every guest is remembered, and can be called back to leave.
"""

import asyncio
from dataclasses import dataclass

from riverlog.client import Client, Refusal, Table
from riverlog.client.bots.bot import Bot
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1.game_pb2 import TableOptions
from riverlog.v1.lobby_pb2 import Room


@dataclass
class Guest:
    refresh_token: str
    granted: int = 0
    cashed: int = 0
    recovery_id: str = ""
    """The table's recovery in the picture that the guest last acted on."""
    gone: bool = False
    stray_seats: int = 0

    @property
    def fate(self) -> tuple[str, bool, int]:
        """It changes only when the guest finds that the database has gone back."""
        return self.recovery_id, self.gone, self.stray_seats

    async def resume(self, client: Client) -> bool:
        """Sign the client in, unless the account is gone."""
        try:
            await client.resume(self.refresh_token)
        except Refusal as refusal:
            if refusal.reason != reasons.REASON_TOKEN_INVALID:
                raise
            self.gone = True
        else:
            self.gone = False
        return not self.gone


class Venue:
    """The first bot to come opens the table, and so does the first to find it gone."""

    def __init__(self, room: Room, seats: int, options: TableOptions | None = None) -> None:
        self.table_id = ""
        self.guests: list[Guest] = []
        self.retired: list[Guest] = []
        """Those who have cashed out, the latest last."""
        self.calling_back = asyncio.Lock()
        self.recovery_ids: set[str] = set()
        self.tables_lost = 0
        self._room = room
        self._seats = seats
        self._options = options
        self._invitation_code = ""
        self._opening = asyncio.Lock()

    async def enter(self, bot: Bot) -> Table:
        while not (table := await self.watch(bot.client)):
            async with self._opening:
                if not self.table_id:
                    table = await bot.open_table(self._room, self._seats, options=self._options)
                    self.table_id, self._invitation_code = table.id, table.invitation_code
                    return table
        return table

    async def watch(self, client: Client) -> Table | None:
        """The table, if there is one."""
        if not (table_id := self.table_id):
            return None
        try:
            return await client.watch(table_id, self._invitation_code)
        except Refusal as refusal:
            if refusal.reason != reasons.REASON_TABLE_NOT_FOUND:
                raise
        if self.table_id == table_id:
            self.table_id = ""
            self.tables_lost += 1
        return None

    def note(self, guest: Guest, recovery_id: str) -> None:
        guest.recovery_id = recovery_id
        if recovery_id:
            self.recovery_ids.add(recovery_id)
