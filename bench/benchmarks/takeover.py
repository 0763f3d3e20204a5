"""`takeover`: the pause at tables whose owner gets SIGKILL, and stays away.

A table's pause is its longest wait from one answered action to the next, so it includes the time
that its players take anyway.
"""

import asyncio
import statistics
import time
from itertools import pairwise

from bench.figures import Figures
from bench.load.players import Table
from bench.load.targets import Riverlog, riverlog
from bench.stack import Failed, until
from riverlog.ids import partition_of

_TABLES, _INTERVAL_S = 100, 0.25
_KILLS = 3
_CALM_S = 3
_PARTITIONS_OF = """
    SELECT partition FROM riverlog_table.leases JOIN riverlog_table.replicas USING (replica_id)
    WHERE address = %s
"""


def _pause_s(table: Table) -> float:
    return max(later - earlier for earlier, later in pairwise(table.answered_at))


async def _kill(target: Riverlog, owner: str) -> tuple[list[float], list[float]]:
    """The pauses at its tables, and at the others."""
    stack = target.stack
    await stack.balanced("table")
    held = await asyncio.to_thread(stack.sql, _PARTITIONS_OF, [stack.record.addresses[owner]])
    orphans = [table for table in target.tables if (partition_of(table.id),) in held]
    await asyncio.sleep(_CALM_S)
    for table in target.tables:
        del table.answered_at[:-1]
    async with stack.killed(owner):
        # An answer may have been on its way.
        after = time.perf_counter() + _INTERVAL_S
        await until(
            "every table played on",
            lambda: target.tally.errors or all(t.answered_at[-1] > after for t in target.tables),
        )
        await asyncio.sleep(1)
        target.tally.check()
        others = [table for table in target.tables if table not in orphans]
        return list(map(_pause_s, orphans)), list(map(_pause_s, others))


async def run(scale: float) -> Figures:
    async with riverlog("websocket", "--table-replicas", "2") as target:
        target.tally.retrying = True
        await target.stack.balanced("table")
        await target.open_tables(max(round(_TABLES * scale), 10), _INTERVAL_S)
        kills = [await _kill(target, f"table-{number % 2}") for number in range(_KILLS)]
        await target.close_tables(target.tables)
        await asyncio.to_thread(target.stack.verify)
    if not (pauses_s := [pause_s for orphans, _ in kills for pause_s in orphans]):
        raise Failed("The killed replicas had no tables.")
    return {
        "pauses": len(pauses_s),
        "median_pause_s": statistics.median(pauses_s),
        "worst_pause_s": max(pauses_s),
        "worst_of_each_kill_s": [max(orphans, default=0.0) for orphans, _ in kills],
        "worst_at_other_tables_s": max(pause_s for _, others in kills for pause_s in others),
        "retries": target.tally.retries,
    }
