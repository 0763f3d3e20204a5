"""A service as a real process: a gRPC port, NATS, background tasks, health, and a clean stop."""

import asyncio
import os
import signal
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

import grpc
import structlog
import uvloop
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from riverlog.clock import SystemClock
from riverlog_runtime.nats.connection import NatsBus
from riverlog_runtime.process import tracing
from riverlog_runtime.process.allocator import limit_kept_memory
from riverlog_runtime.process.garbage_collector import calm_collector
from riverlog_runtime.process.host import Host, Work
from riverlog_runtime.process.http_server import listen
from riverlog_runtime.process.logs import configure_logs
from riverlog_runtime.process.metrics import LOOP_LAG, NATS_CONNECTED, READY
from riverlog_runtime.process.metrics_server import serve_metrics
from riverlog_runtime.process.settings import ServiceSettings, SettingsError, load_settings
from riverlog_runtime.rpc.channels import MAX_MESSAGE_BYTES, connection_age_options, open_channel
from riverlog_runtime.rpc.grpc_server import rpc_handlers
from riverlog_runtime.rpc.methods import Method

log = structlog.get_logger()

S = TypeVar("S", bound=ServiceSettings)

_STOP_GRACE_S = 0.5
_HEALTH_INTERVAL_S = 0.1
_SERVER_OPTIONS = (
    ("grpc.so_reuseport", 0),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    ("grpc.http2.max_pings_without_data", 0),
)


def _keepalive(name: str) -> tuple[tuple[str, int], ...]:
    """Tables must notice a silent gateway well within one turn, or its players are folded."""
    interval_ms, timeout_ms = (2_000, 4_000) if name == "table" else (20_000, 20_000)
    return (
        ("grpc.keepalive_time_ms", interval_ms),
        ("grpc.keepalive_timeout_ms", timeout_ms),
        ("grpc.http2.ping_timeout_ms", timeout_ms),
    )


class GrpcHost(Host):
    def __init__(self, name: str, settings: ServiceSettings, max_message_bytes: int) -> None:
        self.nats = NatsBus(name, settings)
        super().__init__(name, settings, SystemClock(), os.urandom, self.nats)
        self.server = grpc.aio.server(
            options=(
                *_SERVER_OPTIONS,
                *connection_age_options(name),
                *_keepalive(name),
                ("grpc.max_receive_message_length", max_message_bytes),
            )
        )
        self._settings = settings
        self._stopping = asyncio.Event()
        self._failed = False
        self._health = health.aio.HealthServicer()
        self.spawn(self.nats.run)
        self.ready_when(lambda: not self._stopping.is_set())
        READY.labels(name).set_function(self.is_ready)
        NATS_CONNECTED.set_function(lambda: self.bus.connected)

    def open_channel(self, address: str) -> grpc.aio.Channel:
        return open_channel(address, self._settings)

    def open_peer_channel(self, address: str) -> grpc.aio.Channel:
        return open_channel(address, self._settings, is_peer=True)

    def _serve(self, service: ServiceDescriptor, methods: list[Method]) -> None:
        self.server.add_generic_rpc_handlers([rpc_handlers(service, methods)])

    async def serve(self) -> int:
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self.server)
        await self._health.set("", health_pb2.HealthCheckResponse.NOT_SERVING)
        self._bind()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._stopping.set)
        await self.server.start()
        if address := self._settings.metrics_address:
            self.resources.push_async_callback(self.server.stop, None)
            listener = self.resources.enter_context(listen("RIVERLOG_METRICS_ADDRESS", address))
            self.spawn(partial(serve_metrics, listener, self.is_ready))
        tasks = [asyncio.create_task(self._guard(work)) for work in (*self._work, self._report)]
        log.info("listening", address=self._settings.listen_address)
        await self._stopping.wait()
        await self._health.enter_graceful_shutdown()
        if not self._failed:
            for farewell in self._farewells:
                await farewell()
        await self.server.stop(_STOP_GRACE_S)
        # A library may swallow one cancellation, so it is repeated until every task has ended.
        while running := [task for task in tasks if task.cancel()]:
            await asyncio.wait(running, timeout=_STOP_GRACE_S)
        log.info("stopped")
        return 1 if self._failed else 0

    def _bind(self) -> None:
        address = self._settings.listen_address
        cert, key = self._settings.tls_cert_file, self._settings.tls_key_file
        try:
            if cert and key:
                pair = (key.read_bytes(), cert.read_bytes())
                self.server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
            else:
                self.server.add_insecure_port(address)
        except RuntimeError:
            raise SettingsError(f"Cannot listen on {address}: is the port taken?") from None

    async def _guard(self, work: Work) -> None:
        try:
            await work()
        except Exception:
            log.exception("a background task failed; stopping")
            self._failed = True
            self._stopping.set()

    async def _report(self) -> None:
        status = health_pb2.HealthCheckResponse
        was_ready = False
        while True:
            ready = self.is_whole()
            if ready != was_ready:
                await self._health.set("", status.SERVING if ready else status.NOT_SERVING)
                log.info("ready" if ready else "not ready")
                was_ready = ready
            due = time.monotonic() + _HEALTH_INTERVAL_S
            await asyncio.sleep(_HEALTH_INTERVAL_S)
            LOOP_LAG.observe(max(0.0, time.monotonic() - due))


def run_service(
    name: str,
    kind: type[S],
    build: Callable[[S, GrpcHost], Awaitable[None]],
    max_message_bytes: int = MAX_MESSAGE_BYTES,
) -> int:
    """Run until SIGINT or SIGTERM, and return the exit status. Raises `SettingsError`."""
    settings = load_settings(kind)
    configure_logs(name, settings.log_level)
    limit_kept_memory()

    async def run() -> int:
        host = GrpcHost(name, settings, max_message_bytes)
        async with host.resources:
            if endpoint := settings.otlp_endpoint:
                host.resources.callback(tracing.start(name, endpoint, settings.trace_share))
            await build(settings, host)
            calm_collector()
            return await host.serve()

    return uvloop.run(run())
