"""Checks one table: its hash chain here, then the rules and the money."""

from collections.abc import Mapping
from hashlib import sha256

from google.protobuf.message import DecodeError

from riverlog.log import FIRST_HASH
from riverlog.v1.events_pb2 import Event
from riverlog.v1.evidence_pb2 import Evidence, LoggedEvent
from riverlog.verifier.checkpoints import SignedHead, contradiction
from riverlog.verifier.findings import Findings
from riverlog.verifier.money import MoneyCheck
from riverlog.verifier.rules import RulesCheck


class TableCheck:
    def __init__(
        self,
        table_id: str,
        findings: Findings,
        signed: Mapping[int, list[SignedHead]] | None = None,
        *,
        lead_in: bool = False,
    ) -> None:
        self.table_id = table_id
        self.seq = self.events = self.hands = 0
        self.money = MoneyCheck(table_id, findings, lead_in=lead_in)
        self._rules = RulesCheck(table_id, findings)
        self._findings = findings
        self._signed = signed or {}
        self._hash = FIRST_HASH
        self._lead_in = lead_in

    def take(self, record: Evidence) -> None:
        """Take one of the records between a table's start and its end."""
        match record.WhichOneof("kind"):
            case "event":
                self._event(record.event)
            case "opening_balances":
                self._lead_in = False
                self.money.open(self.seq + 1, record.opening_balances)
            case "hold":
                self.money.hold(record.hold)
            case "transaction":
                self.money.transaction(record.transaction, self.seq)

    def _event(self, row: LoggedEvent) -> None:
        seq, payload, digest = row.seq, row.payload, row.hash
        if seq != self.seq + 1:
            self._find(self.seq + 1, f"the log jumps from event {self.seq} to event {seq}")
            self._rules.give_up()
        elif sha256(self._hash + payload).digest() != digest:
            self._find(seq, "the hash does not follow from the event and the hash before it")
        if reason := contradiction(self._signed.get(seq, ()), digest):
            self._find(seq, reason)
        self.seq, self._hash = seq, digest
        self.events += 1
        try:
            event = Event.FromString(payload)
        except DecodeError:
            self._find(seq, "the payload is not an event")
            self._rules.give_up()
            return
        kind = event.WhichOneof("kind")
        if (event.table_id, event.seq) != (self.table_id, seq):
            self._find(seq, "the event belongs in another place")
            self._rules.give_up()
        elif (kind, event.hand, event.time_ms) != (row.type, row.hand, row.time_ms):
            self._find(seq, "the row's type, hand or time is not its event's")
        if kind == "hand_settled" and not self._lead_in:
            self.hands += 1
            if row.missing_key_id:
                self._findings.skipped[f"cards, for want of deck key {row.missing_key_id!r}"] += 1
            elif not row.secret:
                self._find(seq, "the hand's sealed secret does not open")
        self._rules.check(event, row.secret)
        self.money.event(event)

    def _find(self, seq: int, reason: str) -> None:
        self._findings.add(self.table_id, seq, reason)
