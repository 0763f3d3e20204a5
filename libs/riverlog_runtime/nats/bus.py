"""The subjects, and what services may expect of NATS."""

from collections.abc import Callable, Sequence
from typing import Protocol

TABLE_STREAM = "RIVERLOG_TABLES"
ALL_TABLES = "riverlog.table.*"
TOURNAMENT_STREAM = "RIVERLOG_TOURNAMENTS"
ALL_TOURNAMENTS = "riverlog.tournament.*"
ALL_CHAT = "riverlog.chat.*"
CUT_OFF_SUBJECT = "riverlog.cut_off"
"""Carries the `Beat` of a gateway that is cut off from some tables. Not kept."""
REPORTS_SUBJECT = "riverlog.reports"
"""Carries `ReadReportsResponse`, from a tournament's tables. Not kept."""
SEATING_SUBJECT = "riverlog.seating"
"""Carries an `Update` with no hand and no happenings, when a table's seating changes. Not kept."""


def table_subject(table_id: str) -> str:
    """Carries `TableBatch`, and is kept in JetStream."""
    return f"riverlog.table.{table_id}"


def tournament_subject(tournament_id: str) -> str:
    """Carries `TournamentBatch`, and is kept in JetStream."""
    return f"riverlog.tournament.{tournament_id}"


def player_subject(player_id: str) -> str:
    """Carries `PlayerUpdate`, from the wallet, the lobby and tournaments. Not kept."""
    return f"riverlog.player.{player_id}"


def chat_subject(table_id: str) -> str:
    """Carries `ChatLine`, followed by its `Audience`. Not kept."""
    return f"riverlog.chat.{table_id}"


class Bus(Protocol):
    """Delivers at most once, so whoever needs everything also listens for gaps."""

    @property
    def connected(self) -> bool: ...

    def listen_for_gaps(self, listener: Callable[[], None]) -> None:
        """`listener` is called after each connection is made, and when messages were dropped."""

    async def subscribe(self, subject: str, receive: Callable[[bytes], None]) -> None:
        """Set the subject's one receiver. If NATS is up, it is in force when this returns."""

    async def unsubscribe(self, subject: str) -> None: ...

    async def announce(self, subject: str, payload: bytes) -> bool:
        """Publish if NATS is up, and say whether it was."""


class KeptStream(Protocol):
    """Subjects whose messages are stored, as well as delivered. The store can be lost."""

    async def publish(self, messages: Sequence[tuple[str, bytes]]) -> list[bool]:
        """Send (subject, payload) pairs in order, and say of each whether it is known to be stored.

        After a failure, the next call makes the stream again if it is gone.
        """

    async def last(self, subject: str) -> bytes | None:
        """The subject's newest stored message. Raises the refusal UNAVAILABLE if it cannot tell."""
