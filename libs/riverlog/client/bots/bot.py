"""One bot: it buys in, answers its turns and the top-up prompt, and cashes out."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from random import Random
from typing import TypeVar

from riverlog.cardroom.options import variant_of
from riverlog.cardroom.rules.rate_limits import PER_MINUTE
from riverlog.client import Client, Refusal, Table
from riverlog.client.bots.strategy import choose_action, choose_buy_in
from riverlog.client.table import CATCH_UP_S
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1 import view_pb2 as view
from riverlog.v1.game_pb2 import TableOptions, TableSettings
from riverlog.v1.lobby_pb2 import Room

_SHORT_OF_CHIPS = (view.SEAT_STATUS_ASKED_TO_TOP_UP, view.SEAT_STATUS_TOPPING_UP)
# The table moved on before the command came, and the next update says where to.
OVERTAKEN = (
    reasons.REASON_STALE_TURN,
    reasons.REASON_NOT_YOUR_TURN,
    reasons.REASON_NOT_SEATED,
    reasons.REASON_NO_TOP_UP_PROMPT,
    reasons.REASON_LEAVING,
    reasons.REASON_BUY_IN_PENDING,
)
_CHANGES_OF_MIND = {False: 0.3, True: 0.05}
"""At each turn, the chance that a preference which is off, or on, is changed."""
_CHANGES_A_MINUTE = PER_MINUTE // 3
"""Well within the table's limit, as a bot that waits for that to pass misses its turns."""
_GRANT_POLLS = 20
_GRANT_POLL_S = 0.25
_PAYOUT_POLL_S = 0.1
_MAX_PAYOUT_POLL_S = 1.0

T = TypeVar("T")


class Broke(Exception):
    """The wallet cannot pay the smallest buy-in, and no refill is due."""


class Bot:
    """A bot that is not `lifelike` acts at once, and goes all-in far more often."""

    def __init__(self, client: Client, dice: Random, *, lifelike: bool = False) -> None:
        self.client = client
        self.refilled = 0
        self.rebuys = 0
        self.stray_seats = 0
        """How many seats it found at cashing out that it had never been told of."""
        self._dice = dice
        self._lifelike = lifelike
        # The table that it has asked to leave, and that table's recovery at the time.
        self._leaving: tuple[Table, str] | None = None
        self._changed_at_s: deque[float] = deque(maxlen=_CHANGES_A_MINUTE)
        self._boldness = dice.uniform(0.01, 0.04) if lifelike else dice.uniform(0.05, 0.25)

    async def welcome_grant(self) -> int:
        """What a new account starts with; 0 if play money is off."""
        # If the wallet was down at the sign-up, the lobby makes the grant up within seconds. Only
        # time in which both answer is counted.
        for _ in range(_GRANT_POLLS):
            if available := (await self.client.balance()).available:
                return available
            await self.client.rooms()
            await asyncio.sleep(_GRANT_POLL_S)
        return 0

    async def open_table(
        self, room: Room, seats: int, *, name: str = "", options: TableOptions | None = None
    ) -> Table:
        """At the room's lowest stake. A table that is too fast for people is kept from them."""
        stake = room.min_stake + room.min_stake % 2
        settings = TableSettings(
            stake=stake,
            min_buy_in=stake * room.min_buy_in_stakes,
            max_buy_in=stake * room.max_buy_in_stakes,
        )
        fast = not self._lifelike
        return await self._buy(
            lambda amount: self.client.create_table(
                room.room_id,
                stake,
                amount,
                name=name,
                seats=seats,
                private=fast,
                no_pauses=fast,
                options=options,
            ),
            settings.min_buy_in,
            choose_buy_in(self._dice, settings),
        )

    async def sit(self, table: Table) -> None:
        self._leaving = None
        settings = table.view.settings
        wanted = choose_buy_in(self._dice, settings)
        try:
            await self._buy(table.take_seat, settings.min_buy_in, wanted)
        except Refusal as refusal:
            if refusal.reason != reasons.REASON_RETURNING_WITH_LESS:
                raise
            await self._buy(table.take_seat, refusal.error.limit, refusal.error.limit)

    async def play(self, table: Table, observe: Callable[[view.Update], None]) -> None:
        """Play until the seat is gone. `observe` gets every update."""
        async for update in table:
            observe(update)
            recovery_id = update.table.recovery.id
            if (recovery_id, update.last_seq) != (table.view.recovery.id, table.seq):
                continue
            if not update.own.seat:
                return
            try:
                if self._leaving_is_in_doubt(table):
                    await self.leave(table)
                elif turn := table.turn:
                    await self._take_turn(table, turn)
                elif not update.own.cards or update.table.hand.over:
                    await self._get_dealt_in(table)
            except Refusal as refusal:
                if refusal.reason not in OVERTAKEN and not await recovers(table, recovery_id):
                    raise

    async def leave(self, table: Table) -> None:
        self._leaving = table, table.view.recovery.id
        try:
            await table.leave()
        except Refusal as refusal:
            if refusal.reason not in (reasons.REASON_NOT_SEATED, reasons.REASON_TABLE_CLOSED):
                raise

    async def cash_out(self, table: Table | None) -> int:
        """Leave, wait until nothing is left at tables, and return what the wallet holds."""
        delay_s = _PAYOUT_POLL_S
        while True:
            # A recovery can give back a seat that was gone.
            if table and (seat := table.seat) and seat.status != view.SEAT_STATUS_LEAVING:
                await self.leave(table)
            balance = await self.client.balance()
            if not balance.at_tables and not (table and table.seat):
                return balance.available
            if delay_s == _MAX_PAYOUT_POLL_S:
                await self._leave_stray_seats(table)
            await asyncio.sleep(delay_s)
            delay_s = min(2 * delay_s, _MAX_PAYOUT_POLL_S)

    async def _leave_stray_seats(self, known: Table | None) -> None:
        """A table can open for a request that the lobby has lost, as the database went back."""
        table_ids = {entry.table_id for entry in await self.client.statement()}
        for table_id in sorted(table_ids - {"", known.id if known else ""}):
            try:
                table = await self.client.watch(table_id)
            except Refusal as refusal:
                if refusal.reason != reasons.REASON_INVITATION_REQUIRED:
                    raise
                continue
            if table.seat:
                self.stray_seats += 1
                await table.leave()
            table.unwatch()

    def _leaving_is_in_doubt(self, table: Table) -> bool:
        left, recovery_id = self._leaving or (None, "")
        return left is table and recovery_id != table.view.recovery.id

    async def _take_turn(self, table: Table, turn: view.Turn) -> None:
        hand, variant = table.view.hand, variant_of(table.view.settings)
        kind, amount = choose_action(self._dice, hand, table.own.cards, self._boldness, variant)
        if self._lifelike:
            await think(self._dice, table.view.settings)
        await table.act(kind, amount, turn=turn)
        await self._choose_preferences(table)

    async def _choose_preferences(self, table: Table) -> None:
        """Now and then it changes its mind, so that hands are played both ways."""
        seat, options = table.seat, table.view.settings.options
        if seat is None:
            return
        if options.straddle and self._changes_its_mind(seat.straddles):
            await table.set_straddle(not seat.straddles)
        if options.run_twice and self._changes_its_mind(seat.runs_twice):
            await table.set_run_twice(not seat.runs_twice)

    def _changes_its_mind(self, is_on: bool) -> bool:
        now_s, earlier = asyncio.get_running_loop().time(), self._changed_at_s
        is_at_limit = len(earlier) == earlier.maxlen and now_s - earlier[0] < 60
        if is_at_limit or self._dice.random() >= _CHANGES_OF_MIND[is_on]:
            return False
        earlier.append(now_s)
        return True

    async def _get_dealt_in(self, table: Table) -> None:
        seat, settings = table.seat, table.view.settings
        if seat is None:
            return
        if seat.status == view.SEAT_STATUS_SITTING_OUT:
            await table.sit_in()
        elif seat.status in _SHORT_OF_CHIPS:
            if seat.status == view.SEAT_STATUS_ASKED_TO_TOP_UP:
                await table.answer_top_up(True)
            wanted = choose_buy_in(self._dice, settings)
            try:
                await self._buy(table.top_up, settings.min_buy_in - seat.stack, wanted - seat.stack)
                self.rebuys += 1
            except Broke:
                await table.leave()

    async def _buy(self, pay: Callable[[int], Awaitable[T]], least: int, wanted: int) -> T:
        """Pay what is wanted, or else all there is, or else claim the refill first."""
        may_refill = True
        while True:
            try:
                return await pay(wanted)
            except Refusal as refusal:
                if refusal.reason != reasons.REASON_NOT_ENOUGH_WIN:
                    raise
                available = refusal.error.limit
            if available < least and may_refill:
                may_refill = False
                available = await self._refill()
            if available < least:
                raise Broke
            wanted = min(wanted, available)

    async def _refill(self) -> int:
        """Returns what the wallet holds afterwards."""
        try:
            self.refilled += (await self.client.claim_refill()).amount
        except Refusal as refusal:
            if refusal.reason == reasons.REASON_PLAYER_NOT_FOUND:
                # The database went back to between the sign-up and the opening of the wallet.
                return await self.welcome_grant()
            if refusal.reason != reasons.REASON_REFILL_NOT_DUE:
                raise
        return (await self.client.balance()).available


async def think(dice: Random, settings: TableSettings) -> None:
    """Take as long over a turn as a person might."""
    await asyncio.sleep(min(dice.triangular(0.5, 3.5, 1.0), settings.timing.turn_ms / 2000))


async def recovers(table: Table, recovery_id: str) -> bool:
    """A table that has gone back can refuse a command before the picture shows why."""
    try:
        async with asyncio.timeout(CATCH_UP_S):
            return await table.until(lambda table: table.view.recovery.id != recovery_id)
    except (TimeoutError, Refusal):
        return False
