"""A pool of autocommit connections, on which the loss of Postgres is a retryable refusal.

So is a server that is silent or read-only, a commit that its synchronous standby may lack, and a
schema that lacks one of this release's migrations. One that has more is accepted.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from importlib import resources
from typing import Any, LiteralString

import psycopg
import structlog
from psycopg.rows import TupleRow
from psycopg_pool import AsyncConnectionPool, PoolTimeout
from pydantic import SecretStr

from riverlog.errors import Refusal, unavailable
from riverlog_runtime.postgres.connection import PATIENCE_S, UnreplicatedCommit
from riverlog_runtime.postgres.connection import Connection as Connection
from riverlog_runtime.process import tracing
from riverlog_runtime.process.host import Host
from riverlog_runtime.process.metrics import POSTGRES_FAILURES

log = structlog.get_logger()

Parameters = Sequence[Any] | Mapping[str, Any]

_WAIT_S = 3.0
_MAX_WAITING = 2_000
_PROBE_INTERVAL_S = 0.5
_PROBE_PATIENCE_S = 3.0
_SCAN_S = 600
CONNECTION_OPTIONS: dict[str, Any] = {
    "autocommit": True,
    # Planning takes longer than running, for most of our statements.
    "prepare_threshold": 1,
    # Of several hosts, take the primary.
    "target_session_attrs": "read-write",
    # Without these, a connection to a host that vanished would hang for many minutes.
    "connect_timeout": 3,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 10_000,
}
_SETTINGS: LiteralString = "SET client_min_messages = warning;"
# Left to itself, Postgres plans a statement with an array anew at each run. A plan that is kept
# must suit any size of table, so it may only look rows up.
_BY_KEY: LiteralString = """
    SET plan_cache_mode = force_generic_plan; SET jit = off;
    SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off
"""


def columns(rows: Sequence[tuple[Any, ...]]) -> list[list[Any]]:
    """At least one row, as the arrays from which `unnest` makes the rows again."""
    return [list(column) for column in zip(*rows, strict=True)]


def _migrations_of(service: str) -> set[str]:
    files = (resources.files(f"riverlog_{service}") / "migrations").iterdir()
    return {file.name.removesuffix(".sql") for file in files if file.name.endswith(".sql")}


async def _configure(by_key: bool, connection: Connection) -> None:
    await connection.execute(_SETTINGS + _BY_KEY if by_key else _SETTINGS)


class Database:
    """The service's role has its own schema as search path, so SQL names no schema."""

    def __init__(
        self,
        dsn: SecretStr,
        host: Host,
        max_connections: int = 8,
        patience_s: float = PATIENCE_S,
        *,
        by_key: bool = False,
    ) -> None:
        """`patience_s` is for each answer, from a server that does answer the probe.

        `by_key` is for a pool whose frequent statements all find their rows by an index.
        """
        self.reachable = False
        self._patience_s = patience_s
        self._missing = _migrations_of(host.name)
        self._complained = False
        self._unreplicated = 0
        self._in_use: set[Connection] = set()
        self._drained_at = 0.0
        self._pool: AsyncConnectionPool[Connection] = AsyncConnectionPool(
            dsn.get_secret_value(),
            connection_class=Connection,
            kwargs=CONNECTION_OPTIONS,
            configure=partial(_configure, by_key),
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
        """Raises the refusal UNAVAILABLE for any failure that may pass, deadlocks included."""
        connection = None
        try:
            await self._pool.open()
            async with self._pool.connection() as connection:
                connection.patience_s, connection.scanning = self._patience_s, False
                self._in_use.add(connection)
                try:
                    if self._missing:
                        await self._check_schema(connection)
                    if self._unreplicated:
                        await self._wait_for_standby(connection)
                    with tracing.spans("postgres"):
                        yield connection
                finally:
                    self._in_use.discard(connection)
        except (psycopg.OperationalError, psycopg.errors.ReadOnlySqlTransaction) as error:
            POSTGRES_FAILURES.inc()
            log.warning("postgres failed", error=str(error))
            await self._mend(error, connection)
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
        async with self.scanning() as connection:
            cursor = await connection.execute(query, parameters or None, prepare=False)
            return await cursor.fetchall()

    @asynccontextmanager
    async def scanning(self) -> AsyncIterator[Connection]:
        """A transaction for several such statements."""
        async with self.transaction() as connection:
            await connection.execute(f"SET LOCAL statement_timeout = '{_SCAN_S}s'".encode())
            connection.patience_s, connection.scanning = _SCAN_S + PATIENCE_S, True
            yield connection

    async def _mend(self, error: psycopg.Error, connection: Connection | None) -> None:
        if isinstance(error, UnreplicatedCommit):
            self._unreplicated += 1
        if isinstance(error, PoolTimeout):
            await self._pool.check()  # An empty pool starts to connect again.
        elif connection is not None and connection.opened_at > self._drained_at:
            read_only = isinstance(error, psycopg.errors.ReadOnlySqlTransaction)
            if connection.closed or read_only:
                # What has happened to one connection has most likely happened to them all.
                self._drained_at = time.monotonic()
                await self._pool.drain()

    async def _wait_for_standby(self, connection: Connection) -> None:
        """A retry could be answered from the unreplicated commit. A later one brings it along."""
        known = self._unreplicated
        try:
            await connection.execute("SELECT pg_logical_emit_message(true, 'riverlog', '')")
        except UnreplicatedCommit as error:  # The caller's own statement has not been sent.
            raise psycopg.OperationalError(str(error)) from None
        if self._unreplicated == known:
            self._unreplicated = 0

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
                async with self.connection() as connection:
                    await self._examine(connection)
                reachable = True
            self.reachable = reachable
            await asyncio.sleep(_PROBE_INTERVAL_S)

    async def _examine(self, connection: Connection) -> None:
        connection.patience_s = _PROBE_PATIENCE_S
        try:
            cursor = await connection.execute("SHOW transaction_read_only")
        except psycopg.OperationalError:
            # Those who would wait longer for a slow statement need not wait for a silent server.
            for other in self._in_use:
                if other.patience_s > PATIENCE_S:
                    other.cut()
            raise
        if await cursor.fetchall() == [("on",)]:
            raise psycopg.errors.ReadOnlySqlTransaction("the server has turned read-only")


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
