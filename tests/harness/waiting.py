"""Tests wait for a condition, never for a duration."""

import asyncio
import inspect
import time
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


def wait_until(check: Callable[[], T | None], timeout_s: float = 60) -> T:
    """Poll `check` until it is truthy, and return its value."""
    deadline = time.monotonic() + timeout_s
    while not (value := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"{check} is still {value!r} after {timeout_s} s")
        time.sleep(0.02)
    return value


async def eventually(check: Callable[[], Any], timeout_s: float = 30) -> Any:
    """Poll a sync or async `check` until it is truthy, and return its value."""
    deadline = time.monotonic() + timeout_s
    while True:
        value = check()
        if inspect.isawaitable(value):
            value = await value
        if value:
            return value
        assert time.monotonic() < deadline, f"{check} is still {value!r} after {timeout_s} s"
        await asyncio.sleep(0.02)
