"""What the lists need of a database. A failure is the refusal UNAVAILABLE."""

from collections.abc import Sequence
from typing import Protocol

from riverlog_tournament.lists.rows import EntryRow, ListingRow

Key = tuple[int, str]
"""A time and an id, by which a list is ordered."""


class ListStore(Protocol):
    async def write(
        self, instance: int, listings: Sequence[ListingRow], entries: Sequence[EntryRow]
    ) -> None:
        """All or none, and only in that instance. A row never replaces one of a later `seq`."""

    async def coming(self, after: Key | None, most: int) -> list[ListingRow]:
        """The public ones that have not ended, by rising `starts_ms` and id."""

    async def past(self, before: Key | None, most: int) -> list[ListingRow]:
        """The public ones that have ended, by falling `ended_ms` and id."""

    async def invited(self, invitation_hash: bytes) -> str | None:
        """The id of the private one with that code."""

    async def count_hosted(self, creator_id: str) -> int:
        """The creator's private ones that have not ended."""

    async def entries_of(
        self, player_id: str, unsettled: bool, before: Key | None, most: int
    ) -> list[tuple[EntryRow, bytes]]:
        """With their listings, by falling `entered_ms` and id. None that was refunded."""
