"""How a simulation learns of what went wrong, and puts it into words."""

import contextlib
import logging
from collections.abc import Callable, Iterator

from riverlog.client import Refusal
from riverlog.v1 import errors_pb2 as reasons


class _Complaints(logging.Handler):
    def __init__(self, complain: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._complain = complain

    def emit(self, record: logging.LogRecord) -> None:
        self._complain(record.getMessage())


@contextlib.contextmanager
def sdk_warnings_to(complain: Callable[[str], None]) -> Iterator[None]:
    """The SDK mends a gap in the sequence by itself, and tells only its log."""
    complaints, log = _Complaints(complain), logging.getLogger("riverlog.client")
    log.addHandler(complaints)
    try:
        yield
    finally:
        log.removeHandler(complaints)


def describe(refusal: Refusal) -> str:
    known = refusal.reason in reasons.Reason.values()
    return f"{refusal} ({reasons.Reason.Name(refusal.reason) if known else refusal.error.code})"
