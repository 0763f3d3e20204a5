"""How long to wait between tries, and when to stop trying."""

from riverlog.client.world import World
from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2 as reasons

FIRST_DELAY_S = 0.05
MAX_DELAY_S = 2.0


def may_pass(refusal: Refusal) -> bool:
    """Whether work that nobody waits for should go on. A server's own fault is seldom lasting."""
    return refusal.error.retryable or refusal.reason == reasons.REASON_INTERNAL


class Backoff:
    """The tries of one request. The patience runs from when this is made."""

    def __init__(self, patience_s: float, world: World) -> None:
        self._world = world
        self._deadline_s = self._world.clock.monotonic_s() + patience_s
        self._ceiling_s = FIRST_DELAY_S

    @property
    def left_s(self) -> float:
        return self._deadline_s - self._world.clock.monotonic_s()

    def delay_after(self, refusal: Refusal) -> float:
        """The wait before the next try. Raises the refusal if the patience would end first."""
        # The jitter keeps the clients of a restarted gateway from all coming back at once.
        delay_s = self._world.dice.uniform(self._ceiling_s / 2, self._ceiling_s)
        self._ceiling_s = min(self._ceiling_s * 2, MAX_DELAY_S)
        if refusal.reason == reasons.REASON_RATE_LIMITED:
            delay_s += refusal.error.limit / 1000
        if delay_s >= self.left_s:
            raise refusal
        return delay_s
