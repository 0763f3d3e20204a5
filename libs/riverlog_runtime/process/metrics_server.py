"""The operator's port: Prometheus metrics and the two probes, in plain HTTP.

It is answered on the service's own event loop, so a loop that is stuck fails its probe. That rules
out prometheus_client's own server, which runs in a thread.
"""

import asyncio
import socket
from collections.abc import Callable

from prometheus_client import make_asgi_app
from starlette.types import Receive, Scope, Send

from riverlog_runtime.process.http_server import EmbeddedServer


class _QuietServer(EmbeddedServer):
    async def main_loop(self) -> None:
        """uvicorn's own wakes ten times a second, to look for a signal and to note the date."""
        await asyncio.Event().wait()


async def serve_metrics(listener: socket.socket, is_ready: Callable[[], bool]) -> None:
    """Until it is cancelled."""
    metrics = make_asgi_app(disable_compression=True)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] not in ("/metrics", "/healthz", "/readyz"):
            await _answer(send, 404, b"not found\n")
        elif scope["method"] not in ("GET", "HEAD"):
            await _answer(send, 405, b"method not allowed\n")
        elif scope["path"] == "/metrics":
            await metrics(scope, receive, send)
        elif scope["path"] == "/healthz":
            await _answer(send, 200, b"alive\n")
        elif is_ready():
            await _answer(send, 200, b"ready\n")
        else:
            await _answer(send, 503, b"not ready\n")

    await _QuietServer(app, http="h11", ws="none").serve([listener])


async def _answer(send: Send, status: int, text: bytes) -> None:
    headers = [
        (b"content-type", b"text/plain; charset=utf-8"),
        (b"content-length", b"%d" % len(text)),
        (b"allow", b"GET, HEAD"),
    ]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": text})
