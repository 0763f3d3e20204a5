"""One round of chaos: bots play cash tables and tournaments, faults strike, and the checks run."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field
from random import Random

from tests.chaos import checks, epochs, tournament_checks
from tests.chaos.bots import Crowd
from tests.chaos.faults import Scene
from tests.chaos.tournaments import Tournaments
from tests.harness.stored_events import events_of

TABLES = {2: 8, 3: 2, 6: 1}
SETTINGS = {
    "max_backlog_bytes": 128 * 1024,
    "access_token_s": 3_600,
}


@dataclass
class Report:
    wrong: list[str] = field(default_factory=list)
    faults: Counter = field(default_factory=Counter)
    counts: dict[str, int] = field(default_factory=dict)
    pauses_s: dict[str, list[float]] = field(default_factory=dict)


async def play_round(cluster, seed, groups, hands, tables=TABLES, say=print):
    """Inject the groups of faults in turn, and play on until there have been `hands` hands."""
    report, cut_off = Report(), 0
    async with (
        Tournaments(cluster, seed) as tournaments,
        Crowd(cluster.grpc_address, seed, tables) as crowd,
    ):
        scene = Scene(cluster, crowd)
        for number, group in enumerate(groups):
            names = [fault.name for fault in group]
            say(f"After {crowd.hands:,} hands: {' and '.join(names)}")
            await _strike(scene, group, f"{seed}/{number}")
            report.faults.update(names)
            await _play_until(crowd, hands * (number + 1) // len(groups))
        await _play_until(crowd, hands)
        await cluster.ready()
        await crowd.dealing()
        for sleeper in scene.sleepers:
            cut_off += await sleeper.wake()
    report.wrong = await checks.check_all(cluster, crowd)
    report.wrong += tournaments.errors
    report.wrong += tournament_checks.check_tournaments(cluster, tournaments.sure_results())
    report.pauses_s = dict(scene.pauses_s)
    logs = [events_of(cluster, table_id) for table_id in crowd.table_ids]
    kinds = Counter(event.WhichOneof("kind") for events in logs for event in events)
    report.counts = {
        "faults": report.faults.total(),
        "hands": kinds["hand_settled"],
        "events": kinds.total(),
        "acknowledged commands": sum(1 for answer in crowd.answers if answer.seq),
        "watches": len(crowd.sights),
        "tables taken up under a new epoch": (await cluster.fetch(epochs.TAKEOVERS))[0][0],
        "watchers cut off for not reading": cut_off,
        "steps back of the database": len(cluster.databases.losses),
        "acknowledged commands that those dropped": _count_dropped(crowd, logs),
        "hands voided": kinds["hand_voided"],
        "decks replaced": kinds["deck_replaced"],
        **tournament_checks.counts_of(cluster),
    }
    return report


async def _strike(scene, group, seed):
    async with asyncio.TaskGroup() as faults:
        for fault in group:
            faults.create_task(fault.inject(scene, Random(f"{seed}/{fault.name}")))
    scene.cluster.check_running()
    await scene.balanced()
    await scene.crowd.acting()


def _count_dropped(crowd, logs):
    dropped = 0
    for table_id, events in zip(crowd.table_ids, logs, strict=True):
        answers = [each for each in crowd.answers if each.table_id == table_id and each.seq]
        dropped += len(checks.unsound_answers(events, answers))
    return dropped


async def _play_until(crowd, hands):
    while crowd.hands < hands:
        await crowd.acting()
