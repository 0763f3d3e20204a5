"""`crowd`: 10,000 seated players, each on a connection of their own, and latency against load."""

import math

from bench.figures import Figures, ratio
from bench.load.measurement import Measurement, at_pace
from bench.load.players import SEATS
from bench.load.targets import Target, floor, riverlog
from bench.stack import Failed

_PLAYERS = 10_000
_INTERVAL_S = 4.0
_WHILE_SEATING = 3
_LOADS = (1, 1.5, 2, 3, 4, 6)
"""In multiples of the crowd's own pace."""
_SATURATED_MS = 1_000
_ACTIONS = "SELECT count(*) FROM riverlog_table.events WHERE type = 'player_acted'"


async def _gather(target: Target, scale: float) -> tuple[Measurement, Measurement]:
    """A tenth of the tables at ten times the pace, and then all of them: the same work."""
    tables, interval_s = math.ceil(_PLAYERS * scale / SEATS / 10), _INTERVAL_S * scale
    await target.open_tables(tables, interval_s)
    tenth = await at_pace(target, interval_s / 10, 20 * scale)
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
            measurements.append(await at_pace(target, _INTERVAL_S * scale / load, 10 * scale))
    return [(measured.actions_per_s, measured.p99_ms) for measured in measurements]


async def run(transport: str, scale: float) -> Figures:
    async with floor(transport) as skeleton:
        _, peer = await _gather(skeleton, scale)
        peer_curve = await _climb(skeleton, peer, scale)
    async with riverlog(transport) as target:
        tenth, ours = await _gather(target, scale)
        memory_mb, audit_lag_s = target.processes.service_memory_mb(), target.audit_lag_s()
        curve = await _climb(target, ours, scale)
        players = sum(len(table.players) for table in target.tables)
        await target.close_tables(target.tables)
        if time_outs := target.stack.number(_ACTIONS) - target.tally.actions:
            raise Failed(f"The tables made {time_outs:,} actions that no player asked for.")
    return ratio(
        ours.p99_ms,
        peer.p99_ms,
        players=players,
        p50_ms=ours.p50_ms,
        peer_p50_ms=peer.p50_ms,
        memory_mb=memory_mb | {"all": sum(memory_mb.values())},
        audit_lag_s=audit_lag_s,
        cpu_us=ours.cpu_us,
        cpu_us_at_a_tenth_of_the_tables=tenth.cpu_us,
        peer_cpu_us=peer.cpu_us,
        curve=curve,
        peer_curve=peer_curve,
    )
