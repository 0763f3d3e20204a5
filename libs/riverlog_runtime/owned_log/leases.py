"""Which partitions this replica owns. Expiry is judged on the database's clock.

Safety does not rest on the timing here: every append checks its epoch. The timing only decides how
soon a dead replica's logs have an owner again.
"""

import asyncio
import math
from collections.abc import Collection
from contextlib import suppress
from typing import Any

import structlog

from riverlog.clock import Clock, Entropy
from riverlog.errors import Refusal
from riverlog.ids import PARTITIONS, encode_id
from riverlog_runtime.owned_log.eras import Era, Served
from riverlog_runtime.owned_log.metrics import LogMetrics
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_runtime.owned_log.store import LeaseConnection, LeaseStore
from riverlog_runtime.process.batch_queue import BatchQueue

log = structlog.get_logger()

LEASE_S = 5.0
_RENEW_INTERVAL_S = 0.25


class Leases:
    def __init__(
        self,
        store: LeaseStore,
        registry: LogRegistry[Any],
        address: str,
        clock: Clock,
        entropy: Entropy,
        metrics: LogMetrics,
    ) -> None:
        self.address = address
        self.served = Served()
        self.former = registry.former
        self._store = store
        self._registry = registry
        self._clock = clock
        self._metrics = metrics
        self._replica_id = encode_id(entropy(16))
        self._epochs: dict[int, int] = {}
        self._gained: BatchQueue[int] = BatchQueue()
        self._valid_until = 0.0
        self._retiring = False
        self._turn = asyncio.Lock()

    @property
    def era(self) -> Era:
        """Epochs go back with the database, so one means something only within its era."""
        return self.served.era

    @property
    def valid(self) -> bool:
        return self._clock.monotonic_s() < self._valid_until

    def count(self) -> int:
        return len(self._epochs) if self.valid else 0

    def epoch_of(self, partition: int) -> int | None:
        """None unless the partition is ours right now."""
        return self._epochs.get(partition) if self.valid else None

    async def gained(self) -> list[int]:
        """Wait for partitions that have become ours, and whose logs are now safe to load."""
        return await self._gained.take()

    def drop(self, partitions: Collection[int]) -> None:
        """Stop their logs, before this returns. Those still ours come back under a new epoch."""
        dropped = {p for p in partitions if self._epochs.pop(p, None) is not None}
        if dropped:
            self._metrics.dropped_partitions.inc(len(dropped))
            log.info("partitions dropped", count=len(dropped))
            self._registry.release_partitions(dropped)

    def drop_all(self) -> None:
        self.drop(list(self._epochs))

    async def run(self) -> None:
        while True:
            with suppress(Refusal):
                await self.renew()
            await asyncio.sleep(_RENEW_INTERVAL_S)

    async def renew(self) -> None:
        """On one connection, so that the era and the leases are those of one database."""
        async with self._turn, self._store.connection() as connection:
            if self._retiring:
                return
            await self._serve(connection)
            await self._take_share(connection, await self._extend(connection))

    async def retire(self) -> None:
        """Hand everything over at once, rather than when the lease runs out."""
        async with self._turn:
            self._retiring = True
            self.drop_all()
            self.former.keep_only(())
            with suppress(Refusal):
                await self._store.remove_replica(self._replica_id)

    async def owners(self) -> list[str]:
        return await self._store.owners()

    async def replicas(self) -> list[str]:
        return await self._store.replicas()

    async def _serve(self, connection: LeaseConnection) -> None:
        before = self.era
        self.served = await connection.serve(self.address, self.served)
        if self.era != before:
            self.drop_all()
        if before.id not in ("", self.era.id):
            doubt = f"DOUBT_{self.era.doubt.name}"
            log.warning("the database may have gone back in time", doubt=doubt)
            self.former.begin_era()

    async def _extend(self, connection: LeaseConnection) -> int:
        """Extend the leases, and return this replica's share of the partitions."""
        asked_at = self._clock.monotonic_s()
        others, epochs = await connection.renew(self._replica_id, self.address, LEASE_S)
        # After a lapse the logs are loaded again, as if from another owner.
        ours = epochs if self.valid else {}
        self.drop([p for p, epoch in self._epochs.items() if ours.get(p) != epoch])
        self._valid_until = asked_at + LEASE_S
        share, partitions = math.ceil(PARTITIONS / (others + 1)), list(epochs)
        self.drop(surplus := partitions[share:])
        self.former.keep_only(partitions[:share])
        if surplus:
            await connection.give_up(self._replica_id, surplus)
        return share

    async def _take_share(self, connection: LeaseConnection, share: int) -> None:
        wanted = share - len(self._epochs)
        if wanted <= 0:
            return
        if gained := await connection.take(self._replica_id, list(self._epochs), wanted):
            self._epochs.update(gained)
            log.info("partitions gained", count=len(gained))
            for partition in gained:
                self._gained.put(partition)
