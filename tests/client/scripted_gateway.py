"""A gateway that says only what a test tells it to."""

import asyncio
import time
from contextlib import asynccontextmanager

import grpc

from riverlog.errors import Refusal
from riverlog.status import status_of
from riverlog.v1 import (
    account_pb2,
    account_pb2_grpc,
    table_pb2_grpc,
    tournament_pb2,
    tournament_pb2_grpc,
)
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1.table_pb2 import PlayResponse

TABLE = "a" * 16
RECOVERED = {"recovery": {"id": "first"}}


async def abort(context, reason):
    await context.abort_with_status(status_of(Refusal(reason, "No.").error))


class Gateway(
    account_pb2_grpc.AccountServiceServicer,
    table_pb2_grpc.TableServiceServicer,
    tournament_pb2_grpc.TournamentServiceServicer,
):
    def __init__(self):
        self.requests = asyncio.Queue()
        self.streams = []
        self.stream_refusals = []
        self.kinds = []
        self.refreshes = 0
        self.refresh_answers = asyncio.Queue()
        self.entries = asyncio.Queue()

    async def CreateGuest(self, request, context):
        session = {"access_token": "token", "access_expires_ms": int(time.time() + 900) * 1_000}
        return account_pb2.CreateGuestResponse(session=session)

    async def Refresh(self, request, context):
        """Hangs until it is given a reason to refuse, or None."""
        self.refreshes += 1
        if reason := await self.refresh_answers.get():
            await abort(context, reason)
        session = {"access_token": "fresh", "access_expires_ms": int(time.time() + 900) * 1_000}
        return account_pb2.RefreshResponse(session=session)

    async def GetTournament(self, request, context):
        """Hangs until it is given the caller's entry."""
        return tournament_pb2.GetTournamentResponse(tournament={"own": await self.entries.get()})

    async def Play(self, requests, context):
        self.streams.append(context)
        if self.stream_refusals:
            await abort(context, self.stream_refusals.pop())
        self._hanging_up = asyncio.Event()
        reading = asyncio.create_task(self._read(requests))
        try:
            await self._hanging_up.wait()
        finally:
            reading.cancel()

    async def _read(self, requests):
        async for request in requests:
            if request.HasField("command"):
                self.kinds.append(request.command.WhichOneof("kind"))
            self.requests.put_nowait(request)

    def hang_up(self):
        self._hanging_up.set()

    async def next(self, kind):
        while not (request := await self.requests.get()).HasField(kind):
            pass
        return getattr(request, kind)

    async def send(self, **frame):
        await self.streams[-1].write(PlayResponse(**frame))

    async def update(self, first_seq, last_seq, **more):
        update = {"table_id": TABLE, "first_seq": first_seq, "last_seq": last_seq, **more}
        await self.send(updates=[update])

    async def go_back(self, last_seq, table=(), **more):
        await self.end_watch(reasons.REASON_CANNOT_RESUME)
        while (await self.next("watch")).HasField("after_seq"):
            pass
        await self.update(1, last_seq, snapshot=True, table={**dict(table), **RECOVERED}, **more)

    async def accept(self, seq):
        command = await self.next("command")
        await self.send(results=[{"command_id": command.id, "seq": seq}])
        return command

    async def end_watch(self, reason):
        await self.send(watches_ended=[{"table_id": TABLE, "error": Refusal(reason, "No.").error}])


@asynccontextmanager
async def scripted_gateway():
    server, scripted = grpc.aio.server(), Gateway()
    account_pb2_grpc.add_AccountServiceServicer_to_server(scripted, server)
    table_pb2_grpc.add_TableServiceServicer_to_server(scripted, server)
    tournament_pb2_grpc.add_TournamentServiceServicer_to_server(scripted, server)
    scripted.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    await server.start()
    yield scripted
    await server.stop(None)
