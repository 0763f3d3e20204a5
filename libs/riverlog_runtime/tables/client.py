"""The one way to reach tables: commands go to the owning replica, over one stream per replica.

A command is safe to repeat, so when a stream breaks or a table moves it is simply sent again, until
it is answered or its time is up. A gateway also beats on each stream, as no player's clock may run
out while it hangs, or is cut off from their table.
"""

import asyncio
import itertools
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import grpc

from riverlog.errors import Refusal, unavailable
from riverlog.ids import PARTITIONS, partition_of
from riverlog.internal.v1 import dealer_pb2 as pb
from riverlog.internal.v1.dealer_pb2_grpc import DealerServiceStub
from riverlog.status import refusal_of
from riverlog.v1.events_pb2 import Directive, TableOpened
from riverlog.v1.lobby_pb2 import Score
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import Command, Result
from riverlog_runtime.nats.bus import CUT_OFF_SUBJECT
from riverlog_runtime.process import tracing
from riverlog_runtime.process.batch_queue import BatchQueue
from riverlog_runtime.process.host import Host
from riverlog_runtime.rpc.channels import CALL_TIMEOUT_S

ANSWER_TIMEOUT_S = 10.0
MAX_UNANSWERED = 10_000
"""Beyond this only actions in turn are taken, up to twice as many."""
MAX_HEADS = 1_000
BEAT_S = 0.2
LATE_S = 1.0
"""A delay of ours that is this long is an outage, and players' clocks start afresh after it."""

_ORDERS_PER_MESSAGE = 500
_HEADS_PER_CALL = 250
"""Few enough that neither end keeps an action waiting for a millisecond."""
_MAX_CUT_OFF_PER_BEAT = 1_000
_TICK_S = 0.1
_LEASES_MAX_AGE_S = 2.0
_SUSPECT_S = 0.5
"""An owner that is silent for this long may have been replaced, without its stream breaking."""
_NAME = "The table service"


@dataclass(slots=True)
class _Pending:
    order: pb.Order
    answer: Callable[[Result], None]
    given_at: float
    link: "_Link | None" = None
    """Where it waits for its reply; None while it waits to be sent."""


class _Link:
    def __init__(self, channel: grpc.aio.Channel) -> None:
        self.channel = channel
        self.stub = DealerServiceStub(channel)
        self.outbox: BatchQueue[pb.Order | pb.Beat] = BatchQueue()
        self.task: asyncio.Task[None] | None = None

    def end(self) -> None:
        """Its listener then takes it out of use, and only after that closes its channel."""
        if self.task:
            self.task.cancel()

    async def write(self, call: "grpc.aio.StreamStreamCall[pb.LinkRequest, Any]") -> None:
        # The reader learns why a call has ended.
        with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
            while True:
                request = pb.LinkRequest()
                for item in await self.outbox.take(_ORDERS_PER_MESSAGE):
                    if isinstance(item, pb.Order):
                        request.orders.append(item)
                    else:
                        request.beat.MergeFrom(item)
                await call.write(request)


class TableClient:
    def __init__(self, addresses: str, host: Host, receive_batch: Callable[[bytes], None]) -> None:
        """`addresses` names any replicas, with commas between; they tell where the rest are.

        `receive_batch` gets the `TableBatch` that a command caused, just before its answer.
        """
        self._receive_batch = receive_batch
        self._clock = host.clock
        self._entropy = host.entropy
        self._open_channel = host.open_channel
        self._metadata = host.credential.metadata()
        self._seeds = [DealerServiceStub(host.channel(a.strip())) for a in addresses.split(",")]
        self._owners: Sequence[str] = [""] * PARTITIONS
        self._leases_read_at = float("-inf")
        self._leases_in_doubt = False
        self._links: dict[str, _Link] = {}
        self._pending: dict[int, _Pending] = {}
        self._tags = itertools.count(1)
        self._bus = host.bus
        self._reading_since: dict[object, tuple[Sequence[str], float]] = {}
        self._late: set[str] = set()
        self._unpublished_at = float("-inf")
        host.spawn(self._keep_links)
        host.spawn(self._keep_orders)

    @property
    def ready(self) -> bool:
        """Whether every table has an owner that this client is linked to."""
        return all(address in self._links for address in set(self._owners))

    @property
    def publishing_fails(self) -> bool:
        """Whether a replica has just told this gateway that it cannot publish."""
        return self._clock.monotonic_s() - self._unpublished_at < LATE_S

    def note_late(self, table_id: str) -> None:
        """Players have been told of this table late, or not at all."""
        if len(self._late) < MAX_UNANSWERED:
            self._late.add(table_id)

    async def beat(self, reach: Callable[[], pb.Beat | None]) -> None:
        """For a gateway. `reach` says which services it lacks, or None until it is ready."""
        gateway_id = self._entropy(8).hex()
        while True:
            await asyncio.sleep(BEAT_S)
            if (reached := reach()) is None:
                continue
            cut_off = self._take_cut_off()
            for start in range(0, len(cut_off) or 1, _MAX_CUT_OFF_PER_BEAT):
                some = cut_off[start : start + _MAX_CUT_OFF_PER_BEAT]
                beat = pb.Beat(gateway_id=gateway_id, cut_off_table_ids=some)
                beat.MergeFrom(reached)
                for link in self._links.values():
                    link.outbox.put(beat)
                if some:  # The stream to their owner may be just what is broken.
                    await self._bus.announce(CUT_OFF_SUBJECT, beat.SerializeToString())

    def submit(
        self,
        player_id: str,
        command: Command,
        answer: Callable[[Result], None],
        traceparent: str = "",
    ) -> None:
        """Send a command. `answer` is called exactly once, with a refusal if nothing else."""
        self._submit(
            pb.Order(player_id=player_id, command=command, traceparent=traceparent), answer
        )

    async def send(
        self,
        player_id: str,
        command: Command,
        open_table: TableOpened | None = None,
        request_id: str = "",
        instance: int | None = None,
    ) -> int:
        """Send a command, and return its sequence number or raise its `Refusal`."""
        order = pb.Order(
            player_id=player_id, command=command, request_id=request_id, instance=instance
        )
        if open_table is not None:
            plain = not open_table.settings.HasField("options")
            (order.open if plain else order.open_with_options).CopyFrom(open_table)
        return await self._send(order)

    async def open_standing(self, table_id: str, opened: TableOpened) -> None:
        """Does nothing if it is open already. Raises `Refusal`."""
        command = Command(table_id=table_id)
        await self._send(pb.Order(command=command, open_with_options=opened, ruling=pb.Ruling()))

    async def rule(self, operator_id: str, table_id: str, ruling: pb.Ruling) -> None:
        """Raises `Refusal`."""
        await self._send(
            pb.Order(player_id=operator_id, command=Command(table_id=table_id), ruling=ruling)
        )

    async def direct(self, table_id: str, directives: Sequence[Directive], instance: int) -> None:
        """For a tournament, whose log is in that instance of the database. Raises `Refusal`."""
        ruling = pb.Ruling(directives=pb.Directives(directives=directives))
        await self._send(
            pb.Order(command=Command(table_id=table_id), ruling=ruling, instance=instance)
        )

    async def reports(
        self, after_seqs: Mapping[str, int], instance: int
    ) -> list[tuple[list[str], pb.ReadReportsResponse | None]]:
        """The tables that each owner was asked about, with its answer if it gave one."""
        by_owner: dict[str, list[str]] = {}
        for table_id in after_seqs:
            by_owner.setdefault(self._owners[partition_of(table_id)], []).append(table_id)

        async def ask(owner: str, table_ids: list[str]) -> pb.ReadReportsResponse | None:
            asked = {table_id: after_seqs[table_id] for table_id in table_ids}
            request = pb.ReadReportsRequest(after_seqs=asked, instance=instance)
            if (link := self._links.get(owner)) is None:
                return None
            call = link.stub.ReadReports(request, metadata=self._metadata, timeout=CALL_TIMEOUT_S)
            return await call

        shares = [
            (owner, table_ids[start : start + MAX_HEADS])
            for owner, table_ids in by_owner.items()
            for start in range(0, len(table_ids), MAX_HEADS)
        ]
        answers = await asyncio.gather(*(ask(*share) for share in shares), return_exceptions=True)
        return [
            (table_ids, None if isinstance(answer, BaseException) else answer)
            for (_, table_ids), answer in zip(shares, answers, strict=True)
        ]

    async def read(self, table_id: str, after_seq: int | None = None) -> TableBatch:
        """The table now, with what happened after `after_seq`, or as a snapshot."""
        self._reading_since[key := object()] = (table_id,), self._clock.monotonic_s()
        try:
            request = pb.ReadTableRequest(table_id=table_id, after_seq=after_seq)
            answer: pb.ReadTableResponse = await self._ask_any("ReadTable", request)
            return answer.batch
        except Refusal as refusal:
            if refusal.error.retryable:
                self.note_late(table_id)
            raise
        finally:
            del self._reading_since[key]

    async def scores(self, table_id: str, player_id: str) -> list[Score]:
        """Of a private table, if the player may see them."""
        request = pb.ReadScoresRequest(table_id=table_id, player_id=player_id)
        return list((await self._ask_any("ReadScores", request)).scores)

    async def _ask_any(
        self, method: str, request: pb.ReadTableRequest | pb.ReadScoresRequest
    ) -> Any:
        """The table's owner is asked first."""
        owner = self._links.get(self._owners[partition_of(request.table_id)])
        refusal = unavailable(_NAME)
        for stub in ([owner.stub] if owner else []) + self._seeds:
            try:
                call = getattr(stub, method)
                return await call(request, metadata=self._metadata, timeout=CALL_TIMEOUT_S)
            except grpc.aio.AioRpcError as failure:
                refusal = refusal_of(failure, _NAME)
                if not refusal.error.retryable:
                    break
            except asyncio.CancelledError:
                # gRPC also says this of a call whose channel was closed, as an ended link's is.
                if (task := asyncio.current_task()) and task.cancelling():
                    raise
        raise refusal

    async def heads(self, table_ids: Sequence[str]) -> dict[str, int]:
        """The last committed sequence number of each table that exists."""
        # Until the answer comes, a lost message goes unnoticed, so these tables are cut off too.
        self._reading_since[key := object()] = table_ids, self._clock.monotonic_s()
        try:
            return await self._heads(table_ids)
        finally:
            del self._reading_since[key]

    async def _heads(self, table_ids: Sequence[str]) -> dict[str, int]:
        heads: dict[str, int] = {}
        for start in range(0, len(table_ids), _HEADS_PER_CALL):
            request = pb.GetHeadsRequest(table_ids=table_ids[start : start + _HEADS_PER_CALL])
            for stub in self._seeds:
                with suppress(grpc.aio.AioRpcError):
                    call = stub.GetHeads(request, metadata=self._metadata, timeout=CALL_TIMEOUT_S)
                    heads.update((await call).heads)
                    break
            else:
                raise unavailable(_NAME)
        return heads

    async def seating_digests(
        self, partitions: Sequence[int], after_id: str, last_id: str
    ) -> dict[str, bytes]:
        """Of the open tables in that range of ids, but for those whose owner does not answer."""
        request = pb.GetSeatingDigestsRequest(
            partitions=partitions, after_id=after_id, last_id=last_id
        )
        owners = {self._owners[partition] for partition in partitions}
        calls = [
            link.stub.GetSeatingDigests(request, metadata=self._metadata, timeout=LATE_S)
            for address, link in self._links.items()
            if address in owners
        ]
        digests: dict[str, bytes] = {}
        for answer in await asyncio.gather(*calls, return_exceptions=True):
            if not isinstance(answer, BaseException):
                digests.update(zip(answer.table_ids, answer.digests, strict=True))
        return digests

    def _take_cut_off(self) -> list[str]:
        long_ago, cut_off, self._late = self._clock.monotonic_s() - LATE_S, self._late, set()
        for table_ids, since in self._reading_since.values():
            if since < long_ago:
                cut_off.update(table_ids)
        for pending in self._pending.values():
            if pending.given_at >= long_ago:
                break
            command = pending.order.command
            # A buy-in that has reached its table waits for the wallet, and its seat is kept.
            if pending.link is None or command.WhichOneof("kind") not in ("take_seat", "top_up"):
                cut_off.add(command.table_id)
        return sorted(cut_off)

    def _submit(self, order: pb.Order, answer: Callable[[Result], None]) -> None:
        waiting = len(self._pending)
        if waiting >= MAX_UNANSWERED and (
            waiting >= 2 * MAX_UNANSWERED or not order.command.HasField("act")
        ):
            self.note_late(order.command.table_id)
            answer(_unanswered(order.command))
            return
        order.tag = tag = next(self._tags)
        self._pending[tag] = pending = _Pending(order, answer, self._clock.monotonic_s())
        self._route(pending)

    async def _send(self, order: pb.Order) -> int:
        answered: asyncio.Future[Result] = asyncio.Future()
        order.traceparent = tracing.current()
        self._submit(order, answered.set_result)
        result = await asyncio.shield(answered)
        if result.HasField("error"):
            raise Refusal.from_error(result.error)
        return result.seq

    def _route(self, pending: _Pending) -> None:
        owner = self._owners[partition_of(pending.order.command.table_id)]
        pending.link = self._links.get(owner)
        if pending.link is None:
            self._leases_in_doubt = True
        else:
            pending.link.outbox.put(pending.order)

    async def _keep_orders(self) -> None:
        while True:
            await asyncio.sleep(_TICK_S)
            now = self._clock.monotonic_s()
            for tag, pending in list(self._pending.items()):
                if pending.given_at + ANSWER_TIMEOUT_S <= now:
                    self._pending.pop(tag).answer(_unanswered(pending.order.command))
                elif pending.link is None:
                    self._route(pending)

    async def _keep_links(self) -> None:
        """Keep a stream open to every owner, so that a replica can tell when we are gone."""
        try:
            while True:
                if self._leases_are_due():
                    await self._read_leases()
                await asyncio.sleep(_TICK_S)
        finally:
            for link in self._links.values():
                link.end()

    def _leases_are_due(self) -> bool:
        now = self._clock.monotonic_s()
        oldest = next(iter(self._pending.values()), None)
        is_waiting = oldest is not None and now - oldest.given_at >= _SUSPECT_S
        max_age_s = _SUSPECT_S if is_waiting else _LEASES_MAX_AGE_S
        return self._leases_in_doubt or now - self._leases_read_at >= max_age_s or not self.ready

    async def _read_leases(self) -> None:
        # The next attempt starts elsewhere, in case this replica hangs.
        self._seeds.append(self._seeds.pop(0))
        for stub in self._seeds:
            with suppress(grpc.aio.AioRpcError):
                call = stub.GetLeases(pb.GetLeasesRequest(), metadata=self._metadata, timeout=1)
                self._owners = list((await call).addresses)
                self._leases_read_at, self._leases_in_doubt = self._clock.monotonic_s(), False
                break
        else:
            return
        owners = set(self._owners) - {""}
        for address in sorted(owners - set(self._links)):
            link = self._links[address] = _Link(self._open_channel(address))
            link.task = asyncio.create_task(self._listen(address, link))
        for address in sorted(set(self._links) - owners):
            self._links[address].end()
        for pending in self._pending.values():
            if pending.link is None:
                self._route(pending)

    async def _listen(self, address: str, link: _Link) -> None:
        call = link.stub.Link(metadata=self._metadata)
        # Given an iterator of requests, gRPC would leave its task waiting after the call fails.
        writer = asyncio.create_task(link.write(call))
        try:
            with suppress(grpc.aio.AioRpcError):
                async for response in call:
                    self._receive(response)
        finally:
            writer.cancel()
            del self._links[address]
            for pending in self._pending.values():
                if pending.link is link:
                    pending.link = None
            await link.channel.close()

    def _receive(self, response: pb.LinkResponse) -> None:
        if response.cannot_publish:
            self._unpublished_at = self._clock.monotonic_s()
        for batch in response.batches:
            self._receive_batch(batch)
        for reply in response.replies:
            if (tag := reply.tag) not in self._pending:
                continue
            if reply.HasField("result"):
                self._pending.pop(tag).answer(reply.result)
            else:
                self._pending[tag].link = None
                self._leases_in_doubt = True


def _unanswered(command: Command) -> Result:
    error = unavailable("The table").error
    return Result(command_id=command.id, table_id=command.table_id, error=error)
