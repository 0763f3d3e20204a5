"""What an update of a tournament's table says of who is there, and of who has just gone."""

from typing import NamedTuple

from riverlog.v1.game_pb2 import LeaveReason
from riverlog.v1.view_pb2 import Update


class TournamentSeats(NamedTuple):
    tournament_id: str
    seated: frozenset[str]
    left: dict[str, LeaveReason.ValueType]
    """By player. One who has left and come back is in both."""


def tournament_seats(update: Update) -> TournamentSeats | None:
    """None for a cash table."""
    table = update.table
    if not table.settings.HasField("tournament"):
        return None
    leavings = (each.left for each in update.happenings if each.HasField("left"))
    return TournamentSeats(
        table.settings.tournament.tournament_id,
        frozenset(seat.player_id for seat in table.seats),
        {left.player_id: left.reason for left in leavings},
    )
