"""Where the checks put what they find."""

from collections import Counter
from collections.abc import Callable

from riverlog.v1.evidence_pb2 import Finding

MAX_FINDINGS = 10_000
"""In one report."""
MAX_FINDINGS_PER_TABLE = 20
GRACE_MS = 60_000
"""How long money may be on its way between the log and the ledger."""


class Findings:
    """One fault can spoil all that follows it, so each table gets only so many findings."""

    def __init__(self, keep: Callable[[Finding], None]) -> None:
        self.skipped: Counter[str] = Counter()
        """The checks that could not be made, and how often."""
        self.counts: Counter[str] = Counter()
        """By table, those that were left out included."""
        self._keep = keep

    def add_always(self, table_id: str, seq: int, reason: str) -> None:
        """For the one finding about a table that must not be left out."""
        self._keep(Finding(table_id=table_id, seq=seq, reason=reason))

    def add(self, table_id: str, seq: int, reason: str) -> None:
        self.counts[table_id] += 1
        if self.counts[table_id] == MAX_FINDINGS_PER_TABLE + 1:
            reason = f"there are more than {MAX_FINDINGS_PER_TABLE} findings; the rest are left out"
        if self.counts[table_id] <= MAX_FINDINGS_PER_TABLE + 1:
            self._keep(Finding(table_id=table_id, seq=seq, reason=reason))
