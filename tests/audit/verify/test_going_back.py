"""The database goes back in time while the audit service keeps running."""

import asyncio
import itertools
import re
import urllib.request
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from types import SimpleNamespace

import pytest

from riverlog.clock import SystemClock
from riverlog.errors import Refusal
from riverlog.ids import PARTITIONS
from riverlog.v1.audit_pb2 import ReadEvidenceRequest
from riverlog.verifier.verifier import Verifier
from riverlog_audit.index.indexer import _batches
from riverlog_audit.jobs import Pace, run_job
from riverlog_audit.log.postgres import PostgresLogSource
from riverlog_audit.store.postgres import bind_stores
from riverlog_audit.sweep.tables import TableSweep
from riverlog_audit.verify.checkpoint_reader import CheckpointReader
from riverlog_audit.verify.checkpointer import Checkpointer
from riverlog_audit.verify.continuous import ContinuousVerifier
from riverlog_audit.verify.evidence import EvidenceSource
from riverlog_runtime.postgres.connection import Connection
from riverlog_runtime.postgres.database import Database
from tests.audit.auditing import audit, audit_json
from tests.cardroom.room import KEYS
from tests.client.backup import Backup
from tests.harness.backups import all_paid_out, dump, restore
from tests.harness.players import Game, Player
from tests.harness.stored_events import events_of
from tests.harness.waiting import eventually

pytestmark = pytest.mark.long

CLOCK = SystemClock()
NOT_FROM_THIS_HISTORY = """
    SELECT 'mark', table_id FROM riverlog_audit.progress JOIN riverlog_table.log_tables
        USING (table_id) WHERE greatest(indexed_seq, verified_seq, signed_seq) > head
    UNION ALL
    SELECT 'cashier', '' FROM riverlog_audit.progress
    WHERE table_id = '' AND verified_seq > (SELECT max(number) FROM riverlog_wallet.chain)
    UNION ALL
    SELECT 'hand', number::text FROM riverlog_audit.hands h WHERE NOT EXISTS (
        SELECT FROM riverlog_table.log_rows
        WHERE time_ms = h.ended_ms AND h.first_seq + h.span BETWEEN seq - event_count + 1 AND seq
    )
    UNION ALL
    SELECT 'head', table_id FROM riverlog_audit.heads WHERE hash NOT IN (
        SELECT hash FROM riverlog_table.log_rows UNION SELECT hash FROM riverlog_wallet.chain
    )
    UNION ALL
    SELECT 'finding', reason FROM riverlog_audit.findings
"""


def metric(stack, name):
    address = stack.settings("audit")["RIVERLOG_METRICS_ADDRESS"]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://{address}/metrics") as answer:
        return float(re.search(rf"\n{name} (\S+)", answer.read().decode())[1])


async def verified(stack):
    """Wait for a round that began after now."""
    for _ in range(2):
        was = metric(stack, name := "riverlog_audit_verified_timestamp_seconds")
        await eventually(lambda was=was, name=name: metric(stack, name) > was)


@pytest.fixture(scope="module")
async def story(start_stack, postgres_server, tmp_path_factory):
    """Three hands and a newcomer's grant are audited and lost. Others take their numbers."""
    stack = start_stack(timing={"turn_ms": 600_000}, checkpoint_interval_s=1)
    players = [Player(stack) for _ in range(5)]
    for number, player in enumerate(players[:2]):
        await player.sign_up(f"Player {number}")
    game = await Game.start(players[:2], no_pauses=True)
    await game.act("FOLD")
    backup = Backup(stack, postgres_server)
    await backup.take()

    await players[2].sign_up("Lost")
    await players[2].balance()
    for _ in range(3):
        await game.act("FOLD")
    await verified(stack)
    assert len(audit_json(stack, "search")["hands"]) == 4
    kept = tmp_path_factory.mktemp("kept")
    (kept / "checkpoints").write_text(audit(stack, "checkpoints"))
    (kept / "key").write_text(audit(stack, "public-key"))
    dumps = {"lost": dump(stack)}
    lost_head, pid = events_of(stack, game.id)[-1].seq, stack.pid("audit")

    await backup.restore()
    await game.until(lambda table: table.recovery.id)
    dumps["shorter"] = dump(stack)
    for number, player in enumerate(players[3:]):
        await player.sign_up(f"Newcomer {number}")
        await player.balance()
    while events_of(stack, game.id)[-1].seq <= lost_head:
        await game.act("RAISE", 1_500)
        await game.act("FOLD")
    await game.cash_out()
    await all_paid_out(stack)
    dumps["longer"] = dump(stack)
    yield SimpleNamespace(stack=stack, game=game, kept=kept, pid=pid, dumps=dumps)
    for player in players:
        await player.close()


async def test_the_service_follows_the_new_history_and_finds_nothing_wrong(story):
    stack = story.stack
    await verified(stack)
    settled = events_of(stack, story.game.id, "hand_settled")
    found = audit_json(stack, "search")["hands"]
    assert [(hand["hand_id"], hand["ended_ms"]) for hand in reversed(found)] == [
        (event.hand_settled.hand_id, event.time_ms) for event in settled
    ]
    audit(stack, "checkpoints")
    signed = "SELECT seq FROM riverlog_audit.heads WHERE table_id = %s"
    assert stack.sql(signed, (story.game.id,))[0][0] >= settled[-1].seq
    assert stack.sql(NOT_FROM_THIS_HISTORY) == []
    assert stack.pid("audit") == story.pid


def test_verify_lists_the_replaced_deck_and_calls_it_no_finding(story):
    stack, table = story.stack, story.game.id
    [event] = events_of(stack, table, "deck_replaced")
    report = audit_json(stack, "verify")
    assert (report["ok"], report["findings"]) == (True, [])
    [listed] = report["replacements"]
    assert listed.pop("doubt") in ("other_database", "commits_lost")
    assert listed == {
        "table": table,
        "seq": event.seq,
        "time_ms": event.time_ms,
        "hand_id": f"{table}-3",
        "recovery_id": event.deck_replaced.recovery_id,
        "commitment": event.deck_replaced.commitment.hex(),
        "voided_hand_id": f"{table}-2",
    }
    printed = audit(stack, "verify")
    assert all(words in printed for words in (f"{table}-3", "replaced 1 deck", "Nothing is wrong"))


def test_checkpoints_kept_from_the_lost_history_still_show_the_loss(story):
    kept = ["--checkpoints", story.kept / "checkpoints", "--public-key", story.kept / "key"]
    findings = audit_json(story.stack, "verify", *kept, status=1)["findings"]
    assert {finding["table"] for finding in findings} == {story.game.id, ""}
    assert all("checkpoint" in finding["reason"] for finding in findings)


class FailingOver(Database):
    """Two real databases, and a failover from one to the other after so many uses."""

    def __init__(self, before, after, uses):
        self.uses, self._before, self._after = uses, before, after

    @asynccontextmanager
    async def connection(self):
        self.uses -= 1
        yield self._before if self.uses >= 0 else self._after


def binding(database):
    return partial(bind_stores, database, PostgresLogSource)


def every_partition():
    return range(PARTITIONS)


async def index(database):
    async for _ in _batches(await binding(database)(), ""):
        pass


async def sign(database):
    await Checkpointer(binding(database), every_partition, KEYS, CLOCK, 1).sign_now()


async def verify_twice(database):
    verifier = ContinuousVerifier(binding(database), every_partition, None, CLOCK)
    for _ in range(2):
        await run_job(binding(database), "verifying", verifier.round)


async def sweep_tables(database):
    sweep = TableSweep(binding(database), every_partition, None, CLOCK, 3_600, Pace(1e9))
    await sweep.step(await binding(database)())


async def read_evidence(database):
    source = EvidenceSource(database, None, CheckpointReader(database, KEYS), CLOCK)
    first, *rest = [r async for records in source.read(ReadEvidenceRequest()) for r in records]
    first.scope.time_ms = 0  # In a dump, money that was on its way stays so.
    verifier = Verifier(first.scope)
    for record in rest:
        verifier.take(record)
    assert verifier.finish().findings == []


@pytest.fixture(scope="module")
async def histories(story, postgres_server):
    options = {"autocommit": True, "options": "-c search_path=riverlog_audit"}
    async with AsyncExitStack() as resources:
        connections = {}
        for name, backup in story.dumps.items():
            dsn = await asyncio.to_thread(restore, postgres_server, backup)
            connection = await Connection.connect(dsn, **options)
            connections[name] = await resources.enter_async_context(connection)
        yield connections


@pytest.mark.parametrize(
    ("job", "new_log"),
    [
        (index, "shorter"),
        (sign, "shorter"),
        (verify_twice, "longer"),
        (read_evidence, "longer"),
        (sweep_tables, "longer"),
    ],
)
async def test_wherever_a_failover_falls_in_a_job_the_histories_are_not_mixed(
    histories, job, new_log
):
    before, after = histories["lost"], histories[new_log]
    for uses in itertools.count():
        for connection in (before, after):
            await connection.execute(
                "TRUNCATE progress, hands, player_hours, heads, checkpoints, findings;"
                "UPDATE sweeps SET started_ms = 0, after_id = NULL"
            )
        database = FailingOver(before, after, uses)
        with suppress(Refusal):
            await job(database)
        assert await (await after.execute(NOT_FROM_THIS_HISTORY)).fetchall() == [], uses
        if database.uses >= 0:
            assert uses > 2
            return
