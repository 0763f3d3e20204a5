"""Replicas of every service, with their own Postgres and NATS, all on loopback.

Unlike under `riverlog up`, what dies stays dead until it is started again. Services are reached
through proxies, as behind load balancers, and those that move WIN reach Postgres through one.
"""

import asyncio
import os
import shutil
import signal
import subprocess
from contextlib import AsyncExitStack, ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from riverlog_cli.deployment.schemas import migrate_services
from riverlog_cli.local import secrets
from riverlog_cli.local.data_dir import DataFolder, StackRecord, service_of
from riverlog_cli.local.ports import HOST, free_port
from riverlog_cli.local.process_settings import process_settings, settings_in
from riverlog_cli.local.readiness import is_ready
from riverlog_cli.local.servers import LocalNats
from riverlog_cli.local.supervisor import Program, Supervisor, base_environment
from riverlog_cli.services import SERVICES
from tests.chaos import epochs
from tests.chaos.databases import Databases
from tests.harness.proxy import Proxy
from tests.harness.servers import run_sql
from tests.harness.stack import RIVERLOG, environment_with
from tests.harness.waiting import eventually

READY_WAIT_S = 180
_BEHIND_PROXIES = ("table", "wallet", "tournament")
_ADVERTISED = ("table", "tournament")
_SERVERS = ("postgres", "standby")


class Cluster:
    """`replicas` counts the processes of the services that have more than one, such as "table-1".

    `proxies` has one for each table or tournament replica, one for each service but the table, and
    those like "table-postgres". On entry the database is migrated, and only Postgres runs.
    """

    def __init__(self, path, replicas, **settings):
        self.folder = DataFolder(Path(path))
        self.names = [f"{name}-{n}" for name in SERVICES for n in range(replicas.get(name, 1))]
        self.proxies = {}
        self._given = settings_in(environment_with(**settings))
        self._programs = {}
        self._running = {}

    async def __aenter__(self):
        async with AsyncExitStack() as resources:
            self.folder.logs.mkdir(0o700, parents=True)
            self._supervisor = resources.enter_context(Supervisor(self.folder))
            resources.push_async_callback(self.end_all)
            self.secrets = secrets.ensure_secrets(self.folder)
            await self._prepare_servers(resources.enter_context(ExitStack()))
            await self._prepare_services(resources)
            self._resources = resources.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._resources.aclose()

    def replicas_of(self, service):
        return [name for name in self.names if service_of(name) == service]

    def address_of(self, name):
        """The process's own address, behind its proxy."""
        return self._record.addresses[name]

    @property
    def postgres_dsn(self):
        return self.databases.primary.dsn

    def pid(self, name):
        return self._running[name].pid

    def launch_server(self, name, place):
        self._programs[name] = place.server.prepare(self._supervisor)
        self.launch(name)

    def make_primary(self, name):
        self._programs["postgres"] = self._programs.pop(name)
        self._running["postgres"] = self._running.pop(name)
        self._record.postgres_dsn = self.postgres_dsn
        for service in _BEHIND_PROXIES:
            self.proxies[f"{service}-postgres"].targets = (self.databases.primary.address,)

    def migrate(self):
        migrate_services(self.postgres_dsn, self.secrets)

    def program(self, name):
        return self._programs[name]

    def launch(self, name):
        with self.folder.log(name).open("ab") as log:
            self._running[name] = self._supervisor.spawn(self.program(name), log)

    async def start(self, *names):
        """Start these, or else all that is not running, and wait until they are ready."""
        names = names or [name for name in self._programs if name not in self._running]
        for name in names:
            self.launch(name)
        await self.ready(*names)

    async def ready(self, *names):
        async with asyncio.timeout(READY_WAIT_S):
            for name in names or list(self._running):
                while not await self.is_ready(name):  # noqa: ASYNC110
                    await asyncio.sleep(0.1)

    async def is_ready(self, name):
        process = self._running[name]
        if process.poll() is not None:
            # Postgres refuses to start until the last process of the killed server has gone.
            assert name == "postgres", f"{name} has ended by itself:\n{self.log(name)[-2000:]}"
            self.launch(name)
            return False
        if name in self.names and not await _is_listening(self.address_of(name)):
            return False  # Asking in gRPC, twenty times a second, would slow the bots down.
        record = replace(self._record, pids={name: process.pid})
        return await asyncio.to_thread(is_ready, record, name)

    def is_running(self, name):
        return self._running[name].poll() is None

    def check_running(self):
        for name, process in self._running.items():
            assert process.poll() is None, f"{name} has ended by itself:\n{self.log(name)[-2000:]}"

    def send(self, name, number):
        self._running[name].send_signal(number)

    async def end(self, name, number=signal.SIGKILL):
        """Send the signal, and return the exit status."""
        process = self._running.pop(name)
        assert process.poll() is None, f"{name} has ended by itself:\n{self.log(name)[-2000:]}"
        if name == "standby":
            del self._programs[name]
        if name in _SERVERS and number == signal.SIGKILL:
            _kill_children(process)
        process.send_signal(number)
        await eventually(lambda: process.poll() is not None)
        return process.returncode

    async def end_all(self):
        for name, process in self._running.items():
            # SIGQUIT has Postgres end its children, and free its shared memory.
            process.send_signal(signal.SIGQUIT if name in _SERVERS else signal.SIGKILL)
        for process in self._running.values():
            await asyncio.to_thread(process.wait)
        self._running.clear()

    def wipe_nats(self):
        shutil.rmtree(self.folder.nats / "jetstream")

    def log(self, name):
        path = self.folder.log(name)
        return path.read_text(errors="replace") if path.exists() else ""

    def sql(self, query, params=()):
        return run_sql(self.postgres_dsn, query, params)

    async def fetch(self, query, params=()):
        """Like `sql`, while the proxies go on working."""
        return await asyncio.to_thread(self.sql, query, params)

    async def _prepare_servers(self, resources):
        password = self.secrets[secrets.POSTGRES_PASSWORD]
        self.databases = Databases(self, password, resources)
        self.launch_server("postgres", self.databases.primary)
        nats = LocalNats(self.folder.nats, self.secrets[secrets.NATS_TOKEN])
        self._programs["nats"], self.nats_url = nats.prepare(), nats.url
        await eventually(self.databases.primary.server.ensure_database, READY_WAIT_S)
        self.migrate()
        self.sql(epochs.RECORDER)

    async def _prepare_services(self, resources):
        own = {name: f"{HOST}:{free_port()}" for name in self.names}
        self._record = StackRecord(self.postgres_dsn, self.nats_url, own, "", None)
        self._record.metrics_addresses = {name: f"{HOST}:{free_port()}" for name in self.names}
        behind = {name: [own[name]] for name in self.replicas_of("table")}
        for service in SERVICES.keys() - {"table"}:
            behind[service] = [own[name] for name in self.replicas_of(service)]
        fronts = list(behind)
        behind |= {name: [own[name]] for name in self.replicas_of("tournament")}
        behind |= {f"{name}-postgres": [self.databases.primary.address] for name in _BEHIND_PROXIES}
        for name, targets in behind.items():
            self.proxies[name] = await resources.enter_async_context(Proxy(*targets))
        self.grpc_address = self.proxies["gateway"].address
        fronted = replace(self._record, addresses={n: self.proxies[n].address for n in fronts})
        for name in self.names:
            self._programs[name] = self._service(name, fronted)

    def _service(self, name, fronted):
        service = service_of(name)
        dsn = self.databases.dsn_of_both
        if proxy := self.proxies.get(f"{service}-postgres"):
            dsn = self.postgres_dsn.replace(proxy.targets[0], proxy.address)
        fronted = replace(fronted, postgres_dsn=dsn)
        front = name if service == "table" else service
        fronted = replace(fronted, metrics_addresses={front: self._record.metrics_addresses[name]})
        settings = process_settings(front, fronted, self.secrets, self._given)
        settings["RIVERLOG_LISTEN_ADDRESS"] = self.address_of(name)
        if service in _ADVERTISED:
            settings["RIVERLOG_ADVERTISE_ADDRESS"] = self.proxies[name].address
        return Program(name, [*RIVERLOG, "serve", service], base_environment() | settings)


async def _is_listening(address):
    try:
        _, writer = await asyncio.open_connection(*address.split(":"))
    except OSError:
        return False
    writer.close()
    return True


def _kill_children(process):
    """Left alone, Postgres's sessions would outlive it and finish their statements."""
    process.send_signal(signal.SIGSTOP)
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    if children.exists():
        listed = children.read_text()
    else:
        listed = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True).stdout
    for pid in listed.split():
        with suppress(ProcessLookupError):
            os.kill(int(pid), signal.SIGKILL)
