"""The stream of evidence for everything, one table or one period, in the verifier's order."""

from collections.abc import AsyncIterator

from riverlog.clock import Clock
from riverlog.ids import table_not_found
from riverlog.v1 import evidence_pb2 as pb
from riverlog.v1.audit_pb2 import ReadEvidenceRequest
from riverlog.v1.evidence_pb2 import Evidence
from riverlog.verifier.verifier import FORMAT_VERSION
from riverlog_audit.instance_guard import bind_to_instance
from riverlog_audit.verify.checkpointer import Checkpointer
from riverlog_audit.verify.ledger_evidence import LedgerEvidence
from riverlog_audit.verify.table_evidence import TableEvidence
from riverlog_runtime.crypto.sealing import DeckSeal
from riverlog_runtime.postgres.database import Database

_TABLES_PER_READ = 1_000
# A table that only the ledger or a checkpoint still knows of must be looked for too.
_TABLES = """
    SELECT table_id, coalesce(head, 0) AS head
    FROM (
        SELECT table_id FROM riverlog_table.log_tables
        UNION SELECT table_id FROM riverlog_wallet.ledger_tables
        UNION SELECT table_id FROM heads WHERE table_id <> ''
    ) known
    LEFT JOIN riverlog_table.log_tables t USING (table_id)
    WHERE %(table)s IN ('', table_id)
        AND (%(from)s = 0 OR %(from)s <= (
            SELECT time_ms FROM riverlog_table.log_events WHERE table_id = t.table_id AND seq = head
        ))
        AND (%(to)s = 0 OR %(to)s > (
            SELECT time_ms FROM riverlog_table.log_events WHERE table_id = t.table_id AND seq = 1
        ))
"""


class EvidenceSource:
    def __init__(
        self,
        database: Database,
        deck_seal: DeckSeal | None,
        checkpointer: Checkpointer,
        clock: Clock,
    ) -> None:
        self._database = database
        self._deck_seal = deck_seal
        self._checkpointer = checkpointer
        self._clock = clock

    async def read(self, asked: ReadEvidenceRequest) -> AsyncIterator[list[Evidence]]:
        values = {"table": asked.table_id, "from": asked.from_ms, "to": asked.to_ms}
        period = bool(asked.from_ms or asked.to_ms)
        started_ms, database = self._clock.now_ms(), await bind_to_instance(self._database)
        ledger = LedgerEvidence(database)
        [(tables, events)] = await database.scan(
            f"SELECT count(*), coalesce(sum(head), 0) FROM ({_TABLES}) chosen", values
        )
        if asked.table_id and not tables and not period:
            raise table_not_found()
        scope = pb.Scope(
            version=FORMAT_VERSION,
            time_ms=started_ms,
            table_id=asked.table_id,
            from_ms=asked.from_ms,
            to_ms=asked.to_ms,
            public_keys=self._checkpointer.public_keys,
            events=min(int(events), 1 << 63),
        )
        yield [Evidence(scope=scope)]
        async for checkpoint in self._checkpointer.covering(asked):
            yield [Evidence(checkpoint=checkpoint)]
        after = ""
        while found := await database.scan(
            f"{_TABLES} AND table_id > %(after)s ORDER BY table_id LIMIT {_TABLES_PER_READ}",
            {**values, "after": after},
        ):
            for after, _ in found:
                yield [Evidence(table_id=after)]
                table = TableEvidence(database, self._deck_seal, after, asked.from_ms, asked.to_ms)
                async for records in table.read():
                    yield records
                yield [Evidence(table_end=True)]
        if not asked.table_id:
            async for records in _cashier(ledger, asked.from_ms, asked.to_ms):
                yield records
        if not (asked.table_id or period):
            yield [Evidence(stray=stray) for stray in await ledger.strays()]
        if not period:
            async for accounts in ledger.accounts(asked.table_id):
                yield [Evidence(account=account) for account in accounts]
        yield [Evidence(end=True)]


async def _cashier(
    ledger: LedgerEvidence, from_ms: int, to_ms: int
) -> AsyncIterator[list[Evidence]]:
    start = await ledger.chain_head_before(from_ms) if from_ms else None
    if start is not None:
        yield [Evidence(chain_start=start)]
    async for links in ledger.links(start.seq if start else 0):
        for place, link in enumerate(links):
            if 0 < to_ms <= link.transaction.time_ms:
                yield [Evidence(link=earlier) for earlier in links[:place]]
                return
        yield [Evidence(link=link) for link in links]
