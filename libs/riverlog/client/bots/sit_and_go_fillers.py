"""The bots that fill a public sit-and-go once a person has entered it.

A scout, which never plays, reads the list of tournaments. Its welcome grant shows that the money
is play money, and how large a buy-in a new bot can pay. The others connect only to play.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Mapping

from riverlog.client import Client, Refusal
from riverlog.client.bots.accounts import Accounts
from riverlog.client.bots.bot import Bot
from riverlog.client.bots.tournament_bot import TournamentBot, persist
from riverlog.client.followed_entry import LIVE
from riverlog.v1.tournament_pb2 import TOURNAMENT_STATUS_OPEN, TournamentListing
from riverlog.v1.wallet_pb2 import TRANSACTION_KIND_WELCOME_GRANT

MAX_FILLERS = 100
"""At play at once. A sit-and-go that needs more than are free has to wait."""
_SCOUT = 0
_LOOK_EVERY_S = 2.0
_RETRY_S = 10.0
_NO_GRANT_RETRY_S = 600.0
_NAMES = (
    *("Bảo Châu", "Anh Khoa", "Thùy Dung", "Quang Vinh", "Lệ Hằng", "Chí Cường", "Yến Nhi"),
    *("Đình Phong", "Mai Hương", "Nhật Minh", "Tố Uyên", "Khắc Việt", "Hải Yến", "Thế Sơn"),
    *("Ánh Tuyết", "Duy Khang", "Cẩm Tú", "Tấn Lộc", "Như Ý", "Việt Hùng"),
)

log = logging.getLogger(__name__)


class SitAndGoFillers:
    """`tokens` holds refresh tokens by bot number, and `keep` is told of each new one."""

    def __init__(
        self,
        connect: Callable[[], Client],
        tokens: Mapping[int, str],
        keep: Callable[[int, str], None],
    ) -> None:
        self._connect = connect
        self._accounts = Accounts(_NAMES, tokens, keep)
        self._free = set(range(1, MAX_FILLERS + 1))
        self._on_their_way: Counter[str] = Counter()
        self._tasks = asyncio.TaskGroup()

    async def run(self) -> None:
        """Until cancelled. Entries are kept then, for the next start."""
        async with self._tasks:
            for number in self._free.intersection(self._accounts.numbers):
                self._free.remove(number)
                self._tasks.create_task(self._attend(number))
            while True:
                try:
                    async with self._connect() as client:
                        await self._scout(client)
                    await asyncio.sleep(_NO_GRANT_RETRY_S)
                except Refusal as refusal:
                    log.warning("The bots cannot look for a sit-and-go: %s", refusal)
                    await asyncio.sleep(_RETRY_S)

    async def _scout(self, client: Client) -> None:
        """Returns if new guests get no play money."""
        if not await self._accounts.resume(_SCOUT, client):
            await self._accounts.sign_up(_SCOUT, client)
        await Bot(client, client._world.dice).welcome_grant()
        entries = await client.statement()
        grant = sum(e.available_change for e in entries if e.kind == TRANSACTION_KIND_WELCOME_GRANT)
        while grant:
            for listing in await client.tournaments.listings():
                if _could_be_filled(listing, grant):
                    await self._fill(client, listing)
            await asyncio.sleep(_LOOK_EVERY_S)

    async def _fill(self, scout: Client, listing: TournamentListing) -> None:
        tournament_id = listing.tournament_id
        if self._on_their_way[tournament_id]:
            return
        entries = await scout.tournaments.standings(tournament_id)
        player_ids = [entry.player_id for entry in entries if entry.status in LIVE]
        wanted = listing.plan.max_entries - len(player_ids)
        if wanted > len(self._free) or all(each.bot for each in await scout.profiles(player_ids)):
            return
        for number in sorted(self._free)[:wanted]:
            self._free.remove(number)
            self._on_their_way[tournament_id] += 1
            self._tasks.create_task(self._attend(number, listing))

    async def _attend(self, number: int, listing: TournamentListing | None = None) -> None:
        """Enter and play this tournament; or else play on in any from before a restart."""
        try:
            async with self._connect() as client:
                bot = TournamentBot(client, client._world.dice, lifelike=True)
                if listing is None:
                    await self._play_on(number, bot)
                elif await self._enter(number, bot, listing):
                    await bot.play_until_out(listing.tournament_id)
        except Refusal as refusal:
            log.warning("Sit-and-go bot %d gives up: %s", number, refusal)
        self._free.add(number)

    async def _enter(self, number: int, bot: TournamentBot, listing: TournamentListing) -> bool:
        client, price = bot.client, listing.plan.buy_in + listing.plan.fee
        try:
            is_known = await self._accounts.resume(number, client)
            if not is_known or (await client.balance()).available < price:
                await self._accounts.sign_up(number, client)
                await Bot(client, client._world.dice).welcome_grant()
            return await bot.enter(listing.tournament_id) is not None
        except Refusal:
            await asyncio.sleep(_RETRY_S)  # The next bot would be refused too.
            raise
        finally:
            self._on_their_way -= Counter([listing.tournament_id])

    async def _play_on(self, number: int, bot: TournamentBot) -> None:
        if not await persist(lambda: self._accounts.resume(number, bot.client)):
            return
        for listed in await persist(lambda: bot.client.tournaments.entries(unsettled=True)):
            if listed.entry.status in LIVE:
                await bot.play_until_out(listed.entry.tournament_id)


def _could_be_filled(listing: TournamentListing, grant: int) -> bool:
    plan = listing.plan
    is_waiting = listing.status == TOURNAMENT_STATUS_OPEN and not plan.starts_ms
    return is_waiting and 0 < listing.entries < plan.max_entries and plan.buy_in + plan.fee <= grant
