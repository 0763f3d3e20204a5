"""The evidence for everything, a table, a tournament or a period, in the verifier's order."""

from collections import deque
from collections.abc import AsyncIterator, Callable
from typing import Any, LiteralString

from riverlog.clock import Clock
from riverlog.ids import is_id, table_not_found
from riverlog.v1 import evidence_pb2 as pb
from riverlog.v1.audit_pb2 import ReadEvidenceRequest
from riverlog.v1.evidence_pb2 import Evidence
from riverlog.verifier.findings import GRACE_MS
from riverlog.verifier.verifier import FORMAT_VERSION, MAX_OPEN_TABLES
from riverlog_audit.instance_guard import bind_to_instance
from riverlog_audit.log.postgres import TOURNAMENTS, PostgresLogSource
from riverlog_audit.log.source import LogSource
from riverlog_audit.verify.checkpoint_reader import CheckpointReader
from riverlog_audit.verify.ledger_evidence import LedgerEvidence
from riverlog_audit.verify.table_evidence import TableEvidence
from riverlog_audit.verify.tournament_evidence import TournamentEvidence, tournament_of
from riverlog_runtime.crypto.sealing import DeckSeal
from riverlog_runtime.postgres.database import Database

_EVENT_BY_EVENT = 2
"""The last version of the format in which each event is a record."""
_TABLES_PER_READ = 1_000
_SIZE: LiteralString = "SELECT count(*), coalesce(sum(head), 0) FROM ({}) chosen"
# A table that only the ledger or a checkpoint still knows of must be looked for too.
_TABLES = """
    SELECT table_id, coalesce(head, 0) AS head
    FROM (
        SELECT table_id FROM riverlog_table.log_tables
        UNION SELECT table_id FROM (
            SELECT table_id FROM riverlog_wallet.ledger_tables
            UNION ALL SELECT table_id FROM heads WHERE table_id <> ''
        ) elsewhere WHERE NOT EXISTS (
            SELECT FROM riverlog_tournament.log_tables WHERE table_id = elsewhere.table_id
        )
    ) known
    LEFT JOIN riverlog_table.log_tables t USING (table_id)
    WHERE %(table)s IN ('', table_id)
        AND (%(from)s = 0 OR %(from)s <= (
            SELECT time_ms FROM riverlog_table.log_rows WHERE table_id = t.table_id AND seq = head
        ))
"""
# The last event at one of its tables can be a little later than its own, by another clock.
_TOURNAMENTS = f"""
    SELECT table_id, head FROM riverlog_tournament.log_tables t
    WHERE %(tournament)s IN ('', table_id)
        AND (%(from)s = 0 OR NOT retired OR %(from)s::bigint - {GRACE_MS} <= (
            SELECT time_ms FROM riverlog_tournament.log_rows
            WHERE table_id = t.table_id AND seq = head
        ))
"""


class EvidenceSource:
    def __init__(
        self,
        database: Database,
        deck_seal: DeckSeal | None,
        checkpoints: CheckpointReader,
        clock: Clock,
        logs: Callable[[Database], LogSource] = PostgresLogSource,
    ) -> None:
        self._logs = logs
        self._database = database
        self._deck_seal = deck_seal
        self._checkpoints = checkpoints
        self._clock = clock

    async def read(self, asked: ReadEvidenceRequest) -> AsyncIterator[list[Evidence]]:
        period = bool(asked.from_ms or asked.to_ms)
        started_ms, database = self._clock.now_ms(), await bind_to_instance(self._database)
        ledger = LedgerEvidence(database)
        tournament_id = await self._tournament_for(database, asked.table_id)
        values = {"table": asked.table_id, "tournament": tournament_id, "from": asked.from_ms}
        [(tables, events)] = await database.scan(_SIZE.format(_TABLES), values)
        [(tournaments, more_events)] = await database.scan(_SIZE.format(_TOURNAMENTS), values)
        if asked.table_id and not (tables or tournaments or period):
            raise table_not_found()
        scope = pb.Scope(
            version=FORMAT_VERSION if asked.whole_rows or tournaments else _EVENT_BY_EVENT,
            time_ms=started_ms,
            table_id=asked.table_id,
            from_ms=asked.from_ms,
            to_ms=asked.to_ms,
            public_keys=self._checkpoints.public_keys,
            events=min(int(events + more_events), 1 << 63),
        )
        yield [Evidence(scope=scope)]
        async for checkpoint in self._checkpoints.covering(asked, tournament_id):
            yield [Evidence(checkpoint=checkpoint)]
        table_ids = _pages(database, _TABLES, values)
        async for tournament in _tournaments(database, values, asked.to_ms):
            async for records in tournament.read():
                yield records
            if asked.table_id == tournament.table_id:
                table_ids = _one_page(sorted(set(filter(is_id, tournament.table_ids))))
        tables_open = MAX_OPEN_TABLES if asked.whole_rows else 1
        async for records in _in_turns(self._tables(database, asked, table_ids), tables_open):
            yield records
        if not asked.table_id:
            async for records in _cashier(ledger, asked.from_ms, asked.to_ms):
                yield records
        if not (asked.table_id or period):
            yield [Evidence(stray=stray) for stray in await ledger.strays()]
        if not period:
            async for accounts in ledger.accounts(asked.table_id):
                yield [Evidence(account=account) for account in accounts]
        yield [Evidence(end=True)]

    async def _tournament_for(self, database: Database, table_id: str) -> str:
        """What picks the tournaments. A cash table's own id is that of none."""
        named = await tournament_of(self._logs(database), table_id) if table_id else ""
        return named if is_id(named) else table_id

    async def _tables(
        self, database: Database, asked: ReadEvidenceRequest, pages: AsyncIterator[list[str]]
    ) -> AsyncIterator[TableEvidence]:
        logs, ledger = self._logs(database), LedgerEvidence(database)
        async for table_ids in pages:
            for table_id, mark in zip(table_ids, await ledger.marks(table_ids), strict=True):
                yield TableEvidence(logs, ledger, self._deck_seal, asked, table_id, mark)


async def _tournaments(
    database: Database, values: dict[str, Any], to_ms: int
) -> AsyncIterator[TournamentEvidence]:
    logs, ledger = PostgresLogSource(database, TOURNAMENTS), LedgerEvidence(database)
    async for ids in _pages(database, _TOURNAMENTS, values):
        for tournament_id, mark in zip(ids, await ledger.marks(ids), strict=True):
            yield TournamentEvidence(logs, ledger, to_ms, tournament_id, mark)


async def _pages(
    database: Database, query: LiteralString, values: dict[str, Any]
) -> AsyncIterator[list[str]]:
    after = ""
    while found := await database.scan(
        f"{query} AND table_id > %(after)s ORDER BY table_id LIMIT {_TABLES_PER_READ}",
        {**values, "after": after},
    ):
        yield [table_id for table_id, _ in found]
        after = found[-1][0]


async def _one_page(table_ids: list[str]) -> AsyncIterator[list[str]]:
    yield table_ids


async def _in_turns(
    tables: AsyncIterator[TableEvidence], most_open: int
) -> AsyncIterator[list[Evidence]]:
    """Each open table gives its next records, under its id, and goes to the back of the line."""
    line: deque[tuple[str, AsyncIterator[list[Evidence]]]] = deque()
    current = ""
    while True:
        while len(line) < most_open and (table := await anext(tables, None)):
            line.append((table.table_id, table.read()))
        if not line:
            return
        table_id, rest = line.popleft()
        if (records := await anext(rest, None)) is not None:
            line.append((table_id, rest))
            yield records if table_id == current else [Evidence(table_id=table_id), *records]
            current = table_id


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
