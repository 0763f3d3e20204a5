"""Tells gateways which sessions have ended, and puts on that list those that a restore ends."""

import asyncio
import re
from contextlib import suppress

from riverlog.clock import Clock
from riverlog.errors import Refusal, invalid
from riverlog.internal.v1.directory_pb2 import ListEndedSessionsResponse
from riverlog_lobby.accounts.restore_check import RestoreCheck, not_decided
from riverlog_lobby.accounts.sessions import LISTED_AFTER_EXPIRY_MS, Sessions
from riverlog_lobby.accounts.store import AccountStore

_ENDED_PER_ANSWER = 100_000
_ENDED_AT_ONCE = 5_000
_INTERVAL_S = 0.5


class EndedSessions:
    def __init__(
        self, store: AccountStore, restores: RestoreCheck, sessions: Sessions, clock: Clock
    ) -> None:
        self._store = store
        self._restores = restores
        self._sessions = sessions
        self._clock = clock

    async def after(self, cursor: str) -> ListEndedSessionsResponse:
        """A cursor names its restore, as after a later one the same numbers are given out again."""
        number, _, restore_id = cursor.partition("/")
        if not re.fullmatch(r"[0-9]{0,18}", number):
            raise invalid("cursor", "The cursor is not one that this list gave out.")
        async with self._restores.connection(self._store) as (connection, era):
            if era.undecided or not era.sessions_ended:
                raise not_decided()
            counter, endings = await connection.endings_after(
                int(number or 0) if restore_id == era.restore_id else 0,
                self._clock.now_ms() - LISTED_AFTER_EXPIRY_MS,
                _ENDED_PER_ANSWER,
            )
        last = endings[-1].number if len(endings) == _ENDED_PER_ANSWER else counter
        return ListEndedSessionsResponse(
            sessions={ending.session_id: ending.access_expires_ms for ending in endings},
            cursor=f"{last}/{era.restore_id}".rstrip("/"),
            old_tokens_expire_ms=era.old_tokens_expire_ms,
        )

    async def follow_restores(self) -> None:
        while True:
            with suppress(Refusal):
                async with self._restores.connection(self._store) as (_, era):
                    pass
                if not era.sessions_ended:
                    await self._end_those_before(era.restore_id)
            await asyncio.sleep(_INTERVAL_S)

    async def _end_those_before(self, restore_id: str) -> None:
        """In steps, so that no statement is long. Several replicas may do it at once."""
        after = ""
        while True:
            async with self._restores.transaction(self._store) as (connection, era):
                if era.restore_id != restore_id:
                    return
                session_ids = await connection.lock_sessions_before(
                    restore_id, after, _ENDED_AT_ONCE
                )
                if not session_ids:
                    await connection.note_sessions_ended(restore_id)
                    return
                await self._sessions.end(connection, session_ids, era.old_tokens_expire_ms)
            after = session_ids[-1]
