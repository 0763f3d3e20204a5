"""Token buckets, one per player or network address."""

import math
from collections.abc import Callable

from cachetools import TTLCache

from riverlog.clock import Clock
from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog_gateway.settings import GatewaySettings

MAX_BUCKETS = 100_000
BURST_S = 5
CHAT_BURST = 5


class Buckets:
    """Past `MAX_BUCKETS`, the bucket that was used longest ago is forgotten, and so is full."""

    def __init__(self, what: str, per_s: float, burst: int, clock: Callable[[], float]) -> None:
        self._what = what
        self._per_s = per_s
        self._burst = burst
        self._clock = clock
        full_after_s = 2 * burst / per_s  # From the deepest debt.
        self._levels = TTLCache[str, tuple[float, float]](MAX_BUCKETS, full_after_s, clock)

    def __len__(self) -> int:
        return len(self._levels)

    def take(self, key: str) -> None:
        """Take one token, or refuse with the time until there is one."""
        if wait_ms := self.try_take(key):
            message = f"Too many {self._what}; wait {wait_ms:,} ms."
            raise Refusal(errors_pb2.REASON_RATE_LIMITED, message, limit=wait_ms)

    def try_take(self, key: str) -> int:
        """Take one token and return 0, or return the milliseconds until there is one."""
        level, now = self._level(key)
        self._levels[key] = level - 1 if level >= 1 else level, now
        return 0 if level >= 1 else math.ceil((1 - level) / self._per_s * 1000)

    def charge(self, key: str, tokens: int) -> None:
        """Take tokens for work that is already done. The debt is at most one burst."""
        level, now = self._level(key)
        self._levels[key] = max(level - tokens, -self._burst), now

    def give(self, key: str) -> None:
        if key in self._levels:
            level, now = self._level(key)
            if level + 1 < self._burst:
                self._levels[key] = level + 1, now
            else:
                del self._levels[key]

    def _level(self, key: str) -> tuple[float, float]:
        now = self._clock()
        level, then = self._levels.get(key) or (self._burst, now)
        return min(self._burst, level + (now - then) * self._per_s), now


class Rates:
    def __init__(self, settings: GatewaySettings, clock: Clock) -> None:
        per_s, sign_ins = settings.requests_per_second, settings.sign_ins_per_minute
        now = clock.monotonic_s
        self.requests = Buckets("requests", per_s, per_s * BURST_S, now)
        self.stray_actions = Buckets("actions out of turn", per_s, per_s * BURST_S, now)
        self.sign_ins = Buckets("sign-ins from this address", sign_ins / 60, sign_ins, now)
        self.chat = Buckets("lines of chat", settings.chat_lines_per_minute / 60, CHAT_BURST, now)
