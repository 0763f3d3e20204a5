"""The table service's stores on a `MemoryDatabase`, and the service on top of them."""

from itertools import islice
from typing import NamedTuple

from riverlog.errors import Refusal
from riverlog_runtime.owned_log.eras import Doubt, Era, Served
from riverlog_runtime.owned_log.store import AppendFailed, Mark, StoredLog
from riverlog_table.main import wire
from tests.simulator.stores import eras
from tests.simulator.stores.leases import NEVER_TAKEN, MemoryLeaseConnection, MemoryLeaseStore


class Log(NamedTuple):
    mark: Mark
    era: int


def wire_in_memory(settings, host):
    session = host.session
    return wire(settings, host, MemoryLogStore(session), lease_store(session), host.bus)


def lease_store(session):
    return MemoryLeaseStore(session, "table", _EraConnection)


def logs(database, service="table"):
    """Every log's rows, in order."""
    return {
        log_id: list(records_of(database, log_id, 0, head, service))
        for log_id, head in database.table(f"{service}.heads").items()
    }


def stale_rows(database, service="table"):
    """By table and sequence number, the epoch of each append that a former owner made."""
    return dict(database.table(f"{service}.stale"))


def records_of(database, log_id, after_seq, last_seq, service="table"):
    """The rows that hold any of those events."""
    events = database.table(f"{service}.events")
    for seq in range(after_seq + 1, database.table(f"{service}.heads").get(log_id, 0) + 1):
        if (record := events.get((log_id, seq))) is not None:
            yield record
            if seq >= last_seq:
                return


class _EraConnection(MemoryLeaseConnection):
    async def serve(self, address, seen):
        database = self._database

        def statement():
            seen_ms = None if seen.until_us is None else seen.until_us // 1000
            row, until_ms = eras.serve(database, address, seen.era.id, seen_ms)
            doubt, witnesses = Doubt(row.doubt), list(row.witnesses)
            era = Era(row.number, row.id, doubt, witnesses, row.synchronous, database.instance)
            restored_ms = 0 if row.lost is False else row.began_ms
            return Served(era, until_ms * 1000, database.synchronous, restored_ms)

        return await self._run(statement)


class MemoryLogStore:
    def __init__(self, session, service="table"):
        def table(name):
            return session.database.table(f"{service}.{name}")

        self._run, self._database, self._service = session.run, session.database, service
        self._leases, self._logs, self._stale = table("leases"), table("tables"), table("stale")
        self._events, self._snapshots = table("events"), table("snapshots")
        self._heads, self._unretired = table("heads"), table("unretired")

    def is_same_instance(self, era):
        return self._database.instance == era.instance

    def holds_lease(self, claim):
        return self._leases.get(claim.partition, NEVER_TAKEN).epoch == claim.epoch

    def follows_last_row(self, claim):
        seq = self._heads.get(claim.log_id, 0)
        if seq != claim.last_seq:
            return False
        return seq == 0 or self._events[claim.log_id, seq].hash == claim.last_hash

    async def append(self, era, claims, records):
        def statement():
            if not self.is_same_instance(era):
                return set()
            held = {c.log_id: c for c in claims if self.holds_lease(c) and self.follows_last_row(c)}
            for claim in held.values():
                if claim.epoch != self._leases.get(claim.partition, NEVER_TAKEN).epoch:
                    self._stale[claim.log_id, claim.last_seq + 1] = claim.epoch
            for record in records:
                if record.log_id in held:
                    self._insert(record, held[record.log_id].partition, era)
            return set(held)

        try:
            return await self._run(statement)
        except Refusal as refusal:
            raise AppendFailed(str(refusal)) from refusal

    async def save_snapshots(self, form, snapshots):
        def statement():
            for log_id, snapshot in snapshots:
                self._snapshots[log_id] = form, snapshot

        await self._run(statement)

    async def save_marks(self, era, marks):
        def statement():
            for log_id, *given in marks:
                if (log := self._logs.get(log_id)) and self._database.instance == era.instance:
                    mark = Mark(log_id, *map(max, given, log.mark[1:]))
                    self._logs[log_id] = log._replace(mark=mark)
                    if mark.retired:
                        self._unretired.pop(log_id, None)

        await self._run(statement)

    async def find(self, log_id, form):
        def statement():
            if (log := self._logs.get(log_id)) is None:
                return None
            saved_form, snapshot = self._snapshots.get(log_id, (None, None))
            usable = saved_form == form and self._has(log_id, snapshot.seq, snapshot.hash)
            return StoredLog(log.mark, log.era, snapshot if usable else None)

        return await self._run(statement)

    async def rows(self, log_id, after_seq, last_seq):
        return await self._run(
            lambda: list(records_of(self._database, log_id, after_seq, last_seq, self._service))
        )

    async def rows_with(self, log_id, types, after_seq, most):
        def statement():
            head = self._heads.get(log_id, 0)
            records = records_of(self._database, log_id, after_seq, head, self._service)
            return list(islice((r for r in records if set(r.types.split()) & set(types)), most))

        return await self._run(statement)

    async def has(self, log_id, seq, digest):
        return await self._run(lambda: self._has(log_id, seq, digest))

    async def heads(self, log_ids):
        return await self._run(lambda: {i: self._heads[i] for i in log_ids if i in self._logs})

    async def unretired(self, partitions):
        wanted = set(partitions)
        return await self._run(lambda: [i for i, p in self._unretired.items() if p in wanted])

    async def note_whole(self, log_id, era):
        def statement():
            if log_id in self._logs and self._database.instance == era.instance:
                self._logs[log_id] = self._logs[log_id]._replace(era=era.number)

        await self._run(statement)

    async def note_era_lost(self, era):
        await self._run(lambda: eras.mark_lost(self._database, era.id))

    async def report_loss(self, era):
        await self._run(lambda: eras.report_loss_since(self._database, era.number))

    def _insert(self, record, partition, era):
        log_id, seq = record.log_id, record.seq
        if (log_id, seq) in self._events or seq <= 0 or len(record.hash) != 32:
            raise AppendFailed(f"event {seq} of {log_id} violates a constraint")
        if seq == record.event_count:
            self._logs[log_id] = Log(Mark(log_id), era.number)
            self._unretired[log_id] = partition
        self._events[log_id, seq] = record
        self._heads[log_id] = max(seq, self._heads.get(log_id, 0))

    def _has(self, log_id, seq, digest):
        record = self._events.get((log_id, seq))
        return record is not None and record.hash == digest
