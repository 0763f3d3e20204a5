"""Gives tournaments their tables' committed reports: at once over NATS, and again when asked."""

from riverlog.clock import Clock
from riverlog.errors import invalid, unavailable
from riverlog.ids import is_id
from riverlog.internal.v1.dealer_pb2 import ReadReportsRequest, ReadReportsResponse
from riverlog.v1.events_pb2 import Event
from riverlog.v1.tournament_events_pb2 import Heard
from riverlog_runtime.archive.objects import ArchiveUnavailable
from riverlog_runtime.nats.bus import REPORTS_SUBJECT, Bus
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_runtime.process.batch_queue import BatchQueue
from riverlog_runtime.tables.client import MAX_HEADS
from riverlog_table.clocks.outages import LATE_MS, Outages
from riverlog_table.log.reader import LogReader
from riverlog_table.tables.owned_table import OwnedTable

_MAX_UNANNOUNCED = 10_000
_REPORTS_PER_MESSAGE = 200
_REPORTS_PER_TABLE = 64
_TABLES_READ_PER_CALL = 100


def _heard(event: Event) -> Heard:
    return Heard(
        table_id=event.table_id, seq=event.seq, time_ms=event.time_ms, report=event.reported
    )


class Reporter:
    def __init__(
        self,
        bus: Bus,
        registry: LogRegistry[OwnedTable],
        leases: LogLeases,
        reader: LogReader,
        outages: Outages,
        clock: Clock,
    ) -> None:
        self._bus = bus
        self._registry = registry
        self._leases = leases
        self._reader = reader
        self._outages = outages
        self._clock = clock
        self._unannounced: BatchQueue[tuple[OwnedTable, Event]] = BatchQueue()

    def add(self, owned: OwnedTable, event: Event) -> None:
        """Take a committed report."""
        owned.reported_seq = event.seq
        if len(self._unannounced) < _MAX_UNANNOUNCED:
            self._unannounced.put((owned, event))

    async def run(self) -> None:
        while True:
            gathered: dict[tuple[str, int], list[Heard]] = {}
            for owned, event in await self._unannounced.take(_REPORTS_PER_MESSAGE):
                tournament_id = owned.table.state.settings.tournament.tournament_id
                gathered.setdefault((tournament_id, owned.era.instance), []).append(_heard(event))
            for (tournament_id, instance), reports in gathered.items():
                news = ReadReportsResponse(
                    reports=reports, instance=instance, tournament_id=tournament_id
                )
                await self._bus.announce(REPORTS_SUBJECT, news.SerializeToString())

    async def read(self, request: ReadReportsRequest) -> ReadReportsResponse:
        """The log is read only for tables that are not in memory, or have something new."""
        if len(request.after_seqs) > MAX_HEADS:
            raise invalid("after_seqs", f"Ask for at most {MAX_HEADS:,} tables.", MAX_HEADS)
        if request.instance != self._leases.era.instance or not self._leases.valid:
            raise unavailable("The database that holds these tables")
        outage = self._clock.now_ms() - self._outages.heard_ms > LATE_MS
        response = ReadReportsResponse(instance=request.instance, outage=outage)
        behind = [
            (table_id, after_seq)
            for table_id, after_seq in sorted(request.after_seqs.items())
            if is_id(table_id) and self._may_have_news(table_id, after_seq)
        ]
        behind.sort(key=lambda table: table[0] not in self._registry)
        for table_id, after_seq in behind[:_TABLES_READ_PER_CALL]:
            try:
                events = await self._reader.events_of_kinds(
                    table_id, ("reported",), after_seq, _REPORTS_PER_TABLE
                )
            except ArchiveUnavailable:
                continue  # The others' reports need not wait for it.
            if not events and (owned := self._registry.get(table_id)):
                owned.reported_seq = owned.reported_seq or after_seq
            response.reports.extend(map(_heard, events))
        return response

    def _may_have_news(self, table_id: str, after_seq: int) -> bool:
        owned = self._registry.get(table_id)
        return owned is None or not 0 < owned.reported_seq <= after_seq
