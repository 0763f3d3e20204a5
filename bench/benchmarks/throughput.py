"""`grpc` and `websocket`: actions a second at 200 full tables, with no thinking time."""

from bench.figures import Figures, ratio
from bench.load.measurement import Measurement, at_pace
from bench.load.targets import Target, floor, riverlog

_SEATING_INTERVAL_S = 4.0


async def _flat_out(target: Target, scale: float) -> Measurement:
    await target.open_tables(round(200 * scale), _SEATING_INTERVAL_S * scale)
    return await at_pace(target, 0, 45 * scale)


async def _on_the_floor(transport: str, scale: float) -> Measurement:
    async with floor(transport) as skeleton:
        return await _flat_out(skeleton, scale)


async def run(transport: str, scale: float) -> Figures:
    """The floor runs before and after, as a shared machine's speed wanders."""
    before = await _on_the_floor(transport, scale)
    async with riverlog(transport) as target:
        ours = await _flat_out(target, scale)
        audit_lag_s = target.audit_lag_s()
    after = await _on_the_floor(transport, scale)
    return ratio(
        ours.actions_per_s,
        (before.actions_per_s + after.actions_per_s) / 2,
        peer_before_and_after=[before.actions_per_s, after.actions_per_s],
        cpu_us=ours.cpu_us,
        peer_cpu_us={name: (used + after.cpu_us[name]) / 2 for name, used in before.cpu_us.items()},
        audit_lag_s=audit_lag_s,
    )
