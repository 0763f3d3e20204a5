"""The decks that were committed for a hand and thrown away, which its proof must own up to."""

from riverlog.cardroom.hand_replay import FinishedHand
from riverlog.cardroom.proto_mapping import recovery_of
from riverlog.v1.events_pb2 import Event
from riverlog.v1.game_pb2 import Recovery
from riverlog_audit.history.hand_reader import reading
from riverlog_runtime.postgres.database import Database


async def replacements_of(database: Database, hand: FinishedHand) -> list[Recovery]:
    """Oldest first. A deck is committed when the hand before it starts, so they all follow that."""
    found = await database.fetch(
        """
        SELECT payload FROM riverlog_table.log_events
        WHERE table_id = %(table)s AND type = 'deck_replaced' AND seq < %(start)s
            AND seq > coalesce((
                SELECT seq FROM riverlog_table.log_events
                WHERE table_id = %(table)s AND type = 'hand_started' AND seq < %(start)s
                ORDER BY seq DESC LIMIT 1
            ), 0)
        ORDER BY seq
        """,
        {"table": hand.table_id, "start": hand.events[0].seq},
    )
    with reading(hand.started.hand_id):
        return [recovery_of(Event.FromString(payload)) for (payload,) in found]
