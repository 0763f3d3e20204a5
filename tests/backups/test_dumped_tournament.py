"""A tournament that was running when a dump was taken ends, and pays once, in the restored room."""

import asyncio
from contextlib import AsyncExitStack
from random import Random

import pytest

from riverlog.client import Client
from riverlog.client.bots.tournament_bot import TournamentBot
from riverlog.v1.tournament_pb2 import Pace, TournamentPlan
from tests.harness.backups import all_paid_out, dump, restore, secrets_of
from tests.harness.players import WELCOME_GRANT
from tests.harness.waiting import eventually

pytestmark = pytest.mark.long

PASSWORD = "correct horse battery staple"
NAMES = ("Ann", "Bao", "Chi")
PLAN = TournamentPlan(
    name="Friends",
    buy_in=1_000,
    max_entries=len(NAMES),
    pace=Pace(turn_ms=600_000, hand_pause_ms=0, street_pause_ms=0, call_ms=0),
)


async def play_out(stack, tournament_id):
    """The players' balances once it has paid."""
    async with AsyncExitStack() as resources:
        clients = [await resources.enter_async_context(Client(stack.grpc_address)) for _ in NAMES]
        for client, name in zip(clients, NAMES, strict=True):
            await client.sign_in(name, PASSWORD)
        bots = [TournamentBot(client, Random(seed)) for seed, client in enumerate(clients)]
        await asyncio.gather(*(bot.play(tournament_id) for bot in bots))

        async def paid_out():
            return (await clients[0].tournaments.get(tournament_id)).paid_out

        await eventually(paid_out)
        return sorted([(await client.balance()).available - WELCOME_GRANT for client in clients])


async def test_it_is_played_again_from_the_dump(start_stack, postgres_server):
    stack = start_stack()
    view = None
    for name in NAMES:
        async with Client(stack.grpc_address) as client:
            await client.register(name, PASSWORD)
            view = view or await client.tournaments.create_private(PLAN)
            await client.tournaments.enter(view.listing.tournament_id, view.invitation_code)
    await eventually(lambda: stack.sql("SELECT FROM riverlog_table.events WHERE hand > 0"))
    taken, kept = dump(stack), secrets_of(stack)
    assert await play_out(stack, view.listing.tournament_id) == [-1_000, -1_000, 2_000]
    stack.stop()

    # NATS still has all that happened after the dump.
    dsn = restore(postgres_server, taken, kept)
    restored = start_stack(postgres_dsn=dsn, nats_url=stack.nats_url, kept_secrets=kept)
    assert await play_out(restored, view.listing.tournament_id) == [-1_000, -1_000, 2_000]
    await all_paid_out(restored)
    restored.stop()
