"""Calls that come during a batch make up the next one. A call after a quiet spell never waits."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from riverlog.errors import unavailable

T = TypeVar("T")
R = TypeVar("R")

MAX_BATCH = 100
MAX_WAITING = 2_000

_SPACING_S = 0.025
"""The least time from one batch's start to the next. Most of a batch's cost is fixed."""
_OVERTAKE_S = 0.5
"""A batch that takes longer may be waiting for a lock, so the next one starts beside it."""


class Batcher(Generic[T, R]):
    def __init__(self, name: str, handle: Callable[[list[T]], Awaitable[Sequence[R]]]) -> None:
        """`handle` gives each item's answer, in order. What it raises, all its callers get.

        `name` says what is unavailable when too many wait.
        """
        self._name = name
        self._handle = handle
        self._waiting: list[tuple[T, asyncio.Future[R]]] = []
        self._dispatching: asyncio.Task[None] | None = None
        self._under_way: set[asyncio.Task[None]] = set()

    async def submit(self, item: T) -> R:
        """The item joins a batch that has yet to begin, so a read sees all that came before it.

        Once that has begun, it goes on even if the caller is cancelled.
        """
        if len(self._waiting) >= MAX_WAITING:
            raise unavailable(self._name)
        answer: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, answer))
        if self._dispatching is None or self._dispatching.done():
            self._dispatching = asyncio.create_task(self._dispatch())
        return await answer

    async def _dispatch(self) -> None:
        while self._waiting:
            taken, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
            if batch := [(item, answer) for item, answer in taken if not answer.done()]:
                task = asyncio.create_task(self._answer(batch))
                self._under_way.add(task)
                task.add_done_callback(self._under_way.discard)
                await asyncio.sleep(_SPACING_S)
                await asyncio.wait([task], timeout=_OVERTAKE_S - _SPACING_S)

    async def _answer(self, batch: list[tuple[T, asyncio.Future[R]]]) -> None:
        try:
            results = await self._handle([item for item, _ in batch])
            for (_, answer), result in zip(batch, results, strict=True):
                if not answer.done():
                    answer.set_result(result)
        except Exception as failure:
            for _, answer in batch:
                if not answer.done():
                    answer.set_exception(failure)
        except asyncio.CancelledError:  # Also how gRPC ends the calls of a channel that is closed.
            for _, answer in batch:
                answer.cancel()
            raise
