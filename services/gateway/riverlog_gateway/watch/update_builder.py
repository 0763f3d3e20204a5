"""Turns a table's batches into what its viewers are sent.

The public update is serialised once. A viewer with a seat or cards gets those bytes followed by
their own part, which protobuf reads as one `Update`. This is the only place where hole cards are
opened, and they are filed under the id that they were sealed for.
"""

import asyncio
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import structlog
from cachetools import FIFOCache

from riverlog.cardroom.own_view import own_view
from riverlog.errors import Refusal
from riverlog.v1.stream_pb2 import SealedCards, TableBatch
from riverlog.v1.view_pb2 import SEAT_STATUS_ASKED_TO_TOP_UP, SeatView, TableView, Update
from riverlog_gateway.background import BackgroundTasks
from riverlog_gateway.upstream.clients import Wallet
from riverlog_gateway.watch.names import MAX_WAIT_S, Names
from riverlog_runtime.crypto.sealing import HoleCardSeal, SealError

log = structlog.get_logger()

_MAX_REMEMBERED = 32


class UpdateSources(NamedTuple):
    """What every table's builder works from."""

    names: Names
    wallet: Wallet
    seal: HoleCardSeal
    deposit_url: str
    tasks: BackgroundTasks


class Parts(NamedTuple):
    """One update as field 1 of a `PlayResponse`, `WatchResponse` or `GetTableResponse`."""

    public: bytes
    by_player: dict[str, bytes]

    def seen_by(self, player_id: str) -> bytes:
        return self.by_player.get(player_id, self.public)


@dataclass(slots=True)
class _Own:
    hand_id: str
    cards: tuple[str, ...]
    seat: int | None = None
    """The seat that `data` was made for; None if it must be made again."""
    data: bytes = b""


@dataclass(slots=True)
class _PromptBalance:
    arrival: asyncio.Future[None] | None = None
    available: int | None = None


class UpdateBuilder:
    """For one table."""

    def __init__(self, sources: UpdateSources) -> None:
        self._sources = sources
        self._own = FIFOCache[str, _Own](_MAX_REMEMBERED)
        self._balances = FIFOCache[tuple[str, int], _PromptBalance](_MAX_REMEMBERED)

    def prepare(self, batch: TableBatch, viewers: Container[str]) -> list[asyncio.Future[None]]:
        """Write the players' names into the batch, and fetch the names and balances that it lacks.

        Each of the futures is done within `MAX_WAIT_S`. After waiting, prepare the batch again.
        """
        label = self._sources.names.label
        arrivals = []
        for seat in batch.update.table.seats:
            known = label(seat.player_id)
            seat.name, seat.bot = known.name, known.bot
            if known.arrival:
                arrivals.append(known.arrival)
            asked = seat.status == SEAT_STATUS_ASKED_TO_TOP_UP and seat.player_id in viewers
            if asked and (arrival := self._balance(seat).arrival):
                arrivals.append(arrival)
        return arrivals

    async def build_for(self, batch: TableBatch, player_id: str) -> bytes:
        if arrivals := self.prepare(batch, (player_id,)):
            await asyncio.wait(arrivals)
            self.prepare(batch, (player_id,))
        return self.build(batch, (player_id,)).seen_by(player_id)

    def build(self, batch: TableBatch, viewers: Container[str]) -> Parts:
        """For a batch that has been prepared."""
        table = batch.update.table
        seats = {player_id: s for s in table.seats if (player_id := s.player_id) in viewers}
        boxes = {player_id: box for box in batch.cards if (player_id := box.player_id) in viewers}
        public, hand_id = batch.update.SerializeToString(), table.hand.hand_id
        by_player = {}
        for player_id in seats | boxes:
            own = self._own.get(player_id)
            if own is None or own.hand_id != hand_id:
                own = _Own(hand_id, self._open(hand_id, boxes.get(player_id)))
                self._own[player_id] = own
            self._refresh(own, table, player_id, seats.get(player_id))
            by_player[player_id] = as_first_field(public + own.data)
        return Parts(as_first_field(public), by_player)

    def _refresh(self, own: _Own, table: TableView, player_id: str, seat: SeatView | None) -> None:
        if seat is not None and seat.status == SEAT_STATUS_ASKED_TO_TOP_UP:
            own.seat, balance = None, self._balance(seat).available
        elif own.seat != (number := seat.seat if seat else 0):
            own.seat, balance = number, None
        else:
            return
        view = own_view(table, player_id, own.cards, balance, self._sources.deposit_url)
        own.data = Update(own=view).SerializeToString()

    def _open(self, hand_id: str, box: SealedCards | None) -> tuple[str, ...]:
        if box is None:
            return ()
        try:
            return self._sources.seal.open(hand_id, box.seat, box.player_id, box.cards)
        except SealError as error:
            log.error("hole cards do not open", error=str(error), player=box.player_id)
            return ()

    def _balance(self, seat: SeatView) -> _PromptBalance:
        """The wallet is asked once for each prompt, which its deadline tells from the next."""
        prompt = (seat.player_id, seat.deadline_ms)
        balance = self._balances.get(prompt)
        if balance is None:
            balance = _PromptBalance()
            balance.arrival = self._sources.tasks.start(self._fill(balance, seat.player_id))
            self._balances[prompt] = balance
        return balance

    async def _fill(self, balance: _PromptBalance, player_id: str) -> None:
        with suppress(Refusal, TimeoutError):
            async with asyncio.timeout(MAX_WAIT_S):
                balance.available = (await self._sources.wallet.balance(player_id)).available
        balance.arrival = None


def as_first_field(message: bytes) -> bytes:
    """The tag of field 1, the length as a varint, and the message."""
    head = bytearray(b"\x0a")
    length = len(message)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    head.append(length)
    return bytes(head) + message
