"""Planted cheats are found, from the hands to the queue. `make bench` does it at full size."""

import time
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
from pydantic import SecretStr

from riverlog.clock import SystemClock
from riverlog.v1 import integrity_pb2 as pb
from riverlog_audit.index.entries import insert_entries
from riverlog_audit.integrity.cases import Cases
from riverlog_audit.integrity.scan import IntegrityScan
from riverlog_runtime.postgres.database import Database
from tests.office.colluders import Population

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def played():
    population = Population(seed=1, loners=8, friends=2, pairs_per_cheat=1)
    return population, list(population.play(visits=160))


@pytest.fixture
async def database(backends):
    async with AsyncExitStack() as resources:
        host = SimpleNamespace(name="audit", resources=resources, spawn=id, ready_when=id)
        yield Database(SecretStr(backends.role_dsn("audit")), host)


async def test_each_cheating_pair_gets_its_case_and_no_honest_pair_any(played, database):
    population, entries = played
    now_ms = round(time.time() * 1000)
    async with database.transaction() as connection:
        await insert_entries(
            connection, [e._replace(ended_ms=now_ms - e.ended_ms) for e in entries]
        )
    cases = Cases(database, SystemClock())
    scan = IntegrityScan(database, cases, frozenset, SystemClock())
    assert (await scan.scan(now_ms)).hands == len(entries)

    queue = (await cases.page(pb.ListCasesRequest())).cases
    found = {(frozenset((c.first.player_id, c.second.player_id)), c.signal) for c in queue}
    assert found >= set(population.planted.items())
    assert {pair for pair, _ in found} == set(population.planted)
    for case in queue:
        together = {
            summary.hand_id
            for summary in (entry.summary() for entry in entries)
            if {case.first.player_id, case.second.player_id}
            <= {p.profile.player_id for p in summary.players}
        }
        assert set() < set(case.hand_ids) <= together

    await cases.set_status(queue[0].case_id, pb.CASE_STATUS_CLEARED, "operator", "Looked")
    await scan.scan(now_ms)
    still_open = await cases.page(pb.ListCasesRequest(status=pb.CASE_STATUS_OPEN))
    assert list(still_open.cases) == list(queue[1:])
