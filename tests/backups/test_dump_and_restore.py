"""A dump taken under load is whole, and a room restored from it makes itself safe."""

import re
import subprocess
from types import SimpleNamespace

import pytest

from riverlog_runtime.postgres.migrate import role_dsn
from tests.audit.auditing import audit, audit_json
from tests.harness.backups import (
    PATIENT,
    all_paid_out,
    commands,
    dump,
    postgres_programs,
    recover_and_reconcile,
    restore,
    secrets_of,
)
from tests.harness.manual import blocks, filled_in, shell
from tests.harness.players import WELCOME_GRANT, Game, Player
from tests.harness.servers import run_sql
from tests.harness.shell_postgres import machine
from tests.harness.stack import RIVERLOG, environment_with
from tests.harness.stored_events import count_query
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

SETTLED = count_query("hand_settled")


@pytest.fixture(scope="module")
async def backup(start_stack):
    """Taken in hand 1 of `game`, which is then played to its end."""
    stack = start_stack(timing=PATIENT)
    players = [Player(stack), Player(stack)]
    for player in players:
        await player.sign_up("")
    game = await Game.start(players)
    await game.act("RAISE", 1_500)
    taken = dump_under_load(stack)
    await game.finish_hand()
    stack.stop()
    yield SimpleNamespace(dump=taken, secrets=secrets_of(stack), nats_url=stack.nats_url, game=game)
    for player in players:
        await player.close()


def dump_under_load(stack):
    command = [*RIVERLOG, "simulate", "--tables", "4", "--hands", "1000000"]
    environment = environment_with(data_dir=stack.data_dir)
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as load:
        try:
            wait_until(lambda: stack.sql(SETTLED)[0][0] >= 40, timeout_s=120)
            return dump(stack)
        finally:
            load.kill()


async def test_tables_go_on_with_new_cards_and_withdrawals_wait_for_the_operator(
    start_stack, postgres_server, backup
):
    dsn = restore(postgres_server, backup.dump, backup.secrets)
    as_table = role_dsn(dsn, "table", backup.secrets["RIVERLOG_TABLE_POSTGRES_PASSWORD"])
    [(hands,)] = run_sql(as_table, SETTLED)
    assert hands >= 40
    public = "SELECT has_function_privilege('public', oid, 'EXECUTE') FROM pg_proc WHERE prosecdef"
    assert set(run_sql(dsn, public)) == {(False,)}

    # NATS still has all that happened after the dump.
    stack = start_stack(
        postgres_dsn=dsn, nats_url=backup.nats_url, kept_secrets=backup.secrets, timing=PATIENT
    )
    await recover_and_reconcile(stack, backup.game, 1)
    [payments] = blocks("admin.md", "After a restore")
    payments = filled_in(payments, PLAYER_ID=backup.game.players[1].id)
    shell(payments, stack.data_dir, {"RIVERLOG_DATA_DIR": "."})
    assert await backup.game.cash_out() == 2 * WELCOME_GRANT + 30_000 - 1
    assert audit_json(stack, "verify")["hands"] > hands
    stack.stop()


async def test_missing_keys_are_named_and_the_money_still_comes_back(
    start_stack, postgres_server, backup
):
    kept = {name: value for name, value in backup.secrets.items() if name != "RIVERLOG_DECK_KEYS"}
    lost = backup.secrets["RIVERLOG_DECK_KEYS"].partition(":")[0]
    dsn = restore(postgres_server, backup.dump)
    stack = start_stack(postgres_dsn=dsn, kept_secrets=kept)
    hand_id = audit_json(stack, "search", "--limit", 1)["hands"][0]["hand_id"]
    assert f"deck key {lost!r} is not in the key ring" in audit(stack, "show", hand_id, status=2)
    for (table_id,) in stack.sql("SELECT table_id FROM riverlog_table.tables"):
        closed = stack.cli("admin", "close", table_id, "--void", "--why", "Nobody has come back")
        assert closed.returncode == 0, closed.stderr
    await all_paid_out(stack)
    assert any(f"deck key {lost!r}" in check for check in audit_json(stack, "verify")["skipped"])


def test_the_commands_for_the_self_contained_overlays_pod():
    """Its image makes a superuser and a database, both called riverlog."""
    take, load = (
        re.sub(r"kubectl .*? postgres-0 -- ", "", script)
        for script in commands("The self-contained overlay's Postgres")
    )
    with machine() as server:
        pod = server("data", postgres_programs())
        pod.make()
        pod.start()
        pod.run(
            "psql -c \"CREATE ROLE riverlog LOGIN SUPERUSER PASSWORD '$PGPASSWORD'\"\n"
            "createdb riverlog; psql -c 'CREATE TABLE notes AS SELECT 1' riverlog\n"
            f"{take}psql -c 'INSERT INTO notes VALUES (2)' riverlog\n{load}"
        )
        assert pod.run("psql -Atc 'TABLE notes' riverlog") == "1\n"
