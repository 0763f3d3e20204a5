"""Turns a table's batches into what its viewers are sent.

The public update is serialised once. A viewer with a seat or cards gets those bytes followed by
their own part, which protobuf reads as one `Update`. This is the only place where hole cards are
opened, and they are filed under the id that they were sealed for.
"""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import structlog

from riverlog.cardroom.own_view import own_view
from riverlog.errors import Refusal
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.view_pb2 import SEAT_STATUS_ASKED_TO_TOP_UP, SeatView, Update
from riverlog_gateway.background import BackgroundTasks
from riverlog_gateway.recent import remember
from riverlog_gateway.upstream.clients import Wallet
from riverlog_gateway.watch.names import MAX_WAIT_S, Names
from riverlog_gateway.watch.wire import as_update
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


@dataclass(slots=True)
class Parts:
    """One serialised update."""

    public: bytes
    own: dict[str, bytes]
    """By player."""
    seated: dict[int, str]
    """The player in each seat."""
    arrivals: list[asyncio.Future[None]]
    """The names and balances that it lacks. Each is done within `MAX_WAIT_S`; then build again."""

    def seen_by(self, player_id: str) -> bytes:
        return as_update(self.public, self.own.get(player_id, b""))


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
        self._own: dict[str, _Own] = {}
        self._balances: dict[tuple[str, int], _PromptBalance] = {}

    async def build_for(self, batch: TableBatch, player_id: str) -> bytes:
        parts = self.build(batch, (player_id,))
        if parts.arrivals:
            await asyncio.wait(parts.arrivals)
            parts = self.build(batch, (player_id,))
        return parts.seen_by(player_id)

    def build(self, batch: TableBatch, viewers: Collection[str]) -> Parts:
        """Write the players' names into the batch, and fetch the names and balances it lacks."""
        update, names = batch.update, self._sources.names
        table, now = update.table, names.now()
        hand_id, own_parts, seated, arrivals = table.hand.hand_id, {}, {}, []
        for seat in table.seats:
            player_id, number = seat.player_id, seat.seat
            seated[number] = player_id
            label = names.label(player_id, now)
            seat.name, seat.bot = label.name, label.bot
            if label.arrival:
                arrivals.append(label.arrival)
            if player_id not in viewers:
                continue
            own = self._own.get(player_id)
            if seat.status == SEAT_STATUS_ASKED_TO_TOP_UP:
                balance = self._balance(seat)
                own = self._make_own(batch, player_id, None, balance.available)
                if balance.arrival:
                    arrivals.append(balance.arrival)
            elif own is None or own.seat != number or own.hand_id != hand_id:
                own = self._make_own(batch, player_id, number)
            own_parts[player_id] = own.data
        if len(own_parts) < len(viewers):  # One may have left the seat, and still hold cards.
            for box in batch.cards:
                if (player_id := box.player_id) in viewers and player_id not in own_parts:
                    own_parts[player_id] = self._make_own(batch, player_id, 0).data
        return Parts(update.SerializeToString(), own_parts, seated, arrivals)

    def _make_own(
        self, batch: TableBatch, player_id: str, seat: int | None, balance: int | None = None
    ) -> _Own:
        """It lasts as long as the hand and the seat. One with a prompt has no `seat`, and so is
        made for each batch."""
        table, own = batch.update.table, self._own.get(player_id)
        hand_id = table.hand.hand_id
        if own is None or own.hand_id != hand_id:
            own = _Own(hand_id, self._open(batch, hand_id, player_id))
            remember(self._own, player_id, own, _MAX_REMEMBERED)
        view = own_view(table, player_id, own.cards, balance, self._sources.deposit_url)
        own.seat, own.data = seat, Update(own=view).SerializeToString()
        return own

    def _open(self, batch: TableBatch, hand_id: str, player_id: str) -> tuple[str, ...]:
        box = next((box for box in batch.cards if box.player_id == player_id), None)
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
            remember(self._balances, prompt, balance, _MAX_REMEMBERED)
        return balance

    async def _fill(self, balance: _PromptBalance, player_id: str) -> None:
        with suppress(Refusal, TimeoutError):
            async with asyncio.timeout(MAX_WAIT_S):
                balance.available = (await self._sources.wallet.balance(player_id)).available
        balance.arrival = None
