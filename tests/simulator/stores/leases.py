"""Any service's leases on a `MemoryDatabase`."""

from contextlib import asynccontextmanager
from typing import NamedTuple

from riverlog.ids import PARTITIONS
from riverlog_runtime.partitions.store import Renewal
from tests.simulator.stores import eras
from tests.simulator.world.database import Session


class Lease(NamedTuple):
    replica_id: str | None = None
    epoch: int = 0


class Replica(NamedTuple):
    address: str
    expires_ms: int
    disconnected_ms: int
    instance: int
    session: Session


NEVER_TAKEN = Lease()


def _live_addresses(database, service):
    now = database.now_ms()
    replicas = database.table(f"{service}.replicas").items()
    return {replica_id: each.address for replica_id, each in replicas if each.expires_ms > now}


class MemoryLeaseConnection:
    def __init__(self, session, service):
        self._session, self._database, self._service = session, session.database, service
        self._instance = self._database.instance
        self._leases = self._database.table(f"{service}.leases")
        self._replicas = self._database.table(f"{service}.replicas")

    async def renew(self, replica_id, address, term):
        def statement():
            replicas, now = self._replicas, self._database.now_ms()
            for other_id, other in list(replicas.items()):
                if other_id != replica_id and (other.address == address or self._is_over(other)):
                    del replicas[other_id]
            ends_ms = (now + round(length_s * 1000) for length_s in term)
            replicas[replica_id] = Replica(address, *ends_ms, self._instance, self._session)
            epochs = {p: epoch for p, (owner, epoch) in self._leases.items() if owner == replica_id}
            return Renewal(len(replicas) - 1, epochs)

        return await self._run(statement)

    async def give_up(self, replica_id, partitions):
        def statement():
            for partition in partitions:
                if (lease := self._lease(partition)).replica_id == replica_id:
                    self._leases[partition] = Lease(None, lease.epoch)

        await self._run(statement)

    async def take(self, replica_id, held, most):
        def statement():
            live, kept, own, free = (
                _live_addresses(self._database, self._service),
                set(held),
                [],
                [],
            )
            for partition in range(PARTITIONS):
                owner = self._lease(partition).replica_id
                if owner == replica_id and partition not in kept:
                    own.append(partition)
                elif owner != replica_id and owner not in live:
                    free.append(partition)
            epochs = {p: self._lease(p).epoch + 1 for p in (own + free)[:most]}
            for partition, epoch in epochs.items():
                self._leases[partition] = Lease(replica_id, epoch)
            return epochs

        return await self._run(statement)

    def _is_over(self, replica):
        disconnected = replica.session.ended and replica.instance == self._instance
        ends_ms = replica.disconnected_ms if disconnected else replica.expires_ms
        return min(ends_ms, replica.expires_ms) <= self._database.now_ms()

    def _lease(self, partition):
        return self._leases.get(partition, NEVER_TAKEN)

    async def _run(self, statement):
        def on_this_connection():
            eras.require_instance(self._database, self._instance)  # None outlives its server.
            return statement()

        return await self._session.run(on_this_connection)


class MemoryLeaseStore:
    def __init__(self, session, service, kind=MemoryLeaseConnection):
        self._session, self._database = session, session.database
        self._service, self._kind = service, kind

    @asynccontextmanager
    async def connection(self):
        yield self._kind(self._session, self._service)

    async def remove_replica(self, replica_id):
        replicas = self._database.table(f"{self._service}.replicas")
        await self._session.run(lambda: replicas.pop(replica_id, None))

    async def owners(self):
        def statement():
            live = _live_addresses(self._database, self._service)
            leases = self._database.table(f"{self._service}.leases")
            return [live.get(leases.get(p, NEVER_TAKEN).replica_id, "") for p in range(PARTITIONS)]

        return await self._session.run(statement)

    async def replicas(self):
        return await self._session.run(
            lambda: list(_live_addresses(self._database, self._service).values())
        )
