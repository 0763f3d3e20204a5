"""The open streams: how many there may be, and that none outlives its token or its session.

Only a stream to tables outlives its token, and only while the lobby cannot renew it.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from riverlog.clock import Clock
from riverlog.errors import Refusal, unavailable
from riverlog.v1 import errors_pb2
from riverlog_gateway.auth.sessions import Sessions, signed_out, token_expired, token_missing
from riverlog_gateway.settings import GatewaySettings
from riverlog_runtime.rpc.callers import Caller

MAX_TOKENLESS_PER_ADDRESS = 1_000

_RECHECK_S = 0.5


class StreamPermit:
    """One stream's right to be open."""

    __slots__ = ("caller", "end", "playing", "timer")

    def __init__(self, caller: Caller, end: Callable[[Refusal], None], playing: bool) -> None:
        self.caller = caller
        self.playing = playing
        self.end = end
        self.timer: asyncio.TimerHandle | None = None


class Streams:
    def __init__(self, settings: GatewaySettings, sessions: Sessions, clock: Clock) -> None:
        self._clock = clock
        self._sessions = sessions
        self._settings = settings
        self._open = 0
        self._by_holder: Counter[str] = Counter()
        self._by_session: dict[str, dict[StreamPermit, None]] = {}

    def __len__(self) -> int:
        return self._open

    @contextmanager
    def open(
        self, caller: Caller, end: Callable[[Refusal], None], *, playing: bool = False
    ) -> Iterator[StreamPermit]:
        permit = self.admit(caller, end, playing=playing)
        try:
            yield permit
        finally:
            self.release(permit)

    def admit(
        self, caller: Caller, end: Callable[[Refusal], None], *, playing: bool
    ) -> StreamPermit:
        """Count a stream until its transport releases it. `end` may be called many times."""
        self._check_room(caller)
        if self._open >= self._settings.max_streams:
            message = "The gateway has all the streams that it can take; try again."
            raise Refusal(errors_pb2.REASON_UNAVAILABLE, message)
        permit = StreamPermit(caller, end, playing)
        self._enter(permit)
        return permit

    def renew(self, permit: StreamPermit, caller: Caller) -> None:
        """Let the stream live by another token: its first, or one of the same player."""
        if not permit.caller.player_id:
            self._check_room(caller)
        elif caller.player_id != permit.caller.player_id:
            message = "The token is another player's; open a new stream for it."
            raise Refusal(errors_pb2.REASON_FORBIDDEN, message, field="token")
        self.release(permit)
        permit.caller = caller
        self._enter(permit)

    def end_session(self, session_id: str) -> None:
        for permit in list(self._by_session.get(session_id, ())):
            permit.end(signed_out())

    def expire_registered(self) -> None:
        """Whenever their tokens expire, as a long read does not keep its token's own expiry."""
        for permit in [permit for permits in self._by_session.values() for permit in permits]:
            if permit.caller.player_id and not permit.caller.guest:
                permit.end(token_expired())

    async def end_all(self) -> None:
        for permit in [permit for permits in self._by_session.values() for permit in permits]:
            permit.end(unavailable("The gateway"))

    def _check_room(self, caller: Caller) -> None:
        held, most = self._by_holder[_holder(caller)], self._settings.max_streams_per_player
        if caller.player_id and held >= most:
            message = f"A player can have at most {most:,} streams open."
            raise Refusal(errors_pb2.REASON_TOO_MANY_WATCHES, message, limit=most)
        if not caller.player_id and held >= MAX_TOKENLESS_PER_ADDRESS:
            message = "Too many streams from this address have not presented a token; wait."
            raise Refusal(errors_pb2.REASON_RATE_LIMITED, message, limit=1_000)

    def _enter(self, permit: StreamPermit) -> None:
        caller = permit.caller
        self._open += 1
        self._by_holder[_holder(caller)] += 1
        self._by_session.setdefault(caller.session_id, {})[permit] = None
        left_s = self._settings.token_wait_s
        if caller.player_id:
            left_s = (caller.expires_ms - self._clock.now_ms()) / 1000
        permit.timer = asyncio.get_running_loop().call_later(left_s, self._expire, permit)

    def release(self, permit: StreamPermit) -> None:
        caller = permit.caller
        self._open -= 1
        self._by_holder[_holder(caller)] -= 1
        if not self._by_holder[_holder(caller)]:
            del self._by_holder[_holder(caller)]
        del self._by_session[caller.session_id][permit]
        if not self._by_session[caller.session_id]:
            del self._by_session[caller.session_id]
        if permit.timer is not None:
            permit.timer.cancel()

    def _expire(self, permit: StreamPermit) -> None:
        if not permit.caller.player_id:
            wait_s = self._settings.token_wait_s
            permit.end(token_missing(f"No token came within {wait_s:g} seconds."))
        elif permit.playing and self._sessions.may_excuse(permit.caller.expires_ms):
            permit.timer = asyncio.get_running_loop().call_later(_RECHECK_S, self._expire, permit)
        else:
            permit.end(token_expired())


def _holder(caller: Caller) -> str:
    return caller.player_id or caller.address
