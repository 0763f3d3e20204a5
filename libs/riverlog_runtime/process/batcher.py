"""Calls that come while a batch is being handled make up the next one. A lone call never waits."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from riverlog.errors import unavailable
from riverlog_runtime.process.batch_queue import BatchQueue

T = TypeVar("T")
R = TypeVar("R")

MAX_BATCH = 100
MAX_WAITING = 2_000

_OVERTAKE_S = 0.1
"""A batch that takes longer may be waiting for a lock, so the next one starts beside it."""


class Batcher(Generic[T, R]):
    def __init__(
        self, name: str, handle: Callable[[list[T]], Awaitable[Sequence[R | Exception]]]
    ) -> None:
        """`handle` gives each item's outcome, in order. If it raises, that is the outcome of all.

        `name` says what is unavailable when too many wait.
        """
        self._name = name
        self._handle = handle
        self._waiting: BatchQueue[tuple[T, asyncio.Future[R]]] = BatchQueue()

    async def submit(self, item: T) -> R:
        """If the caller is cancelled, an item whose batch has begun is handled all the same."""
        if len(self._waiting) >= MAX_WAITING:
            raise unavailable(self._name)
        answer: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._waiting.put((item, answer))
        return await answer

    async def run(self) -> None:
        under_way: list[asyncio.Task[None]] = []
        try:
            while True:
                taken = await self._waiting.take(MAX_BATCH)
                if batch := [(item, answer) for item, answer in taken if not answer.done()]:
                    under_way = [task for task in under_way if not task.done()]
                    under_way.append(asyncio.create_task(self._answer(batch)))
                    await asyncio.wait(under_way[-1:], timeout=_OVERTAKE_S)
        finally:
            for task in under_way:
                task.cancel()

    async def _answer(self, batch: list[tuple[T, asyncio.Future[R]]]) -> None:
        outcomes: Sequence[R | Exception]
        try:
            outcomes = await self._handle([item for item, _ in batch])
        except Exception as failure:
            outcomes = [failure] * len(batch)
        for (_, answer), outcome in zip(batch, outcomes, strict=True):
            if answer.done():
                continue
            if isinstance(outcome, Exception):
                answer.set_exception(outcome)
            else:
                answer.set_result(outcome)
