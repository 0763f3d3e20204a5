"""`Bus` and `KeptStream`, on real NATS and on the simulator's broker."""

import asyncio
import secrets
from contextlib import AsyncExitStack, ExitStack
from random import Random

import pytest

from riverlog.errors import Refusal
from riverlog_runtime.nats.connection import NatsBus
from riverlog_runtime.nats.jetstream import JetStream
from riverlog_runtime.process.settings import ServiceSettings
from tests.harness import servers
from tests.harness.waiting import eventually
from tests.simulator.world.bus import Broker, MemoryBus
from tests.simulator.world.loop import Process


class Real:
    def __init__(self, resources):
        self._resources, self._server = resources, resources.enter_context(ExitStack())
        url = self._server.enter_context(servers.nats_server())
        token = secrets.token_hex(16)
        self._settings = ServiceSettings(listen_address="a:1", service_token=token, nats_url=url)

    def connect(self):
        bus = NatsBus("test", self._settings)
        running = asyncio.create_task(bus.run())
        self._resources.push_async_callback(asyncio.wait, [running])
        self._resources.callback(running.cancel)
        return bus, JetStream(bus, "KEPT", "kept.*", 1 << 20, 1)

    def stop(self):
        self._server.close()


class InMemory:
    def __init__(self, _resources):
        self._broker = Broker(Random(0))

    def connect(self):
        bus = MemoryBus(self._broker, Process("client"))
        return bus, bus

    def stop(self):
        self._broker.set_down(True)


@pytest.fixture(params=[Real, InMemory])
async def nats(request):
    async with AsyncExitStack() as resources:
        yield request.param(resources)


async def connected(nats):
    (bus, stream), gaps = nats.connect(), []
    bus.listen_for_gaps(lambda: gaps.append(bus.connected))
    assert await eventually(lambda: gaps) == [True]
    return bus, stream


async def test_a_subscriber_gets_its_subjects_in_order_until_it_unsubscribes(nats):
    (sender, _), (bus, _) = await connected(nats), await connected(nats)
    replaced, one, every = [], [], []
    await bus.subscribe("news.a", replaced.append)
    await bus.subscribe("news.a", one.append)
    await bus.subscribe("news.*", every.append)
    sent = [bytes([number]) for number in range(20)]
    assert all([await sender.announce("news.a", payload) for payload in sent])
    await eventually(lambda: len(one) == 20)
    await bus.unsubscribe("news.a")
    for subject in ("other.a", "news.a", "news.b"):
        await sender.announce(subject, subject.encode())
    await eventually(lambda: b"news.b" in every)
    assert (replaced, one, every) == ([], sent, [*sent, b"news.a", b"news.b"])


async def test_what_is_published_is_delivered_and_the_last_of_each_subject_is_kept(nats):
    (_, stream), (bus, others) = await connected(nats), await connected(nats)
    heard = []
    await bus.subscribe("kept.*", heard.append)
    assert await others.last("kept.a") is None
    messages = [("kept.a", b"1"), ("kept.b", b"2"), ("kept.a", b"3")]
    assert await stream.publish(messages) == [True] * 3
    assert [await others.last(f"kept.{name}") for name in "abc"] == [b"3", b"2", None]
    await eventually(lambda: heard == [b"1", b"2", b"3"])


async def test_while_nats_is_down_nothing_is_said_to_be_sent_or_known(nats):
    bus, stream = await connected(nats)
    nats.stop()
    await eventually(lambda: not bus.connected)
    await bus.subscribe("news.a", print)
    assert not await bus.announce("news.a", b"1")
    assert await stream.publish([("kept.a", b"1")]) == [False]
    with pytest.raises(Refusal) as refused:
        await stream.last("kept.a")
    assert refused.value.error.retryable
