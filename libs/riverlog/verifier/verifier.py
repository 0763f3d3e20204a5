"""Takes a stream of evidence, one record at a time, and says what is wrong with it.

The same code checks a live system and a bundle. It holds the open tables or one tournament, and the
auditor's own checkpoints. Of the rest it keeps one signed head and one verdict each, and an
`Exchange` for a tournament's table.
"""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from riverlog.v1.evidence_pb2 import Evidence, Finding, LedgerAccount, Scope, SignedCheckpoint
from riverlog.verifier.cashier import CashierCheck, check_collected
from riverlog.verifier.checkpoints import CASHIER, SignedHead, SignedHeads
from riverlog.verifier.escrow import EscrowCheck
from riverlog.verifier.exchange import Exchange
from riverlog.verifier.findings import MAX_FINDINGS, Findings
from riverlog.verifier.table import TABLE_RECORDS, Replacement
from riverlog.verifier.tables import LocalTableChecks, TableChecks, TableTask, Verdict
from riverlog.verifier.tournament import TOURNAMENT_RECORDS, TournamentCheck

FORMAT_VERSION = 4
"""What this release writes. It reads every version up to this one."""
MAX_OPEN_TABLES = 16
"""Since version 3 tables take turns, so that long ones can be checked side by side."""
MAX_REPLACEMENTS = 100_000

_CASHIERS = "the cashier's chain"


class UnreadableEvidence(Exception):
    """The stream is not whole, or not of a form that this release knows."""


@dataclass(slots=True)
class Report:
    tables: int = 0
    tournaments: int = 0
    hands: int = 0
    events: int = 0
    escrow: int = 0
    """What the ledger holds at the tables and for tournaments: now, or at the end of a period."""
    findings: list[Finding] = field(default_factory=list)
    replacements: list[Replacement] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def _out_of_place(kind: str | None) -> UnreadableEvidence:
    return UnreadableEvidence(f"a record of kind {kind} is out of place")


def check_account(account: LedgerAccount, findings: Findings) -> None:
    name = f"the {account.kind} account {account.name}".rstrip()
    if str(account.balance) != account.entries_sum:
        reason = f"{name} holds {account.balance}, but its entries sum to {account.entries_sum}"
        findings.add(account.table_id, 0, reason)
    elif account.balance < 0 and account.kind not in ("outside", "collected"):
        findings.add(account.table_id, 0, f"{name} is overdrawn")


class Verifier:
    def __init__(
        self,
        scope: Scope,
        kept: Iterable[SignedCheckpoint] = (),
        public_keys: Mapping[str, bytes] | None = None,
        *,
        up_since_ms: int = 0,
        tables: TableChecks | None = None,
    ) -> None:
        """`kept` and `public_keys` are what the auditor holds, apart from the stream.

        Money is late only by the time since `up_since_ms`.
        """
        if not scope.version:
            raise UnreadableEvidence("it does not start with its format's version")
        if scope.version > FORMAT_VERSION:
            raise UnreadableEvidence(
                f"it is of format {scope.version}, which needs a newer release: "
                f"this one reads formats 1 to {FORMAT_VERSION}"
            )
        self._up_since_ms = up_since_ms
        self._scope = scope
        self._period = bool(scope.from_ms or scope.to_ms)
        self._whole = not (scope.table_id or self._period)
        self._as_of_ms = min(scope.time_ms, scope.to_ms or scope.time_ms)
        self._report = Report()
        self._findings = Findings(self._keep)
        self._heads: dict[str, dict[int, list[SignedHead]]] = {CASHIER: {}}
        keys = scope.public_keys if public_keys is None else public_keys
        own = SignedHeads(keys, self._findings, self._heads, latest_only=False)
        for checkpoint in kept:
            own.take(checkpoint)
        if not own.count:
            self._skip("the history against checkpoints kept elsewhere, as none were given")
        # The service signs a head only if it extends the last, so its latest one is enough.
        self._served = SignedHeads(keys, self._findings, self._heads, latest_only=True)
        self._cashier = CashierCheck(self._findings, self._heads[CASHIER])
        self._escrow = EscrowCheck(scope, self._findings)
        self._tables = tables or LocalTableChecks()
        self._open: dict[str, TableTask] = {}
        self._table_id = ""
        """Whose records these are."""
        self._unjudged: deque[TableTask] = deque()
        self._tournament: TournamentCheck | None = None
        self._exchanges: dict[str, Exchange] = {}
        """For the tables that have yet to come."""
        self._rake = 0
        self._ended = False

    def take(self, record: Evidence) -> None:
        kind = record.WhichOneof("kind")
        if self._ended:
            raise UnreadableEvidence("it goes on after its end")
        if self._tournament is not None:
            self._take_for_tournament(self._tournament, kind, record)
        elif self._table_id and kind in TABLE_RECORDS:
            self._tables.take(self._table_id, record)
        elif self._table_id and kind == "table_end":
            self._tables.take(self._table_id, record)
            self._unjudged.append(self._open.pop(self._table_id))
            self._table_id = ""
            self._judge_tables(wait=False)
        elif kind == "table_id" and record.table_id:
            self._turn_to(record.table_id)
        elif self._open:
            raise _out_of_place(kind)
        else:
            # So the findings have one order, however long each table's check takes.
            self._judge_tables(wait=True)
            self._take_other(kind, record)

    def _turn_to(self, table_id: str) -> None:
        if self._open and self._scope.version < 3:
            raise _out_of_place("table_id")
        if table_id not in self._open:
            if len(self._open) == MAX_OPEN_TABLES:
                raise UnreadableEvidence(f"it has more than {MAX_OPEN_TABLES} tables open at once")
            signed, lead_in = self._heads.pop(table_id, {}), self._scope.from_ms > 0
            exchange = self._exchanges.pop(table_id, None)
            task = TableTask(table_id, signed, lead_in, self._up_since_ms, self._as_of_ms, exchange)
            self._open[table_id] = task
            self._tables.begin(task)
        self._table_id = table_id

    def _take_for_tournament(
        self, check: TournamentCheck, kind: str | None, record: Evidence
    ) -> None:
        if kind in TOURNAMENT_RECORDS:
            check.take(record)
        elif kind == "table_end":
            self._tournament = None
            self._end_tournament(check)
        else:
            raise _out_of_place(kind)

    def _end_tournament(self, check: TournamentCheck) -> None:
        check.money.check_overdue(self._as_of_ms)
        signed = self._heads.pop(check.table_id, {})
        self._check_length(check.table_id, signed, check.seq, "the tournament's log")
        self._report.tournaments += 1
        self._report.events += check.events
        self._escrow.table(check)
        for table_id, exchange in check.exchanges.items():
            if table_id in self._exchanges:
                self._findings.add(check.table_id, 0, f"table {table_id} is another tournament's")
            elif self._scope.table_id in ("", table_id, check.table_id):
                self._exchanges[table_id] = exchange

    def _check_absent_tables(self) -> None:
        """One that nobody has heard from may have yet to open."""
        for table_id, exchange in self._exchanges.items():
            if exchange.heard_seq and self._scope.from_ms:
                self._skip("tournaments' tables that may have ended before the period")
            elif exchange.heard_seq:
                self._findings.add(table_id, exchange.heard_seq, exchange.lacking())

    def _take_other(self, kind: str | None, record: Evidence) -> None:
        match kind:
            case "checkpoint":
                self._served.take(record.checkpoint, unbroken=self._whole)
            case "tournament_id" if record.tournament_id and not self._report.tables:
                self._tournament = TournamentCheck(
                    record.tournament_id,
                    self._findings,
                    self._heads.get(record.tournament_id),
                    up_since_ms=self._up_since_ms,
                    to_ms=self._scope.to_ms,
                )
            case "chain_start" if self._period:
                self._cashier.start(record.chain_start)
            case "link":
                self._cashier.take(record.link)
            case "stray":
                stray = record.stray
                reason = f"transaction {stray.transaction_id} belongs to no event and no chain"
                self._findings.add(stray.table_id, 0, reason)
            case "account":
                check_account(record.account, self._findings)
                self._escrow.account(record.account)
                self._rake += record.account.balance if record.account.kind == "rake" else 0
            case "end":
                self._ended = True
            case _:
                raise _out_of_place(kind)

    def finish(self) -> Report:
        if not self._ended:
            raise UnreadableEvidence("it ends too soon")
        self._check_absent_tables()
        self._report.escrow = self._escrow.finish()
        if self._whole:
            check_collected(self._cashier.collected, self._rake, self._findings)
        if not self._scope.table_id:
            self._check_length(CASHIER, self._heads[CASHIER], self._cashier.number, _CASHIERS)
        absent = [t for t in self._heads if t and self._scope.table_id in ("", t)]
        if absent and self._scope.from_ms:
            self._skip("signed tables that are absent, as they may have ended before the period")
        else:
            for table_id in absent:
                self._check_length(table_id, self._heads[table_id], 0)
        if self._scope.table_id:
            self._skip("the cashier's chain and the players' wallets, which belong to no one table")
        elif self._period:
            self._skip("the accounts' balances, which belong to no one period")
        self._report.skipped = [
            check if times == 1 else f"{check} ({times:,} times)"
            for check, times in self._findings.skipped.items()
        ]
        return self._report

    def _judge_tables(self, *, wait: bool) -> None:
        if self._unjudged:
            for verdict in self._tables.verdicts(wait=wait):
                self._end_table(self._unjudged.popleft(), verdict)

    def _end_table(self, task: TableTask, table: Verdict) -> None:
        for finding in table.findings:
            self._keep(finding)
        if table.faults:
            self._findings.counts[table.table_id] += table.faults
        self._findings.skipped.update(table.skipped)
        self._check_length(table.table_id, task.signed, table.seq)
        self._report.tables += 1
        self._report.hands += table.hands
        self._report.events += table.events
        self._escrow.table(table)
        for replacement in table.replacements:
            if len(self._report.replacements) < MAX_REPLACEMENTS:
                self._report.replacements.append(replacement)
            else:
                self._skip(f"listing replaced decks beyond the first {MAX_REPLACEMENTS:,}")

    def _check_length(
        self,
        chain: str,
        signed: Mapping[int, list[SignedHead]],
        length: int,
        what: str = "the table's log",
    ) -> None:
        for seq, heads in sorted(signed.items(), reverse=True):
            if seq <= length:
                return
            if earlier := [head for head in heads if head.time_ms < self._as_of_ms]:
                how = f"ends at {length}" if length else "is gone"
                reason = f"{what} {how}, but checkpoint {earlier[0].checkpoint} signed it at {seq}"
                self._keep(Finding(table_id=chain, seq=length + 1, reason=reason))
                return
            self._skip("signed heads that are newer than the evidence")

    def _keep(self, finding: Finding) -> None:
        if len(self._report.findings) < MAX_FINDINGS:
            self._report.findings.append(finding)
        else:
            self._skip(f"listing findings beyond the first {MAX_FINDINGS:,}")

    def _skip(self, check: str) -> None:
        self._findings.skipped[check] += 1
