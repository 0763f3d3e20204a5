"""Keeps the index of finished hands, from the log."""

import asyncio
from contextlib import suppress

import structlog
from google.protobuf.message import DecodeError

from riverlog.cardroom.hand_replay import summary_of
from riverlog.errors import Refusal
from riverlog.ids import hand_id_of, is_id
from riverlog.v1.events_pb2 import Event
from riverlog_audit.instance_guard import bind_to_instance
from riverlog_audit.job_cursors import JobCursor, moved, save_cursors
from riverlog_runtime.postgres.database import Database

log = structlog.get_logger()

_JOB = "index"
_INTERVAL_S = 20.0
_REST_S = 0.05
_TABLES_PER_READ = 500
_EVENTS_PER_READ = 20_000
_EVENTS_PER_IDLE_READ = 300
"""While nobody waits, it works in small pieces with rests between, and holds up no play."""
_EVENTS_PER_TABLE = 2_000


class Indexer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._wanted = asyncio.Event()
        self._next_round = asyncio.Event()
        self._waiting = 0

    async def caught_up(self) -> None:
        """Wait until every hand that has ended by now is in the index."""
        self._wanted.set()
        self._waiting += 1
        try:
            await self._next_round.wait()
        finally:
            self._waiting -= 1

    async def run(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), _INTERVAL_S)
            self._wanted.clear()
            this_round, self._next_round = self._next_round, asyncio.Event()
            while not this_round.is_set():
                with suppress(Refusal):
                    await self._round()
                    this_round.set()
                await asyncio.sleep(_REST_S)

    async def _round(self) -> None:
        database = await bind_to_instance(self._database)
        behind = await moved(database, _JOB)
        while behind:
            batch, events = list[JobCursor](), 0
            most = _EVENTS_PER_READ if self._waiting else _EVENTS_PER_IDLE_READ
            while behind and len(batch) < _TABLES_PER_READ and events < most:
                batch.append(cursor := behind.pop())
                events += min(cursor.head - cursor.seq, _EVENTS_PER_TABLE)
            reached = [
                cursor._replace(seq=await self._page_end(database, cursor)) for cursor in batch
            ]
            await self._index(database, batch, reached)
            behind += [cursor for cursor in reached if cursor.seq < cursor.head]
            if behind and not self._waiting:
                await asyncio.sleep(_REST_S)

    async def _page_end(self, database: Database, cursor: JobCursor) -> int:
        """Counted in rows, as the numbers of a damaged log can have a gap of any size."""
        if cursor.head - cursor.seq <= _EVENTS_PER_TABLE:
            return cursor.head
        found = await database.fetch(
            """
            SELECT seq FROM riverlog_table.log_events
            WHERE table_id = %s AND seq > %s AND seq < %s ORDER BY seq OFFSET %s LIMIT 1
            """,
            (cursor.table_id, cursor.seq, cursor.head, _EVENTS_PER_TABLE),
        )
        return found[0][0] if found else cursor.head

    async def _index(
        self, database: Database, cursors: list[JobCursor], reached: list[JobCursor]
    ) -> None:
        found = await database.fetch(
            """
            SELECT given.table_id, started.seq, settled.seq, started.payload, settled.payload
            FROM unnest(%s::text[], %s::bigint[], %s::bigint[]) AS given (table_id, after, last)
            CROSS JOIN LATERAL (
                SELECT seq, payload FROM riverlog_table.log_events
                WHERE table_id = given.table_id AND seq > given.after AND seq <= given.last
                    AND type = 'hand_settled'
                ORDER BY seq
            ) settled
            CROSS JOIN LATERAL (
                SELECT seq, payload FROM riverlog_table.log_events
                WHERE table_id = given.table_id AND seq < settled.seq AND type = 'hand_started'
                ORDER BY seq DESC LIMIT 1
            ) started
            """,
            ([m.table_id for m in cursors], [m.seq for m in cursors], [m.seq for m in reached]),
        )
        hands, players = [], []
        for table_id, first_seq, last_seq, start_payload, end_payload in found:
            try:
                start, end = Event.FromString(start_payload), Event.FromString(end_payload)
                summary = summary_of(start, end.hand_settled, end.time_ms)
                if summary.hand_id != hand_id_of(table_id, end.hand) or not all(
                    is_id(player.profile.player_id) for player in summary.players
                ):
                    raise ValueError("its ids are malformed")
            except (DecodeError, ValueError) as error:
                # The verifier reports it; one damaged hand must not stop the index.
                log.warning("a hand cannot be indexed", table=table_id, error=str(error))
                continue
            key = (summary.ended_ms, first_seq, summary.hand_id)
            hands.append((*key, table_id, last_seq, summary.pot, summary.SerializeToString()))
            players += [(*key, player.profile.player_id, player.net) for player in summary.players]
        async with database.transaction() as connection:
            if players:
                await connection.execute(
                    """
                    INSERT INTO hands
                        (ended_ms, first_seq, hand_id, table_id, last_seq, pot, summary)
                    SELECT * FROM unnest(
                        %b::bigint[], %b::bigint[], %b::text[], %b::text[], %b::bigint[],
                        %b::bigint[], %b::bytea[]
                    ) ORDER BY 3 ON CONFLICT DO NOTHING
                    """,
                    list(map(list, zip(*hands, strict=True))),
                )
                await connection.execute(
                    """
                    INSERT INTO hand_players (ended_ms, first_seq, hand_id, player_id, net)
                    SELECT * FROM unnest(
                        %b::bigint[], %b::bigint[], %b::text[], %b::text[], %b::bigint[]
                    ) ON CONFLICT DO NOTHING
                    """,
                    list(map(list, zip(*players, strict=True))),
                )
            await save_cursors(connection, _JOB, reached)
