"""Drops archived rows, as the one role that may. The function that it calls enforces the limits."""

from collections.abc import Sequence

import psycopg
import structlog
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from pydantic import SecretStr

from riverlog.errors import unavailable
from riverlog_runtime.archive.archive import FAILURES
from riverlog_runtime.archive.objects import Entry
from riverlog_runtime.owned_log.store import Record
from riverlog_runtime.postgres.connection import Connection
from riverlog_runtime.postgres.database import CONNECTION_OPTIONS
from riverlog_runtime.process.settings import ARCHIVER

log = structlog.get_logger()

_DROP = "SELECT riverlog_table.drop_archived(%s, %s, %s, %s, %s, %s, %s, %s)"


class Dropper:
    """It connects when it is first needed, and again after `close`."""

    def __init__(self, audit_dsn: SecretStr, password: SecretStr) -> None:
        self._audit_dsn = audit_dsn
        self._password = password
        self._connection: Connection | None = None

    async def drop(self, archive_id: bytes, entry: Entry, rows: Sequence[Record]) -> bool:
        """False if the log is no longer as it was read. After a refusal, either may be so."""
        span = (entry.table_id, entry.first_seq, entry.last_seq, rows[-1].hash, len(rows))
        try:
            self._connection = self._connection or await self._connect()
            values = (archive_id, *span, entry.size, entry.digest)
            [(dropped,)] = await (await self._connection.execute(_DROP, values)).fetchall()
        except psycopg.Error as error:
            FAILURES.inc()
            log.error("archived rows could not be dropped", error=str(error))
            await self.close()
            raise unavailable("The database") from error
        return bool(dropped)

    async def close(self) -> None:
        if self._connection is not None:
            connection, self._connection = self._connection, None
            await connection.close()

    async def _connect(self) -> Connection:
        dsn = self._audit_dsn.get_secret_value()
        role = f"{str(conninfo_to_dict(dsn).get('user')).removesuffix('_audit')}_{ARCHIVER}"
        dsn = make_conninfo(dsn, user=role, password=self._password.get_secret_value())
        return await Connection.connect(dsn, **CONNECTION_OPTIONS)
