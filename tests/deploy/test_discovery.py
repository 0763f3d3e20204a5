"""A channel to a headless Service follows its pods. The DNS server here is the test's own."""

import asyncio
import socket
import struct
import sys
from contextlib import AsyncExitStack, suppress

import grpc
import pytest
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from riverlog_cli.local.ports import free_port
from riverlog_runtime.process.grpc_host import GrpcHost
from riverlog_runtime.process.settings import ServiceSettings, SettingsError
from riverlog_runtime.rpc import channels
from tests.harness.certificates import write_certificate
from tests.harness.waiting import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")

FIRST, SECOND = "127.0.0.1", "127.0.0.2"
SETTINGS = ServiceSettings(listen_address=f"{FIRST}:0", service_token="t" * 32, nats_url="unused")
SERVING, NOT_SERVING = 1, 2


class HeadlessService(asyncio.DatagramProtocol):
    """Answers every question for IPv4 addresses with those of its pods."""

    def __init__(self):
        self.pods = {}
        self.port = free_port()

    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, query, peer):
        question = query[12 : query.index(0, 12) + 5]
        addresses = list(self.pods) if question[-4:-2] == b"\0\1" else []
        header = query[:2] + struct.pack(">5H", 0x8180, 1, len(addresses), 0, 0)
        record = struct.pack(">3HIH", 0xC00C, 1, 1, 0, 4)
        answers = b"".join(record + socket.inet_aton(address) for address in addresses)
        self.transport.sendto(header + question + answers, peer)

    async def add_pod(self, address):
        """Its health service knows the pod's address, and no other pod's does."""
        server, states = GrpcHost("wallet", SETTINGS, 1024).server, health.aio.HealthServicer()
        await states.set(address, SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(states, server)
        server.add_insecure_port(f"{address}:{self.port}")
        await server.start()
        self.pods[address] = server
        return states

    async def remove_pods(self, *addresses):
        for address in addresses or list(self.pods):
            await self.pods.pop(address).stop(None)

    async def reaches(self, address):
        with suppress(grpc.aio.AioRpcError):
            return await self.stub.Check(health_pb2.HealthCheckRequest(service=address), timeout=5)


@pytest.fixture
async def service():
    async with AsyncExitStack() as resources:
        listen = asyncio.get_running_loop().create_datagram_endpoint
        dns, service = await listen(HeadlessService, (FIRST, 0))
        resources.callback(dns.close)
        resources.push_async_callback(service.remove_pods)
        target = f"dns://{FIRST}:{dns.get_extra_info('sockname')[1]}/wallet.test.:{service.port}"
        channel = await resources.enter_async_context(channels.open_channel(target, SETTINGS))
        service.stub = health_pb2_grpc.HealthStub(channel)
        yield service


async def test_a_replaced_pod_is_found_sooner_than_grpc_would_look(service):
    await service.add_pod(FIRST)
    await eventually(lambda: service.reaches(FIRST))
    await service.add_pod(SECOND)
    await service.remove_pods(FIRST)
    await eventually(lambda: service.reaches(SECOND), timeout_s=25)


async def test_an_added_pod_gets_calls_and_open_streams_go_on(service, monkeypatch):
    monkeypatch.setattr(channels, "_CONNECTION_AGE_MS", 500)
    states = await service.add_pod(FIRST)
    stream = service.stub.Watch(health_pb2.HealthCheckRequest(service=FIRST))
    assert (await stream.read()).status == SERVING

    await service.add_pod(SECOND)
    await eventually(lambda: service.reaches(SECOND))
    await states.set(FIRST, NOT_SERVING)
    assert (await stream.read()).status == NOT_SERVING


@pytest.mark.parametrize("with_tls", [False, True])
async def test_calls_are_spread_over_a_list_and_go_on_without_one_of_it(tmp_path, with_tls):
    cert, key = tmp_path / "cert", tmp_path / "key"
    write_certificate(cert, key)
    settings = SETTINGS.model_copy(update={"tls_ca_file": cert if with_tls else None})
    credentials = grpc.ssl_server_credentials([(key.read_bytes(), cert.read_bytes())])
    servers = {}
    async with AsyncExitStack() as resources:
        for status in (SERVING, NOT_SERVING):
            address, states = f"{FIRST}:{free_port()}", health.aio.HealthServicer()
            server = servers[address] = grpc.aio.server()
            await states.set("", status)
            health_pb2_grpc.add_HealthServicer_to_server(states, server)
            if with_tls:
                server.add_secure_port(address, credentials)
            else:
                server.add_insecure_port(address)
            await server.start()
            resources.push_async_callback(server.stop, None)
        channel = channels.open_channel(",".join(servers), settings)
        check = health_pb2_grpc.HealthStub(await resources.enter_async_context(channel)).Check

        async def answers_are(*expected):
            with suppress(grpc.aio.AioRpcError):
                answers = [await check(health_pb2.HealthCheckRequest()) for _ in expected]
                return sorted(answer.status for answer in answers) == list(expected)

        await eventually(lambda: answers_are(SERVING, SERVING, NOT_SERVING, NOT_SERVING))
        await next(iter(servers.values())).stop(None)
        await eventually(lambda: answers_are(*[NOT_SERVING] * 4))


@pytest.mark.parametrize("addresses", ["localhost:1,localhost:2", "127.0.0.1:1,[::1]:2"])
def test_a_list_must_be_of_ip_addresses_of_one_version(addresses):
    with pytest.raises(SettingsError, match="several IP:PORT"):
        channels.open_channel(addresses, SETTINGS)
