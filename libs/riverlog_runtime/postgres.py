"""A pool of autocommit connections, on which the loss of Postgres is a retryable refusal.

So is a schema that lacks one of this release's migrations. One that has more is accepted.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib import resources
from typing import Any, LiteralString

import psycopg
import structlog
from psycopg.rows import TupleRow
from psycopg_pool import AsyncConnectionPool
from pydantic import SecretStr

from riverlog.errors import Refusal, unavailable
from riverlog_runtime.host import Host
from riverlog_runtime.metrics import POSTGRES_FAILURES

log = structlog.get_logger()

Connection = psycopg.AsyncConnection[TupleRow]
Parameters = Sequence[Any] | Mapping[str, Any]

_WAIT_S = 3.0
_MAX_WAITING = 2_000
_PROBE_INTERVAL_S = 0.5
# Without these, a connection to a host that vanished would hang for many minutes.
_CONNECTION = {
    "autocommit": True,
    "connect_timeout": 3,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}


def _migrations_of(service: str) -> set[str]:
    files = (resources.files(f"riverlog_{service}") / "migrations").iterdir()
    return {file.name.removesuffix(".sql") for file in files if file.name.endswith(".sql")}


class Database:
    """The service's role has its own schema as search path, so SQL names no schema."""

    def __init__(self, dsn: SecretStr, host: Host, max_connections: int = 8) -> None:
        self.reachable = False
        self._missing = _migrations_of(host.name)
        self._complained = False
        self._pool: AsyncConnectionPool[Connection] = AsyncConnectionPool(
            dsn.get_secret_value(),
            kwargs=_CONNECTION,
            min_size=2,
            max_size=max_connections,
            timeout=_WAIT_S,
            max_waiting=_MAX_WAITING,
            # The pool's own waits between attempts double without end; the probe starts new ones.
            reconnect_timeout=1,
            open=False,
        )
        host.resources.push_async_callback(self._pool.close, 1)
        host.spawn(self._probe)
        host.ready_when(lambda: self.reachable)

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        """Raises the refusal UNAVAILABLE for a lost connection, a time-out or a deadlock."""
        try:
            await self._pool.open()
            async with self._pool.connection() as connection:
                if self._missing:
                    await self._check_schema(connection)
                yield connection
        except psycopg.OperationalError as error:
            POSTGRES_FAILURES.inc()
            log.warning("postgres failed", error=str(error))
            # After a restart every pooled connection is dead; this replaces them all at once.
            await self._pool.check()
            raise unavailable("The database") from error

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        async with self.connection() as connection, connection.transaction():
            yield connection

    async def fetch(self, query: LiteralString, parameters: Parameters = ()) -> list[TupleRow]:
        """Run one statement in a transaction of its own, and return its rows, if it has any."""
        async with self.connection() as connection:
            cursor = await connection.execute(query, parameters or None, binary=True)
            return [] if cursor.rownumber is None else await cursor.fetchall()

    async def scan(self, query: LiteralString, parameters: Parameters = ()) -> list[TupleRow]:
        """Like `fetch`, for a statement that may read a whole table: it gets ten minutes."""
        async with self.transaction() as connection:
            await connection.execute("SET LOCAL statement_timeout = '10min'")
            cursor = await connection.execute(query, parameters or None, prepare=False)
            return await cursor.fetchall()

    async def _check_schema(self, connection: Connection) -> None:
        with suppress(psycopg.errors.UndefinedTable, psycopg.errors.InsufficientPrivilege):
            cursor = await connection.execute("SELECT migration_id FROM _yoyo_migration")
            self._missing -= {applied for (applied,) in await cursor.fetchall()}
        if self._missing:
            if not self._complained:
                self._complained = True
                log.warning("waiting for `riverlog migrate`", missing=sorted(self._missing))
            raise unavailable("The database")

    async def _probe(self) -> None:
        while True:
            reachable = False
            with suppress(Refusal):
                await self.fetch("SELECT 1")
                reachable = True
            self.reachable = reachable
            await asyncio.sleep(_PROBE_INTERVAL_S)


class Repeated:
    """A statement for one task to run hundreds of times a second.

    It keeps its connection and cursor between runs, as taking them anew costs a third more. After a
    pause it takes them anew all the same, since Postgres may have restarted.
    """

    def __init__(self, database: Database, query: LiteralString) -> None:
        self._database = database
        self._query = query
        self._held = AsyncExitStack()
        self._cursor: psycopg.AsyncCursor[TupleRow] | None = None
        self._ran_at = 0.0

    async def fetch(self, parameters: Parameters) -> list[TupleRow]:
        """Like `Database.fetch`, for a statement that returns rows."""
        cursor, self._cursor = self._cursor, None
        if cursor is None or time.monotonic() - self._ran_at > _PROBE_INTERVAL_S:
            await self.close()
            connection = await self._held.enter_async_context(self._database.connection())
            cursor = connection.cursor(binary=True)
        try:
            await cursor.execute(self._query, parameters)
            rows = await cursor.fetchall()
        except BaseException:
            async with self._held:  # `Database.connection` must see the failure.
                raise
        self._cursor, self._ran_at = cursor, time.monotonic()
        return rows

    async def close(self) -> None:
        self._cursor = None
        await self._held.aclose()
