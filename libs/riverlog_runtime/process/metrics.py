"""The operator's port: Prometheus metrics and the two probes, in plain HTTP.

It is answered on the service's own event loop, so a loop that is stuck fails its probe. A
connection carries one request. The metrics here are those of every service. No label, here or in a
service, may take its values from clients, players or tables.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics, generate_latest

from riverlog_runtime.process.settings import SettingsError

MAX_HEAD_BYTES = 8 * 1024
MAX_CONNECTIONS = 64
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
"""The buckets of every histogram of time."""

READY = Gauge("riverlog_ready", "1 if this replica should get traffic.", ["component"])
NATS_CONNECTED = Gauge("riverlog_nats_connected", "1 if it is connected to NATS.")
LOOP_LAG = Histogram("riverlog_loop_lag_seconds", "How late a timer fires.", buckets=SECONDS)
LOGGED_ERRORS = Counter("riverlog_logged_errors", "Lines logged at level error.")
POSTGRES_FAILURES = Counter("riverlog_postgres_failures", "Lost connections and time-outs.")

_EXCHANGE_TIMEOUT_S = 5.0
_TEXT = "text/plain; version=0.0.4; charset=utf-8"

disable_created_metrics()  # type: ignore[no-untyped-call]


class MetricsPort:
    def __init__(self, is_ready: Callable[[], bool]) -> None:
        self._is_ready = is_ready
        self._open: list[asyncio.StreamWriter] = []

    async def listen(self, address: str) -> asyncio.Server:
        name, _, port = address.rpartition(":")
        try:
            return await asyncio.start_server(
                self._exchange, name.strip("[]"), int(port), limit=MAX_HEAD_BYTES
            )
        except (OSError, OverflowError):
            message = f"RIVERLOG_METRICS_ADDRESS: cannot listen on {address}; is the port taken?"
            raise SettingsError(message) from None

    async def _exchange(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # The oldest makes room, so that idle connections cannot keep a probe out.
        if len(self._open) >= MAX_CONNECTIONS:
            self._open.pop(0).transport.abort()
        self._open.append(writer)
        try:
            with suppress(OSError, EOFError, asyncio.LimitOverrunError):
                async with asyncio.timeout(_EXCHANGE_TIMEOUT_S):
                    writer.write(self._answer(await reader.readuntil(b"\r\n\r\n")))
                    writer.close()
                    await writer.wait_closed()
        except RuntimeError:
            pass  # uvloop's word for a write to a connection that has just been closed.
        finally:
            writer.transport.abort()
            with suppress(ValueError):
                self._open.remove(writer)

    def _answer(self, request: bytes) -> bytes:
        method, _, rest = request.partition(b" ")
        status, body = self._page(method, rest.partition(b" ")[0].partition(b"?")[0])
        head = (
            f"HTTP/1.1 {status.value} {status.phrase}\r\nconnection: close\r\nallow: GET, HEAD\r\n"
            f"content-type: {_TEXT}\r\ncontent-length: {len(body)}\r\n\r\n"
        )
        return head.encode() + (b"" if method == b"HEAD" else body)

    def _page(self, method: bytes, path: bytes) -> tuple[HTTPStatus, bytes]:
        if method not in (b"GET", b"HEAD"):
            return HTTPStatus.METHOD_NOT_ALLOWED, b"Use GET.\n"
        if path == b"/metrics":
            return HTTPStatus.OK, generate_latest()
        if path == b"/healthz":
            return HTTPStatus.OK, b"alive\n"
        if path != b"/readyz":
            return HTTPStatus.NOT_FOUND, b"There are /metrics, /healthz and /readyz.\n"
        if self._is_ready():
            return HTTPStatus.OK, b"ready\n"
        return HTTPStatus.SERVICE_UNAVAILABLE, b"not ready\n"
