"""The leases under which logs are written. Each holds within an era, and stops its logs if lost.

Every append checks its epoch, so no timing here can let a former owner write.
"""

from collections.abc import Collection
from typing import Any

import structlog

from riverlog.clock import Clock, Entropy
from riverlog_runtime.owned_log.eras import Era, Served
from riverlog_runtime.owned_log.metrics import LogMetrics
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_runtime.owned_log.store import EraConnection
from riverlog_runtime.partitions.leases import Leases
from riverlog_runtime.partitions.store import LeaseStore

log = structlog.get_logger()

_RENEW_INTERVAL_S = 0.25


class LogLeases(Leases[EraConnection]):
    def __init__(
        self,
        store: LeaseStore[EraConnection],
        registry: LogRegistry[Any],
        address: str,
        clock: Clock,
        entropy: Entropy,
        metrics: LogMetrics,
    ) -> None:
        super().__init__(store, clock, entropy, address, _RENEW_INTERVAL_S)
        self.served = Served()
        self.former = registry.former
        self._registry = registry
        self._metrics = metrics

    @property
    def era(self) -> Era:
        """Epochs go back with the database, so one means something only within its era."""
        return self.served.era

    async def _before_renewal(self, connection: EraConnection) -> None:
        """On one connection, the era and the leases are those of one database."""
        before, loaded = self.era, [each for each in self._registry.all() if not each.confirmed]
        self.served = await connection.serve(self.address, self.served)
        if self.era != before:
            self.drop_all()
        for owned in loaded:
            owned.confirmed = not owned.gone
        if before.id not in ("", self.era.id):
            doubt = f"DOUBT_{self.era.doubt.name}"
            log.warning("the database may have gone back in time", doubt=doubt)
            self.former.begin_era()

    def _note_dropped(self, partitions: Collection[int]) -> None:
        self._metrics.dropped_partitions.inc(len(partitions))
        self._registry.release_partitions(partitions)

    def _note_kept(self, partitions: Collection[int]) -> None:
        self.former.keep_only(partitions)
