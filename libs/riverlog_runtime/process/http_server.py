"""uvicorn as one task of a service, on the service's own event loop."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from riverlog_runtime.process.settings import SettingsError


class EmbeddedServer(uvicorn.Server):
    def __init__(self, app: ASGIApp, **options: Any) -> None:
        """`options` are those of `uvicorn.Config`."""
        config = uvicorn.Config(
            app,
            interface="asgi3",
            lifespan="off",
            # Below this level uvicorn logs URLs and frames, which may hold tokens.
            log_level="error",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            workers=1,
            **options,
        )
        super().__init__(config)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the host's."""
        yield


def listen(setting: str, address: str) -> socket.socket:
    """`setting` is the name to blame if the address cannot be had."""
    name, _, port = address.rpartition(":")
    family = socket.AF_INET6 if name.startswith("[") else socket.AF_INET
    try:
        return socket.create_server(
            (name.strip("[]"), int(port)), family=family, dualstack_ipv6=name == "[::]"
        )
    except (OSError, OverflowError):
        raise SettingsError(f"{setting}: cannot listen on {address}; is the port taken?") from None
