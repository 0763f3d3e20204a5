"""A stored tournament in Postgres, with each of the ways in which it is verified."""

from types import SimpleNamespace

from riverlog.v1.audit_pb2 import ReadEvidenceRequest
from riverlog.verifier.findings import GRACE_MS
from riverlog.verifier.verifier import Verifier
from riverlog_audit.jobs import Pace
from riverlog_audit.sweep.ledger import LedgerSweep
from riverlog_audit.sweep.tables import TableSweep
from riverlog_audit.verify.checkpoint_reader import CheckpointReader
from riverlog_audit.verify.checkpointer import Checkpointer
from riverlog_audit.verify.continuous import ContinuousVerifier
from riverlog_audit.verify.evidence import EvidenceSource
from riverlog_runtime.crypto.tokens import public_ring
from tests.audit.played_room import ALL, InPostgres


def report_on(records, *kept, **options):
    verifier = Verifier(records[0].scope, *kept, **options)
    for record in records[1:]:
        verifier.take(record)
    return verifier.finish()


def listed(report):
    return [(each.table_id, each.seq, each.reason) for each in report.findings]


class Rig(InPostgres):
    """Its clock stands well after the last event."""

    def __init__(self, room, *arguments):
        super().__init__(room, *arguments)
        self.room, self.time_ms = room, room.end_ms + 2 * GRACE_MS
        self.clock = SimpleNamespace(now_ms=lambda: self.time_ms, monotonic_s=lambda: 0.0)
        self.verifier = ContinuousVerifier(self.bind, lambda: ALL, room.deck_seal, self.clock)

    async def evidence(self, whole_rows=True, **asked):
        reader = CheckpointReader(self.pool, self.room.keys)
        source = EvidenceSource(self.pool, self.room.deck_seal, reader, self.clock)
        request = ReadEvidenceRequest(whole_rows=whole_rows, **asked)
        return [record async for records in source.read(request) for record in records]

    async def report(self, **asked):
        return report_on(await self.evidence(**asked))

    async def sign(self):
        await Checkpointer(self.bind, lambda: ALL, self.room.keys, self.clock, 1).sign_now()

    async def verified(self):
        return listed(await self.report())

    async def followed(self):
        self.sql("DELETE FROM findings")
        await self.verifier.round(await self.bind())
        return self.findings()

    async def swept(self):
        self.sql("DELETE FROM findings")
        timing, keys = (self.clock, 1, Pace(1e9)), public_ring(self.room.keys).keys
        tables = TableSweep(self.bind, lambda: ALL, self.room.deck_seal, *timing)
        while await tables.step(await self.bind()):
            pass
        while await LedgerSweep(self.pool, lambda: ALL, keys, *timing).step():
            pass
        return self.findings()

    async def every_way(self):
        return [await way() for way in (self.verified, self.followed, self.swept)]
