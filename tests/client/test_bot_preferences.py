"""A bot that plays with no pauses stays within the table's limit on changes of standing."""

import asyncio
from random import Random

from riverlog.cardroom.rules.rate_limits import PER_MINUTE
from riverlog.client.bots.bot import Bot
from riverlog.v1.view_pb2 import SeatView, TableView
from tests.simulator.world.loop import VirtualLoop


class NotingTable:
    def __init__(self):
        self.view = TableView(settings={"options": {"straddle": True, "run_twice": True}})
        self.seat = SeatView()
        self.changed_at_s = []

    async def set_straddle(self, _on):
        self.changed_at_s.append(asyncio.get_running_loop().time())

    set_run_twice = set_straddle


def test_a_fast_bot_goes_on_changing_its_mind_and_never_reaches_the_limit():
    table, bot = NotingTable(), Bot(None, Random(1))

    async def take_turns_for_five_minutes():
        for _ in range(3_000):
            await bot._choose_preferences(table)
            await asyncio.sleep(0.1)

    VirtualLoop().run(take_turns_for_five_minutes())
    times = table.changed_at_s
    assert len(times) > PER_MINUTE
    assert min(b - a for a, b in zip(times, times[PER_MINUTE:], strict=False)) > 60
