"""The running stack is the previous release, and a copy of its table schema is the next."""

import asyncio
import shutil
import signal

import psycopg
import pytest

from riverlog_cli.deployment.schemas import migrate_services
from riverlog_cli.services import SERVICES
from riverlog_runtime.postgres.migrate import MigrationError, Schema, migrate
from tests.harness.metrics_port import PROCESSES, total
from tests.harness.players import WELCOME_GRANT, Game
from tests.harness.servers import run_sql
from tests.harness.waiting import eventually

COLUMN = "ALTER TABLE events ADD COLUMN remark text; CREATE TABLE remarks ();"
INDEX = """-- transactional: false
DROP INDEX CONCURRENTLY IF EXISTS events_by_remark;
CREATE INDEX CONCURRENTLY events_by_remark ON events (remark);
"""
WAITING = """
    SELECT xact_start FROM pg_stat_activity
    WHERE usename = user AND wait_event = 'relation' AND query ~ '^ALTER'
"""


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack()


@pytest.fixture
def next_release(tmp_path):
    shutil.copytree(SERVICES["table"].folder / "migrations", tmp_path / "migrations")
    (tmp_path / "migrations/9001_remark.sql").write_text(COLUMN)
    (tmp_path / "migrations/9002_index.sql").write_text(INDEX)
    grants = (SERVICES["table"].folder / "grants.sql").read_text()
    (tmp_path / "grants.sql").write_text(grants + "GRANT SELECT ON remarks TO {role};")
    return [Schema("table", tmp_path, None)]


def faults(stack):
    names = ("riverlog_postgres_failures_total", "riverlog_logged_errors_total")
    return [total(stack, process, name) for process in PROCESSES for name in names]


async def play_until(game, work):
    work = asyncio.ensure_future(work)
    while not work.done():
        await game.check_or_call()
    return work.result()


async def test_play_goes_on_through_an_upgrade_and_a_step_back(stack, join, next_release):
    dsn, before = stack.postgres_dsn, faults(stack)
    game = await Game.start([await join(stack), await join(stack)], no_pauses=True)
    for player in game.players.values():
        await player.send(game.id, set_auto_top_up={"to": 20_000})
    await play_until(game, asyncio.to_thread(lambda: [migrate_services(dsn) for _ in range(5)]))

    with psycopg.connect(dsn) as long_query:
        long_query.execute("SELECT count(*) FROM riverlog_table.events")
        with pytest.raises(MigrationError, match="held a lock needed for table's 9001_remark"):
            await play_until(game, asyncio.to_thread(migrate, dsn, next_release, 0))
        upgrade = asyncio.create_task(asyncio.to_thread(migrate, dsn, next_release))
        attempts = set()

        def has_tried_twice():
            attempts.update(stack.sql(WAITING))
            return len(attempts) > 1

        await play_until(game, eventually(has_tried_twice))
        await game.finish_hand()
        assert not upgrade.done()
    [upgraded] = await play_until(game, upgrade)
    assert upgraded.applied == ["9001_remark", "9002_index"]
    valid = "SELECT indisvalid FROM pg_index WHERE indexrelid = %s::regclass"
    assert stack.sql(valid, ["riverlog_table.events_by_remark"]) == [(True,)]

    await play_until(game, asyncio.to_thread(migrate_services, dsn))
    assert run_sql(stack.settings("table")["RIVERLOG_POSTGRES_DSN"], "TABLE remarks") == []
    assert faults(stack) == before

    stack.kill("table", signal.SIGTERM)
    stack.wait_ready()
    await game.check_or_call()
    assert await game.cash_out() == 2 * WELCOME_GRANT
