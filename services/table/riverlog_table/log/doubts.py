"""Whether a table's log may lack what players have seen.

It is in doubt if an era has begun since it was last known to be whole, unless its last owner
vouches for it. It has lost commits if that owner or the stream holds an event that it lacks.
A recovery in the log answers every doubt from before it. A client's word is never evidence.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import grpc
import structlog

from riverlog.cardroom.state import TableState
from riverlog.errors import Refusal
from riverlog.internal.v1.dealer_pb2 import GetFormerHeadsRequest
from riverlog.internal.v1.dealer_pb2_grpc import DealerServiceStub
from riverlog.v1 import game_pb2 as game
from riverlog.v1.events_pb2 import Event
from riverlog.v1.stream_pb2 import TableBatch
from riverlog_runtime.nats.bus import KeptStream, table_subject
from riverlog_runtime.owned_log.eras import Doubt, Era
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.owned_log.log import Head
from riverlog_runtime.owned_log.store import LogStore
from riverlog_runtime.rpc.callers import ServiceCredential
from riverlog_table.log.reader import StoredTable
from riverlog_table.tables.owned_table import OwnedTable

log = structlog.get_logger()

_WITNESS_TIMEOUT_S = 3.0


class Verdict(NamedTuple):
    doubt: game.Doubt.ValueType = game.DOUBT_UNSPECIFIED
    unchecked_after_ms: int | None = None
    """Set if the stream could not be asked: the time of the log's last recovery, or 0."""


class _Statement(NamedTuple):
    """One replica's. `served` is false if it is silent, or has started since the era began."""

    heads: Mapping[str, Head]
    served: bool


class _Testimony(NamedTuple):
    era_id: str = ""
    heads: Sequence[Mapping[str, Head]] = ()
    can_vouch: bool = False


def recovery_id(era: Era, state: TableState) -> str:
    return f"{era.id}.{state.seq}"


class Doubts:
    def __init__(
        self,
        store: LogStore,
        leases: LogLeases,
        stream: KeptStream,
        open_channel: Callable[[str], grpc.aio.Channel],
        credential: ServiceCredential,
    ) -> None:
        self._store = store
        self._leases = leases
        self._stream = stream
        self._open_channel = open_channel
        self._metadata = credential.metadata()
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
            return Verdict(game.Doubt.ValueType(era.doubt.value), unchecked_after_ms)
        if doubted:
            await self._store.note_whole(table_id, era)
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
        if lost := not await self._store.has(table_id, head.seq, head.hash):
            log.error("the log lacks an event that was committed", table=table_id, seq=head.seq)
        return lost

    async def _note_loss(self, era: Era, is_its_cause: bool) -> None:
        if is_its_cause:
            await self._store.note_era_lost(era)
            return
        await self._store.report_loss(era)
        await self._leases.renew()  # If that begins an era, the table is loaded again in it.

    async def _testimony_on(self, era: Era) -> _Testimony:
        """What each replica had when the era began. They are asked once, for all tables."""
        async with self._asking:
            if self._testimony.era_id != era.id:
                former, me = self._leases.former, self._leases.address
                own = _Statement(former.of_last_era, former.served_last_era)
                others = sorted({*era.witnesses, *await self._leases.replicas()} - {me})
                asked = await asyncio.gather(*(self._ask(address, era) for address in others))
                answers = dict(zip([me, *others], [own, *asked], strict=True))
                # With no synchronous standby, a silent replica may have taken any table over and
                # played on, with no trace left. And where commits vanished from under running
                # replicas, those may have loaded the tables only afterwards.
                complete = era.synchronous or all(answers[at].served for at in era.witnesses)
                can_vouch = complete and era.doubt is not Doubt.COMMITS_LOST
                heads = [answer.heads for answer in answers.values()]
                self._testimony = _Testimony(era.id, heads, can_vouch)
            return self._testimony

    async def _ask(self, address: str, era: Era) -> _Statement:
        request = GetFormerHeadsRequest(era_id=era.id)
        try:
            async with self._open_channel(address) as channel:
                answer = await DealerServiceStub(channel).GetFormerHeads(
                    request, metadata=self._metadata, timeout=_WITNESS_TIMEOUT_S
                )
        except grpc.aio.AioRpcError as failure:
            log.warning("a former owner does not answer", at=address, error=failure.code().name)
            return _Statement({}, False)
        heads = {
            table_id: Head(head.seq, head.hash, head.time_ms, head.made_seq)
            for table_id, head in answer.heads.items()
        }
        return _Statement(heads, answer.served)
