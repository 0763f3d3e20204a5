"""`make chaos`: a round of any length, with a report. docs/resilience.md tells the method."""

import argparse
import os
import secrets
import shutil
import statistics
import sys
import tempfile
import time
import traceback
from pathlib import Path

import uvloop

from tests.chaos.cluster import Cluster
from tests.chaos.faults import FAULTS, draw
from tests.chaos.round import SETTINGS, play_round

_MAX_SHOWN = 30
_REPLICAS = {"table": 2, "gateway": 2, "lobby": 2, "audit": 2, "tournament": 2}


def count(text):
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def say(text):
    print(time.strftime("%H:%M:%S", time.gmtime()), text, flush=True)


async def run(folder, seed, faults, hands, only):
    kinds = [fault for fault in FAULTS if any(words in fault.name for words in only)]
    async with Cluster(folder, _REPLICAS, **SETTINGS) as cluster:
        await cluster.start()
        return await play_round(cluster, seed, draw(seed, faults, kinds), hands, say=say)


def show(report, took_s):
    print(f"\n{took_s:.0f} s on {os.cpu_count()} cores, at a load of {os.getloadavg()[1]:.1f}")
    for name, number in (*report.counts.items(), *sorted(report.faults.items())):
        print(f"{number:>10,}  {name}")
    for cause, pauses_s in sorted(report.pauses_s.items()):
        each = " ".join(f"{pause_s:.2f}" for pause_s in sorted(pauses_s))
        print(f"Longest pause, {cause}: median {statistics.median(pauses_s):.2f} s of {each}")
    for sentence in report.wrong[:_MAX_SHOWN]:
        print(sentence)


def main():
    parser = argparse.ArgumentParser(prog="make chaos")
    parser.add_argument("--seed", type=count, default=secrets.randbelow(10**6))
    parser.add_argument("--faults", type=count, required=True)
    parser.add_argument("--hands", type=count, required=True)
    parser.add_argument(
        "--only", default="", help="words of the faults' names, with commas between"
    )
    options = parser.parse_args()
    again = f"make chaos SEED={options.seed} FAULTS={options.faults} HANDS={options.hands}"
    again += f" ONLY='{options.only}'" if options.only else ""
    only = options.only.split(",")
    if unknown := [words for words in only if not any(words in fault.name for fault in FAULTS)]:
        parser.error(f"no fault's name has {unknown[0]!r} in it")
    folder, started_s = Path(tempfile.mkdtemp(prefix="riverlog-chaos-")), time.monotonic()
    say(again)
    try:
        report = uvloop.run(run(folder, options.seed, options.faults, options.hands, only))
    except Exception:
        traceback.print_exc()
    else:
        show(report, time.monotonic() - started_s)
        if not report.wrong:
            shutil.rmtree(folder)
            print(f"Nothing was lost with seed {options.seed}.")
            return 0
    print(f"FAILED with seed {options.seed}; the logs and data are in {folder}.\n{again}")
    return 1


if __name__ == "__main__":
    sys.exit(main())
