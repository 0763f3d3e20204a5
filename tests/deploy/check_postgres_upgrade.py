"""`migrate` after a real pg_upgrade from 15 to 17. For `make check-k8s`, which installs both."""

import shutil
import tempfile
from pathlib import Path

import pytest
from psycopg.conninfo import conninfo_to_dict

from riverlog_cli.services import SERVICES
from riverlog_runtime.postgres.migrate import role_dsn
from tests.deploy.manifests import TOOLS
from tests.harness.servers import create_database, run_sql
from tests.harness.shell_postgres import machine
from tests.harness.stack import riverlog

WITH_SCHEMA = [name for name, service in SERVICES.items() if service.has_schema]
CASES = ("prepared", "with_passwords", "without_passwords", "new_passwords")


def migrate(dsn, password=None):
    passwords = {f"{name}_postgres_password": password for name in WITH_SCHEMA if password}
    return riverlog("migrate", postgres_dsn=dsn, **passwords)


def leave_as_the_first_release_did(dsn):
    owner = conninfo_to_dict(dsn)["user"]
    for name in WITH_SCHEMA:
        run_sql(dsn, f"ALTER ROLE {owner}_{name} RESET synchronous_commit")
        run_sql(dsn, f"REVOKE {owner}_{name} FROM {owner}")


@pytest.fixture(scope="module")
def programs():
    """Copies, since Postgres's user may be barred from the clone."""
    with tempfile.TemporaryDirectory(prefix="riverlog-test-") as path:
        Path(path).chmod(0o755)
        names = ("postgres-15", "postgres-17")
        yield [shutil.copytree(TOOLS.parents[1] / n, Path(path, n), True) / "bin" for n in names]


@pytest.fixture(scope="module")
def upgraded(programs):
    """The superuser's DSN, and an owner's for each case."""
    with machine() as server:
        old, new = server("old", programs[0]), server("new", programs[1])
        old.make()
        new.make()
        old.start()
        dsns = {case: create_database(old.dsn) for case in CASES}
        for case, dsn in dsns.items():
            assert migrate(dsn, "first").returncode == 0
            if case != "prepared":
                leave_as_the_first_release_did(dsn)
        old.run("pg_ctl stop")
        new.run(
            f"pg_upgrade --no-sync -b {programs[0]} -d {old.data} -D $PGDATA -p $PGPORT\n"
            "echo 'synchronous_commit = local' >> $PGDATA/postgresql.conf\n",
            PGHOST="",
        )
        new.start()
        yield new.dsn, {c: dsn.replace(f":{old.port}/", f":{new.port}/") for c, dsn in dsns.items()}


def assert_migrates(dsn, given, expected):
    done = migrate(dsn, given)
    assert (done.returncode, done.stderr) == (0, "")
    query = "SELECT current_schema, current_setting('synchronous_commit')"
    for name in WITH_SCHEMA:
        assert run_sql(role_dsn(dsn, name, expected), query) == [(f"riverlog_{name}", "on")]


@pytest.mark.parametrize(
    ("case", "given", "expected"),
    [
        ("prepared", "second", "second"),
        ("with_passwords", "first", "first"),
        ("without_passwords", None, "first"),
    ],
)
def test_it_needs_no_step_by_hand(upgraded, case, given, expected):
    assert_migrates(upgraded[1][case], given, expected)


def test_new_passwords_for_roles_out_of_reach_need_the_grant_that_it_prints(upgraded):
    superuser_dsn, dsn = upgraded[0], upgraded[1]["new_passwords"]
    refused = migrate(dsn, "second")
    assert refused.returncode == 2
    run_sql(superuser_dsn, refused.stderr.partition("superuser run: ")[2])
    assert_migrates(dsn, "second", "second")


def test_a_database_that_begins_on_17_can_change_its_passwords(upgraded):
    dsn = create_database(upgraded[0])
    assert_migrates(dsn, "first", "first")
    assert_migrates(dsn, "second", "second")
