"""A retry is not answered until a synchronous standby has the first attempt too."""

import asyncio
from functools import partial

import pytest

from tests.harness import servers
from tests.harness.waiting import eventually
from tests.wallet.client import new_id, outcome, released

WALLET_SETTINGS = {"play_money": True, "refill_below": 10**9}
WRITE = "SELECT pg_logical_emit_message(true, 'test', '')"
WAITING = "SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep'"


@pytest.fixture(scope="module")
def postgres_server():
    """One of its own, as every commit on it is made to wait."""
    with servers.postgres_server() as dsn:
        yield dsn


async def test_each_retry_waits_for_the_standby(wallet, postgres_server):
    sql = partial(servers.run_sql, postgres_server)

    def name_standby(name):
        sql(f"ALTER SYSTEM SET synchronous_standby_names = '{name}'")
        sql("SELECT pg_reload_conf()")

    players = [await wallet.player() for _ in range(2)]
    table, [sitting] = await wallet.table(players[:1], 100)
    calls = [
        partial(wallet.hold, new_id(), 1, players[1], 100),
        partial(wallet.hold, new_id(), 1, players[1], 10**12),
        partial(wallet.apply, {table: [released(table, 1, players[0], sitting, 100)]}),
        partial(wallet.deposit, players[1], 5, new_id()),
        partial(wallet.withdraw, players[1], 5, new_id()),
        partial(wallet.withdraw, players[1], 10**12, new_id()),
        partial(wallet.refill, players[1], new_id()),
        partial(wallet.open, players[1]),
        partial(wallet.release, "a restore"),
    ]
    for call in calls:
        first = await outcome(call())
        name_standby("absent")
        try:
            # Postgres takes up the setting in its own time.
            while not sql(WAITING):
                write = asyncio.ensure_future(asyncio.to_thread(sql, WRITE))
                await eventually(lambda write=write: write.done() or sql(WAITING))
            retry = asyncio.ensure_future(outcome(call()))
            await eventually(lambda retry=retry: retry.done() or len(sql(WAITING)) == 2)
            assert not retry.done(), call
        finally:
            name_standby("")
        assert await retry == first
        await write
