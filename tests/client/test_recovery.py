"""The SDK and the simulation while the database really goes back in time."""

import asyncio

import pytest

from riverlog.client import Client
from riverlog.client.bots.simulation import Simulation
from riverlog.fairness import Status
from riverlog.v1.game_pb2 import ACTION_KIND_FOLD
from tests.client.backup import Backup
from tests.client.playing import BUY_IN, by_turn, heads_up, refused
from tests.harness.waiting import eventually

pytestmark = pytest.mark.long

ROOM = {"room_id": "binh-dan", "name": "Raked", "min_stake": 500, "max_stake": 500, "rake_bp": 250}


@pytest.fixture(scope="module")
def stack(start_stack):
    """The grants are so small that bots go broke, and give their seats to new ones."""
    return start_stack(rooms=[ROOM], welcome_grant=BUY_IN, refill_amount=5_000)


@pytest.fixture
def backup(stack, postgres_server):
    return Backup(stack, postgres_server)


async def fold_until_hand(number, tables):
    while (acting := (await by_turn(*tables))[0]).view.hand.number < number:
        await acting.act(ACTION_KIND_FOLD)


async def test_players_go_back_with_the_table_and_can_check_every_new_deal(stack, guest, backup):
    clients = [await guest(stack.grpc_address) for _ in range(3)]
    tables = await heads_up(*clients[:2])
    await backup.take()
    await fold_until_hand(5, tables)
    lost_table = await clients[2].create_table("binh-dan", 500, BUY_IN, private=True)
    lost_seq = tables[0].seq
    await backup.restore()

    for table in tables:
        await table.until(lambda table: table.view.recovery.id)
        assert table.seq < lost_seq and table.view.hand.voided and table.seat.stack == BUY_IN
    with refused("TABLE_NOT_FOUND"):
        await lost_table.until(lambda table: False)
    await fold_until_hand(4, tables)
    for client in clients[:2]:
        table = await client.watch(tables[0].id)
        for number in (2, 3):
            proof = await client.proof(f"{table.id}-{number}")
            verdict = table.check_deal(proof)
            assert verdict.status is Status.VALID, verdict.reason
            assert verdict.replacements == (table.view.recovery,)
        assert len((await client.proof(f"{table.id}-2")).seeds) == 2
    for table in tables:
        await table.leave()


class Run:
    def __init__(self, stack):
        self.errors = []
        self.simulation = Simulation(lambda _: Client(stack.grpc_address), 1, self.errors.append)
        self.totals = self.simulation.totals

    async def start(self):
        self._running = asyncio.create_task(self.simulation.run(1, 4, 1_000_000))
        await self.play(1)

    async def until(self, condition):
        await eventually(lambda: self.errors or condition(), timeout_s=120)
        assert self.errors == []

    async def play(self, hands):
        wanted = self.totals.hands + hands
        await self.until(lambda: self.totals.hands >= wanted)

    async def finish(self):
        self.simulation.stop.set()
        await self._running


@pytest.fixture
async def run(stack):
    run = Run(stack)
    await run.simulation.prepare()
    yield run
    await run.finish()


async def test_a_simulation_outlives_its_table_and_its_guests_and_then_cashes_out(run, backup):
    await backup.take()
    await run.start()
    [lost_id] = run.simulation.table_ids
    await backup.restore()
    await run.until(lambda: run.simulation.table_ids not in ([], [lost_id]))
    await run.play(5)

    # A guest who was broke and has gone gets the seat back, and its successor never was.
    await backup.take()
    players = run.totals.players
    await run.until(lambda: run.totals.players > players)
    await run.play(5)
    await backup.restore()
    await run.play(20)
    await run.finish()
    assert run.errors == [] and run.totals.recoveries >= 2


async def test_win_that_does_not_add_up_beside_a_recovery_is_still_an_error(
    stack, run, backup, monkeypatch
):
    monkeypatch.setattr("riverlog.client.bots.simulation._RECOUNT_S", 2)
    await run.start()
    await backup.take()
    await run.play(5)
    await backup.restore()
    await run.play(10)
    stack.sql(
        "UPDATE riverlog_wallet.accounts SET balance = balance + 1 WHERE account_id = "
        "(SELECT max(account_id) FROM riverlog_wallet.accounts WHERE name = player_id)"
    )
    await run.finish()
    [error] = run.errors
    assert "wallets hold" in error and run.totals.recoveries == 1
