"""One seed's run: bots play, faults strike, play must resume, and then the promises are checked."""

import asyncio
import itertools
from contextlib import nullcontext
from typing import NamedTuple

from riverlog.client.bots.simulation import Simulation
from riverlog.client.world import World as ClientWorld
from tests.simulator import faults
from tests.simulator.audit_check import AuditCheck
from tests.simulator.checks import check_run
from tests.simulator.cluster import AUDITS, NAMES, PUBLIC_ADDRESS, Cluster
from tests.simulator.lobby_check import ListingClient, LobbyCheck
from tests.simulator.recorder import Recorder
from tests.simulator.safeguards import SAFEGUARDS
from tests.simulator.world.host import VirtualClock, World
from tests.simulator.world.loop import Process, VirtualLoop

FAULTS_PER_RUN = 20

_SEATS = (2,) * 8 + (3, 6)
"""Faults strike the same at any table, and a hand of two is the quickest to simulate."""
_HANDS_BETWEEN_FAULTS = 10
_RESUME_S = 60.0
_SHORT_CLOCKS = {"turn_ms": 6_000, "time_bank_ms": 0}


class Outcome(NamedTuple):
    digest: str
    faults: int
    hands: int
    wrong: list
    trace: list
    audit_shares: dict
    """By audit replica, how many tables it saw to their end."""
    tournaments: int = 0


def run_seed(seed, fault_count=FAULTS_PER_RUN, without=None):
    """`without` names a safeguard to take out."""
    loop = VirtualLoop()
    with SAFEGUARDS[without]() if without else nullcontext():
        return loop.run(_run(seed, fault_count, loop))


async def _run(seed, fault_count, loop):
    world = World(seed)
    dice, recorder = world.dice("scenario"), Recorder(world)
    world.database.synchronous = dice.random() < 0.3
    world.network.taps.append(recorder)
    cluster = Cluster(world, dice.choice(({}, _SHORT_CLOCKS, _SHORT_CLOCKS)))
    lobby = LobbyCheck(cluster)
    seats = dice.choice(_SEATS)
    tables = 6 // seats
    mixed = world.dice("options").random() < 0.5
    recorder.say(f"{tables} tables of {seats}; {mixed=}; synchronous={world.database.synchronous}")
    # With no searches, only verification fills the index.
    wrong, struck, searches = [], 0, dice.random() < 0.5

    def complain(sentence):
        recorder.say(f"WRONG {sentence}")
        wrong.append(sentence)

    audit = AuditCheck(cluster, recorder.say, complain)
    with recorder.reading_logs():
        keeping_alive = asyncio.create_task(world.network.keep_alive())
        for name in NAMES:
            cluster.start(name)
        await asyncio.sleep(2)
        bots = Simulation(connector(world), seed, complain)
        await bots.prepare()
        playing = asyncio.create_task(bots.run(tables, seats, hands=10**9, mixed=mixed))
        await _play_on(bots, recorder, complain)
        while not wrong and struck < fault_count:
            names = faults.draw(dice)
            await faults.strike(names, cluster, recorder, dice)
            struck += len(names)
            await _play_on(bots, recorder, complain)
            await lobby.settle(complain)
            if searches:
                await audit.search()
        lobby.lose_announcements()
        bots.stop.set()
        await playing
        await lobby.settle(complain)
        await asyncio.sleep(2)
        if not wrong:
            await audit.wait_for_closed_tables()
        keeping_alive.cancel()
        for name in NAMES:
            if name not in AUDITS:
                cluster.hosts[name].kill()
        if not wrong:
            await audit.finish()
        for name in AUDITS:
            cluster.hosts[name].kill()
        await asyncio.sleep(0.1)

    for _, checkpoint in sorted(world.database.table("audit.checkpoints").items()):
        recorder.digest.update(checkpoint.signed)
    hands, broken = check_run(cluster, recorder)
    wrong = broken + wrong
    wrong += [f"A service logged a traceback: {line}" for line in recorder.surprises]
    wrong += [f"A service crashed: {fault!r}" for fault in cluster.crashes()]
    wrong += [f"Nobody handled {fault!r}: {message}" for message, fault in loop.faults]
    return Outcome(recorder.digest.hexdigest(), struck, hands, wrong, recorder.trace, audit.shares)


def connector(world):
    numbers = itertools.count(1)

    def connect(patience_s):
        player = Process(f"player-{next(numbers)}")
        channel = world.network.channel(player, PUBLIC_ADDRESS)
        around = ClientWorld(channel, VirtualClock(), world.dice(player.name))
        return ListingClient(PUBLIC_ADDRESS, patience_s=patience_s, _world=around)

    return connect


async def _play_on(bots, recorder, complain):
    """Every table must deal again."""
    hands, marks = bots.totals.hands + _HANDS_BETWEEN_FAULTS, dict(recorder.deals)

    def stuck():
        return [t for t in bots.table_ids if recorder.deals[t] < marks.get(t, 0) + 2]

    for _ in range(int(_RESUME_S / 0.1)):
        await asyncio.sleep(0.1)
        if bots.stop.is_set() or (bots.totals.hands >= hands and not stuck()):
            return
    complain(f"Play has not resumed after {_RESUME_S:.0f} s, at {stuck() or 'any table'}.")
