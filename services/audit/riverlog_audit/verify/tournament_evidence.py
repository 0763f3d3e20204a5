"""One tournament's evidence. It comes from its first event, whenever a period begins."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

from google.protobuf.message import DecodeError

from riverlog.log import BrokenLog, unpack
from riverlog.v1.audit_pb2 import ReadEvidenceRequest
from riverlog.v1.events_pb2 import Event
from riverlog.v1.evidence_pb2 import Evidence, HandSecret
from riverlog.v1.tournament_events_pb2 import TournamentEvent
from riverlog_audit.log.pages import read_pages
from riverlog_audit.log.source import LogSource, Stretch
from riverlog_audit.verify.ledger_evidence import LedgerEvidence, Mark
from riverlog_audit.verify.table_evidence import TableEvidence
from riverlog_runtime.owned_log.store import Record

E = TypeVar("E", Event, TournamentEvent)


def events_in(kind: type[E], rows: Sequence[Record]) -> Iterator[E]:
    """Those that can be read. The check of the log itself reports the others."""
    for row in rows:
        with suppress(BrokenLog, DecodeError):
            yield from map(kind.FromString, unpack(row))


async def tournament_of(logs: LogSource, table_id: str) -> str:
    """The tournament that a table's second event names, or nothing."""
    [page] = await read_pages(logs, [Stretch(table_id, 1, 2)], 1)
    named = (e.obeyed.open.settings.tournament.tournament_id for e in events_in(Event, page.rows))
    return next(filter(None, named), "")


class TournamentEvidence(TableEvidence):
    def __init__(
        self, logs: LogSource, ledger: LedgerEvidence, to_ms: int, tournament_id: str, mark: Mark
    ) -> None:
        asked = ReadEvidenceRequest(whole_rows=True, to_ms=to_ms)
        super().__init__(logs, ledger, None, asked, tournament_id, mark)
        self.table_ids: list[str] = []
        """The tables that it has opened, as far as it has been read."""

    async def read(self) -> AsyncIterator[list[Evidence]]:
        """With its id. Nothing, for a tournament that was announced after the period."""
        first = [Evidence(tournament_id=self.table_id)]
        async for records in super().read():
            yield first + records
            first = []

    def _note(self, rows: Sequence[Record]) -> list[HandSecret]:
        for event in events_in(TournamentEvent, rows):
            number = min(event.money_moved.ledger_number, 1 << 62)
            self._logged_number = max(self._logged_number, number)
            if event.directed.directive.HasField("open"):
                self.table_ids.append(event.directed.table_id)
        return []
