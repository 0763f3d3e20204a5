"""How the wallet, the lobby and audit learn that the database has gone back in time.

The table service judges that, and keeps the verdict in its schema. A role that calls these needs
USAGE on that schema, SELECT on its view `latest_restore`, and EXECUTE on `report_loss()`.
"""

from typing import NamedTuple

from riverlog.errors import unavailable
from riverlog_runtime.postgres.database import Connection

DATABASE_INSTANCE = """(
    SELECT (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint + oid::bigint
        + 'riverlog_table.latest_restore'::regclass::oid::bigint
    FROM pg_database WHERE datname = current_database()
)"""
"""SQL for a number that changes with every restart, failover and restore, and so with every loss.

The two oids tell a dump that was loaded into the running server.
"""


class Restore(NamedTuple):
    id: str
    """Of the latest restore or proven loss; empty if there has been none."""
    undecided: bool
    """The database has changed, and whether anything was lost will be known within seconds."""


async def latest_restore(connection: Connection) -> Restore:
    cursor = await connection.execute("SELECT id, undecided FROM riverlog_table.latest_restore")
    return Restore(*(await cursor.fetchall())[0])


async def report_loss(connection: Connection) -> None:
    """Say that something which this process saw committed is no longer in the database."""
    await connection.execute("SELECT riverlog_table.report_loss()")


async def require_instance(connection: Connection, instance: int) -> None:
    """Refuse, as UNAVAILABLE, unless the connection is to that `DATABASE_INSTANCE`."""
    cursor = await connection.execute(f"SELECT WHERE {DATABASE_INSTANCE} = %s", (instance,))
    if not cursor.rowcount:
        raise unavailable("The database that holds this event")
