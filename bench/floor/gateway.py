"""The floor's gateway: pass actions on in batches, and give each viewer one frame for each."""

import asyncio
import itertools
import os
import sys
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Any

import grpc
import nats
import uvicorn
import uvloop
from nats.aio.msg import Msg
from starlette.types import Receive, Scope, Send

from bench.floor.updates import OWN_PARTS, draw
from bench.load.connections import open_channel
from riverlog.internal.v1 import dealer_pb2 as pb
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import PlayRequest, PlayResponse
from riverlog.v1.view_pb2 import Update
from riverlog_gateway.http.port import PING_INTERVAL_S
from riverlog_gateway.watch.update_builder import as_first_field
from riverlog_runtime.nats.bus import ALL_TABLES
from riverlog_runtime.process.batch_queue import BatchQueue
from riverlog_runtime.process.garbage_collector import calm_collector


class Gateway:
    def __init__(self) -> None:
        self._orders: BatchQueue[pb.Order] = BatchQueue()
        self._tags = itertools.count()
        self._askers: dict[int, BatchQueue[bytes]] = {}
        self._viewers: dict[str, list[tuple[BatchQueue[bytes], bytes]]] = defaultdict(list)
        self._seqs: dict[str, int] = defaultdict(int)

    async def over_grpc(self, requests: AsyncIterator[bytes], context: Any) -> None:
        await self._play(requests, context.write)

    async def over_websocket(self, _scope: Scope, receive: Receive, send: Send) -> None:
        async def requests() -> AsyncIterator[bytes]:
            while (event := await receive())["type"] == "websocket.receive":
                yield event["bytes"]

        await receive()
        await send({"type": "websocket.accept", "subprotocol": "riverlog.proto"})
        await self._play(requests(), lambda frame: send({"type": "websocket.send", "bytes": frame}))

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
                self._show(batch)
            for reply in response.replies:
                answer = PlayResponse(results=[reply.result])
                self._askers.pop(reply.tag).put(answer.SerializeToString())
        writing.cancel()

    async def hear(self, message: Msg) -> None:
        self._show(message.data)

    def _show(self, data: bytes) -> None:
        """A batch comes both with its answer and from NATS, and the first counts."""
        update = TableBatch.FromString(data).update
        if update.last_seq > self._seqs[update.table_id]:
            self._seqs[update.table_id] = update.last_seq
            public = update.SerializeToString()
            for outbox, own in self._viewers[update.table_id]:
                outbox.put(as_first_field(public + own))

    async def _play(
        self, requests: AsyncIterator[bytes], write: Callable[[bytes], Awaitable[None]]
    ) -> None:
        outbox: BatchQueue[bytes] = BatchQueue()

        async def keep_writing() -> None:
            with suppress(OSError):
                while True:
                    await write(b"".join(await outbox.take()))

        writing = asyncio.create_task(keep_writing())
        try:
            own = OWN_PARTS[int(PlayRequest.FromString(await anext(requests)).token)]
            table_id = PlayRequest.FromString(await anext(requests)).watch.table_id
            self._viewers[table_id].append((outbox, own))
            draw(snapshot := Update(), table_id, 0)
            snapshot.snapshot = True
            outbox.put(as_first_field(snapshot.SerializeToString() + own))
            async for data in requests:
                self._askers[tag := next(self._tags)] = outbox
                self._orders.put(pb.Order(tag=tag, command=PlayRequest.FromString(data).command))
        finally:
            writing.cancel()


async def main(link_address: str, grpc_address: str, http_address: str) -> None:
    gateway, server = Gateway(), grpc.aio.server()
    await (await nats.connect(os.environ["NATS_URL"])).subscribe(ALL_TABLES, cb=gateway.hear)
    handlers: dict[str, Any] = {"Play": grpc.stream_stream_rpc_method_handler(gateway.over_grpc)}
    service = grpc.method_handlers_generic_handler("riverlog.v1.TableService", handlers)
    server.add_generic_rpc_handlers([service])
    server.add_insecure_port(grpc_address)
    await server.start()
    host, _, port = http_address.rpartition(":")
    config = uvicorn.Config(
        gateway.over_websocket,
        host,
        int(port),
        interface="asgi3",
        lifespan="off",
        ws="websockets-sansio",
        ws_per_message_deflate=False,
        ws_ping_interval=PING_INTERVAL_S,
        log_level="error",
    )
    linking = asyncio.create_task(gateway.link(link_address))
    calm_collector()
    await uvicorn.Server(config).serve()
    linking.cancel()


if __name__ == "__main__":
    uvloop.run(main(*sys.argv[1:]))
