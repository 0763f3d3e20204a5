"""Whose a token is, and whether its session has ended. The lobby is asked once a second."""

import asyncio
from collections.abc import Callable, Mapping

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog_gateway.recent import Recent
from riverlog_gateway.upstream import Lobby
from riverlog_runtime.callers import Caller
from riverlog_runtime.clock import now_ms
from riverlog_runtime.tokens import Claims, TokenVerifier

_MAX_CACHED_TOKENS = 50_000
_CACHED_S = 60.0
_POLL_INTERVAL_S = 1.0
_POLL_RETRY_S = 0.25


def token_missing(message: str) -> Refusal:
    return Refusal(errors_pb2.REASON_TOKEN_MISSING, message)


def token_expired() -> Refusal:
    return Refusal(errors_pb2.REASON_TOKEN_EXPIRED, "The access token has expired; refresh it.")


def signed_out() -> Refusal:
    return Refusal(errors_pb2.REASON_TOKEN_INVALID, "The session has ended; sign in again.")


class Sessions:
    def __init__(self, verifier: TokenVerifier, lobby: Lobby) -> None:
        self.on_end: Callable[[str], None] = lambda _: None
        """Gets the id of each session that ends."""
        self.informed = False
        """Whether the lobby has yet said which sessions have ended."""
        self._verifier = verifier
        self._lobby = lobby
        self._verified: Recent[str, Claims] = Recent(_MAX_CACHED_TOKENS, _CACHED_S)
        self._ended: dict[str, int] = {}

    def identify(self, token: str, address: str) -> Caller:
        claims = self._verified.get(token)
        if claims is None:
            claims = self._verifier.verify(token)
            self._verified.put(token, claims)
        if claims.expires_ms <= now_ms():
            raise token_expired()
        if claims.session_id in self._ended:
            raise signed_out()
        return Caller(claims.player_id, claims.role, claims.session_id, claims.expires_ms, address)

    def end(self, sessions: Mapping[str, int]) -> None:
        """Refuse these sessions' tokens, each until the time when all of them have expired."""
        for session_id, until_ms in sessions.items():
            self._ended[session_id] = max(until_ms, self._ended.get(session_id, 0))
            self.on_end(session_id)

    async def poll(self) -> None:
        cursor = ""
        while True:
            try:
                answer = await self._lobby.ended_sessions(cursor)
            except Refusal as refusal:
                cursor = cursor if refusal.error.retryable else ""
                await asyncio.sleep(_POLL_RETRY_S)
                continue
            now = now_ms()
            self._ended = {ended: until for ended, until in self._ended.items() if until > now}
            self.end(answer.sessions)
            cursor, self.informed = answer.cursor, True
            await asyncio.sleep(_POLL_INTERVAL_S)
