"""Checks one table: its hash chain here, then the rules and the money."""

from collections.abc import Mapping
from hashlib import sha256
from typing import NamedTuple

from google.protobuf.message import DecodeError

from riverlog.cardroom.proto_mapping import recovery_of
from riverlog.log import FIRST_HASH
from riverlog.v1.events_pb2 import Event
from riverlog.v1.evidence_pb2 import Evidence, LoggedEvent
from riverlog.v1.game_pb2 import Recovery
from riverlog.verifier.checkpoints import SignedHead, contradiction
from riverlog.verifier.findings import Findings
from riverlog.verifier.money import MoneyCheck
from riverlog.verifier.rules import RulesCheck

NO_TABLE = "the log does not have the table"


class Replacement(NamedTuple):
    """A deck that was thrown away. That is no fault, but a house that can draw again can choose."""

    table_id: str
    recovery: Recovery
    voided_hand_id: str
    """Of the hand that was in play, if one was."""


class TableCheck:
    def __init__(
        self,
        table_id: str,
        findings: Findings,
        signed: Mapping[int, list[SignedHead]] | None = None,
        *,
        lead_in: bool = False,
        up_since_ms: int = 0,
    ) -> None:
        self.table_id = table_id
        self.seq = self.events = self.hands = 0
        self.money = MoneyCheck(table_id, findings, lead_in=lead_in, up_since_ms=up_since_ms)
        self.replacements: list[Replacement] = []
        self._rules = RulesCheck(table_id, findings)
        self._findings = findings
        self._signed = signed or {}
        self._hash = FIRST_HASH
        self._lead_in = lead_in
        self._chain_broken = self._closed = False
        self._just_voided = ""

    @property
    def strands_escrow(self) -> str | None:
        """Why WIN in escrow here will never be paid out, if that is so."""
        if not self.events:
            return NO_TABLE
        if self._chain_broken or self._rules.broken:
            return "the table's log is broken"
        return "the table has closed" if self._closed and not self.money.on_its_way else None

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
            self._chain_broken = True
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
        elif kind == "deck_replaced" and not self._lead_in:
            self._list_replacement(event)
        self._closed |= kind == "table_closed"
        self._just_voided = event.hand_voided.hand_id if event.hand_voided.doubt else ""
        self._rules.check(event, row.secret)
        self.money.event(event)

    def _list_replacement(self, event: Event) -> None:
        try:
            recovery = recovery_of(event)
        except ValueError:
            return  # No hand has such a number, and the rules say so.
        self.replacements.append(Replacement(self.table_id, recovery, self._just_voided))

    def _find(self, seq: int, reason: str) -> None:
        self._findings.add(self.table_id, seq, reason)
