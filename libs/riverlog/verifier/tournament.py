"""Checks one tournament: its rows, its rules, its chips and its money.

What it told its tables and heard from them is left in `exchanges`, for the tables' own checks.
"""

from collections.abc import Iterable, Mapping

from google.protobuf.message import DecodeError

from riverlog.log import BrokenLog
from riverlog.tournament.rerun import Rerun
from riverlog.v1.evidence_pb2 import Evidence
from riverlog.v1.tournament_events_pb2 import Directed, Heard, TournamentEvent
from riverlog.verifier.chain import ChainCheck, Row, rows_of
from riverlog.verifier.checkpoints import SignedHead
from riverlog.verifier.chips import ChipCheck
from riverlog.verifier.exchange import Exchange
from riverlog.verifier.findings import Findings
from riverlog.verifier.pool import PoolCheck
from riverlog.verifier.rules import NO_SENSE

TOURNAMENT_RECORDS = frozenset(("rows", "hold", "transaction"))
"""The kinds of evidence that come between a tournament's start and its end."""


class TournamentCheck(ChainCheck):
    def __init__(
        self,
        tournament_id: str,
        findings: Findings,
        signed: Mapping[int, list[SignedHead]] | None = None,
        *,
        up_since_ms: int = 0,
        to_ms: int = 0,
    ) -> None:
        """With `to_ms`, the tables' logs are going to end before that time."""
        super().__init__(tournament_id, findings, signed)
        self.money = PoolCheck(tournament_id, findings, up_since_ms=up_since_ms)
        self.exchanges: dict[str, Exchange] = {}
        """By table."""
        self._to_ms = to_ms
        self._rules: Rerun | None = Rerun(tournament_id)
        """None after an event that cannot be applied."""
        self._chips: ChipCheck | None = None
        self._ended = False

    @property
    def escrow(self) -> int:
        """With the prize pool."""
        return self.money.escrow

    @property
    def strands_escrow(self) -> str | None:
        """Why WIN in escrow or in the prize pool will never be paid out, if that is so."""
        if self._chain_broken or self._rules is None or not self.events:
            return "the tournament's log is broken"
        return "the tournament has ended" if self._ended and not self.money.on_its_way else None

    def take(self, record: Evidence) -> None:
        """Take one of the `TOURNAMENT_RECORDS`."""
        match record.WhichOneof("kind"):
            case "rows":
                self.take_rows(rows_of(self.table_id, record.rows))
            case "hold":
                self.money.hold(record.hold)
            case "transaction":
                self.money.transaction(record.transaction, self.seq)

    def take_rows(self, rows: Iterable[Row]) -> None:
        for row in rows:
            payloads = self._open_row(row)
            for seq, payload in enumerate(payloads, row.seq - len(payloads) + 1):
                self._take_payload(seq, row.time_ms, payload)

    def _give_up(self) -> None:
        if self._rules is not None:
            check = "the rules, in a tournament whose log cannot be replayed further"
            self._findings.skipped[check] += 1
        self._rules = None

    def _take_payload(self, seq: int, time_ms: int, payload: bytes) -> None:
        try:
            event = TournamentEvent.FromString(payload)
        except DecodeError:
            self._find(seq, "the payload is not an event")
            self._give_up()
            return
        if (event.tournament_id, event.seq, event.time_ms) != (self.table_id, seq, time_ms):
            self._find(seq, "the event belongs in another place")
            self._give_up()
            return
        self._check_rules(event)
        if fault := self._note(event):
            self._find(seq, fault)
        self.money.event(event)

    def _check_rules(self, event: TournamentEvent) -> None:
        try:
            if self._rules is not None and (fault := self._rules.take(event)):
                self._find(event.seq, fault)
        except BrokenLog as error:
            self._find(event.seq, str(error))
            self._give_up()
        except NO_SENSE as error:
            self._find(event.seq, f"the rules cannot follow: {error!r}")
            self._give_up()

    def _note(self, event: TournamentEvent) -> str | None:
        """Returns what is wrong with the chips, if anything is."""
        match event.WhichOneof("kind"):
            case "announced":
                self._chips = ChipCheck(event.announced.plan.starting_stack)
            case "hold_answered" if self._chips and event.hold_answered.held:
                self._chips.paid_for(event.hold_answered.hold_id)
            case "directed":
                return self._direct(event.directed)
            case "heard":
                return self._hear(event.heard)
            case "ended":
                self._ended = True
        return None

    def _direct(self, directed: Directed) -> str | None:
        table_id, chips = directed.table_id, self._chips
        self._exchange(table_id).direct(directed.directive)
        faults = [chips.seat(table_id, each) for each in directed.directive.seat.entrants if chips]
        return next(filter(None, faults), None)

    def _hear(self, heard: Heard) -> str | None:
        # The table's clock may be ahead of the tournament's.
        if not 0 < self._to_ms <= heard.time_ms:
            self._exchange(heard.table_id).hear(heard)
        return self._chips.report(heard.table_id, heard.report) if self._chips else None

    def _exchange(self, table_id: str) -> Exchange:
        if table_id not in self.exchanges:
            self.exchanges[table_id] = Exchange(self.table_id)
        return self.exchanges[table_id]
