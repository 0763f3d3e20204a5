"""Adds up the ledger's own escrow, with the prize pools, and finds what will never be paid out."""

from collections import Counter
from typing import Protocol

from riverlog.v1.evidence_pb2 import LedgerAccount, Scope
from riverlog.verifier.findings import GRACE_MS, Findings
from riverlog.verifier.money import HELD_KINDS
from riverlog.verifier.table import NO_TABLE


class Holder(Protocol):
    """A table or a tournament that has been checked."""

    @property
    def table_id(self) -> str: ...

    @property
    def escrow(self) -> int: ...

    @property
    def strands_escrow(self) -> str | None: ...


class EscrowCheck:
    """Takes every table and tournament, and then every account."""

    def __init__(self, scope: Scope, findings: Findings) -> None:
        self._scope = scope
        self._findings = findings
        self._total = 0
        self._tables: dict[str, str | None] = {}
        """Why each table strands its escrow, if it does."""
        self._stranded: Counter[str] = Counter()

    def table(self, table: Holder) -> None:
        self._tables[table.table_id] = table.strands_escrow
        if self._scope.from_ms or self._scope.to_ms:  # A period comes with no accounts.
            self._hold(table.table_id, table.escrow)

    def account(self, account: LedgerAccount) -> None:
        if account.kind not in HELD_KINDS or not account.balance:
            return
        # Accounts are read last, so one may be of a table that opened while the rest was read.
        if account.table_id in self._tables or self._is_old(account):
            self._hold(account.table_id, account.balance)
        else:
            self._total += account.balance

    def finish(self) -> int:
        """All the escrow, stranded or not."""
        for table_id, amount in self._stranded.items():
            why = self._tables.get(table_id, NO_TABLE)
            self._findings.add_always(table_id, 0, f"{amount:,} WIN are stranded in escrow: {why}")
        return self._total

    def _hold(self, table_id: str, amount: int) -> None:
        self._total += amount
        if amount > 0 and self._tables.get(table_id, NO_TABLE):
            self._stranded[table_id] += amount

    def _is_old(self, account: LedgerAccount) -> bool:
        if self._scope.version == 1:
            self._findings.skipped["escrow at a table that may be newer than the evidence"] += 1
            return False
        return account.opened_ms < self._scope.time_ms - GRACE_MS
