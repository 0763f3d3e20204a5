"""The player's session: it keeps the access token fresh, and makes unary calls under it.

Each token has one task that renews it, and tries for as long as the lobby is down. Those who need
the new token hurry that task and wait for it, each for no longer than it can afford.
"""

import asyncio
import contextlib
import math
from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeVar

import grpc

from riverlog.client.backoff import Backoff, may_pass
from riverlog.client.world import World
from riverlog.errors import Refusal, unavailable
from riverlog.status import refusal_of
from riverlog.v1 import account_pb2
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1.account_pb2_grpc import AccountServiceStub

CLOSED = "The client is closed."
TRY_S = 20.0
"""How long one try of a call or a command waits for its answer."""
STALE_TOKEN = (reasons.REASON_TOKEN_EXPIRED, reasons.REASON_TOKEN_INVALID)

_RENEW_AFTER_SHARE = 2 / 3
_MIN_RENEWAL_S = 0.25
_BLIND_RENEWAL_S = 60.0

Response = TypeVar("Response", covariant=True)


class Method(Protocol[Response]):
    def __call__(self, request: Any, *, timeout: float, metadata: Any) -> Awaitable[Response]: ...


class DoubtfulRefusal(Refusal):
    """A refusal after a try whose answer was lost: that try itself may be the cause."""


def bearer(token: str) -> tuple[tuple[str, str], ...]:
    return (("authorization", f"Bearer {token}"),) if token else ()


class Login:
    def __init__(
        self, world: World, address: str, patience_s: float, present_token: Callable[[str], None]
    ) -> None:
        """`present_token` gets each new access token."""
        self.gateway = f"The gateway at {address}"
        self.patience_s = patience_s
        self.session = account_pb2.Session()
        self.server_ahead_s = 0.0
        self._world = world
        self._present_token = present_token
        self._closed = False
        self._accounts = AccountServiceStub(world.channel)
        self._renewal: asyncio.Task[Refusal | None] | None = None
        self._hurry = asyncio.Event()

    @property
    def player_id(self) -> str:
        return self.session.account.profile.player_id

    def token(self) -> str:
        self._check_open()
        if not self.session.access_token:
            message = "Nobody is signed in; call create_guest, register, sign_in or resume first."
            raise Refusal(reasons.REASON_TOKEN_MISSING, message)
        return self.session.access_token

    def adopt(self, session: account_pb2.Session) -> None:
        """Use this session from now on. An empty one signs the client out."""
        self.session = session
        if self._renewal is not None and self._renewal is not asyncio.current_task():
            self._renewal.cancel()
        if session.access_token:
            self._hurry.clear()
            self._renewal = asyncio.create_task(self._renew_in_time())
            self._present_token(self.token())

    async def close(self) -> None:
        self._closed = True
        if self._renewal is not None:
            self._renewal.cancel()
            await asyncio.wait([self._renewal])

    async def renew(self, stale_token: str, wait_s: float) -> None:
        """Have this token replaced now, and wait up to `wait_s`. Raises if the session is over."""
        if self.session.access_token != stale_token or self._closed:
            return
        self._hurry.set()
        renewal = self._renewal = self._renewal or asyncio.create_task(self._renew_in_time())
        await asyncio.wait([renewal], timeout=wait_s if wait_s < math.inf else None)
        if renewal.done() and not renewal.cancelled() and (refusal := renewal.result()):
            if self._renewal is renewal:
                self._renewal = None  # A suspension can be lifted, so the next caller asks again.
            raise Refusal.from_error(refusal.error)

    async def call(
        self, method: Method[Response], request: object, *, signed: bool = True
    ) -> Response:
        """Send the same request until it is answered, refused for good, or the patience ends."""
        backoff, doubtful, refreshed = Backoff(self.patience_s, self._world), False, False
        while True:
            self._check_open()
            token = self.token() if signed else ""
            try:
                timeout_s = min(TRY_S, backoff.left_s)
                return await method(request, timeout=timeout_s, metadata=bearer(token))
            except grpc.aio.AioRpcError as failure:
                refusal = self.refusal_of(failure)
            except asyncio.CancelledError:
                # Closing a channel cancels its calls, though nobody has cancelled their callers.
                if (task := asyncio.current_task()) and not task.cancelling():
                    self._check_open()
                raise
            expired = refusal.reason == reasons.REASON_TOKEN_EXPIRED
            # An invalid token is worth one refresh, as its key may have been retired.
            if signed and refusal.reason in STALE_TOKEN and (expired or not refreshed):
                refreshed = True
                try:
                    await self.renew(token, backoff.left_s)
                except Refusal as ended:
                    raise _marked(ended, doubtful) from None
                if backoff.left_s <= 0:
                    raise unavailable("The renewal of the access token")
            elif not refusal.error.retryable:
                raise _marked(refusal, doubtful)
            doubtful = doubtful or refusal.reason == reasons.REASON_UNAVAILABLE
            await asyncio.sleep(backoff.delay_after(refusal))

    def refusal_of(self, failure: grpc.aio.AioRpcError) -> Refusal:
        """The cause keeps gRPC's own words, which tell a closed port from a bad certificate."""
        refusal = refusal_of(failure, self.gateway)
        refusal.__cause__ = failure
        return refusal

    def _check_open(self) -> None:
        if self._closed:
            raise Refusal(reasons.REASON_TOKEN_MISSING, CLOSED)

    async def _renew_in_time(self) -> Refusal | None:
        """Returns the refusal, if the session cannot go on."""
        left_ms = self.session.access_expires_ms - self._world.clock.now_ms()
        life_s = left_ms / 1000 - self.server_ahead_s
        # A new token that looks expired means that this machine's clock is wrong.
        wait_s = life_s * _RENEW_AFTER_SHARE if life_s > 0 else _BLIND_RENEWAL_S
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(max(wait_s, _MIN_RENEWAL_S)):
                await self._hurry.wait()
        request = account_pb2.RefreshRequest(refresh_token=self.session.refresh_token)
        backoff = Backoff(math.inf, self._world)
        while True:
            try:
                answer = await self._accounts.Refresh(request, timeout=TRY_S)
            except grpc.aio.AioRpcError as failure:
                if not may_pass(refusal := self.refusal_of(failure)):
                    return refusal
                await asyncio.sleep(backoff.delay_after(refusal))
            else:
                self.adopt(answer.session)
                return None


def _marked(refusal: Refusal, doubtful: bool) -> Refusal:
    return DoubtfulRefusal.from_error(refusal.error) if doubtful else refusal
