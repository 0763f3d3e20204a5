"""`grpc` and `websocket`: actions a second at 200 full tables, with no thinking time.

A shared machine's speed wanders, so each of Riverlog's runs is set against the floor's runs before
and after it, and the median of those ratios counts.
"""

import asyncio
import math
from statistics import fmean

from bench.figures import Figures, ratio
from bench.load.measurement import Measurement, measure
from bench.load.targets import Target, floor, riverlog
from bench.stack import Failed

_RUNS = 3
_SEATING_INTERVAL_S = 2.0
_ROUND_S = 5
"""The audit service's. A period is whole rounds, and begins once they are as full as they get."""
_ROUNDS = 4
_KEEPING_UP = 0.9


async def _flat_out(target: Target, scale: float) -> Measurement:
    await target.open_tables(round(200 * scale), _SEATING_INTERVAL_S * scale)
    for table in target.tables:
        table.play(0)
    await asyncio.sleep(_SEATING_INTERVAL_S * scale + 1.5 * _ROUND_S)
    return await measure(target, asyncio.sleep(math.ceil(_ROUNDS * scale) * _ROUND_S))


async def _on_the_floor(transport: str, scale: float) -> Measurement:
    async with floor(transport) as skeleton:
        return await _flat_out(skeleton, scale)


def with_audit_paid(measured: Measurement) -> float:
    """Actions a second, had the audit service left nothing for later on a saturated machine.

    All of Postgres's CPU is taken to be on its behalf, which errs against Riverlog.
    """
    if not measured.verified_share:
        raise Failed("The audit service verified nothing.")
    used = sum(measured.cpu_us.values())
    owed = max(1 / measured.verified_share - 1, 0)
    postponed = owed * (measured.cpu_us["audit"] + measured.cpu_us["postgres"])
    return measured.actions_per_s * used / (used + postponed)


def _beside(ours: Measurement, before: Measurement, after: Measurement, lag_s: float) -> Figures:
    return ratio(
        with_audit_paid(ours),
        fmean((before.actions_per_s, after.actions_per_s)),
        peer_before_and_after=[before.actions_per_s, after.actions_per_s],
        cpu_us=ours.cpu_us,
        peer_cpu_us={name: (used + after.cpu_us[name]) / 2 for name, used in before.cpu_us.items()},
        audit_lag_s=lag_s,
        verified_share=ours.verified_share,
        actions_per_s_as_played=ours.actions_per_s,
    )


async def run(transport: str, scale: float) -> Figures:
    runs, before = [], await _on_the_floor(transport, scale)
    for _ in range(_RUNS):
        async with riverlog(transport) as target:
            ours = await _flat_out(target, scale)
            audit_lag_s = target.audit_lag_s()
        after = await _on_the_floor(transport, scale)
        runs.append(_beside(ours, before, after, audit_lag_s))
        before = after
    median = sorted(runs, key=lambda each: each["ratio"])[_RUNS // 2]
    shown = ("ratio", "ours", "peer", "verified_share", "audit_lag_s")
    return median | {
        "audit_kept_up": all(each["verified_share"] >= _KEEPING_UP for each in runs),
        "runs": {name: [each[name] for each in runs] for name in shown},
    }
