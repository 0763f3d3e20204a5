"""A few seeds, and what makes the simulator worth believing: it repeats, and it finds things."""

import json
import os
import subprocess
import sys

import pytest

from tests.simulator.run import run_seed
from tests.simulator.tournament_run import run_tournament_seed


def simulate(*arguments, hash_seed):
    done = subprocess.run(
        [sys.executable, "-m", "tests.simulator", *map(str, arguments)],
        env=os.environ | {"PYTHONHASHSEED": str(hash_seed)},
        capture_output=True,
        text=True,
    )
    return done.returncode, done.stdout, json.loads(done.stdout.splitlines()[-1])


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_promises_hold(seed):
    outcome = run_seed(seed, fault_count=5)
    assert outcome.wrong == [], "\n".join(outcome.trace)
    assert outcome.faults >= 5 and outcome.hands > 50


def test_the_promises_hold_in_tournaments():
    outcome = run_tournament_seed(1, fault_count=5)
    assert outcome.wrong == [], "\n".join(outcome.trace)
    assert outcome.faults >= 5 and outcome.tournaments > 5


@pytest.mark.long
def test_a_seed_gives_the_same_digest_in_any_process():
    runs = [
        simulate("--seed", seed, "--faults", 3, hash_seed=n) for n, seed in enumerate((7, 7, 8))
    ]
    assert [status for status, _, _ in runs] == [0, 0, 0]
    first, again, other = (totals["digest"] for _, _, totals in runs)
    assert first == again != other


def test_a_broken_promise_gives_the_seed_a_trace_and_status_1():
    status, printed, totals = simulate("--faults", 1, "--without", "own-cards", hash_seed=0)
    assert (status, totals["failed_seeds"]) == (1, [1])
    for words in ("synchronous=", "Promise 4", "make simulator SEED=1"):
        assert words in printed
