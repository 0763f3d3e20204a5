"""A read that is on its way when its replica goes, which real replicas show only by chance."""

import asyncio
from contextlib import asynccontextmanager

import grpc
import pytest

from riverlog.ids import PARTITIONS
from riverlog.internal.v1 import dealer_pb2, dealer_pb2_grpc
from riverlog_runtime.process.grpc_host import GrpcHost
from riverlog_runtime.process.settings import ServiceSettings
from riverlog_runtime.tables.client import TableClient
from tests.harness.waiting import eventually

SETTINGS = ServiceSettings(listen_address="127.0.0.1:0", service_token="t" * 32, nats_url="unused")
TABLE_ID = "a" * 16


class Replica(dealer_pb2_grpc.DealerServiceServicer):
    def __init__(self, answers_reads):
        self.address = self.owner = ""
        self.asked, self.hung_up, self.stopping = (asyncio.Event() for _ in range(3))
        self._answers_reads = answers_reads

    async def GetLeases(self, request, context):
        return dealer_pb2.GetLeasesResponse(addresses=[self.owner] * PARTITIONS)

    async def Link(self, requests, context):
        await self.hung_up.wait()

    async def ReadTable(self, request, context):
        self.asked.set()
        if not self._answers_reads:
            await self.stopping.wait()
        return dealer_pb2.ReadTableResponse(batch={"update": {"last_seq": 7}})


@asynccontextmanager
async def serving(replica):
    server = grpc.aio.server()
    dealer_pb2_grpc.add_DealerServiceServicer_to_server(replica, server)
    replica.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    await server.start()
    yield replica
    replica.hung_up.set()
    replica.stopping.set()
    await server.stop(5)


@pytest.fixture
async def linked():
    async with serving(Replica(False)) as owner, serving(Replica(True)) as other:
        other.owner = owner.address
        host = GrpcHost("gateway", SETTINGS, 1024)
        await host.server.start()
        host.resources.push_async_callback(host.server.stop, None)
        async with host.resources:
            tables = TableClient(other.address, host, lambda _: None)
            linking = asyncio.create_task(tables._keep_links())
            await eventually(lambda: tables.ready)
            reading = asyncio.create_task(tables.read(TABLE_ID))
            await owner.asked.wait()
            yield owner, other, reading
            links = [link.task for link in tables._links.values()]
            linking.cancel()
            await asyncio.wait([linking, *links])


@pytest.mark.parametrize("how", ["hangs up", "loses its leases"])
async def test_another_replica_is_asked_when_the_owner(linked, how):
    owner, other, reading = linked
    if how == "hangs up":
        owner.hung_up.set()
    else:
        other.owner = other.address
    await asyncio.wait([reading])
    assert not reading.cancelled() and reading.result().update.last_seq == 7


async def test_a_read_can_still_be_cancelled(linked):
    _, other, reading = linked
    reading.cancel()
    await asyncio.wait([reading])
    assert reading.cancelled() and not other.asked.is_set()
