"""What the lobby knows of the database having gone back in time.

A restore brings back sessions that had been ended. So each session names the latest restore at its
start, and one with a password is dead from the moment that there is a later one. The lobby is a
witness too: a database that lacks the last ending which it committed has lost commits.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

import structlog

from riverlog.errors import Refusal, unavailable
from riverlog_runtime.postgres.database import Connection, Database
from riverlog_runtime.postgres.restores import latest_restore, report_loss
from riverlog_runtime.process.clock import now_ms

log = structlog.get_logger()

_LAST_ENDING = "SELECT number, session_id FROM ended_sessions ORDER BY number DESC LIMIT 1"
# An ending's row is swept away in time, so its absence alone says nothing.
_IS_LOST = """
    SELECT FROM ending_counter WHERE last_number < %(number)s OR EXISTS (
        SELECT FROM ended_sessions WHERE number = %(number)s AND session_id <> %(session_id)s
    )
"""
_KNOWN = "SELECT old_tokens_expire_ms, sessions_ended FROM restores WHERE restore_id = %s"
_LEARN = """
    INSERT INTO restores (restore_id, old_tokens_expire_ms) VALUES (%s, %s) ON CONFLICT DO NOTHING
"""


class Era(NamedTuple):
    """The time since the latest restore."""

    restore_id: str
    undecided: bool
    old_tokens_expire_ms: int = 0
    sessions_ended: bool = True


class _Ending(NamedTuple):
    number: int
    session_id: str


def not_decided() -> Refusal:
    return unavailable("The list of sessions, whose database has just changed,")


class RestoreCheck:
    def __init__(self, database: Database, access_token_s: int) -> None:
        self._database = database
        self._access_token_s = access_token_s
        self._last: _Ending | None = None

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[tuple[Connection, Era]]:
        """The era is read on the same connection, so no failover can come in between."""
        async with self._database.connection() as connection:
            await self._check_last_ending(connection)
            yield connection, await self._read_era(connection)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[tuple[Connection, Era]]:
        """For whatever starts, renews or ends a session."""
        async with self.connection() as (connection, era), connection.transaction():
            yield connection, era
            last = await (await connection.execute(_LAST_ENDING)).fetchone()
        if last and (self._last is None or last[0] > self._last.number):
            self._last = _Ending(*last)

    async def _check_last_ending(self, connection: Connection) -> None:
        last = self._last
        if last and (await connection.execute(_IS_LOST, last._asdict())).rowcount:
            log.error("the database has lost the end of a session", number=last.number)
            await report_loss(connection)
            if self._last == last:
                self._last = None

    async def _read_era(self, connection: Connection) -> Era:
        restore = await latest_restore(connection)
        if not restore.id:
            return Era(*restore)
        while not (known := await (await connection.execute(_KNOWN, (restore.id,))).fetchone()):
            await connection.execute(_LEARN, (restore.id, expiry_ms(self._access_token_s)))
        return Era(*restore, *known)


def expiry_ms(access_token_s: int) -> int:
    """Of an access token that is issued now. It is a whole second, as a JWT holds it."""
    return (-(-now_ms() // 1000) + access_token_s) * 1000
