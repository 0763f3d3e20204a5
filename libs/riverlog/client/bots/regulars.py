"""The bots that keep a few public tables going, so that a newcomer always finds a game.

They sit in groups that are smaller than a table, and one stands up whenever a table fills. Their
accounts outlive the process, and the lobby tells each where it was sitting.
"""

import asyncio
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from riverlog.cardroom.options import names_of
from riverlog.client import Client, Refusal, Table
from riverlog.client.bots.accounts import Accounts
from riverlog.client.bots.bot import Bot, Broke
from riverlog.v1 import errors_pb2 as reasons
from riverlog.v1.game_pb2 import GAME_OMAHA, TableOptions
from riverlog.v1.view_pb2 import TableView

SEATS = 6
BOTS_PER_TABLE = 4
_GAMES = (TableOptions(), TableOptions(game=GAME_OMAHA, straddle=True, run_twice=True))
"""The tables take turns at these."""
_RETRY_S = 2.0
_BROKE_RETRY_S = 600.0
_NAMES = (
    *("Minh Anh", "Quốc Bảo", "Thu Hà", "Văn Dũng", "Ngọc Lan", "Hữu Phước", "Thanh Tâm"),
    *("Đức Huy", "Mỹ Linh", "Hoàng Nam", "Kim Ngân", "Tuấn Kiệt", "Bích Thảo", "Gia Khánh"),
    *("Hồng Nhung", "Trọng Nghĩa", "Phương Vy", "Công Thành", "Diễm Quỳnh", "Xuân Trường"),
)
_TABLE_NAMES = ("Hà Nội", "Sài Gòn", "Huế", "Đà Nẵng", "Cần Thơ", "Hội An", "Đà Lạt", "Hạ Long")

log = logging.getLogger(__name__)


@dataclass
class _Group:
    name: str
    options: TableOptions
    yet_to_look: set[int]
    """The bots that have not yet looked for a seat from before the restart."""
    all_looked: asyncio.Event = field(default_factory=asyncio.Event)
    table_id: str = ""
    seating: asyncio.Lock = field(default_factory=asyncio.Lock)


class Regulars:
    """`tokens` holds refresh tokens by bot number, and `keep` is told of each new one."""

    def __init__(
        self,
        connect: Callable[[], Client],
        tokens: Mapping[int, str],
        keep: Callable[[int, str], None],
    ) -> None:
        self._connect = connect
        self._accounts = Accounts(_NAMES, tokens, keep)
        self._groups: list[_Group] = []

    async def run(self, count: int) -> None:
        """Until cancelled. Seats are kept then, for the next start."""
        tables = -(-count // BOTS_PER_TABLE)
        self._groups = [
            _Group(
                f"Bàn {_TABLE_NAMES[n % len(_TABLE_NAMES)]}",
                _GAMES[n % len(_GAMES)],
                set(range(n, count, tables)),
            )
            for n in range(tables)
        ]
        async with asyncio.TaskGroup() as tasks:
            for number in range(count):
                tasks.create_task(self._attend(number, self._groups[number % tables]))
            for number in self._accounts.numbers:
                if number >= count:
                    tasks.create_task(self._retire(number))

    async def _attend(self, number: int, group: _Group) -> None:
        while True:
            try:
                async with self._connect() as client:
                    bot = Bot(client, client._world.dice, lifelike=True)
                    await self._visit(number, bot, group)
            except Refusal as refusal:
                log.warning("Bot %d starts over: %s", number + 1, refusal)
            await asyncio.sleep(_RETRY_S)

    async def _retire(self, number: int) -> None:
        """Free the seat of a bot from an earlier, larger count, which would hold up its table."""
        try:
            async with self._connect() as client:
                if await self._accounts.resume(number, client):
                    for place in await client.places():
                        await (await client.watch(place.table.table_id)).leave()
        except Refusal as refusal:
            log.warning("Bot %d could not leave: %s", number + 1, refusal)

    async def _visit(self, number: int, bot: Bot, group: _Group) -> None:
        is_new = not await self._accounts.resume(number, bot.client)
        if is_new:
            await self._accounts.sign_up(number, bot.client)
            await bot.welcome_grant()
        try:
            while True:
                table = await self._find_seat(bot, group)
                group.yet_to_look.discard(number)
                if not group.yet_to_look:
                    group.all_looked.set()
                table = table or await self._take_seat(bot, group)
                is_new = False
                await self._play(bot, table)
        except Broke:
            if is_new:
                log.warning("Bot %d cannot pay a buy-in; is play money turned on?", number + 1)
                await asyncio.sleep(_BROKE_RETRY_S)
            elif not (await bot.client.balance()).at_tables:
                self._accounts.forget(number)

    async def _find_seat(self, bot: Bot, group: _Group) -> Table | None:
        """The bot's seat at its group's table. It gives up any other, from another `count`."""
        for place in await bot.client.places():
            table = await bot.client.watch(place.table.table_id)
            if table.own.seat:
                is_taken = any(other.table_id == table.id for other in self._groups)
                if not is_taken and table.view.settings.options == group.options:
                    group.table_id = group.table_id or table.id
                if table.id == group.table_id:
                    return table
                await bot.leave(table)
            table.unwatch()
        return None

    async def _take_seat(self, bot: Bot, group: _Group) -> Table:
        client = bot.client
        await group.all_looked.wait()
        async with group.seating:
            if group.table_id and (shared := await _watch_if_open(client, group.table_id)):
                await shared.until(lambda t: t.own.seat or _free_seats(t.view) > 1)
                if not shared.own.seat:
                    await bot.sit(shared)
                return shared
            room = min(await client.rooms(), key=lambda room: room.min_stake)
            if set(names_of(group.options)) & set(room.forbidden_options):
                group.options = TableOptions()
            table = await bot.open_table(room, SEATS, name=group.name, options=group.options)
            group.table_id = table.id
            return table

    async def _play(self, bot: Bot, table: Table) -> None:
        playing = asyncio.create_task(bot.play(table, lambda _: None))
        crowded = asyncio.create_task(table.until(_should_make_room))
        try:
            await asyncio.wait((playing, crowded), return_when=asyncio.FIRST_COMPLETED)
            if not playing.done():
                await bot.leave(table)
            await playing
        finally:
            playing.cancel()
            crowded.cancel()
            await asyncio.gather(playing, crowded, return_exceptions=True)
            table.unwatch()


async def _watch_if_open(client: Client, table_id: str) -> Table | None:
    try:
        table = await client.watch(table_id)
    except Refusal as refusal:
        if refusal.reason not in (reasons.REASON_TABLE_NOT_FOUND, reasons.REASON_TABLE_CLOSED):
            raise
        return None
    return None if table.view.closed else table


def _free_seats(view: TableView) -> int:
    return view.settings.seats - len(view.seats)


def _should_make_room(table: Table) -> bool:
    """At a full table the bot in the highest seat goes, once its part in the hand is over."""
    view = table.view
    if _free_seats(view):
        return False
    last = max((seat for seat in view.seats if seat.bot), key=lambda s: s.seat, default=None)
    if last is None or last.seat != table.own.seat:
        return False
    return view.hand.over or last.folded or not last.dealt_in
