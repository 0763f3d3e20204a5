"""A real step back in time for a running stack: its database is swapped for an earlier copy."""

import asyncio

import psycopg
from psycopg.conninfo import conninfo_to_dict


class Backup:
    def __init__(self, stack, superuser_dsn):
        self._name = conninfo_to_dict(stack.postgres_dsn)["dbname"]
        self._dsn = superuser_dsn

    async def take(self):
        await asyncio.to_thread(
            self._while_shut,
            "DROP DATABASE IF EXISTS {0}_copy",
            "CREATE DATABASE {0}_copy TEMPLATE {0} OWNER {0}",
        )

    async def restore(self):
        await asyncio.to_thread(
            self._while_shut,
            # Dropping can take seconds, and the tables recover as soon as the copy has the name.
            "DROP DATABASE {0}",
            "ALTER DATABASE {0}_copy RENAME TO {0}",
        )

    def _while_shut(self, *statements):
        shut = (
            "ALTER DATABASE {0} ALLOW_CONNECTIONS false",
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{0}'",
        )
        with psycopg.connect(self._dsn, autocommit=True) as connection:
            for statement in (*shut, *statements, "ALTER DATABASE {0} ALLOW_CONNECTIONS true"):
                connection.execute(statement.format(self._name))
