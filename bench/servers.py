"""A Postgres and a NATS with no service on them, set up just as `riverlog up` sets up its own."""

import secrets
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from typing import NamedTuple

from pydantic import SecretStr

from bench.stack import wait_until
from riverlog_cli.deployment.schemas import migrate_services
from riverlog_cli.local.data_dir import DataFolder
from riverlog_cli.local.readiness import nats_answers
from riverlog_cli.local.servers import LocalNats, LocalPostgres
from riverlog_cli.local.supervisor import Supervisor
from riverlog_cli.services import SERVICES
from riverlog_runtime.postgres.migrate import password_setting, role_dsn
from riverlog_runtime.process.grpc_host import GrpcHost
from riverlog_runtime.process.logs import configure_logs
from riverlog_runtime.process.settings import ServiceSettings
from riverlog_runtime.rpc.channels import MAX_MESSAGE_BYTES


class Servers(NamedTuple):
    postgres_dsn: str
    nats_url: str
    pids: dict[str, int]


@contextmanager
def running_servers() -> Iterator[Servers]:
    with ExitStack() as resources:
        path = resources.enter_context(tempfile.TemporaryDirectory(prefix="riverlog-bench-"))
        folder = DataFolder(Path(path))
        supervisor = resources.enter_context(Supervisor(folder))
        postgres = LocalPostgres(folder.postgres, secrets.token_hex(16), resources)
        nats = LocalNats(folder.nats, secrets.token_hex(16))
        supervisor.start(postgres.prepare(supervisor))
        supervisor.start(nats.prepare())
        wait_until(lambda: postgres.ensure_database() and nats_answers(nats.url), "A server")
        pids = {name: pid for name, pid in supervisor.pids.items() if pid}
        yield Servers(postgres.dsn, nats.url, pids)


def migrated(owner_dsn: str, service: str) -> str:
    """Make the schemas, and return the DSN of the service's role."""
    password = secrets.token_hex(16)
    migrate_services(owner_dsn, {password_setting(name): password for name in SERVICES})
    return role_dsn(owner_dsn, service, password)


@asynccontextmanager
async def unserved_host(service: str) -> AsyncIterator[GrpcHost]:
    """For running a part of a service in this process. It listens nowhere, and calls nobody."""
    unused = SecretStr(secrets.token_hex(16))
    settings = ServiceSettings(listen_address="127.0.0.1:0", service_token=unused, nats_url=unused)
    configure_logs(service, "error")
    host = GrpcHost(service, settings, MAX_MESSAGE_BYTES)
    async with host.resources:
        yield host
