"""The gateway and the SDK take time, chance and channels only from what they are given."""

import asyncio
from random import Random, SystemRandom
from types import SimpleNamespace

import pytest

from riverlog.client import Client
from riverlog.client.world import World, real_world
from riverlog.errors import Refusal
from riverlog.ids import PARTITIONS
from riverlog.internal.v1 import dealer_pb2, directory_pb2
from riverlog.v1 import account_pb2, errors_pb2
from riverlog_gateway.main import wire
from riverlog_gateway.settings import GatewaySettings
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.tokens import Claims, TokenSigner, TokenVerifier, public_ring
from tests.simulator.world import host as simulated
from tests.simulator.world.loop import Process, VirtualLoop

KEYS = KeyRing.generate()
TABLE_ID = "a" * 16
TOKEN_MS = 60_000
SETTINGS = GatewaySettings(
    listen_address="gateway:1",
    service_token="t" * 32,
    nats_url="unused",
    token_public_keys=public_ring(KEYS).to_setting(),
    hole_card_keys=KEYS.to_setting(),
    **{f"{name}_address": "backend:1" for name in ("table", "wallet", "lobby", "audit")},
)


def token(expires_ms):
    return TokenSigner(KEYS).sign(Claims("p" * 16, account_pb2.ROLE_PLAYER, "session", expires_ms))


class Backend:
    """As much of the lobby and the table service as a guest needs to send a command."""

    def __init__(self, host):
        self.heard = []
        self._clock = host.clock
        for module, name in (
            (account_pb2, "AccountService"),
            (directory_pb2, "DirectoryService"),
            (dealer_pb2, "DealerService"),
        ):
            host.add(module.DESCRIPTOR.services_by_name[name], self)

    def __getattr__(self, _):
        return self._refuse

    async def _refuse(self, request, caller):
        raise Refusal(errors_pb2.REASON_UNAVAILABLE, "Not here.")

    async def create_guest(self, request, caller):
        expires_ms = self._clock.now_ms() + TOKEN_MS
        session = {"access_token": token(expires_ms), "access_expires_ms": expires_ms}
        return account_pb2.CreateGuestResponse(session=session)

    refresh = create_guest

    async def list_ended_sessions(self, request, caller):
        return directory_pb2.ListEndedSessionsResponse()

    async def get_leases(self, request, caller):
        return dealer_pb2.GetLeasesResponse(addresses=["backend:1"] * PARTITIONS)

    async def read_table(self, request, caller):
        update = {"table_id": TABLE_ID, "first_seq": 1, "last_seq": 1, "snapshot": True}
        return dealer_pb2.ReadTableResponse(
            batch={"update": {**update, "table": {"next_commitment": b"c" * 32}}}
        )

    async def link(self, requests, caller):
        async for data in requests:
            request = dealer_pb2.LinkRequest.FromString(data)
            self.heard.append((self._clock.now_ms(), request))
            for order in request.orders:
                result = {"command_id": order.command.id, "table_id": TABLE_ID, "seq": 1}
                yield dealer_pb2.LinkResponse(replies=[{"tag": order.tag, "result": result}])


async def visit(seed):
    """What the table service hears of a guest who outstays the first token."""
    world = simulated.World(seed)

    def host(name):
        settings = SETTINGS.model_copy(update={"listen_address": f"{name}:1"})
        return simulated.SimulatedHost(world, name, name, settings, world.dice(name))

    gateway, behind, player = host("gateway"), host("backend"), Process("player")
    backend = Backend(behind)
    behind.start(lambda _: None)
    gateway.start(lambda host: wire(SETTINGS, host))

    async def play():
        channel = world.network.channel(player, "gateway:1")
        own = World(channel, simulated.VirtualClock(), Random(seed))
        async with Client("gateway:1", _world=own) as client:
            await client.create_guest()
            table = await client.watch(TABLE_ID)
            await asyncio.sleep(TOKEN_MS / 1000 + 1)
            await table.sit_out()

    await player.start(play())
    gateway.kill()
    behind.kill()
    await asyncio.sleep(1)
    assert not gateway.faults and not asyncio.get_running_loop().faults
    return backend.heard


def test_one_seed_gives_the_same_ids_seeds_and_times():
    first, again, other = (VirtualLoop().run(visit(seed)) for seed in (1, 1, 2))
    assert first == again
    one, another = (order.command for _, request in first + other for order in request.orders)
    assert one.id != another.id and one.seed.value != another.seed.value


async def test_real_play_draws_its_seeds_from_the_system():
    world = real_world("127.0.0.1:1", None)
    await world.channel.close()
    assert isinstance(world.dice, SystemRandom)


@pytest.mark.parametrize("expires_ms", [5_000, 9_000_000_000_000])
def test_a_token_expires_by_the_clock_that_is_passed(expires_ms):
    def verify(now_ms, leeway_ms=0):
        verifier = TokenVerifier(public_ring(KEYS), SimpleNamespace(now_ms=lambda: now_ms))
        return verifier.verify(token(expires_ms), leeway_ms)

    assert verify(expires_ms - 1).expires_ms == expires_ms
    assert verify(expires_ms, leeway_ms=1).expires_ms == expires_ms
    with pytest.raises(Refusal) as refused:
        verify(expires_ms)
    assert refused.value.reason == errors_pb2.REASON_TOKEN_EXPIRED
