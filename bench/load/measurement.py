"""What happened during a period of play."""

import asyncio
import time
from collections.abc import Awaitable, Sequence
from typing import NamedTuple

from bench.load.players import Table
from bench.load.targets import Target
from bench.stack import Failed

_SHORTEST_S = 1.0
"""In a trial too, a stall of the machine must leave every table time to act."""


class Measurement(NamedTuple):
    actions_per_s: float
    p50_ms: float
    p99_ms: float
    max_ms: float
    cpu_us: dict[str, float]
    """For each action, by process."""
    verified_share: float
    """The events that the audit service verified in the period, to those that were written."""


async def measure(
    target: Target, during: Awaitable[object], tables: Sequence[Table] = ()
) -> Measurement:
    """The latencies are those at `tables`, or at all."""
    written_before, verified_before = await asyncio.to_thread(target.count_events)
    for table in target.tables:
        table.latencies_s.clear()
        table.answered_at.clear()
    cpu_before, actions_before = target.processes.cpu_s(), target.tally.actions
    started = time.perf_counter()
    await during
    elapsed_s, actions = time.perf_counter() - started, target.tally.actions - actions_before
    cpu = target.processes.cpu_s()
    tables = tables or target.tables
    target.tally.check()
    if idle := [table.id for table in tables if not table.latencies_s]:
        raise Failed(f"{len(idle)} tables made no action in {elapsed_s:.1f} s, such as {idle[0]}.")
    latencies = sorted(1000 * each for table in tables for each in table.latencies_s)
    written, verified = await asyncio.to_thread(target.count_events)
    return Measurement(
        actions / elapsed_s,
        latencies[len(latencies) // 2],
        latencies[len(latencies) * 99 // 100],
        latencies[-1],
        {name: 1e6 * (cpu[name] - cpu_before[name]) / actions for name in cpu},
        (verified - verified_before) / (written - written_before) if written else 1.0,
    )


async def at_pace(target: Target, interval_s: float, length_s: float) -> Measurement:
    """Set every table's pace, let it take hold, and measure."""
    length_s = max(length_s, _SHORTEST_S)
    settling_s = max(table.interval_s for table in target.tables) + interval_s + length_s / 10
    for table in target.tables:
        table.play(interval_s)
    await asyncio.sleep(settling_s)
    return await measure(target, asyncio.sleep(length_s))
