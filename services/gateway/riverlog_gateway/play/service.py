"""The public `TableService`. Its handlers know nothing of the transport."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager

from riverlog.errors import Refusal
from riverlog.ids import check_table_id
from riverlog.v1 import errors_pb2
from riverlog.v1 import table_pb2 as pb
from riverlog_gateway.auth.refusal_log import Noted
from riverlog_gateway.auth.streams import StreamPermit
from riverlog_gateway.play.stream import PlayServices, PlayStream, Requests
from riverlog_gateway.watch.send_queue import SendQueue
from riverlog_runtime.rpc.callers import Caller


class TableService:
    def __init__(self, services: PlayServices) -> None:
        self._services = services

    async def play(self, requests: Requests, caller: Caller) -> AsyncGenerator[bytes, None]:
        with self._open(caller) as (permit, queue):
            stream = PlayStream(self._services, permit, queue)
            reading = self._services.tasks.start(stream.read(requests))

            def close(_: object) -> None:
                player_id = permit.caller.player_id
                self._services.refusals.note_end("Play", player_id, stream.watches, queue.refusal)
                reading.cancel()
                stream.close()

            queue.gone.add_done_callback(close)
            while frame := await queue.take():
                yield frame

    async def watch(self, request: pb.WatchRequest, caller: Caller) -> AsyncGenerator[bytes, None]:
        check_table_id(request.table_id)
        with self._open(caller) as (_, queue):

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
    def _open(self, caller: Caller) -> Iterator[tuple[StreamPermit, SendQueue]]:
        settings = self._services.settings
        queue = SendQueue(settings.max_backlog_bytes, settings.heartbeat_s, self._services.clock)
        try:
            with self._services.streams.open(caller, queue.end, playing=True) as permit:
                yield permit, queue
        except Refusal as refusal:
            if refusal is queue.refusal:
                raise Noted.from_error(refusal.error) from None
            raise
        finally:
            queue.end()
