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

from riverlog.cardroom.own_view import own_view
from riverlog.errors import Refusal
from riverlog.v1.stream_pb2 import SealedCards, TableBatch
from riverlog.v1.view_pb2 import SEAT_STATUS_ASKED_TO_TOP_UP, SeatView, TableView, Update
from riverlog_gateway import errands
from riverlog_gateway.names import MAX_WAIT_S, Names
from riverlog_gateway.recent import Recent
from riverlog_gateway.upstream import Wallet
from riverlog_runtime.crypto.sealing import HoleCardSeal, SealError

log = structlog.get_logger()

_MAX_REMEMBERED = 32


class Palette(NamedTuple):
    """What every table's painter works from."""

    names: Names
    wallet: Wallet
    seal: HoleCardSeal
    deposit_url: str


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
class _Purse:
    arrival: asyncio.Future[None] | None = None
    available: int | None = None


class Painter:
    """For one table."""

    def __init__(self, palette: Palette) -> None:
        self._palette = palette
        self._own: Recent[str, _Own] = Recent(_MAX_REMEMBERED)
        self._purses: Recent[tuple[str, int], _Purse] = Recent(_MAX_REMEMBERED)

    def lacking(self, batch: TableBatch, viewers: Container[str]) -> list[asyncio.Future[None]]:
        """Fetch the names and balances that the batch needs. Each is done within `MAX_WAIT_S`."""
        label = self._palette.names.label
        arrivals = []
        for seat in batch.update.table.seats:
            if arrival := label(seat.player_id).arrival:
                arrivals.append(arrival)
            asked = seat.status == SEAT_STATUS_ASKED_TO_TOP_UP and seat.player_id in viewers
            if asked and (arrival := self._purse(seat).arrival):
                arrivals.append(arrival)
        return arrivals

    async def paint_for(self, batch: TableBatch, player_id: str) -> bytes:
        if arrivals := self.lacking(batch, (player_id,)):
            await asyncio.wait(arrivals)
        return self.paint(batch, (player_id,)).seen_by(player_id)

    def paint(self, batch: TableBatch, viewers: Container[str]) -> Parts:
        table = batch.update.table
        label = self._palette.names.label
        seats: dict[str, SeatView] = {}
        for seat in table.seats:
            known = label(player_id := seat.player_id)
            seat.name, seat.bot = known.name, known.bot
            if player_id in viewers:
                seats[player_id] = seat
        boxes = {player_id: box for box in batch.cards if (player_id := box.player_id) in viewers}
        public, hand_id = batch.update.SerializeToString(), table.hand.hand_id
        by_player = {}
        for player_id in seats.keys() | boxes.keys():
            own = self._own.get(player_id)
            if own is None or own.hand_id != hand_id:
                own = _Own(hand_id, self._open(hand_id, boxes.get(player_id)))
                self._own.put(player_id, own)
            self._refresh(own, table, player_id, seats.get(player_id))
            by_player[player_id] = as_first_field(public + own.data)
        return Parts(as_first_field(public), by_player)

    def _refresh(self, own: _Own, table: TableView, player_id: str, seat: SeatView | None) -> None:
        if seat is not None and seat.status == SEAT_STATUS_ASKED_TO_TOP_UP:
            own.seat, balance = None, self._purse(seat).available
        elif own.seat != (number := seat.seat if seat else 0):
            own.seat, balance = number, None
        else:
            return
        view = own_view(table, player_id, own.cards, balance, self._palette.deposit_url)
        own.data = Update(own=view).SerializeToString()

    def _open(self, hand_id: str, box: SealedCards | None) -> tuple[str, ...]:
        if box is None:
            return ()
        try:
            return self._palette.seal.open(hand_id, box.seat, box.player_id, box.cards)
        except SealError as error:
            log.error("hole cards do not open", error=str(error), player=box.player_id)
            return ()

    def _purse(self, seat: SeatView) -> _Purse:
        """The wallet is asked once for each prompt, which its deadline tells from the next."""
        prompt = (seat.player_id, seat.deadline_ms)
        purse = self._purses.get(prompt)
        if purse is None:
            purse = _Purse()
            purse.arrival = errands.start(self._fill(purse, seat.player_id))
            self._purses.put(prompt, purse)
        return purse

    async def _fill(self, purse: _Purse, player_id: str) -> None:
        with suppress(Refusal, TimeoutError):
            async with asyncio.timeout(MAX_WAIT_S):
                purse.available = (await self._palette.wallet.balance(player_id)).available
        purse.arrival = None


def as_first_field(message: bytes) -> bytes:
    """The tag of field 1, the length as a varint, and the message."""
    head = bytearray(b"\x0a")
    length = len(message)
    while length > 0x7F:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    head.append(length)
    return bytes(head) + message
