"""Asks the lobby once a second which sessions have ended, and ends their streams.

The same answer brings the API keys, and any maintenance.
"""

import asyncio
from collections.abc import Callable

from riverlog.clock import Clock
from riverlog.errors import Refusal
from riverlog.v1.maintenance_pb2 import Maintenance
from riverlog_gateway.auth.sessions import Sessions
from riverlog_gateway.auth.streams import Streams
from riverlog_gateway.upstream.clients import Lobby
from riverlog_runtime.rpc.callers import Caller

_POLL_INTERVAL_S = 1.0
_POLL_RETRY_S = 0.25


class SessionSync:
    def __init__(
        self,
        lobby: Lobby,
        sessions: Sessions,
        streams: Streams,
        clock: Clock,
        after_outage: Callable[[], None],
        announce: Callable[[Maintenance], None],
    ) -> None:
        """`after_outage` is called when the lobby answers again."""
        self._lobby = lobby
        self._sessions = sessions
        self._streams = streams
        self._clock = clock
        self._after_outage = after_outage
        self._announce = announce

    def sign_out(self, caller: Caller) -> None:
        """End the caller's session here and now, ahead of the lobby's word."""
        self._sessions.end({caller.session_id: caller.expires_ms})
        self._streams.end_session(caller.session_id)

    async def poll(self) -> None:
        cursor = ""
        while True:
            asked_ms = self._clock.now_ms()
            try:
                answer = await self._lobby.ended_sessions(cursor)
            except Refusal as refusal:
                cursor = cursor if refusal.error.retryable else ""
                self._sessions.note_no_answer()
                await asyncio.sleep(_POLL_RETRY_S)
                continue
            cursor, changes = answer.cursor, self._sessions.note_answer(answer, asked_ms)
            for session_id in changes.ended_session_ids:
                self._streams.end_session(session_id)
            if changes.restored:
                self._streams.expire_registered()
            if changes.lobby_returned:
                self._after_outage()
            self._announce(answer.maintenance)
            await asyncio.sleep(_POLL_INTERVAL_S)
