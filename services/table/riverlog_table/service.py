"""The table service's gRPC calls."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from functools import partial

from riverlog.cardroom.happenings import tell
from riverlog.cardroom.rules.hosting import scores_for
from riverlog.cardroom.state import TableState
from riverlog.cardroom.views import picture_of, sealed_cards_of
from riverlog.clock import Clock
from riverlog.errors import Refusal, invalid, unavailable
from riverlog.ids import check_table_id, is_id, table_not_found
from riverlog.internal.v1 import dealer_pb2 as pb
from riverlog.log import BrokenLog
from riverlog.v1 import errors_pb2
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import Result
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.owned_log.log import Head
from riverlog_runtime.owned_log.publisher import Publisher
from riverlog_runtime.process import tracing
from riverlog_runtime.process.batch_queue import BatchQueue
from riverlog_runtime.process.command_log import log_result
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.tables.client import MAX_HEADS
from riverlog_table.clocks.beats import GatewayBeats
from riverlog_table.log.reader import LogReader
from riverlog_table.tables.owned_table import OwnedTable, Respond, logged_id
from riverlog_table.tables.owned_tables import OwnedTables
from riverlog_table.tables.reporter import Reporter
from riverlog_table.tables.seating_announcer import SeatingAnnouncer

MAX_RESUME_EVENTS = 5_000

_MAX_UNSENT_REPLIES = 50_000
_REPLIES_PER_MESSAGE = 500

_Replies = BatchQueue[tuple[int | None, Result | None, bytes | None] | None]
"""Tags, results and batches. A beat has no tag. None says that the caller has gone."""


class TableOwnerService:
    """Serves `DealerService`. An order goes from `link` to `OwnedTables.submit`."""

    def __init__(
        self,
        tables: OwnedTables,
        leases: LogLeases,
        beats: GatewayBeats,
        reader: LogReader,
        publisher: Publisher[OwnedTable],
        seating: SeatingAnnouncer,
        reporter: Reporter,
        clock: Clock,
    ) -> None:
        self._tables = tables
        self._leases = leases
        self._beats = beats
        self._reader = reader
        self._publisher = publisher
        self._seating = seating
        self._reporter = reporter
        self._clock = clock

    async def link(
        self, requests: AsyncIterator[bytes], _: Caller
    ) -> AsyncGenerator[pb.LinkResponse, None]:
        replies: _Replies = BatchQueue()
        reading = asyncio.create_task(self._take_orders(requests, replies))
        reading.add_done_callback(lambda _: replies.put(None))
        try:
            while True:
                items = await replies.take(_REPLIES_PER_MESSAGE)
                response = pb.LinkResponse(cannot_publish=self._publisher.failing)
                add_reply, add_batch = response.replies.add, response.batches.append
                for item in items:
                    if item is None:
                        await reading
                        return
                    tag, result, batch = item
                    if tag is not None:
                        add_reply(tag=tag, result=result)
                    if batch is not None:
                        add_batch(batch)
                yield response
        finally:
            reading.cancel()

    async def _take_orders(self, requests: AsyncIterator[bytes], replies: _Replies) -> None:
        def respond(order: pb.Order, result: Result | None, batch: bytes | None) -> None:
            replies.put((order.tag, result, batch))
            if result is not None and order.command.id:
                kind = order.command.WhichOneof("kind") or "seed"
                log_result(kind, logged_id(order), order.player_id, result)

        gateway_id = ""
        try:
            async for data in requests:
                if len(replies) > _MAX_UNSENT_REPLIES:
                    raise unavailable("The link")
                request = pb.LinkRequest.FromString(data)
                for order in request.orders:
                    answer: Respond = partial(respond, order)
                    self._tables.submit(
                        order, _traced(order, answer) if order.traceparent else answer
                    )
                if request.HasField("beat"):
                    gateway_id = request.beat.gateway_id
                    self._beats.hear(request.beat)
                    if self._publisher.failing:
                        replies.put((None, None, None))
        finally:
            self._beats.part_with(gateway_id)

    async def read_table(self, request: pb.ReadTableRequest, _: Caller) -> pb.ReadTableResponse:
        check_table_id(request.table_id)
        batch = await self._picture(request.table_id, request.after_seq)
        update = batch.update
        update.time_ms = self._clock.now_ms()
        if not request.HasField("after_seq"):
            update.first_seq, update.snapshot = 1, True
            return pb.ReadTableResponse(batch=batch)
        after_seq, head = request.after_seq, update.last_seq
        if not 0 <= head - after_seq <= MAX_RESUME_EVENTS:
            message = (
                f"The table is at {head}, and can resume up to {MAX_RESUME_EVENTS:,} events back, "
                f"so not after {after_seq}; ask for a snapshot."
            )
            raise Refusal(
                errors_pb2.REASON_CANNOT_RESUME, message, limit=MAX_RESUME_EVENTS, field="after_seq"
            )
        update.first_seq = after_seq + 1
        if after_seq < head:
            tell(update, await self._reader.events(request.table_id, after_seq, head))
        return pb.ReadTableResponse(batch=batch)

    async def read_scores(self, request: pb.ReadScoresRequest, _: Caller) -> pb.ReadScoresResponse:
        check_table_id(request.table_id)
        state = await self._committed_state(request.table_id)
        return pb.ReadScoresResponse(scores=scores_for(state, request.player_id))

    async def get_heads(self, request: pb.GetHeadsRequest, _: Caller) -> pb.GetHeadsResponse:
        if len(request.table_ids) > MAX_HEADS:
            raise invalid("table_ids", f"Ask for at most {MAX_HEADS:,} tables.", MAX_HEADS)
        heads, elsewhere = {}, []
        for table_id in request.table_ids:
            if (owned := self._tables.owned(table_id)) and owned.committed_seq:
                heads[table_id] = owned.committed_seq
            elif is_id(table_id):
                elsewhere.append(table_id)
        if elsewhere:
            heads |= await self._reader.heads(elsewhere)
        return pb.GetHeadsResponse(heads=heads)

    async def get_seating_digests(
        self, request: pb.GetSeatingDigestsRequest, _: Caller
    ) -> pb.GetSeatingDigestsResponse:
        held = set(self._leases.held()).intersection(request.partitions)
        digests = self._seating.digests(held, request.after_id, request.last_id)
        return pb.GetSeatingDigestsResponse(table_ids=digests, digests=digests.values())

    async def read_reports(
        self, request: pb.ReadReportsRequest, _: Caller
    ) -> pb.ReadReportsResponse:
        return await self._reporter.read(request)

    async def get_leases(self, _request: pb.GetLeasesRequest, _: Caller) -> pb.GetLeasesResponse:
        return pb.GetLeasesResponse(addresses=await self._leases.owners())

    async def get_former_heads(
        self, request: pb.GetFormerHeadsRequest, _: Caller
    ) -> pb.GetFormerHeadsResponse:
        former, era_id = self._leases.former, self._leases.era.id
        if request.era_id == era_id:
            return pb.GetFormerHeadsResponse(
                heads=_as_protos(former.of_last_era), served=former.served_last_era
            )
        self._leases.drop_all()  # So that nothing is acknowledged beyond these.
        return pb.GetFormerHeadsResponse(heads=_as_protos(former.of_this_era), served=bool(era_id))

    async def _picture(self, table_id: str, least_seq: int) -> TableBatch:
        owned = self._tables.owned(table_id)
        if owned is not None and owned.committed_seq >= max(least_seq, 1):
            return owned.committed_picture()
        state = await self._committed_state(table_id)
        picture = picture_of(state)
        picture.MergeFromString(sealed_cards_of(state))
        return picture

    async def _committed_state(self, table_id: str) -> TableState:
        try:
            stored = await self._reader.load(table_id)
        except BrokenLog:
            raise unavailable("The table") from None
        if stored is None:
            raise table_not_found()
        return stored.state


def _traced(order: pb.Order, respond: Respond) -> Respond:
    kind = order.command.WhichOneof("kind") or ("ruling" if order.HasField("ruling") else "seed")
    traced = tracing.begin(f"table {kind}", order.traceparent, table=order.command.table_id)
    if traced is None:
        return respond
    order.traceparent = traced.traceparent

    def end_and_respond(result: Result | None, batch: bytes | None) -> None:
        traced.end(result.error if result else None)
        respond(result, batch)

    return end_and_respond


def _as_protos(heads: Mapping[str, Head]) -> dict[str, pb.Head]:
    return {table_id: pb.Head(**head._asdict()) for table_id, head in heads.items()}
