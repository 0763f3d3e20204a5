"""What seating needs of the database. A failure is the refusal UNAVAILABLE.

A request's row is found by its player and its command id.
"""

from collections.abc import Collection
from contextlib import AbstractAsyncContextManager
from datetime import datetime, timedelta
from typing import NamedTuple, Protocol

from riverlog.v1.game_pb2 import TableSettings
from riverlog_lobby.accounts.players import Player
from riverlog_lobby.seating.requests import SeatRequest

UNDER_WAY = timedelta(seconds=15)
"""For how long after it was last sent an unanswered `TakeSeat` is expected to take a seat."""


class Assignment(NamedTuple):
    """The one table where a request may buy in."""

    table_id: str
    take_seat_id: str
    after_recovery_ms: int
    after_seq: int
    """The `TakeSeat` can have taken effect only after this event."""
    unrefused: int
    """How many copies of it were sent and not refused."""
    seated: bool
    invitation_code: str
    """The table's first. Empty once a host has replaced it, so that no retry learns the new one."""
    unopened_settings: bytes | None
    """The serialised `TableSettings`, for as long as the table has not been seen open."""
    instance: int


class Move(NamedTuple):
    leave_id: str
    has_left: bool
    assigned: bool
    instance: int


class PlannedTable(NamedTuple):
    table_id: str
    creator_id: str
    settings: TableSettings
    invitation_code: str | None
    quick: bool
    """Made for a quick seat, so whoever gets there first may open it."""
    separate_addresses: bool = False
    """The wallet keeps accounts that share a network address from sitting here together."""


class SeatSearch(NamedTuple):
    player_id: str
    room_id: str
    stake: int
    """0 for any."""
    buy_in: int
    no_pauses: bool
    """Whether a table with no pauses will do."""
    avoid: Collection[str]
    options: bytes = b""
    """The serialised `TableOptions` that the table must have, and no others."""


class StandingTable(NamedTuple):
    table_id: str
    settings: TableSettings
    free_seats: int
    opened: bool
    paused: bool


class SeatingTransaction(Protocol):
    async def lock_player(self, player_id: str) -> Player | None:
        """None for a deleted account too."""

    async def count_copy(self, request: SeatRequest) -> tuple[bytes, Assignment | None] | None:
        """Count one more copy as sent, and return the row's digest and assignment."""

    async def assign(
        self, request: SeatRequest, table_id: str, take_seat_id: str
    ) -> Assignment | None:
        """With one copy sent, after the last event in the table's log. None if it has no row."""

    async def count_refusal(self, request: SeatRequest, take_seat_id: str) -> int | None:
        """How many copies are left, or None if it is seated or has another `TakeSeat` by now."""

    async def release(self, request: SeatRequest) -> None:
        """Take its table away. A move has already changed something, so only its id stays used."""

    async def add_move(
        self, request: SeatRequest, leave_id: str, from_table_id: str, asked_at: datetime
    ) -> None:
        """Does nothing if the request has a row."""

    async def find_move(self, request: SeatRequest) -> tuple[bytes, Move] | None:
        """With the row's digest."""

    async def is_overtaken(self, request: SeatRequest) -> bool:
        """Whether another move from the same table was assigned since this one was asked for."""

    async def lock_table(self, table_id: str) -> bool:
        """Keep its row from being deleted, if it has one."""

    async def add_table(self, table: PlannedTable, most_unclosed: int) -> bool:
        """False if its creator, whose row must be locked, already has so many cash tables."""

    async def lock_standing_tables(self) -> list[StandingTable]:
        """The unclosed ones, oldest first. Nobody else gets them until the transaction ends."""

    async def find_spare_seat(self, search: SeatSearch) -> str | None:
        """A public table that deals, and where the player neither sits nor is about to.

        One where hands are being dealt comes first, then the one with the most who play or are
        about to, then the fullest, as those who sit out may come back, and then the oldest.

        The room stays locked until the transaction ends. Under that lock each player sees who is
        already on the way to a table, even to one that has not opened yet. That is what brings
        racing players together without overfilling a table.
        """


class SeatingStore(Protocol):
    def transaction(self) -> AbstractAsyncContextManager[SeatingTransaction]: ...

    async def now(self) -> datetime:
        """By the one clock that all replicas share."""

    async def note_seated(self, request: SeatRequest, take_seat_id: str, instance: int) -> None:
        """Refused on another instance of the database."""

    async def set_invitation(self, table_id: str, code: str) -> bool:
        """False if the table has no row. Those who have a place there are told."""

    async def note_left(self, request: SeatRequest, instance: int) -> None:
        """Refused on another instance of the database."""
