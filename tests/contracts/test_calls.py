"""Calls between services, over real gRPC and over the simulator's network."""

import asyncio
from contextlib import asynccontextmanager
from random import Random

import grpc
import pytest

from riverlog.errors import Refusal
from riverlog.status import refusal_of
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import table_pb2 as pb
from riverlog.v1.table_pb2_grpc import TableServiceStub
from riverlog.v1.wallet_pb2 import GetBalanceRequest
from riverlog.v1.wallet_pb2_grpc import WalletServiceStub
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.grpc_server import rpc_handlers
from riverlog_runtime.rpc.methods import Gate, Method
from tests.harness.waiting import eventually
from tests.simulator.world.loop import Process
from tests.simulator.world.network import Network

SERVICE = pb.DESCRIPTOR.services_by_name["TableService"]


class Echo:
    def __init__(self):
        self.hanging = 0

    async def get_table(self, request, caller):
        if request.table_id == "refuse":
            raise Refusal(reasons.REASON_AMOUNT_TOO_SMALL, "Quá ít.", limit=7)
        return pb.GetTableResponse(update={"table_id": caller.player_id + request.table_id})

    async def send_command(self, _request, _caller):
        self.hanging += 1
        try:
            await asyncio.Event().wait()
        finally:
            self.hanging -= 1

    async def watch(self, request, _caller):
        for number in range(1, 4):
            yield pb.WatchResponse(heartbeat={"time_ms": number})
        if request.table_id == "refuse":
            raise Refusal(reasons.REASON_TABLE_CLOSED, "Closed.")

    async def play(self, requests, _caller):
        async for data in requests:
            yield pb.PlayResponse(heartbeat=pb.PlayRequest.FromString(data).heartbeat)


@asynccontextmanager
async def over_grpc(handlers):
    server = grpc.aio.server(handlers=handlers)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as channel:
        yield channel, lambda: server.stop(None)
    await server.stop(None)


@asynccontextmanager
async def in_memory(handlers):
    network, server = Network(Random(0)), Process("server")
    network.listen("server:1", server, handlers)

    async def stop():
        server.dead = True
        network.break_calls_of(server)

    async with network.channel(Process("client"), "server:1") as channel:
        yield channel, stop


class Line:
    def __init__(self, echo, channel, stop):
        self.echo, self.channel, self.stop = echo, channel, stop
        self.stub = TableServiceStub(channel)


@pytest.fixture(params=[over_grpc, in_memory])
async def line(request):
    echo, gate = Echo(), Gate(lambda _, metadata, __: Caller(metadata.get("who", "")), 1_000)
    handlers = [rpc_handlers(SERVICE, [Method(method, echo, gate) for method in SERVICE.methods])]
    async with request.param(handlers) as (channel, stop):
        yield Line(echo, channel, stop)


async def failure_of(call):
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        await call
    return caught.value


async def test_a_call_carries_its_request_and_metadata(line):
    answer = await line.stub.GetTable(pb.GetTableRequest(table_id="t"), metadata=[("who", "an/")])
    assert answer.update.table_id == "an/t"


async def test_a_refusal_arrives_whole(line):
    failure = await failure_of(line.stub.GetTable(pb.GetTableRequest(table_id="refuse")))
    error = refusal_of(failure, "It").error
    assert (failure.code(), error.message, error.limit) == (
        grpc.StatusCode.INVALID_ARGUMENT,
        "Quá ít.",
        7,
    )


async def test_an_unknown_call_is_unimplemented(line):
    failure = await failure_of(WalletServiceStub(line.channel).GetBalance(GetBalanceRequest()))
    assert failure.code() == grpc.StatusCode.UNIMPLEMENTED


async def test_a_deadline_ends_the_call(line):
    failure = await failure_of(line.stub.SendCommand(pb.SendCommandRequest(), timeout=0.05))
    assert failure.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    await eventually(lambda: not line.echo.hanging)


@pytest.mark.parametrize("by_closing", [False, True])
async def test_a_cancelled_call_cancels_its_handler(line, by_closing):
    call = line.stub.SendCommand(pb.SendCommandRequest())
    await eventually(lambda: line.echo.hanging)
    if by_closing:
        await line.channel.close()
    else:
        call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    await eventually(lambda: not line.echo.hanging)


async def test_a_stream_gives_its_messages_in_order_and_then_its_end_or_its_refusal(line):
    whole = line.stub.Watch(pb.WatchRequest())
    assert [frame.heartbeat.time_ms async for frame in whole] == [1, 2, 3]
    refused = line.stub.Watch(pb.WatchRequest(table_id="refuse"))
    assert [(await refused.read()).heartbeat.time_ms for _ in range(3)] == [1, 2, 3]
    assert refusal_of(await failure_of(refused.read()), "It").reason == reasons.REASON_TABLE_CLOSED


async def test_a_two_way_stream_keeps_its_order_and_ends_with_its_requests(line):
    call = line.stub.Play()
    for number in range(50):
        await call.write(pb.PlayRequest(heartbeat={"time_ms": number}))
    await call.done_writing()
    assert [frame.heartbeat.time_ms async for frame in call] == list(range(50))
    with pytest.raises(asyncio.InvalidStateError):
        await call.write(pb.PlayRequest())


async def test_a_server_that_ends_breaks_its_streams_and_takes_no_more_calls(line):
    call = line.stub.Play()
    await call.write(pb.PlayRequest())
    await call.read()
    await line.stop()
    for lost in (call.read, lambda: line.stub.GetTable(pb.GetTableRequest())):
        assert refusal_of(await failure_of(lost()), "It").reason == reasons.REASON_UNAVAILABLE
