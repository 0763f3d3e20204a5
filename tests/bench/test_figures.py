"""How the benchmark's figures are corrected and judged."""

import pytest

from bench.benchmarks.throughput import with_audit_paid
from bench.catalogue import GOALS, Goal, benchmarks
from bench.load.measurement import Measurement
from bench.stack import Failed


def played(verified_share):
    return Measurement(1_000, 0, 0, 0, {"audit": 150, "postgres": 100, "rest": 750}, verified_share)


@pytest.mark.parametrize(("share", "counted"), [(0.5, 800), (1, 1_000), (1.5, 1_000)])
def test_verification_that_is_put_off_is_paid_for_and_catching_up_earns_nothing(share, counted):
    assert with_audit_paid(played(share)) == counted


def test_a_run_with_no_verification_has_no_figure():
    with pytest.raises(Failed):
        with_audit_paid(played(0))


@pytest.mark.parametrize(
    ("figures", "met"),
    [({"mb": {"all": 0}}, True), ({"mb": {"all": 801}}, False), ({"failed": "A gap."}, False)],
)
def test_a_target_is_met_only_by_a_figure_within_it(figures, met):
    assert Goal("crowd", "memory", "mb.all", "≤", 800).judge(figures)["met"] is met


def test_every_target_belongs_to_a_benchmark():
    assert {goal.key for goal in GOALS} <= set(benchmarks("websocket"))
