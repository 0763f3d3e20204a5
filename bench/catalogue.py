"""The benchmarks by key, and the targets that their figures are held to."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Literal, NamedTuple

import uvloop

from bench.benchmarks import (
    closed,
    crowd,
    engine,
    growth,
    integrity,
    ledger,
    log,
    noisy_neighbours,
    players,
    scale_out,
    seating,
    soak,
    storage,
    takeover,
    throughput,
    tournament,
)
from bench.figures import Figures
from bench.stack import Failed
from riverlog.holdem import HOLDEM, OMAHA
from riverlog_runtime.process.garbage_collector import calm_collector


def benchmarks(crowd_transport: str) -> dict[str, Callable[[float], Awaitable[Figures]]]:
    return {
        "engine": partial(engine.run, HOLDEM),
        "omaha": partial(engine.run, OMAHA),
        "log": log.run,
        "ledger": ledger.run,
        "grpc": partial(throughput.run, "grpc"),
        "websocket": partial(throughput.run, "websocket"),
        "crowd": partial(crowd.run, crowd_transport),
        "storage": storage.run,
        "growth": growth.run,
        "seating": seating.run,
        "takeover": takeover.run,
        "scale-out": scale_out.run,
        "closed": closed.run,
        "neighbours": noisy_neighbours.run,
        "soak": soak.run,
        "players": players.run,
        "integrity": integrity.run,
        "tournament": tournament.run,
    }


def run_one(key: str, crowd_transport: str, scale: float) -> Figures:
    async def run() -> Figures:
        return await benchmarks(crowd_transport)[key](scale)

    calm_collector()
    try:
        return uvloop.run(run())
    except Exception as failure:  # Not every library's errors can be sent to another process.
        raise Failed(repr(failure)[:2_000]) from failure


class Goal(NamedTuple):
    key: str
    what: str
    figure: str
    """Its place among the benchmark's figures, with dots between names."""
    sign: Literal["≥", "≤"]
    target: float

    def judge(self, figures: Figures) -> Figures:
        """A figure that a failed benchmark did not get to is None, and misses its target."""
        value: Any = figures
        for name in self.figure.split("."):
            value = (value or {}).get(name)
        met = value is not None and (
            value >= self.target if self.sign == "≥" else value <= self.target
        )
        return {"figure": self.figure, "value": value, "target": self.target, "met": met}


GOALS = (
    Goal("engine", "actions/s, to pokerkit's", "ratio", "≥", 6),
    Goal("omaha", "actions/s, to pokerkit's", "ratio", "≥", 10),
    Goal("log", "events/s, to eventsourcing's", "ratio", "≥", 20),
    Goal("ledger", "entries/s, to pgbench's", "ratio", "≥", 3),
    Goal("grpc", "actions/s, to the floor's", "ratio", "≥", 0.65),
    Goal("websocket", "actions/s, to the floor's", "ratio", "≥", 0.65),
    Goal("crowd", "p99, to the floor's", "ratio", "≤", 3),
    Goal("crowd", "MB in the services", "memory_mb.all", "≤", 800),
    Goal("crowd", "false takeovers", "two_table_replicas.false_takeovers", "≤", 0),
    Goal("storage", "bytes an action", "bytes_per_action.all", "≤", 800),
    Goal("storage", "bytes an archived hand", "archived_bytes_per_hand", "≤", 2_500),
    Goal("storage", "bytes left of it", "left_bytes_per_hand.beside_the_ledger", "≤", 500),
    Goal("growth", "hands/s verified, one core", "audit_hands_per_s", "≥", 843),
    Goal("seating", "ms of CPU a player", "cpu_ms.all", "≤", 15),
    Goal("takeover", "worst pause, s", "worst_pause_s", "≤", 2),
    Goal("scale-out", "busier audit's share", "audit.largest_share", "≤", 0.6),
    Goal("scale-out", "busier lobby's share", "lobby.largest_share", "≤", 0.6),
    Goal("scale-out", "listings lost", "listings_lost", "≤", 0),
    Goal("scale-out", "findings lost", "findings_lost", "≤", 0),
    # No growth, but for what two runs of the same work differ by.
    Goal("closed", "CPU, to that with none", "cpu_ratio", "≤", 1.2),
    Goal("closed", "rows read, likewise", "rows_read_ratio", "≤", 1.2),
    Goal("players", "slowest search, ms", "slowest_ms", "≤", 250),
    Goal("integrity", "planted pairs missed", "planted_missed", "≤", 0),
    Goal("integrity", "honest pairs flagged", "honest_flagged", "≤", 0),
    Goal("tournament", "s until 5,000 are dealt in", "large.dealt_s", "≤", 15),
    Goal("tournament", "CPU a player out, to 500's", "cpu_ratio.tournament", "≤", 1.2),
    Goal("tournament", "likewise, in all servers", "cpu_ratio.all", "≤", 1.2),
)
