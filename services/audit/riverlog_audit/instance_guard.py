"""Keeps a piece of work on the database that it began on.

After a restore or a failover, sequence numbers, hand ids and chain numbers can come again with
other contents. What was read before must then be neither compared with them nor written beside
them, so the work is refused as UNAVAILABLE, and starts again from what the database now holds.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psycopg
import structlog

from riverlog.errors import unavailable
from riverlog_runtime.postgres.database import Connection, Database
from riverlog_runtime.postgres.restores import DATABASE_INSTANCE

log = structlog.get_logger()


class InstanceBoundDatabase(Database):
    """Borrows another's connections, and checks each before it is used."""

    def __init__(self, database: Database, instance: int) -> None:
        self.instance = instance
        self._database = database

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        async with self._database.connection() as connection:
            await self._check(connection)
            yield connection

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        # Within the transaction, as a pooler may give each its own server.
        async with self._database.transaction() as connection:
            await self._check(connection)
            yield connection

    async def _check(self, connection: Connection) -> None:
        if await _instance_of(connection) != self.instance:
            raise unavailable("The database that this began on")


async def bind_to_instance(database: Database) -> InstanceBoundDatabase:
    async with database.connection() as connection:
        return InstanceBoundDatabase(database, await _instance_of(connection))


async def _instance_of(connection: Connection) -> int:
    try:
        cursor = await connection.execute(f"SELECT {DATABASE_INSTANCE}")
    except psycopg.ProgrammingError as error:
        # A dump is being loaded, or `riverlog migrate` has yet to give the roles their rights.
        log.warning("the database is not whole", error=str(error))
        raise unavailable("The database") from error
    return int((await cursor.fetchall())[0][0])
