"""Runs the benchmarks, one at a time, and keeps their figures."""

import argparse
import json
import resource
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import uvloop
from rich.console import Console
from rich.table import Table

from bench import plot
from bench.benchmarks import crowd, engine, growth, ledger, log, noisy_neighbours, soak, throughput
from bench.figures import Figures
from bench.stack import Failed
from riverlog_runtime.process.garbage_collector import calm_collector

_TARGETS = {
    "engine": ("actions/s", "pokerkit", "≥", 6),
    "log": ("events/s", "eventsourcing", "≥", 20),
    "ledger": ("entries/s", "pgbench", "≥", 3),
    "grpc": ("actions/s", "the floor", "≥", 0.6),
    "websocket": ("actions/s", "the floor", "≥", 0.6),
    "crowd": ("p99 ms", "the floor", "≤", 3),
}


def _benchmarks(crowd_transport: str) -> dict[str, Callable[[float], Awaitable[Figures]]]:
    return {
        "engine": engine.run,
        "log": log.run,
        "ledger": ledger.run,
        "grpc": partial(throughput.run, "grpc"),
        "websocket": partial(throughput.run, "websocket"),
        "crowd": partial(crowd.run, crowd_transport),
        "growth": growth.run,
        "neighbours": noisy_neighbours.run,
        "soak": soak.run,
    }


def _arguments() -> argparse.Namespace:
    known = list(_benchmarks(""))
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("keys", nargs="*", default=known, help=f"any of {', '.join(known)}")
    parser.add_argument("--scale", type=float, default=1, help="0.02 to 1: shrink sizes and times")
    parser.add_argument("--crowd", choices=("websocket", "grpc"), default="websocket")
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("results.json"))
    parser.add_argument("--plot", type=Path, help="draw the crowd's latency into this SVG file")
    arguments = parser.parse_args()
    if unknown := set(arguments.keys) - set(known):
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
    if not 0.02 <= arguments.scale <= 1:
        parser.error("--scale must be 0.02 to 1")
    return arguments


def _short(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_short(each)}" for name, each in value.items())
    if isinstance(value, list | tuple):
        return f"({' '.join(map(_short, value))})"
    if isinstance(value, float):
        return f"{value:,.{0 if value >= 100 else 1}f}"
    return f"{value:,}"


def _show(results: dict[str, Figures]) -> None:
    details = Table("Key", "Figure", "Value", box=None)
    ratios = Table("Key", "Unit", "Ours", "Peer", "Beside", "Ratio", "Target", "", box=None)
    for key, figures in results.items():
        for name, value in figures.items():
            if name not in ("ours", "peer", "ratio"):
                details.add_row(key, name, _short(value))
        if key in _TARGETS:
            (unit, peer, sign, target), ratio = _TARGETS[key], figures["ratio"]
            reached = ratio >= target if sign == "≥" else ratio <= target
            ratios.add_row(
                *(key, unit, _short(figures["ours"]), _short(figures["peer"]), peer),
                *(f"{ratio:.2f}", f"{sign} {target}", "[green]met" if reached else "[red]missed"),
            )
    Console(highlight=False).print(*(table for table in (details, ratios) if table.rows))


def main() -> int:
    arguments = _arguments()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    calm_collector()
    results: dict[str, Figures] = {}

    async def run_all() -> None:
        for key in arguments.keys:
            print(f"Running {key}", file=sys.stderr)
            results[key] = await _benchmarks(arguments.crowd)[key](arguments.scale)
            arguments.out.write_text(json.dumps(results, indent=2) + "\n")

    try:
        uvloop.run(run_all())
    except Failed as failure:
        print(failure, file=sys.stderr)
        return 1
    finally:
        _show(results)
    if arguments.plot and "crowd" in results:
        plot.draw(results["crowd"], arguments.plot)
    return 0


if __name__ == "__main__":
    sys.exit(main())
