"""Publishes committed events to a kept stream, in order for each log and at least once.

A log's mark moves only when the stream has acknowledged. Messages wait in a short queue; after an
outage or a change of owner, whatever lies beyond the mark is read from the log.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Generic, Protocol, TypeVar

from riverlog.errors import Refusal
from riverlog_runtime.nats.bus import Bus, KeptStream
from riverlog_runtime.owned_log.log import L, Message, OwnedLog
from riverlog_runtime.owned_log.worklist import Worklist

_LOGS_PER_ROUND = 500
_REST_S, _MAX_REST_S = 0.005, 0.03
"""For each log of a round, which costs NATS and every subscriber far more than a message does."""
_RETRY_S = 0.25

_L_contra = TypeVar("_L_contra", bound=OwnedLog, contravariant=True)


class Backlog(Protocol[_L_contra]):
    """The part of publishing that must understand the events. Both may raise `Refusal`."""

    async def may_publish(self, owned: _L_contra) -> bool: ...

    async def read_next(self, owned: _L_contra) -> Message:
        """Some of the committed events that follow `published_seq`, from the log."""


class Publisher(Generic[L]):
    def __init__(self, bus: Bus, stream: KeptStream, backlog: Backlog[L]) -> None:
        self.failing = False
        self._work: Worklist[L] = Worklist()
        self._bus = bus
        self._stream = stream
        self._backlog = backlog

    def add(self, owned: L, message: Message | None = None) -> None:
        """Publish all that is committed. `message` saves reading the newest of it."""
        if message is not None:
            owned.unpublished.append(message)
        self._work.add(owned)

    async def progress(self) -> AsyncIterator[L]:
        """Publish for ever, and hand back a log whenever its `published_seq` has moved."""
        while True:
            logs = await self._work.take(_LOGS_PER_ROUND)
            sent, complete = await self._gather(logs)
            stored = await self._stream.publish([(o.subject, m.data) for o, m in sent])
            for (owned, message), is_stored in zip(sent, stored, strict=True):
                if is_stored and message.first_seq == owned.published_seq + 1:
                    owned.published_seq = message.last_seq
                    yield owned
            self.failing = not (complete and all(stored))
            if self.failing:
                await asyncio.sleep(_RETRY_S)
            for owned in logs:
                if owned.published_seq < owned.committed_seq:
                    self._work.add(owned)
            if len(logs) < _LOGS_PER_ROUND:
                await asyncio.sleep(min(_REST_S * len(logs), _MAX_REST_S))

    async def _gather(self, logs: list[L]) -> tuple[list[tuple[L, Message]], bool]:
        """The messages to send, and whether every log had its turn."""
        messages: list[tuple[L, Message]] = []
        if self._bus.connected:  # Or the log would be read in every round, for nothing.
            with suppress(Refusal):
                for owned in logs:
                    messages += [(owned, message) for message in await self._next_messages(owned)]
                return messages, True
        return messages, False

    async def _next_messages(self, owned: L) -> list[Message]:
        if not await self._backlog.may_publish(owned):
            return []
        queue = owned.unpublished
        while queue and queue[0].last_seq <= owned.published_seq:
            queue.popleft()
        if queue and queue[0].first_seq == owned.published_seq + 1:
            return list(queue)
        if owned.published_seq >= owned.committed_seq:
            return []
        return [await self._backlog.read_next(owned)]
