"""`crowd`: 10,000 seated players, each on a connection of their own, and latency against load."""

import asyncio
import math

from bench.figures import Figures, ratio
from bench.load.measurement import Measurement, at_pace, measure
from bench.load.players import SEATS
from bench.load.targets import Riverlog, Target, floor, riverlog
from bench.stack import Failed, MeasuredStack, child
from riverlog.log import unpack
from riverlog.v1.events_pb2 import Event
from riverlog_cli.local.ports import HOST, free_port
from tests.harness.stack import RIVERLOG

_PLAYERS = 10_000
_INTERVAL_S = 4.0
_WHILE_SEATING = 3
_LOADS = (1, 2, 3, 4, 6)
"""In multiples of the crowd's own pace."""
_SATURATED_MS = 1_000
_EPOCHS = "SELECT sum(epoch) FROM riverlog_table.leases"
_HAND_OVER_S = 10


async def _gather(target: Target, scale: float) -> tuple[Measurement, Measurement]:
    """A tenth of the tables at ten times the pace, and then all of them: the same work."""
    tables, interval_s = math.ceil(_PLAYERS * scale / SEATS / 10), _INTERVAL_S * scale
    await target.open_tables(tables, interval_s)
    tenth = await at_pace(target, interval_s / 10, 10 * scale)
    for table in target.tables:
        table.play(_WHILE_SEATING * interval_s)
    rest = math.ceil(_PLAYERS * scale / SEATS) - tables
    await target.open_tables(rest, _WHILE_SEATING * interval_s)
    return tenth, await at_pace(target, interval_s, 60 * scale)


async def _climb(target: Target, first: Measurement, scale: float) -> list[tuple[float, float]]:
    """Actions a second and p99, at rising loads, until the target cannot keep up."""
    measurements = [first]
    for load in _LOADS[1:]:
        if measurements[-1].p99_ms < _SATURATED_MS:
            measurements.append(await at_pace(target, _INTERVAL_S * scale / load, 8 * scale))
    return [(measured.actions_per_s, measured.p99_ms) for measured in measurements]


async def _with_two_table_replicas(target: Riverlog, scale: float) -> Figures:
    """A second joins, and neither may then take a partition of the other's for abandoned."""
    stack = target.stack
    for table in target.tables:
        table.play(_INTERVAL_S * scale)
    ports = {f"RIVERLOG_{port}_ADDRESS": f"{HOST}:{free_port()}" for port in ("LISTEN", "METRICS")}
    target.tally.retrying = True
    with child([*RIVERLOG, "serve", "table"], stack.settings("table") | ports):
        await stack.balanced("table")
        before = await asyncio.to_thread(stack.number, _EPOCHS)
        await asyncio.sleep(_HAND_OVER_S)
        measured = await measure(target, asyncio.sleep(30 * scale))
        taken = await asyncio.to_thread(stack.number, _EPOCHS) - before
        await target.close_tables(target.tables)
    return {
        "false_takeovers": taken,
        "actions_per_s": measured.actions_per_s,
        "p99_ms": measured.p99_ms,
    }


def _check_no_time_outs(stack: MeasuredStack, asked: int) -> None:
    events = (Event.FromString(payload) for row in stack.log_rows() for payload in unpack(row))
    logged = sum(event.HasField("player_acted") for event in events)
    if logged != asked:
        raise Failed(f"The tables made {logged - asked:,} actions that no player asked for.")


async def _measure(transport: str, scale: float, figures: Figures) -> None:
    async with floor(transport) as skeleton:
        _, peer = await _gather(skeleton, scale)
        peer_curve = await _climb(skeleton, peer, scale)
    async with riverlog(transport) as target:
        tenth, ours = await _gather(target, scale)
        memory_mb = target.processes.service_memory_mb()
        figures |= ratio(
            ours.p99_ms,
            peer.p99_ms,
            players=sum(len(table.players) for table in target.tables),
            p50_ms=ours.p50_ms,
            peer_p50_ms=peer.p50_ms,
            memory_mb=memory_mb | {"all": sum(memory_mb.values())},
            audit_lag_s=target.audit_lag_s(),
            verified_share=ours.verified_share,
            cpu_us=ours.cpu_us,
            cpu_us_at_a_tenth_of_the_tables=tenth.cpu_us,
            peer_cpu_us=peer.cpu_us,
            peer_curve=peer_curve,
        )
        figures["curve"] = await _climb(target, ours, scale)
        figures["two_table_replicas"] = await _with_two_table_replicas(target, scale)
        _check_no_time_outs(target.stack, target.tally.actions)


async def run(transport: str, scale: float) -> Figures:
    """A failure under the higher loads is reported beside the figures from before it."""
    figures: Figures = {}
    try:
        await _measure(transport, scale, figures)
    except (Failed, TimeoutError) as failure:
        figures["failed"] = repr(failure)
    return figures
