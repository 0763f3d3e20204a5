"""Table chat. A line goes over NATS to whoever watches the table. The gateway keeps none."""

import asyncio
import hashlib
from contextlib import suppress

from cachetools import FIFOCache, LRUCache

from riverlog.cardroom.own_view import seat_of
from riverlog.clock import Clock
from riverlog.errors import Refusal, invalid, unavailable
from riverlog.internal.v1.directory_pb2 import GetChatStandingResponse
from riverlog.text import clean_text
from riverlog.v1 import errors_pb2, view_pb2
from riverlog.v1.table_pb2 import ChatLine, Command
from riverlog_gateway.auth.rates import Buckets
from riverlog_gateway.upstream.clients import Lobby
from riverlog_gateway.watch.names import Names
from riverlog_gateway.watch.registry import WatchRegistry
from riverlog_gateway.watch.starter import WatchStarter
from riverlog_runtime.nats.bus import Bus, chat_subject

MAX_CHARACTERS = 200

_MAX_REMEMBERED_LINES = 50_000
_MAX_STANDINGS_BYTES = 4 * 1024 * 1024
_NOT_YET_SEATED = (view_pb2.SEAT_STATUS_OFFERED, view_pb2.SEAT_STATUS_BUYING_IN)


class Chat:
    def __init__(
        self,
        bus: Bus,
        registry: WatchRegistry,
        starter: WatchStarter,
        names: Names,
        lobby: Lobby,
        rate: Buckets,
        clock: Clock,
    ) -> None:
        self._bus = bus
        self._registry = registry
        self._starter = starter
        self._clock = clock
        self._names = names
        self._lobby = lobby
        self._rate = rate
        self._standings = LRUCache[str, bytes](_MAX_STANDINGS_BYTES, lambda data: len(data) + 200)
        self._said = FIFOCache[tuple[str, str, str], bytes](_MAX_REMEMBERED_LINES)

    async def say(self, player_id: str, command: Command) -> None:
        if command.HasField("seed"):
            raise invalid("seed", "A seed cannot ride on chat.")
        text = clean_text(command.chat.text, "text", "A line of chat", MAX_CHARACTERS, joiner=True)
        key = (player_id, command.table_id, command.id)
        digest = hashlib.blake2b(text.encode(), digest_size=16).digest()
        if self._was_said(key, digest):
            return
        await self._check_seated(player_id, command.table_id)
        standing = await self._standing_of(player_id)
        if (wait_ms := standing.muted_until_ms - self._clock.now_ms()) > 0:
            message = f"Staff have muted you for {-(-wait_ms // 60_000):,} more minutes."
            raise Refusal(errors_pb2.REASON_MUTED, message, limit=wait_ms)
        if arrivals := self._names.arrivals([player_id]):
            await asyncio.wait(arrivals)
        if self._was_said(key, digest):
            return
        self._rate.take(player_id)
        line = ChatLine(
            table_id=command.table_id,
            player_id=player_id,
            name=self._names.label(player_id, self._names.now()).name,
            text=text,
            time_ms=self._clock.now_ms(),
            command_id=command.id,
        )
        data = line.SerializeToString() + standing.audience.SerializeToString()
        if not await self._bus.announce(chat_subject(command.table_id), data):
            raise unavailable("Chat")
        self._said[key] = digest

    async def _standing_of(self, player_id: str) -> GetChatStandingResponse:
        """While the lobby is away, chat goes on by what it last said."""
        with suppress(Refusal):
            if self._lobby.reachable:
                standing = await self._lobby.chat_standing(player_id)
                self._standings[player_id] = standing.SerializeToString()
        return GetChatStandingResponse.FromString(self._standings.get(player_id, b""))

    def _was_said(self, key: tuple[str, str, str], digest: bytes) -> bool:
        earlier = self._said.get(key)
        if earlier not in (None, digest):
            message = "That id was already used for another line of chat."
            raise Refusal(errors_pb2.REASON_ID_REUSED, message, field="id")
        return earlier is not None

    async def _check_seated(self, player_id: str, table_id: str) -> None:
        watchers = self._registry.by_table.get(table_id)
        if watchers and watchers.picture and _sits(watchers.picture, player_id):
            return
        if not _sits((await self._starter.read(table_id)).update.table, player_id):
            raise Refusal(errors_pb2.REASON_NOT_SEATED, "Only a seated player can chat.")


def _sits(table: view_pb2.TableView, player_id: str) -> bool:
    seat = seat_of(table, player_id)
    return seat is not None and seat.status not in _NOT_YET_SEATED
