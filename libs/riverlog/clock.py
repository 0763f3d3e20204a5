"""Time and chance, as things that are passed in, so that a simulation can supply its own."""

import time
from collections.abc import Callable
from typing import Protocol

Entropy = Callable[[int], bytes]
"""Gives that many random bytes, as `os.urandom` does."""


class Clock(Protocol):
    """For reading the time. Waiting is left to the event loop."""

    def now_ms(self) -> int:
        """The wall clock, in the API's unit. It can jump."""

    def monotonic_s(self) -> float:
        """For durations: it never goes back, and its zero means nothing."""


class SystemClock:
    def now_ms(self) -> int:
        return time.time_ns() // 1_000_000

    def monotonic_s(self) -> float:
        return time.monotonic()
