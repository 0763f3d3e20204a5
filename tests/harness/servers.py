"""Postgres and NATS for tests: in containers where one can be started, and else local programs."""

import functools
import os
import secrets
import signal
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from riverlog_cli.local.data_dir import DataFolder
from riverlog_cli.local.readiness import nats_answers
from riverlog_cli.local.servers import LocalNats, LocalPostgres
from riverlog_cli.local.supervisor import Supervisor
from tests.harness.waiting import wait_until

DOCKER_SOCKET = "/var/run/docker.sock"
POSTGRES_IMAGE = "postgres:17-alpine"
NATS_IMAGE = "nats:2.14-alpine"


@functools.cache
def use_containers():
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
def postgres_server():
    """Yields a superuser's DSN."""
    password = secrets.token_hex(16)
    with ExitStack() as resources:
        if use_containers():
            from testcontainers.community.postgres import PostgresContainer

            container = PostgresContainer(POSTGRES_IMAGE, password=password, driver=None)
            container.with_command("postgres -c max_connections=300")
            yield resources.enter_context(container).get_connection_url()
            return
        folder, supervisor = _supervised_folder(resources)
        postgres = LocalPostgres(folder.postgres, password, resources)
        # The data is thrown away, so its last checkpoint is not worth waiting for.
        supervisor.start(postgres.prepare(supervisor)._replace(stop_signal=signal.SIGQUIT))
        wait_until(postgres.ensure_database)
        yield postgres.dsn


@contextmanager
def nats_server():
    """Yields the URL of a server with JetStream."""
    with ExitStack() as resources:
        if use_containers():
            from testcontainers.community.nats import NatsContainer

            yield resources.enter_context(NatsContainer(NATS_IMAGE).with_command("-js")).nats_uri()
            return
        folder, supervisor = _supervised_folder(resources)
        nats = LocalNats(folder.nats, secrets.token_hex(16))
        supervisor.start(nats.prepare())
        wait_until(lambda: nats_answers(nats.url))
        yield nats.url


def create_database(superuser_dsn):
    """A new database and its owner's DSN. As on a hosted server, the owner is no superuser."""
    name, password = f"test_{secrets.token_hex(4)}", secrets.token_hex(16)
    with psycopg.connect(superuser_dsn, autocommit=True) as connection:
        who = sql.Identifier(name)
        create_role = sql.SQL("CREATE ROLE {} LOGIN CREATEROLE PASSWORD {}")
        connection.execute(create_role.format(who, password))
        connection.execute(sql.SQL("CREATE DATABASE {0} OWNER {0}").format(who))
    server = conninfo_to_dict(superuser_dsn)
    return f"postgresql://{name}:{password}@{server['host']}:{server['port']}/{name}"


def run_sql(dsn, query, params=()):
    with psycopg.connect(dsn, autocommit=True) as connection:
        cursor = connection.execute(query, params or None)
        return [] if cursor.rownumber is None else cursor.fetchall()


def _supervised_folder(resources):
    path = resources.enter_context(tempfile.TemporaryDirectory(prefix="riverlog-test-"))
    folder = DataFolder(Path(path))
    return folder, resources.enter_context(Supervisor(folder))
