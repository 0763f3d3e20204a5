"""One JetStream stream. It is only a copy of a log, so it is made again when it is gone."""

import asyncio
from collections.abc import Sequence

import nats.errors
import structlog
from nats.js import JetStreamContext
from nats.js.api import DiscardPolicy, PubAck, StreamConfig
from nats.js.errors import NotFoundError

from riverlog.errors import unavailable
from riverlog_runtime.nats.connection import NatsBus

log = structlog.get_logger()

MAX_AGE_S = 7 * 24 * 3600

_SEND_TIMEOUT_S = 10.0
_ACK_TIMEOUT_S = 2.0
_READ_TIMEOUT_S = 1.0


class JetStream:
    def __init__(
        self, bus: NatsBus, name: str, subjects: str, max_bytes: int, replicas: int
    ) -> None:
        self._bus = bus
        self._name = name
        self._config = StreamConfig(
            name=name,
            subjects=[subjects],
            max_bytes=max_bytes,
            max_age=MAX_AGE_S,
            discard=DiscardPolicy.OLD,
            num_replicas=replicas,
        )
        self._client = bus.client
        self._context: JetStreamContext | None = None
        self._last_fault = ""

    async def publish(self, messages: Sequence[tuple[str, bytes]]) -> list[bool]:
        acks: list[asyncio.Future[PubAck]] = []
        fault = ""
        try:
            context = await self._prepare()
            # One limit for all: the client's own would cost a task for each message.
            async with asyncio.timeout(_SEND_TIMEOUT_S):
                for subject, payload in messages:
                    acks.append(await context.publish_async(subject, payload))
            if acks:
                await asyncio.wait(acks, timeout=_ACK_TIMEOUT_S)
        except (nats.errors.Error, TimeoutError) as error:
            fault = repr(error)
        finally:
            stored = [not ack.cancel() and ack.exception() is None for ack in acks]
        fault = fault or ("" if all(stored) else "JetStream did not acknowledge")
        if fault not in ("", self._last_fault):
            log.warning("publishing failed", error=fault)
        self._last_fault = fault
        return stored + [False] * (len(messages) - len(stored))

    async def last(self, subject: str) -> bytes | None:
        if not self._bus.connected:
            raise unavailable("NATS")
        context = self._bus.client.jetstream(timeout=_READ_TIMEOUT_S)
        try:
            async with asyncio.timeout(2 * _READ_TIMEOUT_S):
                return (await context.get_last_msg(self._name, subject)).data or b""
        except NotFoundError:
            return None
        except (nats.errors.Error, TimeoutError) as error:
            raise unavailable("NATS") from error

    async def _prepare(self) -> JetStreamContext:
        if not self._bus.connected:
            raise nats.errors.NoServersError
        if self._context is None or self._client is not self._bus.client:
            self._client = self._bus.client
            self._context = self._client.jetstream(timeout=_ACK_TIMEOUT_S)
            self._last_fault = "not started"
        if self._last_fault:  # NATS may have lost its storage.
            try:
                await self._context.update_stream(self._config)
            except NotFoundError:
                await self._context.add_stream(self._config)
        return self._context
