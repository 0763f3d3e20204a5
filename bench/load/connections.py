"""One player's `Play` stream, on a connection of its own, over either transport."""

from collections.abc import AsyncIterator
from typing import Any, Protocol

import grpc
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Subprotocol

PLAY = "/riverlog.v1.TableService/Play"
_OWN_CONNECTION = (("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0))


class Connection(Protocol):
    async def send(self, message: bytes, /) -> None: ...
    def __aiter__(self) -> AsyncIterator[Any]: ...
    async def close(self) -> None: ...


def open_channel(address: str) -> grpc.aio.Channel:
    return grpc.aio.insecure_channel(address, _OWN_CONNECTION)


class GrpcConnection:
    def __init__(self, address: str) -> None:
        self._channel = open_channel(address)
        self._call: grpc.aio.StreamStreamCall[bytes, bytes] = self._channel.stream_stream(PLAY)()

    async def send(self, message: bytes) -> None:
        await self._call.write(message)

    def __aiter__(self) -> AsyncIterator[bytes]:
        return aiter(self._call)

    async def close(self) -> None:
        await self._channel.close()


async def open_websocket(address: str) -> ClientConnection:
    """Like a browser, it answers pings and sends none."""
    return await connect(
        f"ws://{address}/play",
        subprotocols=[Subprotocol("riverlog.proto")],
        compression=None,
        proxy=None,
        ping_interval=None,
        open_timeout=60,
    )


async def open_connection(transport: str, grpc_address: str, http_address: str) -> Connection:
    return (
        GrpcConnection(grpc_address) if transport == "grpc" else await open_websocket(http_address)
    )
