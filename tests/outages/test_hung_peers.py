"""A peer that keeps its connection open and answers nothing is noticed, and left."""

import asyncio
import time

import grpc
import pytest
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from pydantic import SecretStr

from riverlog_runtime.nats.connection import NatsBus
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.grpc_host import GrpcHost
from riverlog_runtime.process.settings import ServiceSettings
from riverlog_runtime.rpc.channels import open_channel
from tests.harness.proxy import Proxy
from tests.harness.servers import nats_server
from tests.harness.waiting import eventually


def settings_with(nats_url="unused"):
    return ServiceSettings(listen_address="127.0.0.1:0", service_token="t" * 32, nats_url=nats_url)


async def test_a_call_to_a_service_that_hangs_fails_before_grpcs_own_minute():
    server = grpc.aio.server()
    health_pb2_grpc.add_HealthServicer_to_server(health.aio.HealthServicer(), server)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    await server.start()
    async with Proxy(address) as line, open_channel(line.address, settings_with()) as channel:
        call = health_pb2_grpc.HealthStub(channel).Watch(
            health_pb2.HealthCheckRequest(), timeout=50
        )
        await call.read()
        line.lose_answers()
        with pytest.raises(grpc.aio.AioRpcError) as failed:
            await call.read()
    await server.stop(None)
    assert failed.value.code() == grpc.StatusCode.UNAVAILABLE


async def test_the_bus_comes_back_from_a_server_that_stopped_reading_with_bytes_unsent():
    with nats_server() as url:
        address = url.rpartition("@")[2].removeprefix("nats://")
        async with Proxy(address) as line:
            bus, heard = NatsBus("test", settings_with(url.replace(address, line.address))), []
            await bus.subscribe("news", heard.append)
            running = asyncio.create_task(bus.run())
            await eventually(lambda: bus.connected)
            for pair in line.pairs:
                pair.caller.transport.pause_reading()
            while bus.connected:
                await bus.announce("noise", bytes(100_000))
                await asyncio.sleep(0.01)

            await eventually(lambda: bus.connected)
            await eventually(lambda: announce_and_look(bus, heard))
            running.cancel()
            await asyncio.wait([running])


async def test_after_a_cut_the_bus_has_each_subscription_once_and_no_other():
    with nats_server() as url:
        address = url.rpartition("@")[2].removeprefix("nats://")
        async with Proxy(address) as line:
            bus = NatsBus("test", settings_with(url.replace(address, line.address)))
            heard, gaps = [], []
            bus.listen_for_gaps(lambda: gaps.append(bus.client))
            running = asyncio.create_task(bus.run())
            await eventually(lambda: gaps)
            for subject in ("kept", "dropped"):
                await bus.subscribe(subject, heard.append)
            line.cut()
            await bus.unsubscribe("dropped")
            await bus.subscribe("added", heard.append)
            await eventually(lambda: len(gaps) == 2)
            for subject in ("dropped", "kept", "added"):
                await bus.announce(subject, subject.encode())
            await eventually(lambda: b"added" in heard)
            assert heard == [b"kept", b"added"]
            running.cancel()
            await asyncio.wait([running])


async def test_a_cancelled_statement_leaves_no_dead_connection_in_the_pool(backends):
    host = GrpcHost("wallet", settings_with(), 1024)
    await host.server.start()
    host.resources.push_async_callback(host.server.stop, None)
    async with host.resources:
        database = Database(SecretStr(backends.role_dsn("wallet")), host, max_connections=2)
        for _ in range(5):
            assert await database.fetch("SELECT 1") == [(1,)]
            asking = asyncio.create_task(database.fetch("SELECT pg_sleep(0.01)"))
            await asyncio.sleep(0.002)
            time.sleep(0.05)  # noqa: ASYNC251 - so that its answer is there, and unread.
            asking.cancel()
            await asyncio.wait([asking])
            assert await database.fetch("SELECT 2") == [(2,)]


async def announce_and_look(bus, heard):
    await bus.announce("news", b"back")
    return heard
