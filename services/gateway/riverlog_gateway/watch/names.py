"""Players' names and bot labels. Events hold only ids, so the lobby is asked, and seldom.

An old name is shown while a newer is fetched. Only a player who is wholly unknown is waited for,
and only once: after that the name is empty until the lobby answers.
"""

import asyncio
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass

from riverlog.clock import Clock
from riverlog.errors import Refusal
from riverlog_gateway.upstream.clients import Lobby
from riverlog_runtime.process.batch_queue import BatchQueue

MAX_WAIT_S = 0.5

_MAX_NAMES = 100_000
_FRESH_S = 30.0
_KEPT_S = 120.0
"""Since it was last fetched, which a name in use is every `_FRESH_S`."""
_GATHER_S = 1.0
_RETRY_S = 1.0
_IDS_PER_CALL = 200


@dataclass(slots=True)
class Label:
    name: str = ""
    bot: bool = False
    fresh_until: float = 0.0
    asked_at: float = 0.0
    arrival: asyncio.Future[None] | None = None
    """Set while the first answer is worth waiting for."""

    def stop_waiting(self) -> None:
        if self.arrival is not None:
            self.arrival.set_result(None)
            self.arrival = None


class Names:
    def __init__(self, lobby: Lobby, clock: Clock) -> None:
        self._lobby = lobby
        self.now = clock.monotonic_s
        self._labels: OrderedDict[str, Label] = OrderedDict()
        """In the order of asking. It is read for each seat of each batch, too often for a cache."""
        self._wanted: BatchQueue[tuple[str, Label]] = BatchQueue()
        self._old: list[tuple[str, Label]] = []
        """Nobody waits for these, so they gather for one call."""

    def label(self, player_id: str, now: float) -> Label:
        """What is known `now`. It is fetched if it is missing or old."""
        label = self._labels.get(player_id)
        if label is not None and now < label.fresh_until:
            return label
        self._forget_unused(now)
        if (label := self._labels.get(player_id)) is None:
            loop = asyncio.get_running_loop()
            label = Label(arrival=loop.create_future())
            loop.call_later(MAX_WAIT_S, label.stop_waiting)
        if len(self._wanted) + len(self._old) < _MAX_NAMES:
            label.fresh_until, label.asked_at = float("inf"), now
            self._labels[player_id] = label
            self._labels.move_to_end(player_id)
            if label.arrival is not None:
                self._wanted.put((player_id, label))
            else:
                if not self._old:
                    asyncio.get_running_loop().call_later(_GATHER_S, self._want_old)
                self._old.append((player_id, label))
        return label

    def arrivals(self, player_ids: Iterable[str]) -> list[asyncio.Future[None]]:
        """What to wait for before showing these players; each is done within `MAX_WAIT_S`."""
        labels = (self.label(player_id, self.now()) for player_id in player_ids)
        return [label.arrival for label in labels if label.arrival]

    def forget(self, player_id: str) -> None:
        self._labels.pop(player_id, None)

    async def fetch(self) -> None:
        while True:
            wanted = await self._wanted.take(_IDS_PER_CALL)
            try:
                found = await self._lobby.profiles([player_id for player_id, _ in wanted])
                profiles, fresh_s = {profile.player_id: profile for profile in found}, _FRESH_S
            except Refusal:
                profiles, fresh_s = {}, _RETRY_S
            for player_id, label in wanted:
                if profile := profiles.get(player_id):
                    label.name, label.bot = profile.name, profile.bot
                label.fresh_until = self.now() + fresh_s
                label.stop_waiting()

    def _forget_unused(self, now: float) -> None:
        labels = self._labels
        while labels and (
            len(labels) > _MAX_NAMES or next(iter(labels.values())).asked_at + _KEPT_S <= now
        ):
            labels.popitem(last=False)

    def _want_old(self) -> None:
        while self._old:
            self._wanted.put(self._old.pop())
