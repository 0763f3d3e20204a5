"""Runs the benchmarks, one at a time, and keeps their figures."""

import argparse
import json
import resource
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from rich.console import Console
from rich.markup import escape
from rich.table import Column, Table

from bench import plot
from bench.catalogue import GOALS, benchmarks, run_one
from bench.figures import Figures


def _arguments() -> argparse.Namespace:
    known = list(benchmarks(""))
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
        return ", ".join(
            f"{name} ({_short(each)})" if isinstance(each, dict) else f"{name} {_short(each)}"
            for name, each in value.items()
        )
    if isinstance(value, list | tuple):
        return f"({' '.join(map(_short, value))})"
    if isinstance(value, float):
        return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
    return f"{value:,}" if type(value) is int else escape(str(value))


def _show(results: dict[str, Figures]) -> None:
    details = Table("Key", Column("Figure", overflow="fold"), "Value", box=None)
    for key, figures in results.items():
        for name, value in figures.items():
            if name not in ("ratio", "targets"):
                details.add_row(key, name, _short(value))
    verdicts = Table("Key", "What", "Measured", "Target", "", box=None)
    for goal in GOALS:
        if goal.key in results:
            judged = goal.judge(results[goal.key])
            verdict = "[green]met" if judged["met"] else "[red]missed"
            measured = "failed" if judged["value"] is None else _short(judged["value"])
            verdicts.add_row(goal.key, goal.what, measured, f"{goal.sign} {goal.target:,}", verdict)
    Console(highlight=False).print(*(table for table in (details, verdicts) if table.rows))


def _run_apart(key: str, arguments: argparse.Namespace) -> Figures:
    """In a process of its own, so that what one leaves behind cannot slow or stop the next."""
    started = time.monotonic()
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        try:
            figures = process.submit(run_one, key, arguments.crowd, arguments.scale).result()
        except Exception as failure:
            traceback.print_exc()
            figures = {"failed": str(failure)}
    targets = [goal.judge(figures) for goal in GOALS if goal.key == key]
    return figures | {"targets": targets, "took_s": round(time.monotonic() - started)}


def main() -> int:
    arguments = _arguments()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    results: dict[str, Figures] = {}
    try:
        for key in arguments.keys:
            print(f"Running {key}", file=sys.stderr)
            results[key] = _run_apart(key, arguments)
            arguments.out.write_text(json.dumps(results, indent=2) + "\n")
    finally:
        _show(results)
    if arguments.plot and "curve" in results.get("crowd", {}):
        plot.draw(results["crowd"], arguments.plot)
    return int(any("failed" in figures for figures in results.values()))


if __name__ == "__main__":
    sys.exit(main())
