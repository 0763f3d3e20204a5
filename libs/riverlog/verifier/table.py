"""Checks one table: its rows here, then the rules, the money and its exchange with a tournament."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from google.protobuf.message import DecodeError

from riverlog.cardroom.proto_mapping import recovery_of
from riverlog.log import SEARCHED_KINDS
from riverlog.v1.events_pb2 import Event
from riverlog.v1.evidence_pb2 import Evidence, HandSecret, LoggedEvent, LoggedRows
from riverlog.v1.game_pb2 import Recovery
from riverlog.verifier.chain import ChainCheck, GivenRow, Row, rows_of
from riverlog.verifier.checkpoints import SignedHead
from riverlog.verifier.exchange import EXCHANGE_KINDS, Exchange, ExchangeCheck
from riverlog.verifier.findings import Findings
from riverlog.verifier.money import MONEY_KINDS, MoneyCheck
from riverlog.verifier.rules import RulesCheck

NO_TABLE = "the log does not have the table"
TABLE_RECORDS = frozenset(("rows", "event", "lost", "opening_balances", "hold", "transaction"))
"""The kinds of evidence that come between a table's start and its end."""

PLAY_KINDS = frozenset(("player_acted", "board_dealt"))

_NOTED_KINDS = (
    MONEY_KINDS | EXCHANGE_KINDS | {"hand_started", "hand_voided", "deck_replaced", "table_closed"}
)
_WRONG_COLUMNS = "the row's type, hand or time is not its event's"

SecretOf = Callable[[Event | None, Event], HandSecret | None]
"""Gives a hand's secret, for the event that started it, if any did, and the one that settles it."""


class SettledHand(NamedTuple):
    started: Event
    settled: Event
    play: list[Event]
    """Its `player_acted` and `board_dealt` events."""


class Replacement(NamedTuple):
    """A deck that was thrown away. That is no fault, but a house that can draw again can choose."""

    table_id: str
    recovery: Recovery
    voided_hand_id: str
    """Of the hand that was in play, if one was."""


class TableCheck(ChainCheck):
    def __init__(
        self,
        table_id: str,
        findings: Findings,
        signed: Mapping[int, list[SignedHead]] | None = None,
        *,
        lead_in: bool = False,
        up_since_ms: int = 0,
    ) -> None:
        super().__init__(table_id, findings, signed)
        self.hands = 0
        self.tournament_id: str | None = None
        """The tournament that the table says it belongs to."""
        self._exchange: ExchangeCheck | None = None
        self._as_of_ms = 0
        self.money = MoneyCheck(table_id, findings, lead_in=lead_in, up_since_ms=up_since_ms)
        self.replacements: list[Replacement] = []
        self._rules = RulesCheck(table_id, findings)
        self._lead_in = lead_in
        self._closed = False
        self._started: Event | None = None
        self._play: list[Event] = []
        self._settled: list[SettledHand] = []
        self._voided = (0, "")
        """The last event that voided a hand in doubt, and that hand."""

    @property
    def escrow(self) -> int:
        return self.money.escrow

    @property
    def strands_escrow(self) -> str | None:
        """Why WIN in escrow here will never be paid out, if that is so."""
        if not (self.events or self._chain_broken or self._lost_some):
            return NO_TABLE
        # A table loads without what has gone to the archive, though the rules here cannot.
        if self._chain_broken or (self._rules.broken and not self._lost_some):
            return "the table's log is broken"
        return "the table has closed" if self._closed and not self.money.on_its_way else None

    def compare_with(self, exchange: Exchange | None, as_of_ms: int) -> None:
        """Before the first row: what a tournament's log has for this table, if any has anything."""
        self._exchange = ExchangeCheck(self.table_id, self._findings, exchange)
        self._as_of_ms = as_of_ms

    def finish(self, as_of_ms: int) -> None:
        """After the last of the `TABLE_RECORDS`."""
        self.money.check_overdue(as_of_ms)
        self.money.check_opening()
        if self._exchange is not None:
            self._exchange.check_heard()

    def take(self, record: Evidence) -> None:
        """Take one of the `TABLE_RECORDS`."""
        match record.WhichOneof("kind"):
            case "transaction":
                self.money.transaction(record.transaction, self.seq)
            case "rows":
                self._given_rows(record.rows)
            case "event":
                self._given_event(record.event)
            case "hold":
                self.money.hold(record.hold)
            case "opening_balances":
                self._lead_in = False
                self.money.open(self.seq + 1, record.opening_balances)
            case "lost":
                self.skip(record.lost.last_seq, record.lost.reason)

    def take_rows(self, rows: Iterable[Row], secret_of: SecretOf) -> list[SettledHand]:
        """Check the log's next rows, and return the hands that they settle."""
        for row in rows:
            self._row(row, secret_of)
        settled, self._settled = self._settled, []
        return settled

    def skip(self, last_seq: int, reason: str) -> None:
        self._chain_broken |= self._rules.broken and not self._lost_some
        super().skip(last_seq, reason)
        self._started = None
        self.money.lose(last_seq)

    def _give_up(self) -> None:
        self._rules.give_up()
        if self._exchange is not None:
            self._exchange.give_up()

    def _given_rows(self, given: LoggedRows) -> None:
        rows, secrets = rows_of(self.table_id, given), {each.hand: each for each in given.secrets}
        self.take_rows(rows, lambda _, settled: secrets.get(settled.hand))

    def _given_event(self, row: LoggedEvent) -> None:
        columns = row.seq, None, row.hand, row.type, row.time_ms, row.payload, row.hash
        self.take_rows(
            [GivenRow(self.table_id, *columns)],
            lambda *_: HandSecret(secret=row.secret, missing_key_id=row.missing_key_id),
        )

    def _row(self, row: Row, secret_of: SecretOf) -> None:
        payloads = self._open_row(row)
        table_id, time_ms, check_rules = self.table_id, row.time_ms, self._rules.check_next
        packed, named, in_place = row.event_count is not None, [], True
        for seq, payload in enumerate(payloads, row.seq - len(payloads) + 1):
            try:
                event = Event.FromString(payload)
            except DecodeError:
                self._find(seq, "the payload is not an event")
                self._give_up()
                in_place = False
                continue
            kind = event.WhichOneof("kind") or ""
            if kind in SEARCHED_KINDS or not packed:
                named.append(kind)
            if event.seq != seq or event.table_id != table_id:
                self._find(seq, "the event belongs in another place")
                self._give_up()
                in_place = False
            elif event.time_ms != time_ms or (
                seq == row.seq
                and in_place
                and (event.hand != row.section or " ".join(named) != row.types)
            ):
                self._find(seq, _WRONG_COLUMNS)
            if kind not in _NOTED_KINDS:
                if kind in PLAY_KINDS:
                    self._play.append(event)
                check_rules(event, kind, None)
                continue
            check_rules(event, kind, self._note(event, kind, secret_of))
            if kind in MONEY_KINDS:
                self.money.event(event)

    def _note(self, event: Event, kind: str, secret_of: SecretOf) -> bytes | None:
        """Returns the secret, for an event that settles a hand."""
        if kind == "hand_started":
            self._started, self._play = event, []
        elif kind == "hand_settled" and not self._lead_in:
            return self._settle(event, secret_of)
        elif kind == "hand_voided" and event.hand_voided.doubt:
            self._voided = (event.seq, event.hand_voided.hand_id)
        elif kind == "deck_replaced" and not self._lead_in:
            self._list_replacement(event)
        elif kind == "table_closed":
            self._closed = True
        elif kind in EXCHANGE_KINDS:
            if event.obeyed.HasField("open"):
                self.tournament_id = event.obeyed.open.settings.tournament.tournament_id
            if self._exchange is not None:
                self._exchange.take(event, self._as_of_ms)
        return None

    def _settle(self, event: Event, secret_of: SecretOf) -> bytes:
        self.hands += 1
        started = self._started if self._started and self._started.hand == event.hand else None
        if started is not None:
            self._settled.append(SettledHand(started, event, self._play))
        elif self._lost_some and self._started is None:
            return b""  # Its sealed secret is among the lost events.
        given = secret_of(started, event) or HandSecret()
        if given.missing_key_id:
            self._findings.skipped[f"cards, for want of deck key {given.missing_key_id!r}"] += 1
        elif not given.secret:
            self._find(event.seq, "the hand's sealed secret does not open")
        return given.secret

    def _list_replacement(self, event: Event) -> None:
        try:
            recovery = recovery_of(event)
        except ValueError:
            return  # No hand has such a number, and the rules say so.
        seq, hand_id = self._voided
        voided = hand_id if seq == event.seq - 1 else ""
        self.replacements.append(Replacement(self.table_id, recovery, voided))
