"""The operator's port: Prometheus metrics and the two probes, in plain HTTP.

It is answered on the service's own event loop, so a loop that is stuck fails its probe. That rules
out prometheus_client's own server, and endpoints that are not `async`: both run in threads.
"""

import socket
from collections.abc import Callable

from prometheus_client import make_asgi_app
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route, Router

from riverlog_runtime.process.http_server import EmbeddedServer


async def serve_metrics(listener: socket.socket, is_ready: Callable[[], bool]) -> None:
    """Until it is cancelled."""

    async def healthz(_request: Request) -> PlainTextResponse:
        return PlainTextResponse("alive\n")

    async def readyz(_request: Request) -> PlainTextResponse:
        if is_ready():
            return PlainTextResponse("ready\n")
        return PlainTextResponse("not ready\n", status_code=503)

    routes = [
        Route("/metrics", make_asgi_app(disable_compression=True), methods=["GET"]),
        Route("/healthz", healthz),
        Route("/readyz", readyz),
    ]
    app = Router(routes, redirect_slashes=False)
    await EmbeddedServer(app, http="h11", ws="none").serve([listener])
