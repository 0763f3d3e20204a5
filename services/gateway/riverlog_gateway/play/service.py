"""The public `TableService`. Its handlers know nothing of the transport.

A WebSocket needs no task, and so drives its `PlayStream` without `play`.
"""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import contextmanager

from riverlog.errors import Refusal
from riverlog.ids import check_table_id
from riverlog.v1 import errors_pb2
from riverlog.v1 import table_pb2 as pb
from riverlog_gateway.auth.refusal_log import Noted
from riverlog_gateway.play.stream import PlayServices, PlayStream
from riverlog_gateway.watch.send_queue import SendQueue
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.methods import as_refusal


class TableService:
    def __init__(self, services: PlayServices) -> None:
        self._services = services

    async def play(
        self, requests: AsyncIterator[bytes], caller: Caller
    ) -> AsyncGenerator[bytes, None]:
        with self._new_queue() as queue:
            stream = PlayStream(self._services, caller, queue)
            try:
                reading = self._services.tasks.start(_read(requests, stream, queue))
                queue.gone.add_done_callback(lambda _: reading.cancel())
                while frame := await queue.take():
                    yield frame
            finally:
                stream.release()

    async def watch(self, request: pb.WatchRequest, caller: Caller) -> AsyncGenerator[bytes, None]:
        check_table_id(request.table_id)
        streams = self._services.streams
        with self._new_queue() as queue, streams.open(caller, queue.end, playing=True):

            def end(refusal: Refusal) -> None:
                queue.end(None if refusal.reason == errors_pb2.REASON_TABLE_CLOSED else refusal)

            def close(_: object) -> None:
                table_ids = [request.table_id]
                self._services.refusals.note_end(
                    "Watch", caller.player_id, table_ids, queue.refusal
                )
                watch.stop()

            watch = self._services.starter.start(caller.player_id, request, queue, end)
            queue.gone.add_done_callback(close)
            while frame := await queue.take():
                yield frame

    async def get_table(self, request: pb.GetTableRequest, caller: Caller) -> bytes:
        table_id, code = request.table_id, request.invitation_code
        try:
            return await self._services.starter.snapshot(table_id, caller.player_id, code)
        except Refusal as refusal:
            self._services.refusals.note(
                refusal.error, caller.player_id, table_id, method="GetTable"
            )
            raise Noted.from_error(refusal.error) from None

    async def send_command(
        self, request: pb.SendCommandRequest, caller: Caller
    ) -> pb.SendCommandResponse:
        answered: asyncio.Future[pb.Result] = asyncio.Future()
        self._services.commands.submit(caller, request.command, answered.set_result)
        result = await asyncio.shield(answered)
        if result.HasField("error"):
            raise Noted.from_error(result.error)
        return pb.SendCommandResponse(seq=result.seq)

    @contextmanager
    def _new_queue(self) -> Iterator[SendQueue]:
        queue = self._services.new_queue()
        try:
            yield queue
        except Refusal as refusal:
            if refusal is queue.refusal:
                raise Noted.from_error(refusal.error) from None
            raise
        finally:
            queue.end()


async def _read(requests: AsyncIterator[bytes], stream: PlayStream, queue: SendQueue) -> None:
    try:
        async for data in requests:
            stream.take(data)
        stream.take_end()
    except Exception as failure:
        queue.end(as_refusal(failure, method="Play"))
