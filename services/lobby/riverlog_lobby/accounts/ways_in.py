"""Which ways to sign in are open to players."""

from riverlog.clock import Clock
from riverlog.errors import Refusal, unavailable
from riverlog.v1.errors_pb2 import REASON_WAY_IN_CLOSED
from riverlog_lobby.accounts.store import AccountStore, RoomFacts
from riverlog_lobby.settings import LobbySettings, WayIn

_FRESH_S = 5.0
_CLOSED: dict[WayIn, str] = {
    "guest": "This card room takes no guests.",
    "password": "Players of this card room do not sign in with a password.",
    "outside": "This card room has no outside sign-in.",
}


class WaysIn:
    def __init__(self, store: AccountStore, settings: LobbySettings, clock: Clock) -> None:
        self._store = store
        self._settings = settings
        self._clock = clock
        self._known = RoomFacts(None, had_players=False)
        self._fresh_until_s = 0.0

    async def is_open(self, way: WayIn) -> bool:
        if self._settings.ways_in is not None:
            return way in self._settings.ways_in
        if way == "guest":
            return (await self._facts()).had_players or not await self.is_real_money()
        return way == "password" or self._settings.oidc_issuer is not None

    async def check(self, way: WayIn) -> None:
        if not await self.is_open(way):
            raise Refusal(REASON_WAY_IN_CLOSED, _CLOSED[way])

    async def is_real_money(self) -> bool:
        play_money = (await self._facts()).play_money
        if play_money is None:
            raise unavailable("The wallet, which has yet to start for the first time,")
        return not play_money

    async def _facts(self) -> RoomFacts:
        """They never change, but a restore can put another database under a running lobby."""
        if self._known.play_money is None or self._clock.monotonic_s() >= self._fresh_until_s:
            async with self._store.connection() as connection:
                self._known = await connection.room_facts()
            self._fresh_until_s = self._clock.monotonic_s() + _FRESH_S
        return self._known
