"""What a service's parts get from the process that they run in.

Building never waits for Postgres, NATS or another service, so that they can start in any order. A
replica is *ready* when it should get traffic, which `/readyz` tells, and *whole* when it also has
all that it can do without for a while, which gRPC health tells.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack
from typing import Any

import grpc
from google.protobuf.descriptor import ServiceDescriptor

from riverlog.clock import Clock, Entropy
from riverlog_runtime.nats.bus import Bus
from riverlog_runtime.process.settings import ServiceSettings
from riverlog_runtime.rpc.callers import ServiceCredential
from riverlog_runtime.rpc.channels import MAX_MESSAGE_BYTES
from riverlog_runtime.rpc.methods import Gate, Method

Work = Callable[[], Coroutine[Any, Any, None]]


class Host(ABC):
    def __init__(
        self, name: str, settings: ServiceSettings, clock: Clock, entropy: Entropy, bus: Bus
    ) -> None:
        self.name = name
        self.clock = clock
        self.entropy = entropy
        self.bus = bus
        self.credential = ServiceCredential(name, settings)
        self.resources = AsyncExitStack()
        """Closed last, after the port and the tasks."""
        self._work: list[Work] = []
        self._farewells: list[Callable[[], Awaitable[None]]] = []
        self._conditions: list[Callable[[], bool]] = []
        self._wishes: list[Callable[[], bool]] = []

    @abstractmethod
    def open_channel(self, address: str) -> grpc.aio.Channel:
        """A channel to another service, which the caller must close."""

    def open_peer_channel(self, address: str) -> grpc.aio.Channel:
        """Likewise, to another replica of this service, whose certificate has this one's name."""
        return self.open_channel(address)

    @abstractmethod
    def _serve(self, service: ServiceDescriptor, methods: list[Method]) -> None: ...

    def add(
        self, service: ServiceDescriptor, implementation: object, gate: Gate | None = None
    ) -> list[Method]:
        """Serve an implementation (see `rpc.methods`), by default to the other services only."""
        gate = gate or Gate(self.credential.admit, MAX_MESSAGE_BYTES)
        methods = [Method(method, implementation, gate) for method in service.methods]
        self._serve(service, methods)
        return methods

    def channel(self, address: str) -> grpc.aio.Channel:
        """A channel that lasts as long as the process."""
        channel = self.open_channel(address)
        self.resources.push_async_callback(channel.close)
        return channel

    def spawn(self, work: Work) -> None:
        """Run `work` from when the port is bound. If it raises, the process ends with status 1."""
        self._work.append(work)

    def ready_when(self, condition: Callable[[], bool]) -> None:
        self._conditions.append(condition)

    def whole_when(self, condition: Callable[[], bool]) -> None:
        """For what the service works without, though not fully."""
        self._wishes.append(condition)

    def is_ready(self) -> bool:
        return all(condition() for condition in self._conditions)

    def before_stop(self, farewell: Callable[[], Awaitable[None]]) -> None:
        """Run `farewell` on SIGTERM, while the port and the tasks still work."""
        self._farewells.append(farewell)

    def is_whole(self) -> bool:
        return self.is_ready() and all(wish() for wish in self._wishes)
