"""What the lobby keeps of a table's picture: who is where, and nothing of the play."""

from typing import NamedTuple

from riverlog.v1.game_pb2 import TableSettings
from riverlog.v1.lobby_pb2 import TableListing
from riverlog.v1.view_pb2 import (
    SEAT_STATUS_PLAYING,
    SEAT_STATUS_UNSPECIFIED,
    SEAT_STATUS_WAITING_FOR_BIG_BLIND,
    Update,
)
from riverlog_runtime.tables.seating import seating_digest

PLAYING = (SEAT_STATUS_PLAYING, SEAT_STATUS_WAITING_FOR_BIG_BLIND)


class Version(NamedTuple):
    """Orders a table's pictures. Sequence numbers alone cannot, as they go back with the log."""

    recovery_ms: int = 0
    seq: int = 0


class Position(NamedTuple):
    seat: int
    status: int
    deadline_ms: int
    waiting_position: int
    removed: bool = False


class Occupancy(NamedTuple):
    version: Version
    digest: bytes
    listing: TableListing
    creator_id: str
    closed: bool
    positions: dict[str, Position]


def is_unlisted(settings: TableSettings) -> bool:
    """Whether the table is kept out of the list, and away from quick seats."""
    return settings.private or settings.HasField("tournament")


def occupancy_of(update: Update) -> Occupancy:
    view = update.table
    line = {player_id: number for number, player_id in enumerate(view.waiting_list, start=1)}
    positions = {
        player_id: Position(0, SEAT_STATUS_UNSPECIFIED, 0, number)
        for player_id, number in line.items()
    }
    for seat in view.seats:
        number = line.get(seat.player_id, 0)
        positions[seat.player_id] = Position(
            seat.seat, seat.status, seat.deadline_ms, number, seat.removed
        )
    listing = TableListing(
        table_id=update.table_id,
        settings=view.settings,
        free_seats=view.settings.seats - len(view.seats),
        waiting=len(line),
        playing=sum(position.status in PLAYING for position in positions.values()),
        paused=view.paused or view.closing,
    )
    version, closed = Version(view.recovery.time_ms, update.last_seq), view.closed
    return Occupancy(
        version, seating_digest(view), listing, view.creator_id, closed, {} if closed else positions
    )
