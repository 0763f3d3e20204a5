"""The floor's table service: number each action, commit in groups, answer and publish."""

import asyncio
import os
import sys
from collections import Counter
from collections.abc import AsyncIterator
from typing import Any

import grpc
import nats
import psycopg
import uvloop

from bench.floor.updates import draw
from riverlog.internal.v1 import dealer_pb2 as pb
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import Result
from riverlog_runtime.nats.bus import ALL_TABLES, TABLE_STREAM, table_subject
from riverlog_runtime.process.batch_queue import BatchQueue

_CREATE = """
    CREATE TABLE events (table_id text, seq bigint, payload bytea, PRIMARY KEY (table_id, seq))
"""
_APPEND = "INSERT INTO events SELECT * FROM unnest(%b::text[], %b::bigint[], %b::bytea[])"


class Tables:
    def __init__(self) -> None:
        self._seqs: Counter[str] = Counter()
        self._orders: BatchQueue[pb.Order] = BatchQueue()
        self._committed: BatchQueue[pb.LinkResponse] = BatchQueue()
        self._unpublished: BatchQueue[tuple[str, bytes]] = BatchQueue()

    async def link(self, requests: AsyncIterator[bytes], context: Any) -> None:
        async def answer() -> None:
            while True:
                responses = await self._committed.take()
                await context.write(b"".join(each.SerializeToString() for each in responses))

        answering = asyncio.create_task(answer())
        async for data in requests:
            for order in pb.LinkRequest.FromString(data).orders:
                self._orders.put(order)
        answering.cancel()

    async def commit(self, connection: psycopg.AsyncConnection[Any]) -> None:
        while True:
            response, rows = pb.LinkResponse(), []
            for order in await self._orders.take():
                command, table_id = order.command, order.command.table_id
                self._seqs[table_id] = seq = self._seqs[table_id] + 1
                rows.append((table_id, seq, order.SerializeToString()))
                batch = TableBatch()
                draw(batch.update, table_id, seq)
                response.batches.append(batch.SerializeToString())
                result = Result(command_id=command.id, table_id=table_id, seq=seq)
                response.replies.add(tag=order.tag, result=result)
            await connection.execute(_APPEND, list(map(list, zip(*rows, strict=True))))
            self._committed.put(response)
            for row, data in zip(rows, response.batches, strict=True):
                self._unpublished.put((table_subject(row[0]), data))

    async def publish(self, jetstream: nats.js.JetStreamContext) -> None:
        while True:
            messages = await self._unpublished.take()
            await asyncio.wait([await jetstream.publish_async(*each) for each in messages])


async def main(address: str) -> None:
    connection = await psycopg.AsyncConnection.connect(os.environ["POSTGRES_DSN"], autocommit=True)
    await connection.execute(_CREATE)
    jetstream = (await nats.connect(os.environ["NATS_URL"])).jetstream()
    await jetstream.add_stream(name=TABLE_STREAM, subjects=[ALL_TABLES])
    tables, server = Tables(), grpc.aio.server()
    handlers: dict[str, Any] = {"Link": grpc.stream_stream_rpc_method_handler(tables.link)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("floor", handlers)])
    server.add_insecure_port(address)
    await server.start()
    await asyncio.gather(tables.commit(connection), tables.publish(jetstream))


if __name__ == "__main__":
    uvloop.run(main(sys.argv[1]))
