"""A lobby can be wired without passwords and staff, and then refuses the calls that need them."""

from typing import TypeVar

from riverlog.errors import Refusal
from riverlog.v1.errors_pb2 import REASON_FORBIDDEN

T = TypeVar("T")


def required(part: T | None) -> T:
    if part is None:
        raise Refusal(REASON_FORBIDDEN, "This lobby has only guest accounts.")
    return part
