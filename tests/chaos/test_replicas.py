"""Two replicas of every service under load: a rolling restart, and a short round of chaos."""

import asyncio
import signal

import pytest

from riverlog.client import Client
from riverlog_cli.services import SERVICES
from tests.chaos import checks
from tests.chaos.bots import Crowd
from tests.chaos.cluster import Cluster
from tests.chaos.faults import FAULTS, Scene, draw
from tests.chaos.round import play_round
from tests.harness.players import WELCOME_GRANT
from tests.harness.waiting import eventually

pytestmark = [pytest.mark.long, pytest.mark.timeout(600)]

SEED = 1
TABLES = {2: 2, 3: 1}
# The kills of single services have tests of their own.
SHORT_ROUND = (
    "kill postgres",
    "wipe nats",
    "stop an owner past its lease",
    "lose the gateway's answers",
    "lose the table's answers",
    "lose the answer to an append",
    "deliver an append late",
    "never read",
)


@pytest.fixture(scope="module")
async def cluster(tmp_path_factory):
    async with Cluster(tmp_path_factory.mktemp("replicas"), dict.fromkeys(SERVICES, 2)) as cluster:
        await cluster.start()
        yield cluster


async def use_every_service(cluster):
    """Two newcomers play a hand, and find it in their history."""
    async with Client(cluster.grpc_address) as an, Client(cluster.grpc_address) as binh:
        for client in (an, binh):
            await client.create_guest()
            await eventually(lambda client=client: available(client))
        tables = [await an.create_table("binh-dan", 500, 20_000, seats=2)]
        tables.append(await binh.watch(tables[0].id))
        await tables[1].take_seat(20_000)
        await tables[1].until(lambda table: table.view.hand.number)
        for table in tables:
            await table.leave()

        async def paid_out():
            return await available(an) + await available(binh) == 2 * WELCOME_GRANT

        await eventually(paid_out)
        assert (await eventually(an.hands))[0].table_id == tables[0].id


async def available(client):
    return (await client.balance()).available


async def test_a_rolling_restart_of_every_service_gives_bots_no_errors(cluster):
    async with Crowd(cluster.grpc_address, SEED, TABLES) as crowd:
        scene = Scene(cluster, crowd)
        for replica in (0, 1):
            await scene.balanced()
            names = [f"{service}-{replica}" for service in SERVICES]
            statuses = await asyncio.gather(*(cluster.end(n, signal.SIGTERM) for n in names))
            assert statuses == [0] * len(names)
            # The tables were handed over, rather than left until their leases ran out.
            gone = cluster.proxies[f"table-{replica}"].address
            assert (gone,) not in cluster.sql("SELECT address FROM riverlog_table.replicas")
            await asyncio.gather(use_every_service(cluster), crowd.dealing())
            await cluster.start(*names)
        await scene.balanced()
        await crowd.dealing()

    assert await checks.check_all(cluster, crowd) == []


async def test_a_short_round_of_chaos_loses_nothing(cluster):
    faults = [fault for fault in FAULTS if fault.name in SHORT_ROUND]
    print(f"The seed is {SEED}.")

    report = await play_round(cluster, SEED, draw(SEED, len(faults), faults), 50, TABLES)

    assert report.wrong == []
    assert sorted(report.faults) == sorted(SHORT_ROUND)
    assert report.counts["hands"] >= 50
