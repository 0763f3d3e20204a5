"""Limits the guesses at one account's password, across all replicas.

Each source, a network address or a session, has an allowance for each name. Strange addresses also
share one, so that many of them gain little. An address that has given the right password is not
strange, so nobody can lock the owner out of where they usually sign in. A name that no account has
is treated alike.

A guess is paid for before the hash, so that racing ones all count, and refunded if it was right.
"""

import hmac
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from pydantic import SecretStr

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog_lobby.accounts.passwords.store import PasswordConnection, PasswordStore


class Allowance(NamedTuple):
    burst: int
    interval: timedelta


PER_SOURCE = Allowance(10, timedelta(seconds=60))
FOR_STRANGERS = Allowance(30, timedelta(seconds=20))
FOR_CODES = Allowance(10, timedelta(minutes=5))
KNOWN_FOR = timedelta(days=90)

Check = Callable[[], Awaitable[bool]]
"""Says whether the password is right."""

_Paid = list[tuple[bytes, Allowance]]


class PasswordAttempts:
    def __init__(self, store: PasswordStore, secret: SecretStr) -> None:
        self._store = store
        self._secret = secret.get_secret_value().encode()

    async def from_address(self, name_key: str, address: str, check: Check) -> bool:
        own, shared = self._key("address", address, name_key), self._key("name", name_key)
        paid = [(own, PER_SOURCE)]
        async with self._store.connection() as connection, connection.transaction():
            if not await _pay(connection, own, PER_SOURCE):
                await _pay(connection, shared, FOR_STRANGERS)
                paid.append((shared, FOR_STRANGERS))
        return await self._settle(paid, check)

    async def from_session(self, session_id: str, check: Check) -> bool:
        """Only the password makes a session, so one is never a stranger."""
        key = self._key("session", session_id)
        async with self._store.connection() as connection, connection.transaction():
            await _pay(connection, key, PER_SOURCE)
        return await self._settle([(key, PER_SOURCE)], check)

    async def at_second_factor(self, player_id: str, check: Check) -> bool:
        """Only one who has the password gets this far, so one allowance serves all sources."""
        key = self._key("second factor", player_id)
        async with self._store.connection() as connection, connection.transaction():
            await _pay(connection, key, FOR_CODES)
        return await self._settle([(key, FOR_CODES)], check)

    async def note_owner_at(self, name_key: str, address: str) -> None:
        """The owner is at this address."""
        with suppress(Refusal):
            await self._store.note_known_source(self._key("address", address, name_key), KNOWN_FOR)

    async def _settle(self, paid: _Paid, check: Check) -> bool:
        try:
            right = await check()
        except Refusal:
            await self._refund(paid)
            raise
        if right:
            await self._refund(paid)
        return right

    async def _refund(self, paid: _Paid) -> None:
        for key, allowance in paid:
            await self._store.refund_attempt(key, allowance.interval)

    def _key(self, *parts: str) -> bytes:
        return hmac.digest(self._secret, "\n".join(("guesses", *parts)).encode(), "sha256")


async def _pay(connection: PasswordConnection, key: bytes, allowance: Allowance) -> bool:
    """Say whether the source is known. A refusal undoes the transaction, so it costs nothing."""
    owed, known = await connection.charge_attempt(key, allowance.interval)
    wait_ms = math.ceil((owed - allowance.burst * allowance.interval) / timedelta(milliseconds=1))
    if wait_ms > 0:
        message = f"Too many wrong passwords or codes for this account; wait {wait_ms:,} ms."
        raise Refusal(errors_pb2.REASON_RATE_LIMITED, message, limit=wait_ms)
    return known
