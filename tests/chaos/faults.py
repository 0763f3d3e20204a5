"""The faults, and the order in which a seed draws them. Each returns once it has been mended."""

import asyncio
import signal
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from random import Random
from typing import NamedTuple

import psycopg

from riverlog.v1.tournament_events_pb2 import TournamentEvent
from riverlog_cli.services import SERVICES
from tests.chaos.appends import append_of
from tests.chaos.stalled_watcher import StalledWatcher

_JOINING_SHARE = 0.6
_MAX_TOGETHER = 3
_WAIT_S = 180
_OWNED = """
    SELECT r.address, count(*), count(t.table_id) FROM riverlog_table.leases l
    JOIN riverlog_table.replicas r ON r.replica_id = l.replica_id AND r.expires_at > now()
    LEFT JOIN LATERAL (
        SELECT table_id FROM riverlog_table.tables WHERE partition = l.partition LIMIT 1
    ) t ON true
    GROUP BY 1
"""
_TOURNAMENT_REPLICA = """
    SELECT 1 FROM riverlog_tournament.replicas WHERE address = %s AND expires_at > now()
"""


class Scene:
    """What faults act on, and what they measure."""

    def __init__(self, cluster, crowd):
        self.cluster = cluster
        self.crowd = crowd
        self.pauses_s = defaultdict(list)
        self.sleepers = []

    async def until(self, check):
        """Like `eventually`, but seldom: each look costs Postgres a new session."""
        async with asyncio.timeout(_WAIT_S):
            while not (found := await check()):  # noqa: ASYNC110
                await asyncio.sleep(0.2)
        return found

    async def shares(self):
        """How many partitions each live replica has, and how many of those have tables."""
        names = {self.cluster.proxies[n].address: n for n in self.cluster.replicas_of("table")}
        with suppress(psycopg.OperationalError):
            return {names[address]: rest for address, *rest in await self.cluster.fetch(_OWNED)}
        return {}

    async def balanced(self):
        replicas = len(self.cluster.replicas_of("table"))

        async def check():
            shares = await self.shares()
            return [share for share, _ in shares.values()] == [
                256 // replicas
            ] * replicas and shares

        return await self.until(check)

    async def owner(self, dice):
        chance = dice.random()
        owners = sorted(name for name, (_, busy) in (await self.balanced()).items() if busy)
        return owners[int(chance * len(owners))]

    async def measure(self, what):
        await self.crowd.acting()
        self.pauses_s[what].append(self.crowd.take_pause_s())


async def kill(service, scene, dice):
    cluster = scene.cluster
    name = dice.choice(cluster.replicas_of(service) or [service])
    await cluster.end(name)
    await asyncio.sleep(dice.choice((0, 0, 0.5, 1.5)))
    await cluster.start(name)


async def lose_owner(number, scene, dice):
    """Nothing takes the owner's address until the other replica deals at all its tables."""
    name = await scene.owner(dice)
    scene.crowd.take_pause_s()
    status = await scene.cluster.end(name, number)
    assert status == (0 if number == signal.SIGTERM else -number), f"{name} ended with {status}"
    await scene.measure(f"{number.name} of an owner")
    await scene.cluster.start(name)
    await scene.balanced()
    await scene.measure("a replica joins")


async def stop_owner(scene, dice):
    """Past its lease: it wakes as its successor takes over, or once that one is dealing."""
    name = await scene.owner(dice)

    async def replaced():
        return [share for share, _ in (await scene.shares()).values()] == [256]

    scene.cluster.send(name, signal.SIGSTOP)
    await scene.until(replaced)
    if dice.random() < 0.5:
        await scene.crowd.acting()
    scene.cluster.send(name, signal.SIGCONT)


async def stop_tournament_replica(scene, dice):
    cluster = scene.cluster
    name = dice.choice(cluster.replicas_of("tournament"))

    async def expired():
        with suppress(psycopg.OperationalError):
            return not await cluster.fetch(_TOURNAMENT_REPLICA, (cluster.proxies[name].address,))
        return False

    cluster.send(name, signal.SIGSTOP)
    await scene.until(expired)
    await asyncio.sleep(dice.uniform(0, 2))
    cluster.send(name, signal.SIGCONT)


async def cut_off_tournaments(scene, dice):
    """From its callers and its other replicas, or from Postgres. Its tables deal on."""
    cluster = scene.cluster
    callers = ["tournament", *cluster.replicas_of("tournament")]
    proxies = [cluster.proxies[name] for name in dice.choice((callers, ["tournament-postgres"]))]
    targets = [proxy.targets for proxy in proxies]
    for proxy in proxies:
        proxy.targets = ()
        proxy.cut()
    await asyncio.sleep(dice.uniform(2, 8))
    for proxy, were in zip(proxies, targets, strict=True):
        proxy.targets = were


async def wipe_nats(scene, _dice):
    await scene.cluster.end("nats")
    scene.cluster.wipe_nats()
    await scene.cluster.start("nats")


async def lose_answers(service, scene, dice):
    """Requests arrive and are committed, their answers are lost, and then the line goes dead."""
    proxy = scene.cluster.proxies[await scene.owner(dice) if service == "table" else service]
    proxy.lose_answers()
    await asyncio.sleep(dice.uniform(0.1, 0.5))
    proxy.cut()


async def lose_commit_answer(service, marker, scene, _dice):
    proxy = scene.cluster.proxies[f"{service}-postgres"]
    trap = proxy.trap(marker, keeps="answer")
    await asyncio.wait_for(trap.sprung.wait(), _WAIT_S)
    trap.cut()


async def delay_append(scene, dice):
    """The owner loses its connection, and the append reaches Postgres all the same, later."""
    trap = scene.cluster.proxies["table-postgres"].trap(append_of("player_acted"), keeps="request")
    await asyncio.wait_for(trap.sprung.wait(), _WAIT_S)
    trap.cut_caller()
    await asyncio.sleep(dice.uniform(0, 0.4))
    await trap.deliver_late()


async def never_read(scene, dice):
    """The watcher connects past the proxy, so that no cut relieves the gateway of it."""
    address = scene.cluster.address_of(dice.choice(scene.cluster.replicas_of("gateway")))
    await (sleeper := StalledWatcher()).start(address, scene.crowd)
    scene.sleepers.append(sleeper)


async def hang(service, scene, dice):
    """For less than a lease."""
    name = dice.choice(scene.cluster.replicas_of(service))
    scene.cluster.send(name, signal.SIGSTOP)
    await asyncio.sleep(dice.uniform(1.5, 4))
    scene.cluster.send(name, signal.SIGCONT)


async def lock_log(scene, dice):
    async with await psycopg.AsyncConnection.connect(scene.cluster.postgres_dsn) as connection:
        await connection.execute("LOCK riverlog_table.events IN SHARE MODE")
        await asyncio.sleep(dice.uniform(1.5, 4))


async def trouble_postgres(how, scene, dice):
    """Sometimes for less than a lease, and sometimes for longer than any call waits."""
    async with getattr(scene.cluster.databases, how)():
        await asyncio.sleep(dice.uniform(2, 12))


async def fail_over_whole(scene, _dice):
    async with scene.cluster.databases.standby(synchronous=True):
        await scene.crowd.acting()
        scene.crowd.take_pause_s()
        await scene.cluster.databases.fail_over(lossy=False)
    await scene.measure("a synchronous failover")


async def fail_over_with_loss(scene, dice):
    """The owners keep their leases, or lose them, or one of them goes with the primary."""
    cluster, way = scene.cluster, dice.choice(("quickly", "slowly", "with an owner"))
    async with cluster.databases.standby(synchronous=False) as line:
        await scene.crowd.acting()
        line.lose_answers()
        await asyncio.sleep(dice.uniform(0.3, 2))
        if way == "with an owner":
            await cluster.end(dice.choice(cluster.replicas_of("table")))
        await cluster.databases.fail_over(lossy=True, delay_s=7 if way == "slowly" else 0)
    await cluster.start()


async def roll_back(scene, _dice):
    """Under services that go on running."""
    await scene.cluster.databases.take_snapshot()
    await scene.crowd.acting()
    await scene.cluster.databases.roll_back()


async def restore(scene, _dice):
    """Nothing is left that could tell what was lost: every service stops, and NATS is wiped."""
    cluster = scene.cluster
    dump = await cluster.databases.dump()
    await scene.crowd.acting()
    await cluster.databases.load(dump)
    await asyncio.gather(*(cluster.end(name) for name in (*cluster.names, "nats")))
    cluster.wipe_nats()
    await cluster.databases.replace_primary()
    await cluster.start()


class Fault(NamedTuple):
    name: str
    victim: str
    """Two faults with one victim are not drawn together."""
    inject: Callable
    alone: bool = False
    """It measures a pause, which must be its own, or it changes the database."""


FAULTS = (
    *(Fault(f"kill {name}", name, partial(kill, name)) for name in (*SERVICES, "postgres", "nats")),
    Fault("kill an owner for good", "table", partial(lose_owner, signal.SIGKILL), alone=True),
    Fault("terminate an owner", "table", partial(lose_owner, signal.SIGTERM), alone=True),
    Fault("stop an owner past its lease", "table", stop_owner),
    Fault("wipe nats", "nats", wipe_nats),
    *(
        Fault(f"lose the {name}'s answers", name, partial(lose_answers, name))
        for name in ("gateway", "table", "wallet", "tournament")
    ),
    Fault(
        "lose the answer to an append",
        "table",
        partial(lose_commit_answer, "table", append_of("hand_settled")),
    ),
    Fault(
        "lose the answer to a ledger commit",
        "wallet",
        partial(lose_commit_answer, "wallet", b"COMMIT"),
    ),
    Fault("deliver an append late", "table", delay_append),
    Fault("never read", "gateway", never_read),
    *(
        Fault(f"hang a {name}", name, partial(hang, name))
        for name in ("gateway", "table", "tournament")
    ),
    Fault("stop a tournament replica past its lease", "tournament", stop_tournament_replica),
    Fault("cut the tournament service off", "tournament", cut_off_tournaments),
    Fault(
        "lose the answer to a tournament's append",
        "tournament",
        partial(lose_commit_answer, "tournament", append_of("heard", message=TournamentEvent)),
    ),
    Fault("lock the log", "postgres", lock_log),
    Fault("silence postgres", "postgres", partial(trouble_postgres, "silent"), alone=True),
    Fault("turn postgres read-only", "postgres", partial(trouble_postgres, "read_only")),
    Fault("fail over without loss", "postgres", fail_over_whole, alone=True),
    Fault("fail over with loss", "postgres", fail_over_with_loss, alone=True),
    Fault("roll the disk back", "postgres", roll_back, alone=True),
    Fault("restore a dump", "postgres", restore, alone=True),
)


def draw(seed, count, faults=FAULTS):
    """Groups of faults that strike together. Each kind comes once before any twice."""
    dice, deck, groups = Random(seed), [], []
    while len(deck) < count:
        deck += dice.sample(faults, len(faults))
    for fault in deck[:count]:
        last = groups[-1] if groups else []
        fits = 0 < len(last) < _MAX_TOGETHER and fault.victim not in {f.victim for f in last}
        if fits and not (fault.alone or last[0].alone) and dice.random() < _JOINING_SHARE:
            last.append(fault)
        else:
            groups.append([fault])
    return groups
