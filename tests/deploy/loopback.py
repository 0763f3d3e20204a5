"""Runs rendered manifests as processes on loopback, with only addresses and paths replaced.

A Deployment gets one process and NATS all of its nodes. Postgres is the local program, as the
set-up in its image cannot run outside it.
"""

import functools
import http.client
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from riverlog_cli.local.data_dir import DataFolder
from riverlog_cli.local.ports import HOST, free_port
from riverlog_cli.local.programs import find_nats
from riverlog_cli.local.servers import LocalPostgres
from riverlog_cli.local.supervisor import Supervisor
from tests.deploy.manifests import MANAGED_DSN, MANAGED_HOST, POD_IP, replace_addresses
from tests.harness.servers import run_sql
from tests.harness.waiting import wait_until


class Pod:
    def __init__(self, cluster, workload, number):
        self.name = f"{workload.name}-{number}"
        self.workload = workload
        self.process = None
        self._cluster = cluster
        self._number = number
        self._folder = cluster.folder / self.name
        self._folder.mkdir()
        self._mounts = cluster.manifests.mounts(workload)
        for path, files in self._mounts.items():
            Path(self._localize("", path)).mkdir(parents=True)
            for name, text in files.items():
                Path(self._localize("", path), name).write_text(self._localize(name, text))
        environment = cluster.manifests.environment(workload, self.name)
        self._environment = {name: self._localize(name, v) for name, v in environment.items()}

    def start(self):
        with (self._folder / "log").open("ab") as log:
            command = self._command(self.workload.container["command"])
            self.process = subprocess.Popen(command, env=self._environment, stdout=log, stderr=log)
        self._cluster.resources.enter_context(self.process)
        self._cluster.resources.callback(self.process.kill)

    def exec(self, *command, input=""):
        """As `kubectl exec` would."""
        environment = dict(self._environment)
        # Nothing binds it here, and commands tell from it that they run beside the service.
        environment["RIVERLOG_LISTEN_ADDRESS"] = f"0.0.0.0:{self.port('grpc')}"
        options = {"env": environment, "input": input, "capture_output": True, "text": True}
        return subprocess.run(self._command(command), **options)

    def probe(self, kind):
        """The HTTP status, or None if nothing answers. The process must not have ended."""
        assert self.process.poll() is None, f"{self.name} has ended:\n{self.log()}"
        asked = self.workload.container[kind]["httpGet"]
        return get(self.port(asked["port"]), asked["path"]).status

    def port(self, name):
        return self._own_port(self.workload.ports[name])

    def log(self):
        return (self._folder / "log").read_text(errors="replace")

    def _command(self, words):
        programs = {
            "riverlog": Path(sys.executable).with_name("riverlog"),
            "nats-server": find_nats(),
        }
        return [programs[words[0]], *(self._localize("", word) for word in words[1:])]

    def _own_port(self, port):
        return self._cluster.port(self.workload.name, self._number, port)

    def _localize(self, name, text):
        for path in self._mounts:
            text = text.replace(f'"{path}', f'"{self._folder}{path}')
            if text.startswith(path):
                text = f"{self._folder}{text}"
        return replace_addresses(name, text, self._local_address)

    def _local_address(self, host, port):
        if host in ("0.0.0.0", POD_IP):
            return HOST, self._own_port(port)
        # A name stays a name, and a pod's address an address, as certificates tell them apart.
        return "localhost", self._cluster.reach(host, port)


class Cluster:
    def __init__(self, manifests, folder, resources):
        self.manifests = manifests
        self.folder = folder
        self.resources = resources
        self.port = functools.cache(lambda _workload, _number, _port: free_port())
        self.postgres_dsn = self._start_postgres()
        self.pods = {}
        for name, workload in manifests.workloads.items():
            count = workload.spec["replicas"] if workload.kind == "StatefulSet" else 1
            if name != "postgres":
                self.pods |= {f"{name}-{n}": Pod(self, workload, n) for n in range(count)}

    def reach(self, host, port):
        """The port on loopback that stands for an address in the cluster."""
        if host != MANAGED_HOST:
            workload, number, port = self.manifests.resolve(host, port)
            if workload.name != "postgres":
                return self.port(workload.name, number, port)
        assert port == 5432
        return int(conninfo_to_dict(self.postgres_dsn)["port"])

    def _start_postgres(self):
        own = self.manifests.workloads.get("postgres")
        password = (
            self.manifests.environment(own)["POSTGRES_PASSWORD"] if own else os.urandom(8).hex()
        )
        folder = DataFolder(self.folder)
        supervisor = self.resources.enter_context(Supervisor(folder))
        postgres = LocalPostgres(folder.postgres, password, self.resources)
        program = postgres.prepare(supervisor)
        if not own:
            self._require_tls(folder.postgres)
        supervisor.start(program)
        wait_until(postgres.ensure_database)
        if not own:
            _add_managed_owner(postgres.dsn)
        return postgres.dsn

    def _require_tls(self, data):
        overlay, owner = self.manifests.folder, data.stat()
        for source, name in (("secrets/postgres-ca.pem", "crt"), ("postgres-key.pem", "key")):
            copy = shutil.copy(overlay / source, data / f"server.{name}")
            os.chown(copy, owner.st_uid, owner.st_gid)
            os.chmod(copy, 0o600)
        (data / "postgresql.auto.conf").write_text("ssl = on\n")
        (data / "pg_hba.conf").write_text(f"hostssl all all {HOST}/32 scram-sha-256\n")


def _add_managed_owner(superuser_dsn):
    """As a hosting company gives it: the owner of one database, and no superuser."""
    given = conninfo_to_dict(MANAGED_DSN)
    owner, database = sql.Identifier(given["user"]), sql.Identifier(given["dbname"])
    statements = sql.SQL(
        "CREATE ROLE {0} LOGIN CREATEROLE PASSWORD {1}; ALTER DATABASE {2} OWNER TO {0}"
    )
    run_sql(superuser_dsn, statements.format(owner, given["password"], database))


def get(port, path, trust=None, host="localhost"):
    """Over TLS if `trust`, a context, is given."""
    if trust:
        connection = http.client.HTTPSConnection(host, port, timeout=10, context=trust)
    else:
        connection = http.client.HTTPConnection(HOST, port, timeout=10)
    with closing(connection):
        try:
            connection.request("GET", path)
            response = connection.getresponse()
            return SimpleNamespace(status=response.status, body=response.read())
        except OSError:
            return SimpleNamespace(status=None, body=b"")
