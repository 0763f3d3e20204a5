"""Checks the cashier's chain: WIN that came in or went out, with no table's log behind it."""

from collections.abc import Mapping

from riverlog.ledger import FIRST_HASH, Link, link_hash
from riverlog.v1.evidence_pb2 import ChainHead, LedgerLink
from riverlog.verifier.checkpoints import CASHIER, SignedHead, contradiction
from riverlog.verifier.findings import Findings
from riverlog.verifier.money import same_entries

_HOUSES_OWN = {"rake_collection": "collected", "house_funding": "house"}
"""The account of each kind of link that is not a player's."""


def check_collected(collected: int, rake: int, findings: Findings) -> None:
    """Read the rake after the collections: it only grows."""
    if collected > rake:
        reason = f"{collected:,} WIN of rake were collected, but the tables took only {rake:,}"
        findings.add(CASHIER, 0, reason)


class CashierCheck:
    def __init__(
        self, findings: Findings, signed: Mapping[int, list[SignedHead]] | None = None
    ) -> None:
        self.number = 0
        self.collected = 0
        """The rake that these links take out."""
        self._hash = FIRST_HASH
        self._findings = findings
        self._signed = signed or {}

    def start(self, head: ChainHead) -> None:
        self.number, self._hash = head.seq, head.hash

    def take(self, link: LedgerLink) -> None:
        moved = link.transaction
        inside = _HOUSES_OWN.get(moved.kind, "available")
        accounts = [entry for entry in moved.entries if entry.kind == inside]
        player_id, amount = (accounts[0].name, accounts[0].amount) if accounts else ("", 0)
        if inside == "collected":
            self.collected -= amount
            if amount >= 0:
                self._find(link, "has a collection of rake that takes nothing out")
        hashed = Link(
            link.number,
            moved.transaction_id,
            moved.time_ms,
            amount,
            moved.kind,
            player_id,
            moved.actor,
            moved.reference,
            moved.note,
        )
        if link.number != self.number + 1:
            self._find(link, f"jumps here from link {self.number}")
        elif link.number >= 1 << 63 or link_hash(self._hash, hashed) != link.hash:
            self._find(link, f"has a hash that does not follow from transaction {hashed[1]}")
        if not same_entries(moved, [(inside, player_id, amount), ("outside", "", -amount)]):
            self._find(link, f"has transaction {hashed[1]}, which is not with the outside alone")
        if reason := contradiction(self._signed.get(link.number, ()), link.hash):
            self._findings.add(CASHIER, link.number, f"in the cashier's chain, {reason}")
        self.number, self._hash = link.number, link.hash

    def _find(self, link: LedgerLink, reason: str) -> None:
        self._findings.add(CASHIER, link.number, f"the cashier's chain {reason}")
