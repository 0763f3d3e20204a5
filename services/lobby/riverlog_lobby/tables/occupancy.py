"""What the lobby keeps of a table's picture: who is where, and nothing of the play."""

import hashlib
from typing import NamedTuple

from riverlog.v1.lobby_pb2 import TableListing
from riverlog.v1.view_pb2 import (
    SEAT_STATUS_PLAYING,
    SEAT_STATUS_UNSPECIFIED,
    SEAT_STATUS_WAITING_FOR_BIG_BLIND,
    SeatStatus,
    TableView,
    Update,
)

PLAYING = (SEAT_STATUS_PLAYING, SEAT_STATUS_WAITING_FOR_BIG_BLIND)

Outline = tuple[list[tuple[str, int, SeatStatus.ValueType, int]], list[str], bool, bool]


class Version(NamedTuple):
    """Orders a table's pictures. Sequence numbers alone cannot, as they go back with the log."""

    recovery_ms: int = 0
    seq: int = 0


class Position(NamedTuple):
    seat: int
    status: int
    deadline_ms: int
    waiting_position: int


class Occupancy(NamedTuple):
    listing: TableListing
    creator_id: str
    closed: bool
    paused: bool
    """Or closing: either way it deals no more."""
    positions: dict[str, Position]
    digest: bytes


def version_of(update: Update) -> Version:
    return Version(update.table.recovery.time_ms, update.last_seq)


def outline_of(view: TableView) -> Outline:
    """All that can change in an `Occupancy`, in the form that is cheapest to make and compare."""
    seats = [(seat.player_id, seat.seat, seat.status, seat.deadline_ms) for seat in view.seats]
    return seats, view.waiting_list[:], view.closed, view.paused or view.closing


def occupancy_of(table_id: str, view: TableView) -> Occupancy:
    seats, waiting, closed, paused = outline = outline_of(view)
    line = {player_id: number for number, player_id in enumerate(waiting, start=1)}
    positions = {
        player_id: Position(0, SEAT_STATUS_UNSPECIFIED, 0, number)
        for player_id, number in line.items()
    }
    for player_id, seat, status, deadline_ms in seats:
        positions[player_id] = Position(seat, status, deadline_ms, line.get(player_id, 0))
    listing = TableListing(
        table_id=table_id,
        settings=view.settings,
        free_seats=view.settings.seats - len(seats),
        waiting=len(waiting),
        playing=sum(status in PLAYING for _, _, status, _ in seats),
    )
    digest = hashlib.blake2b(repr(outline).encode(), digest_size=12).digest()
    return Occupancy(listing, view.creator_id, closed, paused, {} if closed else positions, digest)
