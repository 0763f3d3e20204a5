"""A bound on how many long calls of one kind run at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog_runtime.rpc.callers import Caller

_RETRY_MS = 1_000


class ConcurrencyLimit:
    def __init__(self, what: str, *, in_all: int, per_caller: int) -> None:
        self._what = what
        self._in_all = in_all
        self._per_caller = per_caller
        self._holders: list[str] = []

    @contextmanager
    def admit(self, caller: Caller) -> Iterator[None]:
        own = self._holders.count(caller.player_id)
        if own >= self._per_caller or len(self._holders) >= self._in_all:
            message = f"Too many {self._what} are running; try again when one has ended."
            raise Refusal(errors_pb2.REASON_RATE_LIMITED, message, limit=_RETRY_MS)
        self._holders.append(caller.player_id)
        try:
            yield
        finally:
            self._holders.remove(caller.player_id)
