"""What the lobby knows of the database having gone back in time.

A restore brings back sessions that had been ended. So each session names the latest restore at its
start, and one with a password is dead from the moment that there is a later one. The lobby is a
witness too: a database that lacks the last ending which it committed has lost commits.
"""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import NamedTuple, Protocol, TypeVar

import structlog

from riverlog.clock import Clock
from riverlog.errors import Refusal, unavailable
from riverlog_lobby.accounts.store import AccountConnection, Ending

log = structlog.get_logger()

C = TypeVar("C", bound=AccountConnection, covariant=True)


class _Store(Protocol[C]):
    """The accounts' store, or one that extends it."""

    def connection(self) -> AbstractAsyncContextManager[C]: ...


class Era(NamedTuple):
    """The time since the latest restore."""

    restore_id: str
    undecided: bool
    old_tokens_expire_ms: int = 0
    sessions_ended: bool = True


def not_decided() -> Refusal:
    return unavailable("The list of sessions, whose database has just changed,")


class RestoreCheck:
    def __init__(self, clock: Clock, access_token_s: int) -> None:
        self._clock = clock
        self._access_token_s = access_token_s
        self._last: Ending | None = None

    @asynccontextmanager
    async def connection(self, store: _Store[C]) -> AsyncIterator[tuple[C, Era]]:
        """The era is read on the same connection, so no failover can come in between."""
        async with store.connection() as connection:
            await self._check_last_ending(connection)
            yield connection, await self._read_era(connection)

    @asynccontextmanager
    async def transaction(self, store: _Store[C]) -> AsyncIterator[tuple[C, Era]]:
        """For whatever starts, renews or ends a session."""
        async with self.connection(store) as (connection, era), connection.transaction():
            yield connection, era
            last = await connection.last_ending()
        if last and (self._last is None or last.number > self._last.number):
            self._last = last

    async def _check_last_ending(self, connection: AccountConnection) -> None:
        last = self._last
        if last and await connection.has_lost(last):
            log.error("the database has lost the end of a session", number=last.number)
            await connection.report_loss()
            if self._last == last:
                self._last = None

    async def _read_era(self, connection: AccountConnection) -> Era:
        restore = await connection.latest_restore()
        if not restore.id:
            return Era(*restore)
        while not (known := await connection.find_restore(restore.id)):
            await connection.add_restore(restore.id, expiry_ms(self._clock, self._access_token_s))
        return Era(*restore, *known)


def expiry_ms(clock: Clock, access_token_s: int) -> int:
    """Of an access token that is issued now. It is a whole second, as a JWT holds it."""
    return (-(-clock.now_ms() // 1000) + access_token_s) * 1000
