"""Passwords, hashed with Argon2id on threads of their own, so that no burst stalls the lobby.

Staff need strong ones. A hash does not tell, so each password is judged while the lobby has it.
"""

import asyncio
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from riverlog.clock import Entropy
from riverlog.errors import Refusal, invalid
from riverlog.v1 import errors_pb2
from riverlog_lobby.accounts.players import NO_PASSWORD

T = TypeVar("T")

MIN_PASSWORD = 8
MAX_PASSWORD = 128
MAX_WAITING = 64

_THREADS = 2
_STRONG = 4
"""zxcvbn's highest score: over 10**10 guesses."""
_JUDGED_CHARACTERS = 32
"""zxcvbn can take seconds over a longer text."""
_RETRY_MS = 1_000
_MAX_DECOMPOSITION = 4
"""The most code points that one composed character can be typed as."""


def read_password(text: str, field: str = "password") -> str:
    """The composed form, so that it does not matter how a keyboard types accents."""
    if len(text) <= MAX_PASSWORD * _MAX_DECOMPOSITION:
        text = unicodedata.normalize("NFC", text)
    if len(text) > MAX_PASSWORD:
        message = f"A password can have at most {MAX_PASSWORD} characters."
        raise invalid(field, message, MAX_PASSWORD)
    return text


def read_new_password(text: str, field: str = "password") -> str:
    password = read_password(text, field)
    if len(password) < MIN_PASSWORD:
        raise invalid(field, f"A password needs at least {MIN_PASSWORD} characters.", MIN_PASSWORD)
    if any(unicodedata.category(character) == "Cc" for character in password):
        raise invalid(field, "A password cannot hold a control character.")
    return password


def weak_password(field: str) -> Refusal:
    message = "That password is too easy to guess for staff; try four or more unrelated words."
    return invalid(field, message)


class _Threads:
    """A pool with a bounded queue."""

    def __init__(self, count: int, name: str) -> None:
        self._pool = ThreadPoolExecutor(count, name)
        self._waiting = 0

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    async def run(self, work: Callable[[], T]) -> T:
        if self._waiting >= MAX_WAITING:
            message = "Too many passwords are being checked right now; try again in a second."
            raise Refusal(errors_pb2.REASON_RATE_LIMITED, message, limit=_RETRY_MS)
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._pool, work)
        finally:
            self._waiting -= 1


class PasswordHashing:
    def __init__(self, entropy: Entropy) -> None:
        self._hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
        self._decoy = self._hasher.hash(entropy(32).hex())
        self._hashing = _Threads(_THREADS, "argon2")
        # Apart, so that no sign-in waits behind it; and one, as zxcvbn keeps the name in a global.
        self._judging = _Threads(1, "zxcvbn")

    def close(self) -> None:
        self._hashing.close()
        self._judging.close()

    async def hash(self, password: str) -> str:
        return await self._hashing.run(lambda: self._hasher.hash(password))

    async def matches(self, stored_hash: str | None, password: str) -> bool:
        """Without a hash the answer is no, and takes just as long."""
        stored_hash = None if stored_hash == NO_PASSWORD else stored_hash
        verify = partial(self._hasher.verify, stored_hash or self._decoy, password)
        try:
            await self._hashing.run(verify)
        except VerifyMismatchError:
            return False
        return stored_hash is not None

    async def is_strong(self, password: str, name: str) -> bool:
        return await self._judging.run(partial(_score, password, name)) >= _STRONG


def _score(password: str, name: str) -> int:
    from zxcvbn import zxcvbn  # Its word lists take 13 MB, which guests alone never need.

    return zxcvbn(password[:_JUDGED_CHARACTERS], ["riverlog", name, *name.split()])["score"]
