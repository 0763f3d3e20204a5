"""What the table list needs of the database. A failure is the refusal UNAVAILABLE.

Whatever changes a player's places also notes a place change, in the same commit.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple, Protocol

from riverlog.v1.lobby_pb2 import Places, TableFilter, TableListing
from riverlog_lobby.tables.occupancy import Occupancy, Version


class UnclosedTable(NamedTuple):
    table_id: str
    version: Version
    """Its `seq` is 0 until a picture has been written."""
    digest: bytes


class OpenTable(NamedTuple):
    version: Version
    digest: bytes
    listing: TableListing
    player_ids: list[str]


class InvitedTable(NamedTuple):
    listing: TableListing
    closed: bool


class TableListStore(Protocol):
    async def write(self, tables: Sequence[Occupancy]) -> None:
        """Write those whose rows are behind: at a lower version, or with only another digest.

        A row keeps the settings that it was made with, unless it is of a tournament's table.
        """

    async def rewind(self, table_id: str, lost: Version, to: Version) -> None:
        """If the row is still at `lost`, put it just behind `to`."""

    async def delete_lost(self, table_ids: list[str]) -> None:
        """Delete tables that the log has lost.

        Their assignments go too, so a retry finds a seat afresh. A row that was never written
        stays, as its command may still open the table.
        """

    async def unclosed_tables(self, after_id: str, most: int) -> list[UnclosedTable]:
        """In the order of their ids."""

    async def open_tables(self, table_ids: list[str]) -> list[OpenTable]:
        """Those of them that have opened and not closed."""

    async def list_public(
        self, wanted: TableFilter, after: tuple[int, str], most: int
    ) -> list[TableListing]:
        """Open tables that are not unlisted, in the order of (stake, table id)."""

    async def find_invited(self, invitation_code: str) -> InvitedTable | None:
        """None also for a table that has yet to open."""

    async def read_places(self, player_ids: list[str], most_each: int) -> dict[str, Places]:
        """For every player asked about, with the oldest table first."""

    async def add_place_changes(self, player_ids: list[str]) -> None: ...

    async def place_changes(
        self, partitions: list[int], overdue: timedelta, most: int
    ) -> dict[int, str]:
        """Player ids by the changes' numbers, oldest first: of those partitions, or overdue.

        A player's partition is the first byte of the SHA-256 of their id.
        """

    async def delete_place_changes(self, numbers: list[int]) -> list[int]:
        """Returns those that were still there."""
