"""Whose a token is, and whether its session has ended.

While the lobby does not answer, nobody can renew a token. One that was good when it last answered
then stays good for playing, for an hour at most, and for a minute after the lobby is back.
"""

from collections.abc import Mapping
from typing import NamedTuple

from cachetools import TTLCache

from riverlog.clock import Clock
from riverlog.errors import Refusal, unavailable
from riverlog.internal.v1.directory_pb2 import ListEndedSessionsResponse, LiveKey
from riverlog.v1 import errors_pb2
from riverlog_runtime.crypto import api_keys
from riverlog_runtime.crypto.tokens import GRACE_MS, Claims, TokenVerifier
from riverlog_runtime.rpc.callers import Caller

_MAX_CACHED_TOKENS = 50_000
_CACHED_S = 60.0
_LOBBY_AWAY_MS = 3_000
_TIME_TO_RENEW_MS = 60_000
_KEYS_TRUSTED_MS = 15_000
"""Without the lobby, a gateway would not learn that a key has been revoked."""


def token_missing(message: str) -> Refusal:
    return Refusal(errors_pb2.REASON_TOKEN_MISSING, message)


def token_expired() -> Refusal:
    return Refusal(errors_pb2.REASON_TOKEN_EXPIRED, "The access token has expired; refresh it.")


def signed_out() -> Refusal:
    return Refusal(errors_pb2.REASON_TOKEN_INVALID, "The session has ended; sign in again.")


class Changes(NamedTuple):
    """What an answer from the lobby means for the open streams."""

    ended_session_ids: list[str]
    restored: bool
    """A restore has made the tokens from before it expire, but for guests'."""
    lobby_returned: bool


class Sessions:
    def __init__(self, verifier: TokenVerifier, clock: Clock) -> None:
        self.answered_ms = 0
        """When the last question that the lobby has answered was put."""
        self._failing = False
        self._away_since_ms = 0
        self._renew_by_ms = 0
        self._old_tokens_expire_ms = 0
        self._verifier = verifier
        self._clock = clock
        self._verified = TTLCache[str, Claims](_MAX_CACHED_TOKENS, _CACHED_S, clock.monotonic_s)
        self._ended: dict[str, int] = {}
        self._keys: dict[bytes, LiveKey] = {}

    @property
    def informed(self) -> bool:
        """Whether the lobby has yet said which sessions have ended."""
        return self.answered_ms > 0

    def identify(self, token: str, address: str, *, playing: bool) -> Caller:
        if token.startswith(api_keys.PREFIX):
            return self._identify_key(token, address)
        claims = self._verified.get(token)
        if claims is None:
            claims = self._verifier.verify(token, GRACE_MS)
            self._verified[token] = claims
        if not self.informed:
            raise unavailable("The lobby, which knows who has signed out,")
        expired = claims.expires_ms <= self._clock.now_ms()
        if expired and not (playing and self.excuses(claims.expires_ms)):
            raise token_expired()
        if claims.session_id in self._ended:
            raise signed_out()
        if not claims.guest and claims.expires_ms <= self._old_tokens_expire_ms:
            raise token_expired()
        return Caller(
            claims.player_id,
            claims.role,
            claims.session_id,
            claims.expires_ms,
            address,
            guest=claims.guest,
            needs_second_factor=claims.needs_second_factor,
        )

    def _identify_key(self, token: str, address: str) -> Caller:
        now_ms = self._clock.now_ms()
        if now_ms - self.answered_ms > _KEYS_TRUSTED_MS:
            raise unavailable("The lobby, which knows the API keys,")
        key = self._keys.get(api_keys.hash_of(token))
        if key is None:
            cause = "has been revoked, or was not issued here"
        elif key.expires_ms <= now_ms:
            cause = "has expired"
        elif key.in_doubt:
            cause = "is from before a restore, and waits for `riverlog admin after-restore`"
        else:
            return Caller(key.key_id, key.role, key.key_id, key.expires_ms, address)
        raise Refusal(errors_pb2.REASON_TOKEN_INVALID, f"The API key {cause}.")

    def excuses(self, expires_ms: int) -> bool:
        """Whether the lobby's absence is why a token that expired then has not been renewed."""
        now = self._clock.now_ms()
        if now >= expires_ms + GRACE_MS:
            return False
        if now < self._renew_by_ms and expires_ms >= self._away_since_ms:
            return True
        return self._lobby_is_away(now) and expires_ms >= self.answered_ms

    def may_excuse(self, expires_ms: int) -> bool:
        """Like `excuses`, but true until the lobby is known to have been there at that time."""
        unknown = self.answered_ms <= expires_ms and not self._lobby_is_away(self._clock.now_ms())
        return unknown or self.excuses(expires_ms)

    def end(self, sessions: Mapping[str, int]) -> None:
        """Refuse these sessions' tokens, each until the time when all of them have expired."""
        for session_id, until_ms in sessions.items():
            self._ended[session_id] = max(until_ms, self._ended.get(session_id, 0))

    def note_no_answer(self) -> None:
        self._failing = True

    def note_answer(self, answer: ListEndedSessionsResponse, asked_ms: int) -> Changes:
        now = self._clock.now_ms()
        self._ended = {s: until for s, until in self._ended.items() if until + GRACE_MS > now}
        self.end(answer.sessions)
        restored = answer.old_tokens_expire_ms > self._old_tokens_expire_ms
        if restored:
            self._old_tokens_expire_ms = answer.old_tokens_expire_ms
        returned = self.informed and self._lobby_is_away(now)
        if returned:
            self._note_return(now)
        self.answered_ms, self._failing = asked_ms, False
        keys, self._keys = self._keys, {key.secret_hash: key for key in answer.api_keys}
        revoked = [key.key_id for digest, key in keys.items() if digest not in self._keys]
        # A protobuf map's order differs from one process to the next.
        return Changes(sorted(answer.sessions) + revoked, restored, returned)

    def _lobby_is_away(self, now: int) -> bool:
        return self._failing or now - self.answered_ms > _LOBBY_AWAY_MS

    def _note_return(self, now: int) -> None:
        if now >= self._renew_by_ms:
            self._away_since_ms = self.answered_ms
        self._renew_by_ms = now + _TIME_TO_RENEW_MS
