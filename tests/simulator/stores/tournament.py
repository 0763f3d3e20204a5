"""The tournament service's stores on a `MemoryDatabase`, and the service on top of them."""

from riverlog_runtime.owned_log.eras import Era, Served
from riverlog_tournament.main import wire
from tests.simulator.stores import eras
from tests.simulator.stores.leases import MemoryLeaseConnection, MemoryLeaseStore
from tests.simulator.stores.table import MemoryLogStore


def wire_in_memory(settings, host):
    session = host.session
    stores = MemoryLogStore(session, "tournament"), lease_store(session), MemoryListStore(session)
    return wire(settings, host, *stores, host.bus)


def lease_store(session):
    return MemoryLeaseStore(session, "tournament", _InstanceConnection)


class _InstanceConnection(MemoryLeaseConnection):
    async def serve(self, address, seen):
        return await self._run(lambda: Served(Era(instance=self._database.instance)))


class MemoryListStore:
    def __init__(self, session):
        self._run, self._database = session.run, session.database
        self._listings = session.database.table("tournament.listings")
        self._entries = session.database.table("tournament.entries")

    async def write(self, instance, listings, entries):
        def statement():
            eras.require_instance(self._database, instance)
            for stored, rows in ((self._listings, listings), (self._entries, entries)):
                for row in rows:
                    if stored.get(row[0], row._replace(seq=-1)).seq < row.seq:
                        stored[row[0]] = row

        await self._run(statement)

    async def coming(self, after, most):
        rows = await self._public(lambda row: not row.ended_ms)
        return _page(rows, lambda row: (row.starts_ms, row.tournament_id), after, most, False)

    async def past(self, before, most):
        rows = await self._public(lambda row: row.ended_ms)
        return _page(rows, lambda row: (row.ended_ms, row.tournament_id), before, most, True)

    async def invited(self, invitation_hash):
        found = await self._where(lambda row: row.invitation_hash == invitation_hash != b"")
        return found[0].tournament_id if found else None

    async def count_hosted(self, creator_id):
        private = await self._where(lambda row: row.invitation_hash and not row.ended_ms)
        return sum(row.creator_id == creator_id for row in private)

    async def entries_of(self, player_id, unsettled, before, most):
        def statement():
            return [
                (row, self._listings[row.tournament_id].listing)
                for row in self._entries.values()
                if row.player_id == player_id and not (row.refunded or (row.settled and unsettled))
            ]

        rows = await self._run(statement)
        return _page(rows, lambda pair: (pair[0].entered_ms, pair[0].entry_id), before, most, True)

    async def _where(self, holds):
        return await self._run(lambda: list(filter(holds, self._listings.values())))

    async def _public(self, holds):
        return await self._where(lambda row: not row.invitation_hash and holds(row))


def _page(rows, key, beyond, most, falling):
    if beyond:
        rows = [row for row in rows if (key(row) < beyond if falling else key(row) > beyond)]
    return sorted(rows, key=key, reverse=falling)[:most]
