"""`soak`: the services' memory over two minutes in which players and tables come and go.

Every two seconds, five new tables of new players open, and the five oldest of fifty are left.
"""

import asyncio
import time

from bench.figures import Figures
from bench.load.targets import riverlog

_LENGTH_S, _SAMPLES = 120, 10
_WAVE, _WAVES_AT_ONCE, _WAVE_S = 5, 10, 2.0
_INTERVAL_S = 0.2


async def run(scale: float) -> Figures:
    samples: list[dict[str, float]] = []
    tables = 0
    async with riverlog("websocket", timing='{"idle_ms": 5000}') as target:
        started = time.monotonic()
        while len(samples) < _SAMPLES:
            tables += len(await target.open_tables(_WAVE, _INTERVAL_S))
            if len(target.tables) > _WAVE * _WAVES_AT_ONCE * scale:
                await target.close_tables(target.tables[:_WAVE], leaving=True)
            await asyncio.sleep(started + tables / _WAVE * _WAVE_S * scale - time.monotonic())
            if time.monotonic() - started >= (len(samples) + 1) * _LENGTH_S * scale / _SAMPLES:
                samples.append(target.processes.service_memory_mb())
        await target.close_tables(target.tables, leaving=True)
        hands = (await asyncio.to_thread(target.stack.verify))["hands"]
    memory_mb = {name: [round(sample[name], 1) for sample in samples] for name in samples[0]}
    return {"tables": tables, "hands": hands, "memory_mb": memory_mb}
