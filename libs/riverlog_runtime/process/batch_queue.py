"""Items gather while the reader is busy, and are taken all at once. No timer is involved."""

import asyncio
from typing import Generic, TypeVar

T = TypeVar("T")


class BatchQueue(Generic[T]):
    """For one reader. Whoever puts things in sets the bound."""

    def __init__(self) -> None:
        self._items: list[T] = []
        self._filled = asyncio.Event()

    def __len__(self) -> int:
        return len(self._items)

    def put(self, item: T) -> None:
        self._items.append(item)
        self._filled.set()

    async def take(self, most: int | None = None) -> list[T]:
        """Wait for at least one item, and take the oldest `most`, or all."""
        await self._filled.wait()
        taken = self._items[:most]
        del self._items[:most]
        if not self._items:
            self._filled.clear()
        return taken
