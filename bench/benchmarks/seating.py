"""`seating`: the servers' CPU for bringing one new player to a seat.

That is a guest's account with its grant, a connection, a watch, a seat with its buy-in, and the
automatic top-up; and a sixth of opening a table and dealing its first hand. Nobody acts.
"""

import asyncio
import math
import time
from collections.abc import Awaitable
from typing import NamedTuple

from bench.figures import Figures
from bench.load.players import SEATS
from bench.load.targets import Riverlog, riverlog
from bench.stack import Processes

_PLAYERS = 1_200
_ONE_BY_ONE = 1 / 4
_IDLE_S = 10.0
_AFTERMATH_S = 2.0
"""The table list and the audit service do their part after the player has been answered."""


class _Usage(NamedTuple):
    elapsed_s: float
    cpu_s: dict[str, float]


async def _usage(processes: Processes, during: Awaitable[object]) -> _Usage:
    before, started = processes.cpu_s(), time.perf_counter()
    await during
    after = processes.cpu_s()
    used = {name: after[name] - before[name] for name in processes.pids}
    return _Usage(time.perf_counter() - started, used | {"all": sum(used.values())})


async def _seat(target: Riverlog, tables: int, one_by_one: bool = False) -> None:
    for count in [1] * tables if one_by_one else [tables]:
        await target.fill_tables(count)
    await asyncio.sleep(_AFTERMATH_S)


def _ms_each(usage: _Usage, tables: int, idle: _Usage) -> dict[str, float]:
    """Less what the stack would have used in that time with nobody there."""
    return {
        name: 1000 * (used - idle.cpu_s[name] * usage.elapsed_s / idle.elapsed_s) / tables / SEATS
        for name, used in usage.cpu_s.items()
    }


async def run(scale: float) -> Figures:
    tables = math.ceil(_PLAYERS * scale / SEATS)
    few = math.ceil(tables * _ONE_BY_ONE)
    async with riverlog("websocket") as target:
        processes = target.processes
        await asyncio.sleep(_AFTERMATH_S)
        idle = await _usage(processes, asyncio.sleep(_IDLE_S * scale))
        idle_memory_mb = processes.service_memory_mb()
        await _seat(target, few)  # Pools fill, and statements are prepared.
        together = await _usage(processes, _seat(target, tables))
        apart = await _usage(processes, _seat(target, few, one_by_one=True))
    return {
        "players": tables * SEATS,
        "cpu_ms": _ms_each(together, tables, idle),
        "cpu_ms_with_idle_cost": 1000 * together.cpu_s["all"] / tables / SEATS,
        "cpu_ms_one_table_at_a_time": _ms_each(apart, few, idle),
        "idle_percent_of_a_core": {
            name: 100 * used / idle.elapsed_s for name, used in idle.cpu_s.items()
        },
        "idle_memory_mb": idle_memory_mb,
    }
