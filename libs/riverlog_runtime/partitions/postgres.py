"""Leases in Postgres, in the tables `replicas` and `leases` of whichever service connects."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Generic, TypeVar

from riverlog_runtime.partitions.store import Renewal, Term
from riverlog_runtime.postgres.database import Connection, Database

# The caller listens on its address, so an earlier replica that had it is dead.
_RENEW = """
WITH renewed AS (
    INSERT INTO replicas (replica_id, address, expires_at, disconnected_at, server, backend)
    VALUES (
        %(me)s, %(address)s, now() + %(lease)s * interval '1 s',
        now() + %(short)s * interval '1 s', pg_postmaster_start_time(), pg_backend_pid()
    )
    ON CONFLICT (replica_id) DO UPDATE SET (expires_at, disconnected_at, server, backend)
        = (excluded.expires_at, excluded.disconnected_at, excluded.server, excluded.backend)
), buried AS (
    DELETE FROM replicas
    WHERE replica_id <> %(me)s AND (address = %(address)s OR expires_at <= now() OR CASE
        WHEN disconnected_at <= now() AND server = pg_postmaster_start_time()
        THEN NOT EXISTS (SELECT FROM pg_stat_get_activity(backend))
    END)
    RETURNING replica_id
)
SELECT
    (SELECT count(*) FROM replicas WHERE replica_id <> %(me)s AND replica_id NOT IN (TABLE buried)),
    coalesce(array_agg(partition), '{}'), coalesce(array_agg(epoch), '{}')
FROM leases WHERE replica_id = %(me)s
"""


class PostgresLeaseConnection:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def renew(self, replica_id: str, address: str, term: Term) -> Renewal:
        times = {"lease": term.lease_s, "short": term.if_disconnected_s}
        values = {"me": replica_id, "address": address, **times}
        cursor = await self._connection.execute(_RENEW, values, binary=True)
        [(others, partitions, epochs)] = await cursor.fetchall()
        return Renewal(others, dict(zip(partitions, epochs, strict=True)))

    async def give_up(self, replica_id: str, partitions: Sequence[int]) -> None:
        await self._connection.execute(
            "UPDATE leases SET replica_id = NULL WHERE replica_id = %s AND partition = ANY(%s)",
            (replica_id, list(partitions)),
        )

    async def take(self, replica_id: str, held: Sequence[int], most: int) -> dict[int, int]:
        # An append in flight share-locks its rows, which wait for the next round.
        cursor = await self._connection.execute(
            """
            UPDATE leases SET replica_id = %(me)s, epoch = epoch + 1
            WHERE partition IN (
                SELECT partition FROM leases l
                WHERE CASE WHEN replica_id = %(me)s THEN partition <> ALL(%(held)s::smallint[])
                    ELSE NOT EXISTS (
                        SELECT FROM replicas WHERE replica_id = l.replica_id AND expires_at > now()
                    ) END
                ORDER BY replica_id IS DISTINCT FROM %(me)s, partition
                LIMIT %(most)s FOR UPDATE SKIP LOCKED
            )
            RETURNING partition, epoch
            """,
            {"me": replica_id, "held": list(held), "most": most},
        )
        return dict(await cursor.fetchall())


_C = TypeVar("_C", bound=PostgresLeaseConnection)


class PostgresLeaseStore(Generic[_C]):
    def __init__(self, database: Database, kind: type[_C]) -> None:
        self._database = database
        self._kind = kind

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[_C]:
        async with self._database.connection() as connection:
            yield self._kind(connection)

    async def remove_replica(self, replica_id: str) -> None:
        await self._database.fetch("DELETE FROM replicas WHERE replica_id = %s", (replica_id,))

    async def owners(self) -> list[str]:
        found = await self._database.fetch(
            """
            SELECT coalesce(r.address, '') FROM leases l
            LEFT JOIN replicas r ON r.replica_id = l.replica_id AND r.expires_at > now()
            ORDER BY l.partition
            """
        )
        return [address for (address,) in found]

    async def replicas(self) -> list[str]:
        found = await self._database.fetch("SELECT address FROM replicas WHERE expires_at > now()")
        return [address for (address,) in found]
