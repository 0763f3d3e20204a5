"""What the table list needs of the database. A failure is the refusal UNAVAILABLE."""

from typing import NamedTuple, Protocol

from riverlog.v1.lobby_pb2 import Places, TableFilter, TableListing
from riverlog_lobby.tables.occupancy import Occupancy, Version


class UnclosedTable(NamedTuple):
    table_id: str
    version: Version
    """Its `seq` is 0 until a picture has been written."""
    digest: bytes


class InvitedTable(NamedTuple):
    listing: TableListing
    closed: bool


class TableListStore(Protocol):
    async def write(self, tables: list[tuple[Version, Occupancy]]) -> set[str]:
        """Write those whose rows are behind, and return the players whose places changed.

        A row is behind if its version is lower, or is the same with another digest.
        """

    async def delete_lost(self, table_ids: list[str]) -> set[str]:
        """Delete tables that the log has lost, and return the players who had places there.

        Their assignments go too, so a retry finds a seat afresh. A row that was never written
        stays, as its command may still open the table.
        """

    async def unclosed_tables(self) -> list[UnclosedTable]: ...

    async def list_public(
        self, wanted: TableFilter, after: tuple[int, str], most: int
    ) -> list[TableListing]:
        """Open tables, in the order of (stake, table id)."""

    async def find_invited(self, invitation_code: str) -> InvitedTable | None:
        """None also for a table that has yet to open."""

    async def read_places(self, player_ids: list[str], most_each: int) -> dict[str, Places]:
        """For every player asked about, with the oldest table first."""
