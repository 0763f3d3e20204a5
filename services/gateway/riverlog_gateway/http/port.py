"""Runs uvicorn on the gateway's own event loop, started and stopped by its `Host`."""

import asyncio
import logging
import resource
import socket
from collections.abc import Callable
from contextlib import suppress

import structlog
from starlette.types import ASGIApp

from riverlog.clock import Clock
from riverlog_gateway.auth.rates import Buckets
from riverlog_gateway.http.connections import MAX_HEAD_BYTES, BoundedHttp
from riverlog_gateway.http.websocket import WebSocket
from riverlog_gateway.settings import GatewaySettings
from riverlog_runtime.process.host import Host
from riverlog_runtime.process.http_server import EmbeddedServer, listen
from riverlog_runtime.process.settings import SettingsError

log = structlog.get_logger()

_STOP_GRACE_S = 0.5
_TCP_OPTIONS = {
    # In milliseconds. Without it, a connection whose client never reads could never be closed.
    "TCP_USER_TIMEOUT": 60_000,
    # In bytes. Without it, the kernel holds megabytes for each slow reader before we notice.
    "TCP_NOTSENT_LOWAT": 64 * 1024,
}
_ACCEPT_BACKLOG = 4_096
_LIBRARY_LINES_PER_S, _LIBRARY_LINES_BURST = 1, 20


def serve_http(
    app: ASGIApp,
    websocket: Callable[..., WebSocket],
    address: str,
    settings: GatewaySettings,
    host: Host,
) -> None:
    server = _make_server(app, websocket, settings)
    listener = host.resources.enter_context(_listen(address))
    stopped = asyncio.Event()
    _allow_many_files()
    _quieten_uvicorn(host.clock)

    async def run() -> None:
        log.info("listening for HTTP", address=address)
        try:
            await server.serve([listener])
        finally:
            stopped.set()

    async def stop() -> None:
        await asyncio.sleep(0)  # The streams that were just ended write their last frames.
        server.should_exit = True
        with suppress(TimeoutError):
            await asyncio.wait_for(stopped.wait(), _STOP_GRACE_S)
        for connection in list(server.server_state.connections):
            connection.transport.abort()

    host.spawn(run)
    host.before_stop(stop)


def _make_server(
    app: ASGIApp, websocket: Callable[..., WebSocket], settings: GatewaySettings
) -> EmbeddedServer:
    server = EmbeddedServer(
        app,
        http=BoundedHttp,
        h11_max_incomplete_event_size=MAX_HEAD_BYTES,
        ws=websocket,
        backlog=_ACCEPT_BACKLOG,
        timeout_keep_alive=settings.http_wait_s,
        ssl_certfile=settings.tls_cert_file,
        ssl_keyfile=settings.tls_key_file,
    )
    try:
        server.config.load()
    except OSError:
        message = "RIVERLOG_TLS_CERT_FILE and RIVERLOG_TLS_KEY_FILE are not a matching pair in PEM."
        raise SettingsError(message) from None
    return server


def _listen(address: str) -> socket.socket:
    listener = listen("RIVERLOG_HTTP_ADDRESS", address)
    for option, value in _TCP_OPTIONS.items():  # Connections inherit those that the system has.
        with suppress(AttributeError, OSError):
            listener.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)
    return listener


def _quieten_uvicorn(clock: Clock) -> None:
    """Nothing that a client provokes may flood the log."""
    lines = Buckets("log lines", _LIBRARY_LINES_PER_S, _LIBRARY_LINES_BURST, clock.monotonic_s)
    logging.getLogger("uvicorn.error").addFilter(lambda _: not lines.try_take(""))


def _allow_many_files() -> None:
    """Each WebSocket is a file, and the usual soft limit is 1,024."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
