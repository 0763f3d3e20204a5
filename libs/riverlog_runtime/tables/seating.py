"""A table's seating: the part of its picture that the lobby shows, and nothing of the play."""

import hashlib

from riverlog.v1.view_pb2 import TableView

KEEP_THE_SEATING = frozenset(
    {
        "player_acted",
        "turn_started",
        "clock_restarted",
        "bet_returned",
        "run_twice_agreed",
        "board_dealt",
        "cards_shown",
        "cards_mucked",
        "pause_started",
        "deck_committed",
        "seed_given",
    }
)
"""Kinds of event. A hand's start and end are not here, as they decide who waits for the blind."""


def seating_digest(view: TableView) -> bytes:
    """Changes when the seating does, and when the table recovers. The lobby stores it."""
    seats = [(seat.player_id, seat.seat, seat.status, seat.deadline_ms) for seat in view.seats]
    seating = repr((seats, view.waiting_list[:], view.closed, view.paused or view.closing))
    if view.HasField("hosting"):
        seating += "".join(seat.player_id for seat in view.seats if seat.removed)
    recovery = view.recovery.time_ms.to_bytes(8, signed=True)
    return hashlib.blake2b(seating.encode(), digest_size=12, salt=recovery).digest()
