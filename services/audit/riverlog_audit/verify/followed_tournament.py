"""A tournament that this service verifies itself, and its tables as far as they concern it.

Those tables are verified by whichever replicas own them. So the tournament's replica reads their
logs too, for the directives and reports alone, and a table's replica looks up who opened it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cachetools import LRUCache

from riverlog.ids import is_id
from riverlog.v1.events_pb2 import Event
from riverlog.v1.tournament_events_pb2 import TournamentEvent
from riverlog.verifier.checkpoints import SignedHead
from riverlog.verifier.exchange import EXCHANGE_KINDS, Exchange, ExchangeCheck
from riverlog.verifier.findings import Findings
from riverlog.verifier.table import SettledHand
from riverlog.verifier.tournament import TournamentCheck
from riverlog_audit.jobs import Pace
from riverlog_audit.log.pages import Page, read_pages
from riverlog_audit.log.source import LAST_SEQ, LogSource, Stretch
from riverlog_audit.verify.followed_table import FollowedLog
from riverlog_audit.verify.tournament_evidence import events_in
from riverlog_runtime.owned_log.store import Record

_TABLES_PER_READ = 50
_ROWS_PER_READ = 200
_REMEMBERED_TOURNAMENTS = 256


@dataclass(slots=True)
class _Compared:
    table_id: str
    exchange: Exchange
    check: ExchangeCheck
    seq: int = 0
    """How far the table's log has been read."""

    def take(self, page: Page, last_seq: int, as_of_ms: int) -> None:
        if page.damage is not None:
            self.check.give_up()  # The table's own check reports it.
        for event in events_in(Event, page.rows):
            if self.seq < event.seq <= last_seq and event.WhichOneof("kind") in EXCHANGE_KINDS:
                self.check.take(event, as_of_ms)
        self.seq = min(page.last_seq, last_seq)
        if self.seq == last_seq:
            self.check.check_heard()


class FollowedTournament(FollowedLog):
    check: TournamentCheck

    def __init__(
        self,
        tournament_id: str,
        findings: Findings,
        *,
        up_since_ms: int = 0,
        signed: Mapping[int, list[SignedHead]] | None = None,
    ) -> None:
        super().__init__(TournamentCheck(tournament_id, findings, signed, up_since_ms=up_since_ms))
        self._findings = findings
        self._compared: dict[str, _Compared] = {}

    def take(self, rows: Iterable[Record]) -> list[SettledHand]:
        self.check.take_rows(rows)
        return []

    def _tables(self) -> Iterable[_Compared]:
        for table_id, exchange in self.check.exchanges.items():
            if table_id not in self._compared and is_id(table_id):  # The rules refuse any other.
                check = ExchangeCheck(table_id, self._findings, exchange)
                self._compared[table_id] = _Compared(table_id, exchange, check)
        return self._compared.values()


class _Wanted(NamedTuple):
    table: _Compared
    last_seq: int


async def compare_tables(
    logs: LogSource, tournaments: Iterable[FollowedTournament], pace: Pace, *, as_of_ms: int = 0
) -> None:
    """Read their tables as far as they have been heard. It can be called again after a failure.

    With `as_of_ms`, a time before the tournaments' ends were read, it reads the tables to theirs.
    """
    queue = [
        _Wanted(table, LAST_SEQ if as_of_ms else min(table.exchange.heard_seq, LAST_SEQ))
        for tournament in tournaments
        for table in tournament._tables()
    ]
    while queue := [w for w in queue if w.table.seq < w.last_seq and not w.table.check.over]:
        # Only a forger's tournaments share a table, and a read may name it only once.
        batch = {each.table.table_id: each for each in queue[:_TABLES_PER_READ]}.values()
        wanted = [Stretch(table.table_id, table.seq, last_seq) for table, last_seq in batch]
        pages = await read_pages(logs, wanted, _ROWS_PER_READ)
        for (table, last_seq), page in zip(batch, pages, strict=True):
            table.take(page, last_seq, as_of_ms)
            await pace.spend(len(page.rows))


@dataclass(slots=True)
class _Opened:
    seq: int = 0
    table_ids: set[str] = field(default_factory=set)


class OpenedTables:
    """Which tables the tournaments' logs open, in one history of the database."""

    def __init__(self) -> None:
        self._read = LRUCache[str, _Opened](_REMEMBERED_TOURNAMENTS)

    async def has(self, logs: LogSource, tournament_id: str, table_id: str, pace: Pace) -> bool:
        if not is_id(tournament_id):
            return False
        opened = self._read.setdefault(tournament_id, _Opened())
        while table_id not in opened.table_ids:
            [rows] = await logs.rows([Stretch(tournament_id, opened.seq)], _ROWS_PER_READ)
            if not rows:
                return False
            opened.seq = rows[-1].seq
            opened.table_ids.update(_opened_in(rows))
            await pace.spend(len(rows))
        return True


def _opened_in(rows: Sequence[Record]) -> list[str]:
    directed = (event.directed for event in events_in(TournamentEvent, rows))
    return [each.table_id for each in directed if each.directive.HasField("open")]
