"""The open streams: how many there may be, and that none outlives its token or its session.

Only a stream to tables outlives its token, and only while the lobby cannot renew it.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from riverlog.errors import Refusal, unavailable
from riverlog.v1 import errors_pb2
from riverlog_gateway.sessions import Sessions, signed_out, token_expired, token_missing
from riverlog_gateway.settings import GatewaySettings
from riverlog_runtime.process.clock import now_ms
from riverlog_runtime.rpc.callers import Caller

MAX_TOKENLESS_PER_ADDRESS = 1_000

_RECHECK_S = 0.5


class Ticket:
    """One stream's right to be open."""

    def __init__(self, caller: Caller, end: Callable[[Refusal], None], playing: bool) -> None:
        self.caller = caller
        self.playing = playing
        self.end = end
        self.timer: asyncio.TimerHandle | None = None


class Streams:
    def __init__(self, settings: GatewaySettings, sessions: Sessions) -> None:
        self._sessions = sessions
        self._settings = settings
        self._open = 0
        self._by_holder: Counter[str] = Counter()
        self._by_session: dict[str, set[Ticket]] = {}

    def __len__(self) -> int:
        return self._open

    @contextmanager
    def open(
        self, caller: Caller, end: Callable[[Refusal], None], *, playing: bool = False
    ) -> Iterator[Ticket]:
        """Count a stream for as long as the transport holds it. `end` may be called many times."""
        self._check_room(caller)
        if self._open >= self._settings.max_streams:
            message = "The gateway has all the streams that it can take; try again."
            raise Refusal(errors_pb2.REASON_UNAVAILABLE, message)
        ticket = Ticket(caller, end, playing)
        self._enter(ticket)
        try:
            yield ticket
        finally:
            self._leave(ticket)

    def renew(self, ticket: Ticket, caller: Caller) -> None:
        """Let the stream live by another token: its first, or one of the same player."""
        if not ticket.caller.player_id:
            self._check_room(caller)
        elif caller.player_id != ticket.caller.player_id:
            message = "The token is another player's; open a new stream for it."
            raise Refusal(errors_pb2.REASON_FORBIDDEN, message, field="token")
        self._leave(ticket)
        ticket.caller = caller
        self._enter(ticket)

    def end_session(self, session_id: str) -> None:
        for ticket in list(self._by_session.get(session_id, ())):
            ticket.end(signed_out())

    def expire_registered(self) -> None:
        """Whenever their tokens expire, as a long read does not keep its token's own expiry."""
        for ticket in [ticket for tickets in self._by_session.values() for ticket in tickets]:
            if ticket.caller.player_id and not ticket.caller.guest:
                ticket.end(token_expired())

    async def end_all(self) -> None:
        for ticket in [ticket for tickets in self._by_session.values() for ticket in tickets]:
            ticket.end(unavailable("The gateway"))

    def _check_room(self, caller: Caller) -> None:
        held, most = self._by_holder[_holder(caller)], self._settings.max_streams_per_player
        if caller.player_id and held >= most:
            message = f"A player can have at most {most:,} streams open."
            raise Refusal(errors_pb2.REASON_TOO_MANY_WATCHES, message, limit=most)
        if not caller.player_id and held >= MAX_TOKENLESS_PER_ADDRESS:
            message = "Too many streams from this address have not presented a token; wait."
            raise Refusal(errors_pb2.REASON_RATE_LIMITED, message, limit=1_000)

    def _enter(self, ticket: Ticket) -> None:
        caller = ticket.caller
        self._open += 1
        self._by_holder[_holder(caller)] += 1
        self._by_session.setdefault(caller.session_id, set()).add(ticket)
        left_s = self._settings.token_wait_s
        if caller.player_id:
            left_s = (caller.expires_ms - now_ms()) / 1000
        ticket.timer = asyncio.get_running_loop().call_later(left_s, self._expire, ticket)

    def _leave(self, ticket: Ticket) -> None:
        caller = ticket.caller
        self._open -= 1
        self._by_holder[_holder(caller)] -= 1
        if not self._by_holder[_holder(caller)]:
            del self._by_holder[_holder(caller)]
        self._by_session[caller.session_id].discard(ticket)
        if not self._by_session[caller.session_id]:
            del self._by_session[caller.session_id]
        if ticket.timer is not None:
            ticket.timer.cancel()

    def _expire(self, ticket: Ticket) -> None:
        if not ticket.caller.player_id:
            wait_s = self._settings.token_wait_s
            ticket.end(token_missing(f"No token came within {wait_s:g} seconds."))
        elif ticket.playing and self._sessions.may_excuse(ticket.caller.expires_ms):
            ticket.timer = asyncio.get_running_loop().call_later(_RECHECK_S, self._expire, ticket)
        else:
            ticket.end(token_expired())


def _holder(caller: Caller) -> str:
    return caller.player_id or caller.address
