"""Point-in-time recovery and failover, by the commands of docs/backup.md, under a room in play."""

import pytest
from psycopg.conninfo import make_conninfo

from riverlog_cli.local.ports import HOST
from tests.audit.auditing import audit_json
from tests.harness.backups import (
    PATIENT,
    commands,
    postgres_programs,
    recover_and_reconcile,
    withdraw,
)
from tests.harness.players import WELCOME_GRANT, Game
from tests.harness.servers import create_database, run_sql
from tests.harness.shell_postgres import machine
from tests.harness.stack import riverlog
from tests.harness.stored_events import events_of
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long


@pytest.fixture
def servers():
    """A running primary, and two servers with no data yet."""
    with machine() as server:
        made = [server(name, postgres_programs()) for name in ("primary", "a", "b")]
        made[0].make()
        made[0].start()
        yield made


async def test_recovery_to_a_time_keeps_what_came_before_it_and_nothing_after(
    servers, start_stack, join
):
    server = servers[0]
    backups = server.data.with_name("backups")
    server.run("".join(commands("Archive the write-ahead log")), BACKUPS=backups)
    stack = start_stack(postgres_dsn=create_database(server.dsn), timing=PATIENT)
    game = await Game.start([await join(stack), await join(stack)])
    await game.finish_hand()
    await game.act("RAISE", 1_500)
    kept = events_of(stack, game.id)
    [(target,)] = stack.sql("SELECT clock_timestamp()::text")
    await game.finish_hand()
    stack.stop()

    server.run(*commands("Recover to a time"), BACKUPS=backups, TARGET=target)
    wait_until(lambda: run_sql(server.dsn, "SELECT pg_is_in_recovery()") == [(False,)])
    assert events_of(stack, game.id) == kept
    stack.start()
    await recover_and_reconcile(stack, game, 2)
    assert await game.cash_out() == 2 * WELCOME_GRANT - 1
    stack.stop()


async def test_a_failover_to_a_synchronous_standby_goes_on_with_the_same_hand(
    servers, start_stack, join
):
    primary, *standbys = servers
    add, make_synchronous = commands("Add a synchronous standby")
    for standby in standbys:
        standby.run(add.replace("standby_a", f"standby_{standby.data.name}"), PRIMARY=primary.dsn)
    for server in servers:
        server.run(make_synchronous)
    states = "SELECT sync_state FROM pg_stat_replication"
    wait_until(lambda: run_sql(primary.dsn, states) == [("quorum",)] * 2)

    # The standbys come first, so that whoever takes the first server to answer fails.
    ports = ",".join(str(server.port) for server in (*standbys, primary))
    dsn = make_conninfo(create_database(primary.dsn), host=",".join([HOST] * 3), port=ports)
    stack = start_stack(postgres_dsn=dsn, timing=PATIENT)
    game = await Game.start([await join(stack), await join(stack)])
    await game.act("RAISE", 1_500)
    before = await game.players[1].look(game.id)

    primary.run("pg_ctl stop --mode immediate")
    received = "SELECT pg_last_wal_receive_lsn() - '0/0'"
    other, chosen = sorted(standbys, key=lambda server: run_sql(server.dsn, received))
    promote, follow = commands("Fail over")
    chosen.run(promote)
    other.run(follow, PRIMARY=chosen.dsn)

    await game.act("CALL")
    after = await game.players[1].look(game.id)
    assert (after.table.hand.number, after.own.cards) == (1, before.own.cards)
    assert run_sql(chosen.dsn, states) == [("quorum",)]
    await game.finish_hand()
    assert not events_of(stack, game.id, "deck_replaced")
    stack.wait_ready()
    assert withdraw(stack, game.players[1].id).returncode == 0
    assert riverlog("migrate", postgres_dsn=dsn).returncode == 0
    assert audit_json(stack, "verify")["hands"] == 1
    stack.stop()
