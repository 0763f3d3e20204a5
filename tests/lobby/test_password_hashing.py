"""The threads that hash passwords."""

import asyncio
import os

from riverlog.v1.errors_pb2 import REASON_RATE_LIMITED
from riverlog_lobby.accounts.passwords import hashing


async def test_the_queue_of_passwords_is_bounded(monkeypatch):
    monkeypatch.setattr(hashing, "MAX_WAITING", 3)
    checker = hashing.PasswordHashing(os.urandom)
    burst = [checker.matches(None, "password") for _ in range(4)]
    *checked, turned_away = await asyncio.gather(*burst, return_exceptions=True)
    assert (checked, turned_away.reason) == ([False] * 3, REASON_RATE_LIMITED)
    assert await checker.matches(await checker.hash("password"), "password")
    checker.close()
