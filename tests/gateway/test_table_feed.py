"""The feed and its client, on virtual time, against table replicas that are scripted."""

import asyncio
from unittest.mock import Mock

import pytest

from riverlog.ids import PARTITIONS
from riverlog.internal.v1 import dealer_pb2
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import Command
from riverlog_runtime.nats.bus import table_subject
from riverlog_runtime.process.settings import ServiceSettings
from riverlog_runtime.tables import feed as feed_module
from riverlog_runtime.tables.feed import TableFeed
from tests.simulator.world import host as simulated
from tests.simulator.world.loop import VirtualLoop

TABLE_ID = "a" * 16


def batch(seq):
    return TableBatch(update={"table_id": TABLE_ID, "first_seq": seq, "last_seq": seq, "table": {}})


class Room:
    """Two replicas of one table, whose every command makes one event; and a feed of it."""

    def __init__(self):
        self.owner, self.seq, self.delivered = "one", 1, []
        world = simulated.World(1)
        self.hosts = {}
        for name in ("one", "other", "gateway"):
            settings = ServiceSettings(
                listen_address=f"{name}:1", service_token="t" * 32, nats_url="unused"
            )
            self.hosts[name] = simulated.SimulatedHost(
                world, name, name, settings, world.dice(name)
            )
        service = dealer_pb2.DESCRIPTOR.services_by_name["DealerService"]
        for name in ("one", "other"):
            self.hosts[name].start(lambda host: host.add(service, self))
        self.hosts["gateway"].start(self._wire)

    def _wire(self, host):
        self.feed = TableFeed(
            "other:1", host, lambda b: self.delivered.append(b.update.last_seq), 1
        )

    async def __aenter__(self):
        await asyncio.sleep(0.5)
        await self.hosts["gateway"].process.start(self.feed.follow(batch(1).update))
        await asyncio.sleep(0.1)
        return self

    async def __aexit__(self, *_):
        for host in self.hosts.values():
            host.kill()
        await asyncio.sleep(1)

    def send(self):
        sending = self.feed.client.send("p", Command(id="c", table_id=TABLE_ID))
        return self.hosts["gateway"].process.start(sending)

    async def publish(self, seq):
        data = batch(seq).SerializeToString()
        await self.hosts["other"].bus.announce(table_subject(TABLE_ID), data)
        await asyncio.sleep(0.04)

    def __getattr__(self, _):
        return None

    async def get_leases(self, request, caller):
        return dealer_pb2.GetLeasesResponse(addresses=[f"{self.owner}:1"] * PARTITIONS)

    async def get_heads(self, request, caller):
        return dealer_pb2.GetHeadsResponse(heads={TABLE_ID: self.seq})

    async def read_table(self, request, caller):
        return dealer_pb2.ReadTableResponse(batch=batch(self.seq))

    async def link(self, requests, caller):
        async for data in requests:
            for order in dealer_pb2.LinkRequest.FromString(data).orders:
                self.seq += 1
                yield dealer_pb2.LinkResponse(
                    batches=[batch(self.seq).SerializeToString()],
                    replies=[{"tag": order.tag, "result": {"seq": self.seq}}],
                )


def test_a_batch_that_came_with_its_answer_is_not_decoded_again(monkeypatch):
    monkeypatch.setattr(feed_module, "TableBatch", counted := Mock(wraps=TableBatch))

    async def play():
        async with Room() as room:
            assert [await room.send(), await room.send()] == room.delivered == [2, 3]
            for seq in (2, 3, 4):
                await room.publish(seq)
            assert room.delivered == [2, 3, 4] and counted.FromString.call_count == 3

    VirtualLoop().run(play())


@pytest.mark.parametrize(("fate", "within_s"), [("kill", 0.25), ("pause", 0.65)])
def test_a_command_follows_its_table_to_a_new_owner(fate, within_s):
    async def play():
        async with Room() as room:
            host = room.hosts["one"]
            host.kill() if fate == "kill" else host.process.pause()
            sending = room.send()
            await asyncio.sleep(0.6)
            assert not sending.done()
            room.owner = "other"
            assert await asyncio.wait_for(sending, within_s) == 2

    VirtualLoop().run(play())
