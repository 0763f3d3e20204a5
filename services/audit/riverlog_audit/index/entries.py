"""What the index keeps of a finished hand, and how that is written."""

from collections.abc import Sequence
from typing import NamedTuple

from riverlog.cardroom.hand_replay import summary_of
from riverlog.ids import hand_id_of, is_id
from riverlog.v1.events_pb2 import Event
from riverlog.v1.history_pb2 import HandSummary
from riverlog_runtime.postgres.database import Connection


class Entry(NamedTuple):
    first_seq: int
    last_seq: int
    summary: HandSummary


def entry_of(table_id: str, start: Event, end: Event) -> Entry:
    """From a hand's `hand_started` and `hand_settled`. Raises `ValueError` if malformed."""
    summary = summary_of(start, end.hand_settled, end.time_ms)
    if summary.hand_id != hand_id_of(table_id, end.hand) or not all(
        is_id(player.profile.player_id) for player in summary.players
    ):
        raise ValueError("its ids are malformed")
    return Entry(start.seq, end.seq, summary)


async def insert_entries(connection: Connection, entries: Sequence[Entry]) -> None:
    """Those that the index already has are passed over."""
    hands, players = [], []
    for first_seq, last_seq, summary in entries:
        key = (summary.ended_ms, first_seq, summary.hand_id)
        hands.append((*key, summary.table_id, last_seq, summary.pot, summary.SerializeToString()))
        players += [(*key, player.profile.player_id, player.net) for player in summary.players]
    if not players:
        return
    await connection.execute(
        """
        INSERT INTO hands (ended_ms, first_seq, hand_id, table_id, last_seq, pot, summary)
        SELECT * FROM unnest(
            %b::bigint[], %b::bigint[], %b::text[], %b::text[], %b::bigint[], %b::bigint[],
            %b::bytea[]
        ) ORDER BY 3 ON CONFLICT DO NOTHING
        """,
        list(map(list, zip(*hands, strict=True))),
    )
    await connection.execute(
        """
        INSERT INTO hand_players (ended_ms, first_seq, hand_id, player_id, net)
        SELECT * FROM unnest(%b::bigint[], %b::bigint[], %b::text[], %b::text[], %b::bigint[])
        ON CONFLICT DO NOTHING
        """,
        list(map(list, zip(*players, strict=True))),
    )
