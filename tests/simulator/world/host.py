"""A service as a simulated process, and the world that all of them share."""

import asyncio
from random import Random

from grpc_health.v1 import health_pb2

from riverlog_runtime.process.host import Host
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.channels import MAX_MESSAGE_BYTES
from riverlog_runtime.rpc.grpc_server import rpc_handlers
from riverlog_runtime.rpc.methods import Gate
from tests.simulator.world.bus import Broker, MemoryBus
from tests.simulator.world.database import MemoryDatabase, Session
from tests.simulator.world.loop import Process
from tests.simulator.world.network import Network

_EPOCH_MS = 1_800_000_000_000


class VirtualClock:
    def __init__(self):
        self.skew_ms = 0
        self._loop = asyncio.get_running_loop()

    def now_ms(self):
        return _EPOCH_MS + int(self._loop.time() * 1000) + self.skew_ms

    def monotonic_s(self):
        return self._loop.time() + 1_000.0


class World:
    def __init__(self, seed):
        self._seed = seed
        self.database = MemoryDatabase(VirtualClock(), self.dice("database"))
        self.network = Network(self.dice("network"))
        self.broker = Broker(self.dice("broker"))

    def dice(self, name):
        """Each part has dice of its own, so that a change to one moves the others less."""
        return Random(f"{self._seed}/{name}")


class _Health:
    def __init__(self, host):
        self._host = host

    async def check(self, _request, _caller):
        status = "SERVING" if self._host.is_whole() else "NOT_SERVING"
        return health_pb2.HealthCheckResponse(status=status)

    # No service asks another for these.
    watch = list = None


class SimulatedHost(Host):
    def __init__(self, world, service, name, settings, dice):
        """`name` is the replica's, and outlasts a restart, as its address does."""
        self.process = Process(name)
        self.session = Session(world.database)
        self.faults = []
        self._world, self._address = world, settings.listen_address
        self._handlers = []
        bus = MemoryBus(world.broker, self.process)
        super().__init__(service, settings, VirtualClock(), dice.randbytes, bus)
        anybody = Gate(lambda *_: Caller(), MAX_MESSAGE_BYTES)
        self.add(health_pb2.DESCRIPTOR.services_by_name["Health"], _Health(self), anybody)

    def open_channel(self, address):
        return self._world.network.channel(self.process, address)

    def _serve(self, service, methods):
        self._handlers.append(rpc_handlers(service, methods))

    def start(self, wire):
        """`wire(host)` builds the service's parts, as its `main.py` does."""

        async def boot():
            wire(self)
            self._world.network.listen(self._address, self.process, self._handlers)
            await asyncio.gather(*(work() for work in self._work))

        self.process.start(boot()).add_done_callback(self._note_end)

    def kill(self):
        self.process.kill()
        self.session.ended = True
        self._world.network.break_calls_of(self.process)

    async def terminate(self):
        async def take_leave():
            for farewell in self._farewells:
                await farewell()

        await asyncio.wait([self.process.start(take_leave())], timeout=30)
        await asyncio.sleep(0.05)
        self.kill()

    def _note_end(self, task):
        if not task.cancelled() and task.exception() and not self.process.dead:
            self.faults.append(task.exception())
