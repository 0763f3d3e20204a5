import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from riverlog_cli.services import SERVICES
from riverlog_runtime.postgres.migrate import MigrationError, Schema, migrate, role_dsn
from tests.harness.servers import create_database, run_sql
from tests.harness.stack import RIVERLOG, environment_with, riverlog
from tests.harness.waiting import wait_until

WITH_SCHEMA = [name for name, service in SERVICES.items() if service.has_schema]
PASSWORDS = {f"{name}_postgres_password": f"it's a \\ {name} mật khẩu" for name in WITH_SCHEMA}


@pytest.fixture
def dsn(postgres_server):
    return create_database(postgres_server)


@pytest.fixture
def notes(tmp_path):
    """A small service, whose files a test can change."""
    (tmp_path / "migrations").mkdir()
    (tmp_path / "migrations/0001_notes.sql").write_text("CREATE TABLE notes (text text);")
    (tmp_path / "grants.sql").write_text("GRANT SELECT, INSERT ON notes TO {role};")
    return Schema("notes", tmp_path, "password")


def tables_of(dsn, service):
    query = "SELECT tablename FROM pg_tables WHERE schemaname = %s ORDER BY 1"
    return [name for (name,) in run_sql(dsn, query, [f"riverlog_{service}"])]


def test_the_command_applies_each_migration_once(dsn):
    first = riverlog("migrate", "--json", postgres_dsn=dsn, **PASSWORDS)
    assert (first.returncode, first.stderr) == (0, "")
    applied = {each["service"]: each["applied"] for each in json.loads(first.stdout)["services"]}
    assert applied == {
        name: sorted(file.stem for file in (SERVICES[name].folder / "migrations").glob("*.sql"))
        for name in WITH_SCHEMA
    }
    again = riverlog("migrate", postgres_dsn=dsn)
    assert (again.returncode, again.stdout.count("up to date")) == (0, len(WITH_SCHEMA))
    as_wallet = role_dsn(dsn, "wallet", PASSWORDS["wallet_postgres_password"])
    assert run_sql(as_wallet, "SELECT current_schema") == [("riverlog_wallet",)]


def test_the_archivers_role_is_made_only_when_it_is_given_a_password(backends):
    dsn = backends.postgres_dsn
    may_drop = """
        SELECT has_function_privilege(r.oid, p.oid, 'EXECUTE') FROM pg_roles r, pg_proc p
        WHERE rolname = current_database() || '_archiver' AND proname = 'drop_archived'
    """
    assert run_sql(dsn, may_drop) == []
    assert riverlog("migrate", postgres_dsn=dsn, archiver_postgres_password="x").returncode == 0
    assert riverlog("migrate", postgres_dsn=dsn).returncode == 0
    assert run_sql(role_dsn(dsn, "archiver", "x"), may_drop) == [(True,)]


@pytest.mark.parametrize("service", WITH_SCHEMA)
def test_a_role_reaches_no_other_schema_and_changes_none(backends, service):
    others = [
        f"SELECT FROM riverlog_{other}.{table}"
        for other in WITH_SCHEMA
        for table in tables_of(backends.postgres_dsn, other)
        if other != service
    ]
    assert others
    own = ["CREATE TABLE mine ()", "DELETE FROM _yoyo_migration", "CREATE SCHEMA mine"]
    with psycopg.connect(backends.role_dsn(service), autocommit=True) as connection:
        for statement in others + own:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                connection.execute(statement)


@pytest.mark.parametrize("service", WITH_SCHEMA)
def test_a_role_has_time_outs(backends, service):
    names = ["lock_timeout", "statement_timeout", "idle_in_transaction_session_timeout"]
    query = "SELECT current_setting(name) FROM unnest(%s::text[]) name"
    assert run_sql(backends.role_dsn(service), query, [names]) == [("5s",), ("30s",), ("10s",)]


@pytest.mark.parametrize(
    ("holder", "level", "expected"),
    [
        ("DATABASE {database}", "off", "on"),
        ("DATABASE {database}", "remote_write", "on"),
        ("ROLE {database}_notes", "local", "on"),
        ("DATABASE {database}", "remote_apply", "remote_apply"),
        ("ROLE {database}_notes", "'REMOTE_APPLY'", "remote_apply"),
    ],
)
def test_a_role_waits_for_the_standby_and_never_less_than_it_was_told(
    dsn, notes, holder, level, expected
):
    holder = holder.format(database=conninfo_to_dict(dsn)["dbname"])
    if holder.startswith("ROLE"):
        migrate(dsn, [notes])
    run_sql(dsn, f"ALTER {holder} SET synchronous_commit = {level}")
    migrate(dsn, [notes])
    assert run_sql(role_dsn(dsn, "notes", "password"), "SHOW synchronous_commit") == [(expected,)]


def test_a_role_gets_every_host_of_the_owners_dsn():
    dsn = role_dsn("postgresql://owner:secret@one:5432,two:5433/poker", "table", "password")
    assert conninfo_to_dict(dsn) == {
        "host": "one,two",
        "port": "5432,5433",
        "dbname": "poker",
        "user": "poker_table",
        "password": "password",
    }


def test_runs_at_once_apply_a_migration_once(dsn, notes):
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: migrate(dsn, [notes]), range(4)))
    assert sorted(run[0].applied for run in runs) == [[], [], [], ["0001_notes"]]


def test_a_run_killed_before_it_records_a_migration_leaves_nothing_of_it(dsn):
    migrate(dsn, [Schema("table", SERVICES["table"].folder, "password")])
    run_sql(dsn, "CREATE SCHEMA riverlog_wallet")
    with psycopg.connect(dsn) as obstacle:
        # The run can apply the wallet's migration, and then waits to record that it did.
        for table in ("_yoyo_migration", "_yoyo_version"):
            copy = f"CREATE TABLE riverlog_wallet.{table} AS TABLE riverlog_table.{table}"
            run_sql(dsn, copy + (" WITH NO DATA" if table == "_yoyo_migration" else ""))
        obstacle.execute("LOCK riverlog_wallet._yoyo_migration IN SHARE MODE")
        environment = environment_with(postgres_dsn=dsn, **PASSWORDS)
        with subprocess.Popen([*RIVERLOG, "migrate"], env=environment) as run:
            waiting = (
                "SELECT FROM pg_stat_activity WHERE usename = user AND wait_event = 'relation'"
            )
            try:
                wait_until(lambda: run_sql(dsn, waiting))
            finally:
                run.kill()
    result = riverlog("migrate", postgres_dsn=dsn, **PASSWORDS)
    assert (result.returncode, result.stderr) == (0, "")
    assert "wallet: applied 0001" in result.stdout


def test_a_failed_migration_leaves_nothing_and_can_be_repaired(dsn, notes):
    second = notes.folder / "migrations/0002_tags.sql"
    second.write_text("CREATE TABLE tags (); SELECT no_such_function();")
    with pytest.raises(MigrationError, match="no_such_function"):
        migrate(dsn, [notes])
    assert "tags" not in tables_of(dsn, "notes")
    second.write_text("CREATE TABLE tags ();")
    assert migrate(dsn, [notes])[0].applied == ["0002_tags"]


def test_a_grant_that_is_no_longer_listed_is_taken_away(dsn, notes):
    migrate(dsn, [notes])
    as_role = role_dsn(dsn, "notes", "password")
    run_sql(as_role, "INSERT INTO notes VALUES ('kept')")
    (notes.folder / "grants.sql").write_text("GRANT SELECT ON notes TO {role};")
    migrate(dsn, [notes])
    assert run_sql(as_role, "TABLE notes") == [("kept",)]
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        run_sql(as_role, "INSERT INTO notes VALUES ('refused')")


def test_a_new_role_needs_a_password_before_anything_is_changed(dsn, notes):
    with pytest.raises(MigrationError, match="set RIVERLOG_NOTES_POSTGRES_PASSWORD"):
        migrate(dsn, [notes._replace(password=None)])
    assert tables_of(dsn, "notes") == []


def test_an_owner_who_cannot_make_roles_is_told_so(postgres_server, dsn, notes):
    run_sql(postgres_server, f"ALTER ROLE {conninfo_to_dict(dsn)['user']} NOCREATEROLE")
    with pytest.raises(MigrationError, match="have CREATEROLE"):
        migrate(dsn, [notes])


def test_a_wrong_dsn_is_named_but_never_shown(dsn, notes):
    wrong_password = dsn.replace(conninfo_to_dict(dsn)["password"], "hunter2")
    for wrong in (wrong_password, "hunter2", "postgres:/me:hunter2@/db", "password=hunter2"):
        with pytest.raises(MigrationError, match="RIVERLOG_POSTGRES_DSN") as failure:
            migrate(wrong, [notes])
        assert "hunter2" not in str(failure.value)
