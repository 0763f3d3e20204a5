"""Tells gateways which sessions have ended, and puts on that list those that a restore ends."""

import asyncio
import re
from contextlib import suppress

from riverlog.errors import Refusal, invalid
from riverlog.internal.v1.directory_pb2 import ListEndedSessionsResponse
from riverlog_lobby.accounts.restore_check import RestoreCheck, not_decided
from riverlog_lobby.accounts.sessions import LISTED_AFTER_EXPIRY_MS, end_sessions
from riverlog_runtime.process.clock import now_ms

_ENDED_PER_ANSWER = 100_000
_ENDED_AT_ONCE = 5_000
_INTERVAL_S = 0.5

# A cursor beyond the counter is from a database that has gone back, and starts over.
_PAGE = """
    SELECT c.last_number, e.number, e.session_id, e.access_expires_ms
    FROM ending_counter c LEFT JOIN LATERAL (
        SELECT * FROM ended_sessions
        WHERE number > CASE WHEN %(after)s > c.last_number THEN 0 ELSE %(after)s END
            AND access_expires_ms > %(now_ms)s
        ORDER BY number LIMIT %(most)s
    ) e ON true
    ORDER BY e.number
"""
_FROM_BEFORE = """
    SELECT session_id FROM sessions JOIN players USING (player_id)
    WHERE session_id > %s AND restore_id <> %s AND password_hash IS NOT NULL
    ORDER BY session_id LIMIT %s FOR UPDATE OF sessions
"""
_DONE = "UPDATE restores SET sessions_ended = true WHERE restore_id = %s"


class EndedSessions:
    def __init__(self, restores: RestoreCheck) -> None:
        self._restores = restores

    async def after(self, cursor: str) -> ListEndedSessionsResponse:
        """A cursor names its restore, as after a later one the same numbers are given out again."""
        number, _, restore_id = cursor.partition("/")
        if not re.fullmatch(r"[0-9]{0,18}", number):
            raise invalid("cursor", "The cursor is not one that this list gave out.")
        async with self._restores.connection() as (connection, era):
            if era.undecided or not era.sessions_ended:
                raise not_decided()
            asked = {
                "after": int(number or 0) if restore_id == era.restore_id else 0,
                "now_ms": now_ms() - LISTED_AFTER_EXPIRY_MS,
                "most": _ENDED_PER_ANSWER,
            }
            found = await (await connection.execute(_PAGE, asked, binary=True)).fetchall()
        counter, last_given = found[-1][:2]
        last = last_given if len(found) == _ENDED_PER_ANSWER else counter
        return ListEndedSessionsResponse(
            sessions={session_id: until_ms for _, _, session_id, until_ms in found if session_id},
            cursor=f"{last}/{era.restore_id}".rstrip("/"),
            old_tokens_expire_ms=era.old_tokens_expire_ms,
        )

    async def follow_restores(self) -> None:
        while True:
            with suppress(Refusal):
                async with self._restores.connection() as (_, era):
                    pass
                if not era.sessions_ended:
                    await self._end_those_before(era.restore_id)
            await asyncio.sleep(_INTERVAL_S)

    async def _end_those_before(self, restore_id: str) -> None:
        """In steps, so that no statement is long. Several replicas may do it at once."""
        after = ""
        while True:
            async with self._restores.transaction() as (connection, era):
                if era.restore_id != restore_id:
                    return
                cursor = await connection.execute(_FROM_BEFORE, (after, restore_id, _ENDED_AT_ONCE))
                session_ids = [session_id for (session_id,) in await cursor.fetchall()]
                if not session_ids:
                    await connection.execute(_DONE, (restore_id,))
                    return
                await end_sessions(connection, session_ids, era.old_tokens_expire_ms)
            after = session_ids[-1]
