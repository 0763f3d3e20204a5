"""Whether a table's log may lack what players have seen.

It is in doubt if an era has begun since it was last known to be whole, unless its last owner
vouches for it. It has lost commits if that owner or the stream holds an event that it lacks.
A recovery in the log answers every doubt from before it. A client's word is never evidence.
"""

import asyncio
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import grpc
import structlog

from riverlog.cardroom.state import TableState
from riverlog.errors import Refusal
from riverlog.internal.v1.dealer_pb2 import GetFormerHeadsRequest, GetFormerHeadsResponse, Head
from riverlog.internal.v1.dealer_pb2_grpc import DealerServiceStub
from riverlog.v1 import game_pb2 as game
from riverlog.v1.events_pb2 import Event
from riverlog.v1.stream_pb2 import TableBatch
from riverlog_runtime.nats.bus import KeptStream, table_subject
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.postgres.restores import DATABASE_INSTANCE, report_loss
from riverlog_runtime.process.host import Host
from riverlog_table.eras import Era
from riverlog_table.leases import Leases
from riverlog_table.log.reader import LogReader, StoredTable
from riverlog_table.settings import TableServiceSettings
from riverlog_table.tables.owned_table import OwnedTable

log = structlog.get_logger()

_WITNESS_TIMEOUT_S = 3.0


class Verdict(NamedTuple):
    doubt: game.Doubt.ValueType = game.DOUBT_UNSPECIFIED
    unchecked_after_ms: int | None = None
    """Set if the stream could not be asked: the time of the log's last recovery, or 0."""


class _Testimony(NamedTuple):
    era_id: str = ""
    heads: Sequence[Mapping[str, Head]] = ()
    can_vouch: bool = False


def recovery_id(era: Era, state: TableState) -> str:
    return f"{era.id}.{state.seq}"


class Doubts:
    def __init__(
        self,
        database: Database,
        reader: LogReader,
        leases: Leases,
        stream: KeptStream,
        host: Host,
        settings: TableServiceSettings,
    ) -> None:
        self._database = database
        self._reader = reader
        self._leases = leases
        self._stream = stream
        self._host = host
        self._metadata = host.credential.metadata()
        self._settings = settings
        self._asking = asyncio.Lock()
        self._testimony = _Testimony()

    async def judge(self, stored: StoredTable, era: Era) -> Verdict:
        """For a table that has just been loaded under our lease. Raises `Refusal`."""
        state, table_id = stored.state, stored.state.table_id
        if state.closed:
            return Verdict()
        recovered = state.recovery is not None and state.recovery.id.startswith(era.id)
        doubted = stored.era < era.number and not recovered
        testimony = await self._testimony_on(era) if doubted else _Testimony()
        owners = [self._leases.former.of_this_era, *testimony.heads]
        heads = [heads[table_id] for heads in owners if table_id in heads]
        answered_ms = state.recovery.time_ms if state.recovery else 0
        unchecked_after_ms, published = None, None
        try:
            published = await self._last_published(table_id)
        except Refusal:
            unchecked_after_ms = answered_ms  # Play goes on without NATS.
        for head in (*heads, published):
            if await self._is_lost(table_id, head, answered_ms):
                await self._note_loss(era, doubted)
                return Verdict(game.DOUBT_COMMITS_LOST)
        vouched = testimony.can_vouch and any(h.seq <= state.seq <= h.made_seq for h in heads)
        if doubted and not vouched:
            return Verdict(era.doubt, unchecked_after_ms)
        if doubted:
            await self._database.fetch(
                f"UPDATE tables SET era = %s WHERE table_id = %s AND {DATABASE_INSTANCE} = %s",
                (era.number, table_id, era.instance),
            )
        return Verdict(unchecked_after_ms=unchecked_after_ms)

    async def stream_proves_loss(self, owned: OwnedTable, after_ms: int) -> bool:
        """For a table that was judged without the stream, before anything more is published."""
        if lost := await self._is_lost(owned.id, await self._last_published(owned.id), after_ms):
            await self._note_loss(owned.era, bool(owned.doubted_seq))
        return lost

    async def _last_published(self, table_id: str) -> Head | None:
        events = TableBatch.FromString(
            await self._stream.last(table_subject(table_id)) or b""
        ).events
        if not events:
            return None
        event = Event.FromString(events[-1].payload)
        return Head(seq=event.seq, hash=events[-1].hash, time_ms=event.time_ms)

    async def _is_lost(self, table_id: str, head: Head | None, answered_ms: int) -> bool:
        if head is None or head.time_ms < answered_ms:
            return False
        if lost := not await self._reader.has(table_id, head.seq, head.hash):
            log.error("the log lacks an event that was committed", table=table_id, seq=head.seq)
        return lost

    async def _note_loss(self, era: Era, is_its_cause: bool) -> None:
        if is_its_cause:
            await self._database.fetch("UPDATE eras SET lost = true WHERE id = %s", (era.id,))
            return
        async with self._database.connection() as connection:
            await report_loss(connection)
        await self._leases.renew()  # If that begins an era, the table is loaded again in it.

    async def _testimony_on(self, era: Era) -> _Testimony:
        """What each replica had when the era began. They are asked once, for all tables."""
        async with self._asking:
            if self._testimony.era_id != era.id:
                former, me = self._leases.former, self._settings.address
                own = GetFormerHeadsResponse(
                    heads=former.of_last_era, served=former.served_last_era
                )
                others = list({*era.witnesses, *await self._leases.replicas()} - {me})
                asked = await asyncio.gather(*(self._ask(address, era) for address in others))
                answers = dict(zip([me, *others], [own, *asked], strict=True))
                # With no synchronous standby, a silent replica may have taken any table over and
                # played on, with no trace left. And where commits vanished from under running
                # replicas, those may have loaded the tables only afterwards.
                complete = era.synchronous or all(answers[at].served for at in era.witnesses)
                can_vouch = complete and era.doubt != game.DOUBT_COMMITS_LOST
                heads = [dict(answer.heads) for answer in answers.values()]
                self._testimony = _Testimony(era.id, heads, can_vouch)
            return self._testimony

    async def _ask(self, address: str, era: Era) -> GetFormerHeadsResponse:
        request = GetFormerHeadsRequest(era_id=era.id)
        try:
            async with self._host.open_channel(address) as channel:
                return await DealerServiceStub(channel).GetFormerHeads(
                    request, metadata=self._metadata, timeout=_WITNESS_TIMEOUT_S
                )
        except grpc.aio.AioRpcError as failure:
            log.warning("a former owner does not answer", at=address, error=failure.code().name)
            return GetFormerHeadsResponse()
