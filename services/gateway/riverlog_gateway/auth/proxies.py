"""Who the client is, when the peer is a proxy.

Each proxy appends its own peer to X-Forwarded-For, after whatever the client wrote there. So the
list is read from its end, and an entry is believed only if a trusted proxy wrote it.
"""

import ipaddress
from collections.abc import Iterable, Mapping
from functools import lru_cache
from urllib.parse import unquote

from starlette.types import ASGIApp, Receive, Scope, Send

from riverlog_runtime.rpc.callers import Admit, Caller

MAX_HOPS = 16
FORWARDED_FOR = "x-forwarded-for"

_MAX_ENTRY = 64

_Address = ipaddress.IPv4Address | ipaddress.IPv6Address
Network = ipaddress.IPv4Network | ipaddress.IPv6Network


@lru_cache(maxsize=4_096)
def _read(entry: str) -> _Address | None:
    """Some proxies write a port too: "10.0.0.1:5000" or "[::1]:5000"."""
    if entry.startswith("["):
        entry = entry[1:].partition("]")[0]
    elif entry.count(":") == 1:
        entry = entry.partition(":")[0]
    try:
        address = ipaddress.ip_address(entry.partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


class Proxies:
    def __init__(self, trusted: Iterable[Network]) -> None:
        self._trusted = tuple(trusted)

    def client(self, peer: str, forwarded_for: str) -> str:
        """The nearest hop that is not a trusted proxy. An unreadable entry ends the search."""
        client = _read(peer)
        for entry in reversed(forwarded_for.rsplit(",", MAX_HOPS)[-MAX_HOPS:]):
            if client is None or not any(client in network for network in self._trusted):
                break
            if (before := _read(entry.strip()[:_MAX_ENTRY])) is None:
                break
            client = before
        return peer if client is None else str(client)

    def over_grpc(self, admit: Admit) -> Admit:
        """Of several lines of the header, gRPC passes on only the last: the nearest proxy's."""

        def admit_client(method: str, metadata: Mapping[str, str], peer: str) -> Caller:
            if forwarded_for := metadata.get(FORWARDED_FOR):
                peer = f"ip:{self.client(unquote(peer).partition(':')[2], forwarded_for)}:0"
            return admit(method, metadata, peer)

        return admit_client if self._trusted else admit

    def over_http(self, app: ASGIApp) -> ASGIApp:
        name = FORWARDED_FOR.encode()

        async def serve_client(scope: Scope, receive: Receive, send: Send) -> None:
            lines = [value.decode("latin-1") for key, value in scope["headers"] if key == name]
            if lines and scope["client"]:
                scope = {**scope, "client": (self.client(scope["client"][0], ",".join(lines)), 0)}
            await app(scope, receive, send)

        return serve_client if self._trusted else app
