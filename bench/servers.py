"""A Postgres and a NATS with no service on them, set up just as `riverlog up` sets up its own."""

import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import NamedTuple

from pydantic import SecretStr

from riverlog_runtime.postgres.migrate import role_dsn
from riverlog_runtime.process.grpc_host import GrpcHost
from riverlog_runtime.process.logs import configure_logs
from riverlog_runtime.process.settings import ServiceSettings
from riverlog_runtime.rpc.channels import MAX_MESSAGE_BYTES
from tests.harness.servers import local_nats, local_postgres, migrate_database


class Servers(NamedTuple):
    postgres_dsn: str
    nats_url: str
    pids: dict[str, int]


@contextmanager
def running_servers() -> Iterator[Servers]:
    with local_postgres() as postgres, local_nats() as nats:
        yield Servers(postgres.url, nats.url, {"postgres": postgres.pid, "nats": nats.pid})


def migrated(owner_dsn: str, service: str) -> str:
    """Make the schemas, and return the DSN of the service's role."""
    return role_dsn(owner_dsn, service, migrate_database(owner_dsn))


@asynccontextmanager
async def unserved_host(service: str) -> AsyncIterator[GrpcHost]:
    """For running a part of a service in this process. It listens nowhere, and calls nobody."""
    unused = SecretStr(secrets.token_hex(16))
    settings = ServiceSettings(listen_address="127.0.0.1:0", service_token=unused, nats_url=unused)
    configure_logs(service, "error")
    host = GrpcHost(service, settings, MAX_MESSAGE_BYTES)
    async with host.resources:
        yield host
