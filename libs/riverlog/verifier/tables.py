"""The tables that a stream of evidence has open. No table's check needs another's, so they can be
shared among processes: all that goes in and comes out here can be pickled."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from riverlog.v1.evidence_pb2 import Evidence, Finding
from riverlog.verifier.checkpoints import SignedHead
from riverlog.verifier.exchange import Exchange
from riverlog.verifier.findings import MAX_FINDINGS, Findings
from riverlog.verifier.table import Replacement, TableCheck


class TableTask(NamedTuple):
    table_id: str
    signed: Mapping[int, list[SignedHead]]
    lead_in: bool
    up_since_ms: int
    as_of_ms: int
    exchange: Exchange | None = None
    """What a tournament's log has for the table."""


class Verdict(NamedTuple):
    table_id: str
    seq: int
    hands: int
    events: int
    escrow: int
    strands_escrow: str | None
    replacements: list[Replacement]
    findings: list[Finding]
    faults: int
    """Those that count towards the table's limit on findings."""
    skipped: Counter[str]


class TableChecks(Protocol):
    def begin(self, task: TableTask) -> None: ...

    def take(self, table_id: str, record: Evidence) -> None:
        """One of the table's records, of which `table_end` is the last."""

    def verdicts(self, *, wait: bool) -> list[Verdict]:
        """Those not given yet, in the order in which the tables ended. With `wait`, all of them."""


class _OpenTable:
    def __init__(self, task: TableTask) -> None:
        self._as_of_ms = task.as_of_ms
        self._found: list[Finding] = []
        self._findings = Findings(self._keep)
        self.check = TableCheck(
            task.table_id,
            self._findings,
            task.signed,
            lead_in=task.lead_in,
            up_since_ms=task.up_since_ms,
        )
        self.check.compare_with(task.exchange, task.as_of_ms)

    def finish(self) -> Verdict:
        check = self.check
        check.finish(self._as_of_ms)
        return Verdict(
            check.table_id,
            check.seq,
            check.hands,
            check.events,
            check.escrow,
            check.strands_escrow,
            check.replacements,
            self._found,
            self._findings.counts[check.table_id],
            self._findings.skipped,
        )

    def _keep(self, finding: Finding) -> None:
        if len(self._found) <= MAX_FINDINGS:  # One too many, so that the report says so.
            self._found.append(finding)


class LocalTableChecks:
    """Checks each record as it is given."""

    def __init__(self) -> None:
        self._open: dict[str, _OpenTable] = {}
        self._verdicts: list[Verdict] = []

    def begin(self, task: TableTask) -> None:
        self._open[task.table_id] = _OpenTable(task)

    def take(self, table_id: str, record: Evidence) -> None:
        if record.HasField("table_end"):
            self._verdicts.append(self._open.pop(table_id).finish())
        else:
            self._open[table_id].check.take(record)

    def verdicts(self, *, wait: bool) -> list[Verdict]:
        verdicts, self._verdicts = self._verdicts, []
        return verdicts
