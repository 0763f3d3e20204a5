"""The table service and the wallet on stand-ins, in virtual time."""

import asyncio
from functools import partial

import pytest

from riverlog.errors import Refusal
from riverlog.ids import partition_of
from riverlog.internal.v1.escrow_pb2 import OpenWalletRequest
from riverlog.internal.v1.escrow_pb2_grpc import EscrowServiceStub
from riverlog.v1.events_pb2 import TableOpened
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import Command
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.nats.bus import table_subject
from riverlog_runtime.process.settings import ServiceSettings
from riverlog_runtime.tables.client import TableClient
from riverlog_table.settings import TableServiceSettings
from riverlog_wallet.settings import WalletSettings
from tests.cardroom.room import TIMING
from tests.harness.stored_events import events_in
from tests.simulator.stores import table, wallet
from tests.simulator.world.host import SimulatedHost, World
from tests.simulator.world.loop import VirtualLoop

TABLE_ID = "t" * 16
_SHARED = {"service_token": "s" * 32, "nats_url": "unused"}
_KEYS = KeyRing.generate().to_setting()


class Cluster:
    """Two replicas, the wallet, and a client."""

    def __init__(self):
        self.world = World(0)
        self.hosts, self.replicas = {}, {}
        for address in ("a:1", "b:1"):
            settings = TableServiceSettings(
                listen_address=address,
                postgres_dsn="unused",
                wallet_address="wallet:1",
                deck_keys=_KEYS,
                hole_card_keys=_KEYS,
                **_SHARED,
            )
            self._start("table", settings, self._wire_replica)
        settings = WalletSettings(
            listen_address="wallet:1", postgres_dsn="unused", play_money=True, **_SHARED
        )
        self._start("wallet", settings, wallet.wire_in_memory)
        self._start("lobby", ServiceSettings(listen_address="c:1", **_SHARED), self._wire_client)

    async def sit(self, seat):
        settings = {"stake": 100, "seats": 6, "min_buy_in": 1_000, "max_buy_in": 20_000}
        player_id = "abcdef"[seat] * 16
        request = OpenWalletRequest(player_id=player_id)
        await self._wallet.OpenWallet(request, metadata=self._metadata)
        opened = TableOpened(settings={"timing": TIMING, **settings}, creator_id=player_id)
        command = Command(id="sit", table_id=TABLE_ID, take_seat={"seat": seat, "buy_in": 5_000})
        return await self.client.send(player_id, command, opened)

    def owner(self):
        [address] = [
            address
            for address, replica in self.replicas.items()
            if TABLE_ID in replica.tables and not self.hosts[address].process.dead
        ]
        return address

    def events(self):
        return events_in(table.logs(self.world.database)[TABLE_ID])

    def _start(self, service, settings, wire):
        name = settings.listen_address
        self.hosts[name] = SimulatedHost(self.world, service, name, settings, self.world.dice(name))
        self.hosts[name].start(partial(wire, settings))

    def _wire_replica(self, settings, host):
        self.replicas[settings.address] = table.wire_in_memory(settings, host)

    def _wire_client(self, _settings, host):
        self.client = TableClient("a:1,b:1", host, lambda _batch: None)
        self._wallet = EscrowServiceStub(host.channel("wallet:1"))
        self._metadata = host.credential.metadata()


def with_a_hand_in_play(scenario):
    def test():
        async def run():
            cluster = Cluster()
            try:
                await asyncio.sleep(3)
                await cluster.sit(1)
                await cluster.sit(2)
                await asyncio.sleep(8)
                assert any(event.HasField("turn_started") for event in cluster.events())
                await scenario(cluster)
                assert not [fault for host in cluster.hosts.values() for fault in host.faults]
            finally:
                for host in cluster.hosts.values():
                    host.kill()
                await asyncio.sleep(1)

        loop = VirtualLoop()
        loop.run(run())
        assert not loop.faults

    return test


@with_a_hand_in_play
async def test_a_dropped_lease_stops_its_table_before_anything_else_runs(cluster):
    replica = cluster.replicas[cluster.owner()]
    owned = replica.tables.get(TABLE_ID)
    replica.leases.drop([partition_of(TABLE_ID)])
    assert owned.gone and owned.timer.cancelled() and TABLE_ID not in replica.tables
    assert replica.leases.former.of_this_era[TABLE_ID].seq == len(cluster.events())


@with_a_hand_in_play
async def test_nothing_is_answered_before_its_commit(cluster):
    cluster.world.database.stalled = True
    command = Command(id="out", table_id=TABLE_ID, sit_out={})
    answer = asyncio.create_task(cluster.client.send("b" * 16, command))
    await asyncio.sleep(1)
    assert not answer.done()
    cluster.world.database.stalled = False
    await answer
    assert "out" in [event.cause.command_id for event in cluster.events()]


@with_a_hand_in_play
async def test_an_owner_resumes_no_watch_over_events_that_the_log_has_just_lost(cluster):
    """Found by the simulator: the picture in memory was sent with none of its happenings."""
    cluster.world.database.restore_dump(age_s=60)
    with pytest.raises(Refusal):
        await cluster.client.read(TABLE_ID, after_seq=1)


@with_a_hand_in_play
async def test_a_table_whose_head_cannot_be_read_is_reported_as_cut_off(cluster):
    """Found by the simulator: a hung replica hid a lost message for longer than a turn."""
    for address in cluster.replicas:
        cluster.hosts[address].process.pause()
    asking = asyncio.create_task(cluster.client.heads([TABLE_ID]))
    await asyncio.sleep(1.5)
    assert cluster.client._take_cut_off() == [TABLE_ID]
    asking.cancel()


@with_a_hand_in_play
async def test_the_other_replica_takes_over(cluster):
    first = cluster.owner()
    cluster.hosts[first].kill()
    await asyncio.sleep(7)
    assert cluster.owner() != first
    assert await cluster.sit(3) <= len(cluster.events())


@with_a_hand_in_play
async def test_a_restore_that_loses_commits_voids_the_hand(cluster):
    assert not any(event.HasField("hand_voided") for event in cluster.events())
    await cluster.sit(3)
    cluster.world.database.restore_dump(1)
    await asyncio.sleep(7)
    assert any(event.HasField("hand_voided") for event in cluster.events())


@with_a_hand_in_play
async def test_a_table_loaded_before_a_restore_is_noticed_does_not_vouch_for_itself(cluster):
    """Found by the simulator: it had closed, so nobody remembered how far it had come."""
    await cluster.sit(3)
    cluster.world.broker.set_down(True)
    replica = cluster.replicas[cluster.owner()]
    replica.tables.release(replica.tables.get(TABLE_ID))
    replica.leases.former.of_this_era.clear()
    renewed = replica.leases.served.until_us
    while replica.leases.served.until_us == renewed:  # noqa: ASYNC110
        await asyncio.sleep(0.001)
    await asyncio.sleep(0.02)
    cluster.world.database.restore_dump(1)
    await cluster.client.send("b" * 16, Command(id="out", table_id=TABLE_ID, sit_out={}))
    await asyncio.sleep(3)
    assert any(event.HasField("hand_voided") for event in cluster.events())


def test_the_log_is_not_read_for_publishing_while_nats_is_down(monkeypatch):
    reads, rows = [], table.MemoryLogStore.rows

    def counted(store, *arguments):
        reads.append(arguments)
        return rows(store, *arguments)

    @with_a_hand_in_play
    async def scenario(cluster):
        broker = cluster.world.broker
        broker.set_down(True)
        await cluster.sit(3)
        replica = cluster.replicas[cluster.owner()]
        replica.tables.get(TABLE_ID).unpublished.clear()  # As when the queue overflows.
        monkeypatch.setattr(table.MemoryLogStore, "rows", counted)
        await asyncio.sleep(2)
        assert not reads
        broker.set_down(False)
        await asyncio.sleep(1.5)
        published = TableBatch.FromString(broker.kept[table_subject(TABLE_ID)])
        assert reads and published.update.last_seq == len(cluster.events())

    scenario()
