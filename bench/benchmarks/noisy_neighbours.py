"""`neighbours`: latency at 100 tables while another has 1,000 spectators, or sign-ins flood in."""

import asyncio
import time
from collections import Counter

import grpc

from bench.figures import Figures
from bench.load.measurement import Measurement, measure
from bench.load.targets import Riverlog, riverlog
from riverlog.v1.account_pb2 import RegisterRequest, SignInRequest

_TABLES, _INTERVAL_S = 100, 1.0
_SPECTATORS = 1_000
_ACCOUNTS = 100
_PASSWORD = "a long password"


def _latencies(measured: Measurement) -> Figures:
    return {"p50_ms": measured.p50_ms, "p99_ms": measured.p99_ms, "max_ms": measured.max_ms}


async def _sign_in_until(target: Riverlog, name: str, until: float, outcomes: Counter[str]) -> None:
    while time.perf_counter() < until:
        try:
            await target.accounts.SignIn(SignInRequest(name=name, password=_PASSWORD))
            outcomes["signed_in"] += 1
        except grpc.aio.AioRpcError as refusal:
            if refusal.code() != grpc.StatusCode.RESOURCE_EXHAUSTED:
                raise
            outcomes["asked_to_wait"] += 1
            await asyncio.sleep(1)


async def run(scale: float) -> Figures:
    length_s, names = 10 * scale, [f"player {n}" for n in range(round(_ACCOUNTS * scale))]
    async with riverlog("websocket") as target:
        for name in names:
            await target.accounts.Register(RegisterRequest(name=name, password=_PASSWORD))
        watched, *others = await target.open_tables(round(_TABLES * scale) + 1, _INTERVAL_S * scale)
        calm = await measure(target, asyncio.sleep(length_s), others)

        outcomes: Counter[str] = Counter()

        async def flood() -> None:
            until = time.perf_counter() + length_s
            await asyncio.gather(*(_sign_in_until(target, name, until, outcomes) for name in names))

        signing_in = await measure(target, flood(), others)

        for _ in range(round(_SPECTATORS * scale)):
            watched.add(spectator := await target.connect())
            await spectator.watch(await target.guest(), watched.id)
        watching = await measure(target, asyncio.sleep(length_s), others)
    return {
        "calm": _latencies(calm),
        "sign_ins": _latencies(signing_in) | outcomes,
        "spectators": _latencies(watching),
    }
