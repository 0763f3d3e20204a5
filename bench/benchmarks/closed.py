"""`closed`: what recurring work costs with no closed tables, and with 100,000.

Two stacks run at the same time, so that the machine's speed is the same for both. A few tables play
at each, to give every job something to do. Then a sweep is made due, and measured by itself.
"""

import asyncio
import time
from contextlib import AsyncExitStack

from bench.figures import Figures
from bench.load.closed_tables import copy_closed_table
from bench.load.targets import Riverlog, bearer, playing_at
from bench.stack import Failed, MeasuredStack, running_stack, until
from riverlog.v1.lobby_pb2 import CreateTableRequest
from riverlog.v1.lobby_pb2_grpc import LobbyServiceStub

_CLOSED = 100_000
_TABLES, _INTERVAL_S = 5, 1.0
_SETTLING_S = 12
"""An idle session reports what it has read within ten seconds."""
_LENGTH_S = 65
"""Every job but the sweep comes round within a minute."""
_SWEEP_S = 15
_AT_REST = """
    SELECT FROM riverlog_table.tables logged JOIN riverlog_lobby.tables listed USING (table_id)
    WHERE audited AND closed_at IS NOT NULL
        AND (SELECT bool_and(started_ms > 0 AND after_id IS NULL) FROM riverlog_audit.sweeps)
        AND EXISTS (SELECT FROM riverlog_audit.ledger_sweep WHERE started_ms > 0 AND stage IS NULL)
"""
_READS = """
    SELECT tup_returned, blks_hit + blks_read FROM pg_stat_database
    WHERE datname = current_database()
"""
_MAKE_A_SWEEP_DUE = """
    WITH ledger AS (UPDATE riverlog_audit.ledger_sweep SET started_ms = 0)
    UPDATE riverlog_audit.sweeps SET started_ms = 0
"""
_SWEPT = "riverlog_audit_tables_swept_total"
_FINDINGS = "SELECT table_id, reason FROM riverlog_audit.findings LIMIT 3"


async def _close_one(stack: MeasuredStack) -> str:
    """A player opens a table, and an operator closes it. Returns when all is done with it."""
    async with playing_at(stack, "websocket") as target:
        request = CreateTableRequest(command_id="open", room_id="binh-dan", stake=500, buy_in=5_000)
        create = LobbyServiceStub(target.channel).CreateTable
        table_id: str = (await create(request, metadata=bearer(await target.guest()))).table_id
    await asyncio.to_thread(stack.report_of, "admin", "close", table_id, "--why", "To be copied")
    await until("the services had finished with a closed table", lambda: stack.sql(_AT_REST))
    return table_id


async def _prepare(stack: MeasuredStack, closed: int) -> None:
    original = await _close_one(stack)
    if closed:
        copy_closed_table(stack, original, closed)
    stack.sql("VACUUM ANALYZE")
    stack.restart()  # With the usual interval between signed checkpoints.


async def _cost(target: Riverlog, length_s: float) -> Figures:
    stack = target.stack
    [before], cpu_before = await asyncio.to_thread(stack.sql, _READS), target.processes.cpu_s()
    started = time.perf_counter()
    await asyncio.sleep(length_s)
    [after], cpu = await asyncio.to_thread(stack.sql, _READS), target.processes.cpu_s()
    elapsed_s = time.perf_counter() - started
    used = {name: 100 * (cpu[name] - cpu_before[name]) / elapsed_s for name in stack.record.pids}
    return {
        "percent_of_a_core": used | {"all": sum(used.values())},
        "rows_read_per_s": (after[0] - before[0]) / elapsed_s,
        "buffers_read_per_s": (after[1] - before[1]) / elapsed_s,
        "memory_mb": sum(target.processes.service_memory_mb().values()),
    }


async def _sweep(target: Riverlog, length_s: float) -> Figures:
    stack = target.stack
    await asyncio.to_thread(stack.sql, _MAKE_A_SWEEP_DUE)
    await until("the sweep began", lambda: stack.metric("audit", _SWEPT))
    before = stack.metric("audit", _SWEPT)
    cost = await _cost(target, length_s)
    if found := stack.sql(_FINDINGS):
        raise Failed(f"The copies are not valid: {found}")
    return cost | {"tables_per_s": (stack.metric("audit", _SWEPT) - before) / length_s}


async def run(scale: float) -> Figures:
    counts = (0, round(_CLOSED * scale))
    async with AsyncExitStack() as resources:
        targets = []
        for closed in counts:
            stack = resources.enter_context(running_stack(checkpoint_interval_s="1"))
            await _prepare(stack, closed)
            targets.append(await resources.enter_async_context(playing_at(stack, "websocket")))
        await asyncio.gather(*(each.open_tables(_TABLES, _INTERVAL_S) for each in targets))
        await asyncio.sleep(_SETTLING_S)
        none, many = await asyncio.gather(*(_cost(each, _LENGTH_S * scale) for each in targets))
        sweep = await _sweep(targets[1], max(_SWEEP_S * scale, 3))
    return {
        "closed_tables": counts[1],
        "with_none": none,
        "with_many": many,
        "cpu_ratio": many["percent_of_a_core"]["all"] / none["percent_of_a_core"]["all"],
        "rows_read_ratio": many["rows_read_per_s"] / none["rows_read_per_s"],
        "buffers_read_ratio": many["buffers_read_per_s"] / none["buffers_read_per_s"],
        "while_sweeping": sweep,
    }
