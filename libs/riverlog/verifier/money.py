"""Compares one log with the ledger, entry by entry and in both directions.

Each money event says what the ledger must hold, and waits until that record comes. A record that no
event waits for is a finding at once; an event whose record does not come is one after a while.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from riverlog.cardroom.proto_mapping import LEDGER_KINDS
from riverlog.v1.events_pb2 import BuyInRequested, Event
from riverlog.v1.evidence_pb2 import LedgerHold, LedgerTransaction, OpeningBalances
from riverlog.v1.tournament_events_pb2 import TournamentEvent
from riverlog.verifier.findings import GRACE_MS, Findings

MONEY_KINDS = frozenset(
    (*LEDGER_KINDS, "buy_in_requested", "bought_in", "buy_in_refused", "paid_out")
)
"""The events that `MoneyCheck` must be given."""
HELD_KINDS = ("escrow", "prize_pool")
"""The accounts that a table or a tournament must empty before it ends."""

AnyEvent = Event | TournamentEvent
Entries = list[tuple[str, str, int]]
"""The kind and name of an account, and the amount."""


def same_entries(transaction: LedgerTransaction, expected: Iterable[tuple[str, str, int]]) -> bool:
    return _same(_entries_of(transaction), expected)


def _entries_of(transaction: LedgerTransaction) -> Entries:
    return [(entry.kind, entry.name, entry.amount) for entry in transaction.entries]


def _same(found: Entries, expected: Iterable[tuple[str, str, int]]) -> bool:
    return sorted([e for e in found if e[2]]) == sorted([e for e in expected if e[2]])


@dataclass(slots=True)
class _Awaited:
    seq: int
    time_ms: int
    kind: str
    entries: Entries
    in_log: bool | None = None
    """For a hold, whether the log says that it was granted."""
    in_ledger: bool | None = None
    overdue: bool = False

    @property
    def what(self) -> str:
        return self.kind.replace("_", "-")


class LedgerCheck:
    """A subclass reads the events, and says what each of them expects."""

    def __init__(self, table_id: str, findings: Findings, *, up_since_ms: int = 0) -> None:
        """Money is late only by the time since `up_since_ms`, before which nothing moved it."""
        self.escrow = 0
        """What the ledger's records so far leave in the accounts of `HELD_KINDS`."""
        self.logged_number = 0
        """The highest ledger number that the log has given."""
        self._up_since_ms = up_since_ms
        self._table_id = table_id
        self._findings = findings
        self._numbered: dict[int, _Awaited] = {}
        self._holds: dict[str, _Awaited] = {}
        self._known_paid = 0
        self._lost_seq = 0
        self._lost_number: int | None = 0
        """Where the lost events' ledger numbers end. None until a later event shows it."""

    @property
    def on_its_way(self) -> bool:
        """Whether the log or the ledger has yet to catch up with the other, and still may."""
        return any(not a.overdue for a in (*self._numbered.values(), *self._holds.values()))

    @property
    def unanswered_holds(self) -> list[int]:
        """The sequence numbers of the buy-ins whose record in the ledger has not been given."""
        return [awaited.seq for awaited in self._holds.values() if awaited.in_ledger is None]

    def lose(self, last_seq: int) -> None:
        """The events up to here cannot be read, so nothing is known of their part of the ledger."""
        self._findings.skipped["the ledger against events that cannot be read"] += 1
        self._lost_seq, self._lost_number = last_seq, None
        self._holds.clear()

    def transaction(self, transaction: LedgerTransaction, last_seq: int) -> None:
        entries = self._count(transaction)
        awaited = self._numbered.pop(transaction.ledger_number, None)
        if awaited is not None:
            self._known_paid = max(self._known_paid, transaction.ledger_number)
            self._compare(awaited, transaction, entries)
        elif (
            self._lost_number is not None and not 0 < transaction.ledger_number <= self._lost_number
        ):
            self._unexplained(transaction, last_seq)

    def hold(self, hold: LedgerHold) -> None:
        entries = self._count(hold.transaction)
        awaited, held = self._holds.get(hold.hold_id), hold.HasField("transaction")
        if awaited is None or awaited.in_ledger is not None:
            if held and not 0 < hold.seq <= self._lost_seq:
                self._unexplained(hold.transaction, hold.seq)
            return
        awaited.in_ledger = held
        if held:
            self._compare(awaited, hold.transaction, entries)
        self._settle_hold(hold.hold_id, awaited)

    def check_overdue(self, now_ms: int) -> None:
        """Judge what is still awaited, once the ledger's records so far have all been given."""
        for number, awaited in list(self._numbered.items()):
            if number <= self._known_paid:
                self._find(self._numbered.pop(number), f"the ledger lacks this {awaited.kind}")
            else:
                self._find_if_late(
                    awaited, now_ms, f"this {awaited.kind} has not reached the ledger"
                )
        for hold_id, awaited in list(self._holds.items()):
            if awaited.in_log is not None:
                reason = f"the ledger lacks its answer to this {awaited.what}"
                self._find(self._holds.pop(hold_id), reason)
            else:
                self._find_if_late(awaited, now_ms, f"this {awaited.what} has not been answered")

    def _count(self, transaction: LedgerTransaction) -> Entries:
        entries = _entries_of(transaction)
        self.escrow += sum([amount for kind, _, amount in entries if kind in HELD_KINDS])
        return entries

    def _expect_hold(self, event: AnyEvent, hold_id: str, kind: str, entries: Entries) -> None:
        self._holds[hold_id] = _Awaited(event.seq, event.time_ms, kind, entries)

    def _expect(self, event: AnyEvent, number: int, kind: str, entries: Entries) -> None:
        self._note_number(number)
        self._numbered[number] = _Awaited(event.seq, event.time_ms, kind, entries)

    def _note_number(self, number: int) -> None:
        self.logged_number = max(self.logged_number, number)
        if self._lost_number is None:
            self._lost_number = number - 1

    def _answer_in_log(self, hold_id: str, held: bool) -> bool:
        awaited = self._holds.get(hold_id)
        if awaited is not None:
            awaited.in_log = held
            self._settle_hold(hold_id, awaited)
        return awaited is not None

    def _settle_hold(self, hold_id: str, awaited: _Awaited) -> None:
        if awaited.in_log is not None and awaited.in_ledger is not None:
            del self._holds[hold_id]
            if awaited.in_log != awaited.in_ledger:
                self._find(
                    awaited,
                    f"the log and the ledger disagree on whether this {awaited.what} was held",
                )

    def _compare(self, awaited: _Awaited, transaction: LedgerTransaction, entries: Entries) -> None:
        if transaction.kind != awaited.kind or not _same(entries, awaited.entries):
            reason = f"transaction {transaction.transaction_id} differs from this {awaited.kind}"
            self._find(awaited, reason)

    def _unexplained(self, transaction: LedgerTransaction, seq: int) -> None:
        reason = f"transaction {transaction.transaction_id} is in the ledger but not in the log"
        self._findings.add(self._table_id, seq, reason)

    def _find_if_late(self, awaited: _Awaited, now_ms: int, reason: str) -> None:
        if now_ms - max(awaited.time_ms, self._up_since_ms) > GRACE_MS and not awaited.overdue:
            awaited.overdue = True
            self._find(awaited, f"{reason} within {GRACE_MS // 1000} seconds")

    def _find(self, awaited: _Awaited, reason: str) -> None:
        self._findings.add(self._table_id, awaited.seq, reason)


class MoneyCheck(LedgerCheck):
    """For a table."""

    def __init__(
        self, table_id: str, findings: Findings, *, lead_in: bool = False, up_since_ms: int = 0
    ) -> None:
        """With `lead_in`, events are compared only in sum, until `open` ends it."""
        super().__init__(table_id, findings, up_since_ms=up_since_ms)
        self._lead_in = lead_in
        self._escrow_before: Counter[str] = Counter()
        self._asked_before: dict[str, BuyInRequested] = {}
        """Buy-ins from before the period that the log has not answered."""
        self._opening: tuple[int, OpeningBalances] | None = None
        self._lost_before = False

    @property
    def on_its_way(self) -> bool:
        incomplete = self._opening is not None and not self._opening[1].complete
        return incomplete or super().on_its_way

    def open(self, seq: int, balances: OpeningBalances) -> None:
        self._lead_in, self._opening = False, (seq, balances)
        self.escrow = sum(balances.escrow.values())

    def lose(self, last_seq: int) -> None:
        super().lose(last_seq)
        self._lost_before |= self._lead_in

    def event(self, event: Event) -> None:
        match event.WhichOneof("kind"):
            case "buy_in_requested" if self._lead_in:
                self._asked_before[event.buy_in_requested.hold_id] = event.buy_in_requested
            case "buy_in_requested":
                asked = event.buy_in_requested
                entries = _move(asked.player_id, asked.sitting_id, asked.amount)
                self._expect_hold(event, asked.hold_id, "buy_in", entries)
            case "bought_in":
                bought = event.bought_in
                if not self._answer_in_log(bought.hold_id, True):
                    self._escrow_before[bought.sitting_id] += bought.amount
            case "buy_in_refused":
                self._answer_in_log(event.buy_in_refused.hold_id, False)
            case "hand_settled" if event.hand_settled.ledger_number:  # A tournament's has none.
                settled = event.hand_settled
                entries = [("escrow", net.sitting_id, net.net) for net in settled.nets]
                entries.append(("rake", self._table_id, settled.rake))
                self._expect(event, settled.ledger_number, "settlement", entries)
            case "cashed_out" if event.cashed_out.ledger_number:
                out = event.cashed_out
                entries = _move(out.player_id, out.sitting_id, -out.amount)
                self._expect(event, out.ledger_number, "cash_out", entries)
            case "buy_in_returned":
                back = event.buy_in_returned
                entries = _move(back.player_id, back.sitting_id, -back.amount)
                self._expect(event, back.ledger_number, "buy_in_return", entries)
            case "paid_out":
                self._known_paid = max(self._known_paid, event.paid_out.ledger_number)

    def check_opening(self) -> None:
        """Last of all, since a buy-in from before the period may be answered within it."""
        if self._opening is None or self._lost_before:
            return
        seq, balances = self._opening
        if not balances.complete:
            self._findings.skipped["opening balances that the wallet has not reached yet"] += 1
            return
        logged = self._escrow_before.copy()
        for asked in self._asked_before.values():
            # The wallet may have held it, though its answer is not in the log by the period's end.
            if balances.escrow.get(asked.sitting_id) == logged[asked.sitting_id] + asked.amount:
                logged[asked.sitting_id] += asked.amount
        if dict(balances.escrow) != {sitting: n for sitting, n in logged.items() if n}:
            self._findings.add(self._table_id, seq, "the opening balances differ from the log's")

    def _expect(self, event: AnyEvent, number: int, kind: str, entries: Entries) -> None:
        if not self._lead_in:
            super()._expect(event, number, kind, entries)
            return
        self._note_number(number)
        for account, name, amount in entries:
            if account == "escrow":
                self._escrow_before[name] += amount

    def _answer_in_log(self, hold_id: str, held: bool) -> bool:
        self._asked_before.pop(hold_id, None)
        return super()._answer_in_log(hold_id, held)


def _move(player_id: str, sitting_id: str, into_escrow: int) -> Entries:
    return [("available", player_id, -into_escrow), ("escrow", sitting_id, into_escrow)]
