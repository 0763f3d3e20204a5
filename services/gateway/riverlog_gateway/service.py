"""The public `TableService`. Its handlers know nothing of the transport."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager

from riverlog.errors import Refusal
from riverlog.ids import check_table_id
from riverlog.v1 import errors_pb2
from riverlog.v1 import table_pb2 as pb
from riverlog_gateway import errands
from riverlog_gateway.outlet import Outlet
from riverlog_gateway.play import House, PlayStream, Requests
from riverlog_gateway.refusals import Noted
from riverlog_gateway.streams import Ticket
from riverlog_gateway.watch import Watch
from riverlog_runtime.rpc.callers import Caller


class TableService:
    def __init__(self, house: House) -> None:
        self._house = house

    async def play(self, requests: Requests, caller: Caller) -> AsyncGenerator[bytes, None]:
        with self._open(caller) as (ticket, outlet):
            stream = PlayStream(self._house, ticket, outlet)
            reading = errands.start(stream.read(requests))

            def close(_: object) -> None:
                player_id = ticket.caller.player_id
                self._house.refusals.note_end("Play", player_id, stream.watches, outlet.refusal)
                reading.cancel()
                stream.close()

            outlet.gone.add_done_callback(close)
            while frame := await outlet.take():
                yield frame

    async def watch(self, request: pb.WatchRequest, caller: Caller) -> AsyncGenerator[bytes, None]:
        check_table_id(request.table_id)
        with self._open(caller) as (_, outlet):

            def end(refusal: Refusal) -> None:
                outlet.end(None if refusal.reason == errors_pb2.REASON_TABLE_CLOSED else refusal)

            def close(_: object) -> None:
                table_ids = [request.table_id]
                self._house.refusals.note_end("Watch", caller.player_id, table_ids, outlet.refusal)
                watch.stop()

            watch = Watch(caller.player_id, outlet, end)
            self._house.gallery.start(watch, request)
            outlet.gone.add_done_callback(close)
            while frame := await outlet.take():
                yield frame

    async def get_table(self, request: pb.GetTableRequest, caller: Caller) -> bytes:
        table_id, code = request.table_id, request.invitation_code
        try:
            return await self._house.gallery.look(table_id, caller.player_id, code)
        except Refusal as refusal:
            self._house.refusals.note(refusal.error, caller.player_id, table_id, method="GetTable")
            raise Noted.from_error(refusal.error) from None

    async def send_command(
        self, request: pb.SendCommandRequest, caller: Caller
    ) -> pb.SendCommandResponse:
        answered: asyncio.Future[pb.Result] = asyncio.Future()
        self._house.commands.submit(caller, request.command, answered.set_result)
        result = await asyncio.shield(answered)
        if result.HasField("error"):
            raise Noted.from_error(result.error)
        return pb.SendCommandResponse(seq=result.seq)

    @contextmanager
    def _open(self, caller: Caller) -> Iterator[tuple[Ticket, Outlet]]:
        settings = self._house.settings
        outlet = Outlet(settings.max_backlog_bytes, settings.heartbeat_s)
        try:
            with self._house.streams.open(caller, outlet.end, playing=True) as ticket:
                yield ticket, outlet
        except Refusal as refusal:
            if refusal is outlet.refusal:
                raise Noted.from_error(refusal.error) from None
            raise
        finally:
            outlet.end()
