"""Up to when players are known to have been within reach. No clock of theirs runs out before that.

Each gateway beats on its stream. A clock may run out only once every gateway has been heard after
its end, and a gap in any gateway's beats, be it theirs or this replica's, starts all clocks afresh.
A table cannot know which players use which gateway, so all get the benefit.
"""

from dataclasses import dataclass

from riverlog.clock import Clock
from riverlog.internal.v1.dealer_pb2 import Beat
from riverlog_runtime.nats.bus import Bus
from riverlog_runtime.tables.client import BEAT_S, LATE_S

LATE_MS = round(LATE_S * 1000)
SILENT_GATEWAY_MS = 30_000
"""How long the players of a gateway that hangs are given to notice it, and to find another."""

_BURST_MS = round(BEAT_S * 750)
"""Beats that come closer together than this were held up, and orders may be right behind them."""


@dataclass(slots=True)
class _Gateway:
    beat_ms: int
    heard_ms: int = 0
    """The beat before the last: all that its players had sent by then has arrived."""


class Outages:
    def __init__(self, bus: Bus, clock: Clock) -> None:
        self.lobby_away_ms = self.wallet_away_ms = 0
        """When a gateway last said so."""
        self._bus = bus
        self._clock = clock
        self._gateways: dict[str, _Gateway] = {}

    @property
    def has_gateways(self) -> bool:
        return bool(self._gateways)

    @property
    def heard_ms(self) -> int:
        """0 with no gateway, or without NATS, on which a gateway would say that it is cut off."""
        if not self._bus.connected:
            return 0
        return min((gateway.heard_ms for gateway in self._gateways.values()), default=0)

    def hear(self, beat: Beat) -> bool:
        """Say whether that ends an outage, so that players can be back at every table."""
        now = self._clock.now_ms()
        known = self._gateways.get(beat.gateway_id)
        given_up = [
            g for g, each in self._gateways.items() if now - each.beat_ms > SILENT_GATEWAY_MS
        ]
        for gateway_id in given_up:
            del self._gateways[gateway_id]
        if beat.lobby_away:
            self.lobby_away_ms = now
        if beat.wallet_away:
            self.wallet_away_ms = now
        if known is None or now - known.beat_ms > LATE_MS:
            self._gateways[beat.gateway_id] = _Gateway(now, now)
            return True
        if given_up:
            return True
        if now - known.beat_ms >= _BURST_MS:
            known.heard_ms, known.beat_ms = known.beat_ms, now
        return False

    def part_with(self, gateway_id: str) -> bool:
        """Its stream has ended. Say whether it beat until now: then its players know at once."""
        gateway = self._gateways.get(gateway_id)
        if gateway is None or self._clock.now_ms() - gateway.beat_ms > LATE_MS:
            return False
        del self._gateways[gateway_id]
        return True
