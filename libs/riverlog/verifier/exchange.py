"""Compares what a tournament and one of its tables say that they told each other.

Each side folds the directives, and the reports, into running hashes. The tournament's log is read
first, and leaves a small `Exchange` for each table. The table's log is read later, so it must have
every report that was heard, and may lack the newest directives.
"""

from dataclasses import dataclass, field

from riverlog.log import link
from riverlog.v1.events_pb2 import Directive, Event, TableReport
from riverlog.v1.tournament_events_pb2 import Heard
from riverlog.verifier.findings import GRACE_MS, Findings

EXCHANGE_KINDS = frozenset(("obeyed", "reported"))
"""The events that `ExchangeCheck` must be given."""
NO_TOURNAMENT = "no tournament's log opens this table"


def _with_directive(digest: bytes, directive: Directive) -> bytes:
    return link(digest, directive.SerializeToString(deterministic=True))


def _with_report(digest: bytes, seq: int, time_ms: int, report: TableReport) -> bytes:
    return link(digest, b"%d %d " % (seq, time_ms) + report.SerializeToString(deterministic=True))


@dataclass(slots=True)
class Exchange:
    """The tournament's side."""

    tournament_id: str
    heard_seq: int = 0
    """The last report that was heard, by its place in the table's log."""
    heard: bytes = b""
    confirmed: int = 0
    """How many directives that report says were obeyed."""
    directed: list[bytes] = field(default_factory=lambda: [b""])
    """The hash of those directives, and then the hash with each later one."""

    def direct(self, directive: Directive) -> None:
        self.directed.append(_with_directive(self.directed[-1], directive))

    def hear(self, heard: Heard) -> None:
        self.heard_seq = heard.seq
        self.heard = _with_report(self.heard, heard.seq, heard.time_ms, heard.report)
        if 0 < (more := heard.report.obeyed - self.confirmed) < len(self.directed):
            del self.directed[:more]
            self.confirmed += more

    def lacking(self) -> str:
        return f"tournament {self.tournament_id} heard a report that is not in the table's log"


class ExchangeCheck:
    """The table's side. One difference spoils every later hash, so it ends with its first."""

    def __init__(self, table_id: str, findings: Findings, exchange: Exchange | None) -> None:
        self.over = False
        self._table_id = table_id
        self._findings = findings
        self._exchange = exchange
        self._directives = self._compared_seq = 0
        self._obeyed = self._reported = b""

    def take(self, event: Event, as_of_ms: int) -> None:
        """`as_of_ms` is a time before the tournament's log was read."""
        if self.over:
            return
        if event.HasField("obeyed"):
            self._obey(event, as_of_ms)
        elif (exchange := self._exchange) is not None:
            self._reported = _with_report(self._reported, event.seq, event.time_ms, event.reported)
            if event.seq == exchange.heard_seq:
                self._compared_seq = event.seq
                if self._reported != exchange.heard:
                    whose = f"tournament {exchange.tournament_id}"
                    self._find(
                        event.seq, f"the reports up to here are not those that {whose} heard"
                    )

    def check_heard(self) -> None:
        """Once the table's log has been given as far as it was heard, or to its end."""
        exchange = self._exchange
        if not self.over and exchange is not None and exchange.heard_seq != self._compared_seq:
            self._find(exchange.heard_seq, exchange.lacking())

    def give_up(self) -> None:
        if not self.over and self._exchange is not None:
            self._findings.skipped["a table against its tournament, for want of events"] += 1
        self.over = True

    def _obey(self, event: Event, as_of_ms: int) -> None:
        exchange = self._exchange or Exchange("")
        self._directives += 1
        self._obeyed = _with_directive(self._obeyed, event.obeyed)
        place, whose = self._directives - exchange.confirmed, f"tournament {exchange.tournament_id}"
        if place < len(exchange.directed):
            if place >= 0 and self._obeyed != exchange.directed[place]:
                self._find(event.seq, f"the directives up to here are not those that {whose} gave")
        elif event.seq > exchange.heard_seq and event.time_ms >= as_of_ms - GRACE_MS:
            self._findings.skipped["directives that may be newer than the evidence"] += 1
            self.over = True
        elif self._exchange is None:
            self._find(event.seq, NO_TOURNAMENT)
        else:
            self._find(event.seq, f"the table obeyed a directive that {whose} did not give")

    def _find(self, seq: int, reason: str) -> None:
        self._findings.add(self._table_id, seq, reason)
        self.over = True
