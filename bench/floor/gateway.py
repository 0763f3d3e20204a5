"""The floor's gateway: pass actions on in batches, and give each viewer one frame for each."""

import asyncio
import itertools
import os
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial
from typing import Any

import grpc
import uvicorn
import uvloop
from starlette.responses import Response as NoPage
from uvicorn.server import ServerState
from websockets.http11 import Request, Response

from bench.floor.updates import OWN_PARTS, draw
from bench.load.connections import open_channel
from riverlog.internal.v1 import dealer_pb2 as pb
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import PlayRequest, PlayResponse
from riverlog.v1.view_pb2 import Update
from riverlog_gateway.http.websocket import WebSocket, WriteRounds
from riverlog_gateway.watch.wire import as_update
from riverlog_runtime.nats.bus import ALL_TABLES
from riverlog_runtime.nats.client import DirectClient
from riverlog_runtime.process.batch_queue import BatchQueue
from riverlog_runtime.process.garbage_collector import calm_collector

Put = Callable[[bytes], None]
"""Adds a part to a player's next frame."""


class Gateway:
    def __init__(self) -> None:
        self._orders: BatchQueue[pb.Order] = BatchQueue()
        self._tags = itertools.count()
        self._askers: dict[int, Put] = {}
        self._viewers: dict[str, list[tuple[Put, bytes]]] = defaultdict(list)
        self._seqs: dict[str, int] = defaultdict(int)

    async def over_grpc(self, requests: AsyncIterator[bytes], context: Any) -> None:
        outbox: BatchQueue[bytes] = BatchQueue()

        async def keep_writing() -> None:
            with suppress(OSError):
                while True:
                    await context.write(b"".join(await outbox.take()))

        writing = asyncio.create_task(keep_writing())
        try:
            self.seat(await anext(requests), await anext(requests), outbox.put)
            async for data in requests:
                self.order(data, outbox.put)
        finally:
            writing.cancel()

    async def link(self, address: str) -> None:
        link: grpc.aio.StreamStreamMultiCallable[bytes, bytes]
        link = open_channel(address).stream_stream("/floor/Link")
        call = link(wait_for_ready=True)

        async def write() -> None:
            while True:
                orders = await self._orders.take()
                await call.write(pb.LinkRequest(orders=orders).SerializeToString())

        writing = asyncio.create_task(write())
        async for data in call:
            response = pb.LinkResponse.FromString(data)
            for batch in response.batches:
                self.show(batch)
            for reply in response.replies:
                answer = PlayResponse(results=[reply.result])
                self._askers.pop(reply.tag)(answer.SerializeToString())
        writing.cancel()

    def show(self, data: bytes) -> None:
        """A batch comes both with its answer and from NATS, and the first counts."""
        update = TableBatch.FromString(data).update
        if update.last_seq > self._seqs[update.table_id]:
            self._seqs[update.table_id] = update.last_seq
            public = update.SerializeToString()
            for put, own in self._viewers[update.table_id]:
                put(as_update(public, own))

    def seat(self, token: bytes, watch: bytes, put: Put) -> None:
        """With a player's first two messages."""
        own = OWN_PARTS[int(PlayRequest.FromString(token).token)]
        table_id = PlayRequest.FromString(watch).watch.table_id
        self._viewers[table_id].append((put, own))
        draw(snapshot := Update(), table_id, 0)
        snapshot.snapshot = True
        put(as_update(snapshot.SerializeToString(), own))

    def order(self, data: bytes, put: Put) -> None:
        self._askers[tag := next(self._tags)] = put
        self._orders.put(pb.Order(tag=tag, command=PlayRequest.FromString(data).command))


class Socket(WebSocket):
    def __init__(
        self, gateway: Gateway, rounds: WriteRounds, server_state: ServerState, **_: object
    ) -> None:
        super().__init__(server_state)
        self._gateway = gateway
        self._rounds = rounds
        self._first_messages: list[bytes] = []
        self._parts: list[bytes] = []

    def answer(self, _: Request, acceptance: Response) -> Response:
        acceptance.headers["Sec-WebSocket-Protocol"] = "riverlog.proto"
        return acceptance

    def opened(self, _request: Request, _peer: str) -> None:
        pass

    def receive(self, message: Any) -> None:
        if len(self._first_messages) == 2:
            self._gateway.order(message, self._put)
            return
        self._first_messages.append(message)
        if len(self._first_messages) == 2:
            self._gateway.seat(self._first_messages[0], message, self._put)

    def write(self) -> None:
        if self.writable and self._parts:
            self.send(b"".join(self._parts))
            self._parts.clear()

    def closed(self) -> None:
        pass

    def _put(self, part: bytes) -> None:
        if not self._parts:
            self._rounds.add(self.write)
        self._parts.append(part)


async def main(link_address: str, grpc_address: str, http_address: str) -> None:
    gateway, server = Gateway(), grpc.aio.server()
    await (bus := DirectClient()).connect(os.environ["NATS_URL"])
    bus.listen(ALL_TABLES, gateway.show)
    handlers: dict[str, Any] = {"Play": grpc.stream_stream_rpc_method_handler(gateway.over_grpc)}
    service = grpc.method_handlers_generic_handler("riverlog.v1.TableService", handlers)
    server.add_generic_rpc_handlers([service])
    server.add_insecure_port(grpc_address)
    await server.start()
    host, _, port = http_address.rpartition(":")
    config = uvicorn.Config(
        NoPage(status_code=404),
        host,
        int(port),
        interface="asgi3",
        lifespan="off",
        ws=partial(Socket, gateway, WriteRounds()),  # type: ignore[arg-type]
        log_level="error",
    )
    linking = asyncio.create_task(gateway.link(link_address))
    calm_collector()
    await uvicorn.Server(config).serve()
    linking.cancel()


if __name__ == "__main__":
    uvloop.run(main(*sys.argv[1:]))
