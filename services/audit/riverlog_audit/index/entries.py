"""What the index keeps of a finished hand, and how that is written."""

from collections.abc import Sequence
from typing import NamedTuple

from riverlog.ids import hand_id_of
from riverlog.v1.events_pb2 import Event
from riverlog.v1.history_pb2 import HandSummary
from riverlog_audit.index import packing
from riverlog_audit.index.play import rake_shares, summarise_play
from riverlog_runtime.postgres.database import Connection

# Both in the order of their keys, so that replicas that write the same hands cannot deadlock.
_INSERT = f"""
WITH h AS (
    INSERT INTO hands
        (ended_ms, number, first_seq, pot, stake, span, table_id, room_id, player_ids, results,
        tallies, actions, tournament_id)
    SELECT * FROM unnest(
        %b::bigint[], %b::bigint[], %b::bigint[], %b::bigint[], %b::bigint[], %b::integer[],
        %b::bytea[], %b::text[], %b::bytea[], %b::bytea[], %b::bytea[], %b::bytea[],
        %b::bytea[]
    ) ORDER BY 7, 2 ON CONFLICT DO NOTHING
    RETURNING ended_ms, table_id, player_ids, results
)
INSERT INTO player_hours (player_id, hour, table_id)
SELECT DISTINCT player.player_id, h.ended_ms / 3600000, h.table_id
FROM h, LATERAL ({packing.PLAYERS}) player
ORDER BY 1, 2, 3 ON CONFLICT DO NOTHING
"""


class Entry(NamedTuple):
    """A row of `hands`."""

    ended_ms: int
    number: int
    first_seq: int
    pot: int
    stake: int
    span: int
    table_id: bytes
    room_id: str
    player_ids: bytes
    results: bytes
    tallies: bytes
    actions: bytes
    tournament_id: bytes | None = None
    """If there is one, the amounts are its chips, and not WIN."""

    def summary(self) -> HandSummary:
        """Without names. Raises `ValueError` if the row is damaged."""
        table_id = packing.unpack_id(self.table_id)
        summary = HandSummary(
            hand_id=hand_id_of(table_id, self.number),
            table_id=table_id,
            number=self.number,
            ended_ms=self.ended_ms,
            stake=self.stake,
            pot=self.pot,
            tournament_id=packing.unpack_id(self.tournament_id) if self.tournament_id else "",
        )
        player_ids = packing.unpack_ids(self.player_ids)
        results = packing.unpack_results(self.results, len(player_ids))
        for player_id, (seat, net) in zip(player_ids, results, strict=True):
            summary.players.add(seat=seat, net=net).profile.player_id = player_id
        return summary


def entry_of(table_id: str, start: Event, end: Event, play: Sequence[Event]) -> Entry:
    """From a hand's `hand_started` and `hand_settled`, and the play between them.

    Raises `ValueError` if they are malformed, so that no hand can make Postgres refuse a batch.
    """
    started, settled, number = start.hand_started, end.hand_settled, end.hand
    if (started.hand_id, start.hand) != (hand_id_of(table_id, number), number):
        raise ValueError("its ids are malformed")
    players, settings = list(started.players), started.settings
    seats, nets = [player.seat for player in players], {net.seat: net.net for net in settled.nets}
    tournament_id = settings.tournament.tournament_id
    actions, flags = summarise_play(seats, play)
    entry = Entry(
        end.time_ms,
        number,
        start.seq,
        sum([pot.amount for pot in settled.pots]),
        settings.stake,
        end.seq - start.seq,
        packing.pack_id(table_id),
        settings.room_id,
        packing.pack_ids([player.player_id for player in players]),
        packing.pack_results(seats, [nets.get(seat, 0) for seat in seats]),
        packing.pack_results(flags, rake_shares(seats, settled)),
        actions,
        packing.pack_id(tournament_id) if tournament_id else None,
    )
    if not (
        0 <= entry.ended_ms < packing.LAST_MS
        and 0 < entry.span < 1 << 31
        and max(number, end.seq, abs(entry.pot)) < 1 << 63
        and len(players) <= packing.MAX_PLAYERS
        and "\0" not in entry.room_id
    ):
        raise ValueError("it has a value that no hand can have")
    return entry


async def insert_entries(connection: Connection, entries: Sequence[Entry]) -> None:
    """Those that the index already has are passed over."""
    if entries:
        await connection.execute(_INSERT, list(map(list, zip(*entries, strict=True))))
