"""The connection to NATS. Nothing here waits for NATS to be up."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import nats.errors
import structlog

from riverlog_runtime.nats.client import DirectClient
from riverlog_runtime.process.settings import ServiceSettings

log = structlog.get_logger()

_RECONNECT_WAIT_S = 0.25
_RECONNECT_PATIENCE_S = 5.0
_SEND_TIMEOUT_S = 1.0
_PING_INTERVAL_S = 2


@asynccontextmanager
async def _briefly() -> AsyncIterator[None]:
    """With its queue full the client makes senders wait, even for a connection that has gone."""
    with suppress(nats.errors.Error, TimeoutError):
        async with asyncio.timeout(_SEND_TIMEOUT_S):
            yield


class NatsBus:
    def __init__(self, service: str, settings: ServiceSettings) -> None:
        self.client = DirectClient()
        self._gap_listeners: list[Callable[[], None]] = []
        self._service = service
        self._settings = settings
        self._receivers: dict[str, Callable[[bytes], None]] = {}
        self._last_error = ""

    @property
    def connected(self) -> bool:
        return self.client.is_connected

    def listen_for_gaps(self, listener: Callable[[], None]) -> None:
        self._gap_listeners.append(listener)

    async def run(self) -> None:
        try:
            while True:
                await self._connect()
                await self._until_lost()
                await self._close()
                self.client = DirectClient()
        finally:
            if self.connected:
                await self._close()

    async def subscribe(self, subject: str, receive: Callable[[bytes], None]) -> None:
        self._receivers[subject] = receive
        self.client.listen(subject, receive)
        await self._flush()

    async def unsubscribe(self, subject: str) -> None:
        self._receivers.pop(subject, None)
        self.client.stop_listening(subject)

    async def announce(self, subject: str, payload: bytes) -> bool:
        if self.connected:
            async with _briefly():
                await self.client.publish(subject, payload)
                return True
        return False

    async def _until_lost(self) -> None:
        """The client reconnects by itself. But it closes for good after a protocol error, and
        waits for ever to hand its unsent bytes to a server that has stopped reading."""
        connected_at = time.monotonic()
        while not self.client.is_closed and time.monotonic() - connected_at < _RECONNECT_PATIENCE_S:
            await asyncio.sleep(_RECONNECT_WAIT_S)
            if self.connected:
                connected_at = time.monotonic()

    async def _close(self) -> None:
        with suppress(OSError, RuntimeError):  # The latter is uvloop's word for a closed socket.
            async with _briefly():
                await self.client.close()

    async def _connect(self) -> None:
        ca_file = self._settings.tls_ca_file
        await self.client.connect(
            self._settings.nats_url.get_secret_value().split(","),
            name=f"riverlog-{self._service}",
            tls=ssl.create_default_context(cafile=ca_file) if ca_file else None,
            max_reconnect_attempts=-1,
            reconnect_time_wait=_RECONNECT_WAIT_S,  # type: ignore[arg-type]
            ping_interval=_PING_INTERVAL_S,
            error_cb=self._failed,
            reconnected_cb=self._connected,
        )
        await self._connected()

    async def _connected(self) -> None:
        self._last_error = ""
        for subject, receive in self._receivers.items():
            self.client.listen(subject, receive)
        await self._flush()
        self._tell_listeners()

    async def _failed(self, error: Exception) -> None:
        if type(error).__name__ != self._last_error:
            self._last_error = type(error).__name__
            log.warning("nats failed", error=repr(error))
        if isinstance(error, nats.errors.SlowConsumerError):
            self._tell_listeners()

    def _tell_listeners(self) -> None:
        for listener in self._gap_listeners:
            listener()

    async def _flush(self) -> None:
        if self.connected:
            async with _briefly():
                await self.client.flush(1)
