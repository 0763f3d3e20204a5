"""The faults. Each is a coroutine that strikes, lasts for a while, and leaves all mended."""

import asyncio
from contextlib import contextmanager, suppress
from functools import partial

from tests.simulator.cluster import AUDITS, GATEWAYS, LOBBIES, NAMES, TABLES, TOURNAMENTS
from tests.simulator.tournament_steps import STEPS, StepTap

_ANY = (*NAMES, *TOURNAMENTS)
_LONGEST_S = 14.0
"""Longer than a lease, a keepalive, a wait for Postgres and a short turn."""


class Scene:
    """What a fault works on. `free` are the processes that no other fault has taken."""

    def __init__(self, cluster, recorder, dice, alone):
        self.cluster, self.recorder, self.dice, self.alone = cluster, recorder, dice, alone
        self.world, self.say = cluster.world, recorder.say
        self.free = list(cluster.names)

    def take(self, among=_ANY):
        name = self.dice.choice([name for name in self.free if name in among] or self.free)
        self.free.remove(name)
        return name

    async def last(self, what, bounds_s=(1.0, 6.0, _LONGEST_S)):
        length_s = self.dice.uniform(0.005, self.dice.choice(bounds_s))
        self.say(f"FAULT {what}, for {length_s:.2f} s")
        await asyncio.sleep(length_s)
        self.say(f"MENDED {what}")


@contextmanager
def _setting(part, attribute, value):
    before = getattr(part, attribute)
    setattr(part, attribute, value)
    try:
        yield
    finally:
        setattr(part, attribute, before)


async def crash(among, scene):
    name = scene.take(among)
    scene.cluster.hosts[name].kill()
    await scene.last(f"{name} is killed")
    scene.cluster.start(name)


async def ambush(step, scene):
    """Kill a service that takes part in a step of an entry, a move or a payout, as it happens."""
    victim = scene.dice.choice((TOURNAMENTS, TOURNAMENTS, TABLES, ("wallet",)))
    tap = StepTap(step)
    scene.world.network.taps.append(tap)
    with suppress(TimeoutError):
        await asyncio.wait_for(tap.seen.wait(), _LONGEST_S)
    scene.world.network.taps.remove(tap)
    await asyncio.sleep(scene.dice.uniform(0, 0.01))
    names = [scene.take(victim) for name in victim if name in scene.free]
    for name in names:
        scene.cluster.hosts[name].kill()
    await scene.last(f"{names} killed at {step}")
    for name in names:
        scene.cluster.start(name)


async def terminate(scene):
    name = scene.take((*TABLES, *GATEWAYS, *LOBBIES, *AUDITS, *TOURNAMENTS))
    await scene.cluster.hosts[name].terminate()
    await scene.last(f"{name} is stopped")
    scene.cluster.start(name)


async def pause(among, scene):
    process = scene.cluster.hosts[scene.take(among)].process
    process.pause()
    await scene.last(f"{process.name} hangs")
    process.resume()


async def skew_clock(scene):
    name, skew_ms = scene.take(), scene.dice.randint(-8_000, 8_000)
    with _setting(scene.cluster.hosts[name].clock, "skew_ms", skew_ms):
        await scene.last(f"the clock of {name} is {skew_ms} ms out")


async def spoil_messages(part, how, scene):
    with _setting(getattr(scene.world, part), how, share := scene.dice.choice((0.05, 0.3))):
        await scene.last(f"{share:.0%} of the {part}'s messages are {how}")


async def partition_one_way(scene):
    pair = [scene.take(TABLES), scene.take()]
    scene.dice.shuffle(pair)
    scene.world.network.cut.append(pair := tuple(pair))
    await scene.last("nothing passes from {} to {}".format(*pair))
    scene.world.network.cut.remove(pair)


async def cut_from_database(scene):
    name = scene.take((*TABLES, "wallet", *LOBBIES, *AUDITS, *TOURNAMENTS))
    with _setting(scene.cluster.hosts[name].session, "cut_off", True):
        await scene.last(f"the statements of {name} are held up")


async def cut_from_bus(scene):
    name = scene.take((*TABLES, *GATEWAYS, *LOBBIES, *TOURNAMENTS))
    scene.cluster.hosts[name].bus.cut_off(True)
    await scene.last(f"{name} cannot reach NATS")
    scene.cluster.hosts[name].bus.cut_off(False)


async def stall_commits(scene):
    with _setting(scene.world.database, "stalled", True):
        await scene.last("commits are stalled")


async def lose_commit_answers(scene):
    with _setting(scene.world.database, "lost_answers", 0.1):
        await scene.last("some commits get no answer")


async def stop_nats(wiping, scene):
    scene.world.broker.set_down(True)
    await scene.last("NATS is down" + " and wiped" * wiping)
    if wiping:
        scene.world.broker.kept.clear()
    scene.world.broker.set_down(False)


async def lose_quorum(scene):
    with _setting(scene.world.broker, "stores", False):
        await scene.last("JetStream has no quorum")


async def restart_database(scene):
    with _setting(scene.world.database, "down", True):
        scene.world.database.restart()
        await scene.last("Postgres is down")


async def fail_over(scene):
    """A lagging standby loses commits, and a synchronous one does not."""
    database = scene.world.database
    lag_s = 0.0 if database.synchronous else scene.dice.choice((0.0, 0.01, 0.3, 2.0))
    await _go_back(scene, f"a standby {lag_s} s behind is promoted", database.fail_over, lag_s)


async def restore_dump(scene):
    age_s = scene.dice.uniform(0.5, 8)
    await _go_back(
        scene, f"a {age_s:.1f} s old dump is loaded", scene.world.database.restore_dump, age_s
    )


async def roll_disk_back(scene):
    age_s = scene.dice.uniform(0.5, 8)
    database = scene.world.database
    await _go_back(scene, f"the disk goes back {age_s:.1f} s", database.roll_disk_back, age_s)


async def _go_back(scene, what, step_back, age_s):
    database = scene.world.database
    with _setting(database, "down", True):
        # With another fault beside it, the owner may be unable to say that nothing was lost.
        is_harmless = not age_s and database.synchronous and scene.alone
        with scene.recorder.going_back(excuses_recovery=not is_harmless):
            step_back(age_s)
        # One that is over before any owner has noticed is the hardest case.
        await scene.last(what, (0.03, 1.0, _LONGEST_S))


# Faults that strike together come from different groups, so that each can mend what it broke.
GROUPS = (
    {
        "kill a table replica": partial(crash, TABLES),
        "kill any service": partial(crash, _ANY),
        "stop a replica": terminate,
        "hang a table replica": partial(pause, TABLES),
        "hang any service": partial(pause, _ANY),
    },
    {
        "skew a clock": skew_clock,
        "partition one way": partition_one_way,
        "hold up one service's statements": cut_from_database,
        **{
            f"{how} calls": partial(spoil_messages, "network", how)
            for how in ("lost", "late", "doubled")
        },
    },
    {
        "cut one service from NATS": cut_from_bus,
        "stop NATS": partial(stop_nats, False),
        "wipe NATS": partial(stop_nats, True),
        "lose JetStream's quorum": lose_quorum,
        **{
            f"{how} NATS messages": partial(spoil_messages, "broker", how)
            for how in ("lost", "late", "doubled")
        },
    },
    {
        "stall commits": stall_commits,
        "lose answers to commits": lose_commit_answers,
        "restart Postgres": restart_database,
        "fail over": fail_over,
        "restore a dump": restore_dump,
        "roll the disk back": roll_disk_back,
    },
)
_AMBUSHES = {f"kill at {step}": partial(ambush, step) for step in STEPS}
GROUPS_FOR_TOURNAMENTS = (GROUPS[0] | _AMBUSHES, *GROUPS[1:])
KINDS = {name: fault for group in GROUPS_FOR_TOURNAMENTS for name, fault in group.items()}


def draw(dice, among=GROUPS):
    """The names of one to three faults that strike together."""
    groups = dice.sample(among, dice.choice((1, 1, 2, 2, 3)))
    return [dice.choice(list(group)) for group in groups]


async def strike(names, cluster, recorder, dice):
    scene = Scene(cluster, recorder, dice, alone=len(names) == 1)

    async def after(delay_s, name):
        await asyncio.sleep(delay_s)
        await KINDS[name](scene)

    await asyncio.gather(*(after(dice.uniform(0, 1.5), name) for name in names))
