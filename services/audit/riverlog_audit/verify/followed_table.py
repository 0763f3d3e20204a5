"""A log that this service verifies itself, from its rows as they are stored."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence

from riverlog.v1.events_pb2 import Event
from riverlog.v1.evidence_pb2 import HandSecret
from riverlog.verifier.checkpoints import SignedHead
from riverlog.verifier.findings import Findings
from riverlog.verifier.table import SettledHand, TableCheck
from riverlog.verifier.tournament import TournamentCheck
from riverlog_audit.verify.ledger_evidence import (
    ROWS_PER_READ,
    HoldsWanted,
    Mark,
    NumbersWanted,
    TableLedgers,
)
from riverlog_audit.verify.table_evidence import open_secret
from riverlog_runtime.crypto.sealing import DeckSeal
from riverlog_runtime.owned_log.store import Record


class FollowedLog(ABC):
    def __init__(self, check: TableCheck | TournamentCheck) -> None:
        self.table_id = check.table_id
        self.check = check
        self._given_number = self._given_hold_seq = 0
        self._reached = Mark(0, 0, 0)
        """The last mark whose part of the log has been checked, and so must explain its ledger."""
        self._ahead: Mark | None = None

    @property
    def seq(self) -> int:
        return self.check.seq

    @property
    def awaiting_ledger(self) -> bool:
        money = self.check.money
        return self._given_number < money.logged_number or bool(money.unanswered_holds)

    @abstractmethod
    def take(self, rows: Iterable[Record]) -> list[SettledHand]:
        """Check the log's next rows, and return the hands that they settle."""

    def _wanted(self, mark: Mark) -> tuple[HoldsWanted | None, NumbersWanted | None]:
        # A busy table may never be checked right up to its head, so an earlier mark is kept.
        for known in (self._ahead, mark):
            if known is not None and known.head <= self.seq:
                self._reached, self._ahead = known, None
        if self._ahead is None and mark.head > self.seq:
            self._ahead = mark
        money, reached = self.check.money, self._reached
        last_seq = min(mark.last_hold_seq, max(self.seq, reached.last_hold_seq))
        last = min(mark.last_number, max(money.logged_number, reached.last_number))
        missed = [seq for seq in money.unanswered_holds if seq <= self._given_hold_seq]
        holds = HoldsWanted(self.table_id, self._given_hold_seq, last_seq, missed)
        numbers = NumbersWanted(self.table_id, self._given_number, last)
        return (
            holds if missed or holds.after_seq < last_seq else None,
            numbers if numbers.after < last else None,
        )


class FollowedTable(FollowedLog):
    check: TableCheck

    def __init__(
        self,
        table_id: str,
        findings: Findings,
        deck_seal: DeckSeal | None,
        *,
        up_since_ms: int = 0,
        signed: Mapping[int, list[SignedHead]] | None = None,
    ) -> None:
        super().__init__(TableCheck(table_id, findings, signed, up_since_ms=up_since_ms))
        self.looked_up = False
        """Whether the tournament that it names has been asked for it."""
        self._deck_seal = deck_seal

    def take(self, rows: Iterable[Record]) -> list[SettledHand]:
        return self.check.take_rows(rows, self._secret_of)

    def _secret_of(self, started: Event | None, _settled: Event) -> HandSecret | None:
        return open_secret(self._deck_seal, self.table_id, started) if started else None


async def read_ledger(ledger: TableLedgers, tables: Sequence[FollowedLog]) -> None:
    """Give the tables' checks all that the ledger has for the rows that they have taken."""
    if not tables:
        return
    holds: list[tuple[FollowedLog, HoldsWanted]] = []
    numbers: list[tuple[FollowedLog, NumbersWanted]] = []
    for table, mark in zip(tables, await ledger.marks([t.table_id for t in tables]), strict=True):
        its_holds, its_numbers = table._wanted(mark)
        if its_holds:
            holds.append((table, its_holds))
        if its_numbers:
            numbers.append((table, its_numbers))
    for (table, asked), found in zip(holds, await ledger.holds([w for _, w in holds]), strict=True):
        table._given_hold_seq = max(asked.after_seq, asked.last_seq)
        for hold in found:
            table.check.money.hold(hold)
    while numbers:
        pages, unfinished = await ledger.numbered([w for _, w in numbers]), []
        for (table, wanted), page in zip(numbers, pages, strict=True):
            for transaction in page:
                table.check.money.transaction(transaction, table.seq)
                table._given_number = transaction.ledger_number
            if len(page) == ROWS_PER_READ:
                unfinished.append((table, wanted._replace(after=table._given_number)))
        numbers = unfinished
