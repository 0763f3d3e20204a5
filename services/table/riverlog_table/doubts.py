"""Whether a table's log may lack what players have seen.

It is in doubt if an era has begun since it was last known to be whole, unless its last owner
vouches for it. It has lost commits if that owner or the stream holds an event that it lacks.
A recovery in the log answers every doubt from before it. A client's word is never evidence.
"""

import asyncio
from collections.abc import Mapping
from typing import NamedTuple

import grpc
import nats.errors
import structlog
from nats.js.errors import NotFoundError

from riverlog.cardroom.state import TableState
from riverlog.internal.v1.dealer_pb2 import GetFormerHeadsRequest, Head
from riverlog.internal.v1.dealer_pb2_grpc import DealerServiceStub
from riverlog.v1 import game_pb2 as game
from riverlog.v1.events_pb2 import Event
from riverlog.v1.stream_pb2 import TableBatch
from riverlog_runtime.bus import TABLE_STREAM, table_subject
from riverlog_runtime.channels import open_channel
from riverlog_runtime.host import Host
from riverlog_runtime.postgres import Database
from riverlog_runtime.restores import DATABASE_INSTANCE, report_loss
from riverlog_table.eras import Era
from riverlog_table.leases import Leases
from riverlog_table.reading import LogReader, StoredTable
from riverlog_table.settings import TableServiceSettings

log = structlog.get_logger()

_WITNESS_TIMEOUT_S = 3.0
_STREAM_TIMEOUT_S = 1.0


class Verdict(NamedTuple):
    doubt: game.Doubt.ValueType = game.DOUBT_UNSPECIFIED
    stream_checked: bool = True


def recovery_id(era: Era, state: TableState) -> str:
    return f"{era.id}.{state.seq}"


class Doubts:
    def __init__(
        self,
        database: Database,
        reader: LogReader,
        leases: Leases,
        host: Host,
        settings: TableServiceSettings,
    ) -> None:
        self._database = database
        self._reader = reader
        self._leases = leases
        self._bus = host.bus
        self._metadata = host.credential.metadata()
        self._settings = settings
        self._asking = asyncio.Lock()
        self._testimony: tuple[str, list[Mapping[str, Head]]] = ("", [])

    async def judge(self, stored: StoredTable, era: Era) -> Verdict:
        """For a table that has just been loaded under our lease. Raises `Refusal`."""
        state, table_id = stored.state, stored.state.table_id
        if state.closed:
            return Verdict()
        recovered = state.recovery is not None and state.recovery.id.startswith(era.id)
        doubted = stored.era < era.number and not recovered
        owners = [self._leases.former.of_this_era, *(await self._witnesses(era) if doubted else ())]
        heads = [heads[table_id] for heads in owners if table_id in heads]
        lost = [head for head in heads if await self._lacks(state, head)]
        try:
            ahead, stream_checked = await self.stream_is_ahead(state), True
        except (nats.errors.Error, TimeoutError):
            ahead = stream_checked = False  # Play goes on without NATS.
        if lost or ahead:
            log.error("the log lacks events that were committed", table=table_id, seq=state.seq)
            await self._note_loss(era, doubted)
            return Verdict(game.DOUBT_COMMITS_LOST)
        if doubted and not any(head.seq <= state.seq <= head.made_seq for head in heads):
            return Verdict(era.doubt)
        if doubted:
            await self._database.fetch(
                f"UPDATE tables SET era = %s WHERE table_id = %s AND {DATABASE_INSTANCE} = %s",
                (era.number, table_id, era.instance),
            )
        return Verdict(stream_checked=stream_checked)

    async def stream_is_ahead(self, state: TableState) -> bool:
        """Whether the table's last message has an event that the log has lost."""
        if not self._bus.connected:
            raise nats.errors.NoServersError
        jetstream = self._bus.client.jetstream(timeout=_STREAM_TIMEOUT_S)
        try:
            async with asyncio.timeout(2 * _STREAM_TIMEOUT_S):
                message = await jetstream.get_last_msg(TABLE_STREAM, table_subject(state.table_id))
        except NotFoundError:
            return False
        batch = TableBatch.FromString(message.data or b"")
        if not batch.events:
            return False
        last = batch.events[-1]
        event = Event.FromString(last.payload)
        return await self._lacks(state, Head(seq=event.seq, hash=last.hash, time_ms=event.time_ms))

    async def _lacks(self, state: TableState, head: Head) -> bool:
        if state.recovery is not None and head.time_ms < state.recovery.time_ms:
            return False
        return not await self._reader.has(state.table_id, head.seq, head.hash)

    async def _note_loss(self, era: Era, is_its_cause: bool) -> None:
        if is_its_cause:
            await self._database.fetch("UPDATE eras SET lost = true WHERE id = %s", (era.id,))
            return
        async with self._database.connection() as connection:
            await report_loss(connection)
        await self._leases.renew()  # If that begins an era, the table is loaded again in it.

    async def _witnesses(self, era: Era) -> list[Mapping[str, Head]]:
        """What each replica had when the era began. They are asked once, for all tables."""
        async with self._asking:
            if self._testimony[0] != era.id:
                own = self._leases.former.of_last_era
                addresses = {*era.witnesses, *await self._leases.replicas()}
                addresses.discard(self._settings.address)
                answers = await asyncio.gather(*(self._ask(each, era) for each in addresses))
                self._testimony = era.id, [own, *answers]
            return self._testimony[1]

    async def _ask(self, address: str, era: Era) -> Mapping[str, Head]:
        request = GetFormerHeadsRequest(era_id=era.id)
        try:
            async with open_channel(address, self._settings) as channel:
                answer = await DealerServiceStub(channel).GetFormerHeads(
                    request, metadata=self._metadata, timeout=_WITNESS_TIMEOUT_S
                )
        except grpc.aio.AioRpcError as failure:
            log.warning("a former owner does not answer", at=address, error=failure.code().name)
            return {}
        return dict(answer.heads)
