"""Postgres and NATS for tests: in containers where one can be started, and else local programs."""

import functools
import os
import secrets
import signal
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from riverlog_cli.deployment.schemas import migrate_services
from riverlog_cli.local.data_dir import DataFolder
from riverlog_cli.local.readiness import nats_answers
from riverlog_cli.local.servers import LocalNats, LocalPostgres
from riverlog_cli.local.supervisor import Supervisor
from riverlog_cli.services import SERVICES
from riverlog_runtime.postgres.migrate import password_setting
from tests.harness.waiting import wait_until

DOCKER_SOCKET = "/var/run/docker.sock"
POSTGRES_IMAGE = "postgres:17-alpine"
NATS_IMAGE = "nats:2.14-alpine"


class LocalServer(NamedTuple):
    url: str
    pid: int


@functools.cache
def use_containers() -> bool:
    """An engine may answer and yet start nothing, so the question is put by starting one."""
    choice = os.environ.get("RIVERLOG_TEST_SERVERS") or "auto"
    if choice not in ("auto", "local", "containers"):
        raise ValueError("RIVERLOG_TEST_SERVERS must be auto, local or containers")
    if choice != "auto":
        return choice == "containers"
    if not (os.environ.get("DOCKER_HOST") or os.path.exists(DOCKER_SOCKET)):
        return False
    import docker

    try:
        with ExitStack() as resources:
            client = docker.from_env(timeout=10)
            resources.callback(client.close)
            # Tests download nothing unasked: both images must be there already.
            client.images.get(POSTGRES_IMAGE)
            client.images.get(NATS_IMAGE)
            client.containers.run(NATS_IMAGE, ["--version"], remove=True)
    except (docker.errors.DockerException, OSError):
        return False
    return True


@contextmanager
def postgres_server() -> Iterator[str]:
    """Yields a superuser's DSN."""
    if use_containers():
        from testcontainers.community.postgres import PostgresContainer

        container = PostgresContainer(POSTGRES_IMAGE, password=secrets.token_hex(16), driver=None)
        with container.with_command("postgres -c max_connections=300"):
            yield container.get_connection_url()
    else:
        with local_postgres() as server:
            yield server.url


@contextmanager
def nats_server() -> Iterator[str]:
    """Yields the URL of a server with JetStream."""
    if use_containers():
        from testcontainers.community.nats import NatsContainer

        with NatsContainer(NATS_IMAGE).with_command("-js") as container:
            yield container.nats_uri()
    else:
        with local_nats() as server:
            yield server.url


@contextmanager
def local_postgres() -> Iterator[LocalServer]:
    """Set up just as `riverlog up` sets up its own."""
    with ExitStack() as resources:
        folder, supervisor = _supervised_folder(resources)
        postgres = LocalPostgres(folder.postgres, secrets.token_hex(16), resources)
        # The data is thrown away, so its last checkpoint is not worth waiting for.
        supervisor.start(postgres.prepare(supervisor)._replace(stop_signal=signal.SIGQUIT))
        wait_until(postgres.ensure_database)
        yield LocalServer(postgres.dsn, wait_until(lambda: supervisor.pids["postgres"]))


@contextmanager
def local_nats() -> Iterator[LocalServer]:
    with ExitStack() as resources:
        folder, supervisor = _supervised_folder(resources)
        nats = LocalNats(folder.nats, secrets.token_hex(16))
        supervisor.start(nats.prepare())
        wait_until(lambda: nats_answers(nats.url))
        yield LocalServer(nats.url, wait_until(lambda: supervisor.pids["nats"]))


def create_database(superuser_dsn: str) -> str:
    """A new database and its owner's DSN. As on a hosted server, the owner is no superuser."""
    name, password = f"test_{secrets.token_hex(4)}", secrets.token_hex(16)
    with psycopg.connect(superuser_dsn, autocommit=True) as connection:
        who = sql.Identifier(name)
        create_role = sql.SQL("CREATE ROLE {} LOGIN CREATEROLE PASSWORD {}")
        connection.execute(create_role.format(who, password))
        connection.execute(sql.SQL("CREATE DATABASE {0} OWNER {0}").format(who))
    server = conninfo_to_dict(superuser_dsn)
    return f"postgresql://{name}:{password}@{server['host']}:{server['port']}/{name}"


def migrate_database(owner_dsn: str) -> str:
    """Make every service's schema, and return the password that all their roles have."""
    password = secrets.token_hex(16)
    migrate_services(owner_dsn, {password_setting(name): password for name in SERVICES})
    return password


def run_sql(dsn: str, query: str, params: Any = ()) -> list[tuple[Any, ...]]:
    with psycopg.connect(dsn, autocommit=True) as connection:
        cursor = connection.execute(query, params or None)
        return [] if cursor.rownumber is None else cursor.fetchall()


def _supervised_folder(resources: ExitStack) -> tuple[DataFolder, Supervisor]:
    path = resources.enter_context(tempfile.TemporaryDirectory(prefix="riverlog-test-"))
    folder = DataFolder(Path(path))
    return folder, resources.enter_context(Supervisor(folder))
