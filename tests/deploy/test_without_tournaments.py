"""A deployment that knows nothing of the tournament service still migrates."""

import psycopg
import pytest

from riverlog_runtime.postgres.migrate import role_dsn
from tests.harness.servers import create_database, run_sql
from tests.harness.stack import riverlog

pytestmark = pytest.mark.long


def test_its_role_waits_for_a_password_and_no_other_role_may(postgres_server):
    dsn = create_database(postgres_server)
    passwords = {f"{name}_postgres_password": "x" for name in ("table", "wallet", "lobby")}
    refused = riverlog("migrate", postgres_dsn=dsn, **passwords)
    assert refused.stderr == "New roles need passwords: set RIVERLOG_AUDIT_POSTGRES_PASSWORD.\n"

    done = riverlog("migrate", postgres_dsn=dsn, audit_postgres_password="x", **passwords)
    assert done.returncode == 0, done.stderr
    assert "RIVERLOG_TOURNAMENT_POSTGRES_PASSWORD" in done.stdout
    log = "SELECT FROM riverlog_tournament.log_rows"
    assert run_sql(role_dsn(dsn, "audit", "x"), log) == []
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        run_sql(role_dsn(dsn, "tournament", "x"), log)

    assert riverlog("migrate", postgres_dsn=dsn, tournament_postgres_password="x").returncode == 0
    assert run_sql(role_dsn(dsn, "tournament", "x"), log) == []
