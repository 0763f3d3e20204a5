"""Hears the gateways, and holds the clocks of the tables that players could not reach."""

from riverlog.internal.v1.dealer_pb2 import Beat
from riverlog_runtime.nats.bus import CUT_OFF_SUBJECT, Bus
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_table.clocks.outages import Outages
from riverlog_table.tables.owned_table import OwnedTable
from riverlog_table.tables.runner import TableRunner

_CUT_OFF_MS = 500
"""A gateway repeats that it is cut off more often than this."""


class GatewayBeats:
    def __init__(
        self, bus: Bus, outages: Outages, registry: LogRegistry[OwnedTable], runner: TableRunner
    ) -> None:
        self._bus = bus
        self._outages = outages
        self._registry = registry
        self._runner = runner
        bus.listen_for_gaps(self._end_outage)

    async def listen(self) -> None:
        """A gateway that cannot reach this replica says so on the bus."""
        await self._bus.subscribe(CUT_OFF_SUBJECT, lambda data: self._hold(Beat.FromString(data)))

    def hear(self, beat: Beat) -> None:
        if self._outages.hear(beat):
            self._end_outage()
        self._hold(beat)

    def part_with(self, gateway_id: str) -> None:
        if self._outages.part_with(gateway_id):
            self._end_outage()

    def _hold(self, beat: Beat) -> None:
        for table_id in beat.cut_off_table_ids:
            if owned := self._registry.get(table_id):
                self._runner.suspend_clocks(owned, _CUT_OFF_MS)

    def _end_outage(self) -> None:
        """Over half a second, as all at once would keep the gateways from being heard."""
        if self._outages.has_gateways:
            for owned in self._registry.all():
                self._runner.suspend_clocks(owned, 2 * owned.partition)
