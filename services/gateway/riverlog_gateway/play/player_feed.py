"""A player's balance and places, and any maintenance, for each of their `Play` streams.

The wallet and the lobby announce changes on NATS, which keeps nothing. So a snapshot is fetched
when a stream begins and after every reconnect, each half by itself and until it is answered. An
announcement that comes during a fetch may be the newer of the two: a balance has a version to tell,
and places are announced whole, so the last announcement is right, or a right one follows it.
"""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from riverlog.errors import Refusal
from riverlog.v1.lobby_pb2 import Places
from riverlog.v1.maintenance_pb2 import Maintenance
from riverlog.v1.table_pb2 import PlayerUpdate, PlayResponse
from riverlog.v1.wallet_pb2 import Balance
from riverlog_gateway.background import BackgroundTasks
from riverlog_gateway.upstream.clients import Lobby, Wallet
from riverlog_gateway.watch.send_queue import SendQueue
from riverlog_runtime.nats.bus import Bus, player_subject
from riverlog_runtime.process.batcher import MAX_BATCH

_MAX_FETCHES = MAX_BATCH
_RETRY_S = 0.5

Listener = Callable[[PlayerUpdate], None]


class PlayerFeed:
    """For one player."""

    def __init__(self) -> None:
        self.queues: dict[SendQueue, Listener] = {}
        """Each stream's queue, and who is to hear what is put in it."""
        self.fetching: asyncio.Task[None] | None = None
        self._balance: Balance | None = None
        self._balances_heard = 0
        self._places: Places | None = None

    def hear(self, data: bytes) -> None:
        update = PlayerUpdate.FromString(data)
        if update.HasField("places"):
            self._places = update.places
        if self._balance is not None and update.balance.version < self._balance.version:
            update.ClearField("balance")
        elif update.HasField("balance"):
            self._balance = update.balance
            self._balances_heard += 1
        if update.ListFields():
            self.send(update)

    async def fetch_balance(self, ask: Callable[[], Awaitable[Balance]]) -> None:
        heard_before = self._balances_heard
        balance = await ask()
        known, overtaken = self._balance, self._balances_heard > heard_before
        # Unless overtaken it is right even with a lower version, as the ledger can go back in time.
        if known is None or not overtaken or balance.version > known.version:
            self._balance = balance
        self.send(PlayerUpdate(balance=self._balance))

    async def fetch_places(
        self, ask: Callable[[], Awaitable[Places]], maintenance: Maintenance
    ) -> None:
        self._places = None
        places = await ask()
        self.send(PlayerUpdate(places=self._places or places, maintenance=maintenance))

    def send(self, update: PlayerUpdate) -> None:
        part = PlayResponse(player_updates=[update]).SerializeToString()
        for queue, listener in self.queues.items():
            queue.put(part)
            listener(update)


class PlayerFeeds:
    def __init__(self, bus: Bus, wallet: Wallet, lobby: Lobby, tasks: BackgroundTasks) -> None:
        self._bus = bus
        self._wallet = wallet
        self._lobby = lobby
        self._tasks = tasks
        self._feeds: dict[str, PlayerFeed] = {}
        self._maintenance = Maintenance()
        self._wallet_calls = asyncio.Semaphore(_MAX_FETCHES)
        self._lobby_calls = asyncio.Semaphore(_MAX_FETCHES)
        bus.listen_for_gaps(self.fetch_all)

    def join(self, player_id: str, queue: SendQueue, listener: Listener) -> None:
        feed = self._feeds.setdefault(player_id, PlayerFeed())
        feed.queues[queue] = listener
        if self._maintenance.starts_ms:  # The snapshot has it too, but waits for the lobby.
            feed.send(PlayerUpdate(maintenance=self._maintenance))
        subscribed = self._tasks.start(self._bus.subscribe(player_subject(player_id), feed.hear))
        self._start_fetching(player_id, feed, subscribed)

    def leave(self, player_id: str, queue: SendQueue) -> None:
        feed = self._feeds[player_id]
        feed.queues.pop(queue, None)
        if not feed.queues:
            del self._feeds[player_id]
            if feed.fetching is not None:
                feed.fetching.cancel()
            self._tasks.start(self._bus.unsubscribe(player_subject(player_id)))

    def announce(self, maintenance: Maintenance) -> None:
        """Tell every player, if it is news."""
        if maintenance != self._maintenance:
            self._maintenance.CopyFrom(maintenance)  # In place, as fetches under way hold it.
            for feed in list(self._feeds.values()):
                feed.send(PlayerUpdate(maintenance=maintenance))

    def fetch_all(self) -> None:
        for player_id, feed in self._feeds.items():
            self._start_fetching(player_id, feed)

    def _start_fetching(
        self, player_id: str, feed: PlayerFeed, subscribed: asyncio.Task[None] | None = None
    ) -> None:
        async def fetch() -> None:
            if subscribed is not None:
                await asyncio.shield(subscribed)
            await asyncio.gather(
                _retry(self._wallet_calls, lambda: feed.fetch_balance(ask_wallet)),
                _retry(self._lobby_calls, lambda: feed.fetch_places(ask_lobby, self._maintenance)),
            )
            feed.fetching = None

        ask_wallet = partial(self._wallet.balance, player_id)
        ask_lobby = partial(self._lobby.places, player_id)
        if feed.fetching is not None:
            feed.fetching.cancel()
        feed.fetching = self._tasks.start(fetch())


async def _retry(calls: asyncio.Semaphore, fetch: Callable[[], Awaitable[None]]) -> None:
    """The pause keeps its place, so that retries do not grow with the number of players."""
    while True:
        async with calls:
            try:
                return await fetch()
            except Refusal:
                await asyncio.sleep(_RETRY_S)
