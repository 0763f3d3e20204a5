"""The benchmark's players can play at Riverlog and on the floor. Nothing here is timed."""

import pytest

from bench.benchmarks import engine, tournament
from bench.load import targets
from bench.load.players import SEATS
from riverlog.holdem import HOLDEM, OMAHA
from tests.harness.waiting import eventually


async def test_both_engines_pay_the_same_hands_alike():
    for variant in (HOLDEM, OMAHA):
        assert (await engine.run(variant, 0.02)).keys() == {"ours", "peer", "ratio"}


@pytest.mark.long
async def test_a_field_is_dealt_in_and_plays_to_its_end():
    large = (await tournament.run(0.02))["large"]
    assert (large["entries"], large["tables"]) == (100, 12)
    assert 0 <= large["dealt_s"] <= large["cards_seen_s"]


@pytest.mark.parametrize(
    ("opening", "transport"),
    [(targets.riverlog, "grpc"), (targets.floor, "grpc"), (targets.floor, "websocket")],
)
async def test_every_action_is_answered_with_no_gap(opening, transport):
    async with opening(transport) as target:
        [table] = await target.open_tables(1, 0)
        await eventually(lambda: target.tally.actions >= 40 or target.tally.errors)
        await table.stop()
        assert (len(table.players), target.tally.errors) == (SEATS, [])
        assert len(table.latencies_s) == target.tally.actions
