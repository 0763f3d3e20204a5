"""A mapping of bounded size and age: all that the gateway remembers of players who may be gone."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(Generic[K, V]):
    """Keeps the `most` entries that were put last. Each put also drops those over `keep_s` old."""

    def __init__(
        self, most: int, keep_s: float = math.inf, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._most = most
        self._keep_s = keep_s
        self._clock = clock
        self._entries: dict[K, V] = {}
        self._put_at: OrderedDict[K, float] = OrderedDict()
        self.get: Callable[[K], V | None] = self._entries.get

    def __len__(self) -> int:
        return len(self._entries)

    def put(self, key: K, value: V) -> None:
        put_at, now = self._put_at, self._clock()
        self._entries[key], put_at[key] = value, now
        put_at.move_to_end(key)
        while len(put_at) > self._most or now - next(iter(put_at.values())) > self._keep_s:
            del self._entries[put_at.popitem(last=False)[0]]

    def forget(self, key: K) -> None:
        self._entries.pop(key, None)
        self._put_at.pop(key, None)
