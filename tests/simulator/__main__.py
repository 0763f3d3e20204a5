"""`make simulator`: runs seeds, and ends with one line of JSON. docs/simulator.md explains it."""

import argparse
import hashlib
import json
import multiprocessing
import sys
import time
from functools import partial

from tests.simulator.run import FAULTS_PER_RUN, run_seed
from tests.simulator.safeguards import SAFEGUARDS
from tests.simulator.tournament_run import run_tournament_seed

_MOST_SHOWN = 10


def _outcomes(options, without):
    seeds = range(options.seed, options.seed + options.runs)
    scenario = run_tournament_seed if options.tournaments else run_seed
    run = partial(scenario, fault_count=options.faults, without=without)
    if options.jobs == 1:
        yield from zip(seeds, map(run, seeds), strict=True)
        return
    with multiprocessing.get_context("spawn").Pool(options.jobs) as pool:
        yield from zip(seeds, pool.imap(run, seeds), strict=True)


def simulate(options):
    digest, began_s = hashlib.sha256(), time.monotonic()
    totals = {"runs": 0, "faults": 0, "hands": 0, "tournaments": 0, "failed_seeds": []}
    for seed, outcome in _outcomes(options, options.without):
        digest.update(outcome.digest.encode())
        totals["runs"] += 1
        totals["faults"] += outcome.faults
        totals["hands"] += outcome.hands
        totals["tournaments"] += outcome.tournaments
        if outcome.wrong or options.trace:
            print(*outcome.trace, *outcome.wrong[:_MOST_SHOWN], sep="\n")
        again = f"make simulator SEED={seed}" + " ARGS=--tournaments" * options.tournaments
        verdict = f"FAILED; repeat it with `{again}`" if outcome.wrong else "ok"
        print(f"Seed {seed}: {outcome.faults} faults, {outcome.hands} hands, {verdict}", flush=True)
        if outcome.wrong:
            totals["failed_seeds"].append(seed)
            if not options.keep_going:
                break
    seconds = round(time.monotonic() - began_s, 1)
    print(json.dumps({"digest": digest.hexdigest(), **totals, "seconds": seconds}))
    return 1 if totals["failed_seeds"] else 0


def take_out_safeguards(options):
    """Fails if the simulator does not notice that one is missing."""
    needed = {}
    for name in SAFEGUARDS:
        caught = ((seed, found.wrong) for seed, found in _outcomes(options, name) if found.wrong)
        seed, wrong = next(caught, (None, [f"not caught in {options.runs} seeds"]))
        needed[name] = None if seed is None else seed - options.seed + 1
        print(f"Without {name}, after {needed[name]} seeds: {wrong[0][:200]}", flush=True)
    print(json.dumps({"seeds_until_caught": needed}))
    return 0 if all(needed.values()) else 1


def _at_least_one(text):
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulator", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="the first seed")
    parser.add_argument("--runs", type=_at_least_one, default=1, help="how many seeds")
    parser.add_argument("--faults", type=_at_least_one, default=FAULTS_PER_RUN, help="for each")
    parser.add_argument("--jobs", type=_at_least_one, default=1, help="processes to share them")
    parser.add_argument("--tournaments", action="store_true", help="in place of cash games")
    parser.add_argument("--trace", action="store_true", help="also of a run that passes")
    parser.add_argument("--keep-going", action="store_true", help="after a seed has failed")
    parser.add_argument("--without", choices=SAFEGUARDS, help="take this safeguard out")
    parser.add_argument("--each-safeguard", action="store_true", help="take out each in turn")
    options = parser.parse_args()
    return (take_out_safeguards if options.each_safeguard else simulate)(options)


if __name__ == "__main__":
    sys.exit(main())
