"""Which partitions this replica owns. Expiry is judged on the database's clock.

Safety must not rest on the timing here: for a moment two replicas can each take a partition for
their own. The timing only decides how soon a dead replica's partitions have an owner again.
"""

import asyncio
import math
from collections.abc import Collection
from contextlib import suppress
from typing import Generic, TypeVar

import structlog

from riverlog.clock import Clock, Entropy
from riverlog.errors import Refusal
from riverlog.ids import PARTITIONS, encode_id
from riverlog_runtime.partitions.store import LeaseConnection, LeaseStore, Term

log = structlog.get_logger()

LEASE_S = 5.0
_MISSED_RENEWALS = 3
"""A replica that has only lost a connection renews on another before it has missed so many."""

C = TypeVar("C", bound=LeaseConnection)


class Leases(Generic[C]):
    def __init__(
        self,
        store: LeaseStore[C],
        clock: Clock,
        entropy: Entropy,
        address: str = "",
        renew_interval_s: float = 1.0,
    ) -> None:
        """`address` is needed only where callers must find a partition's owner."""
        self._replica_id = encode_id(entropy(16))
        self.address = address or self._replica_id
        self._store = store
        self._clock = clock
        self._renew_interval_s = renew_interval_s
        self._term = Term(LEASE_S, _MISSED_RENEWALS * renew_interval_s)
        self._epochs: dict[int, int] = {}
        self._gained: dict[int, None] = {}
        self._has_gained = asyncio.Event()
        self._valid_until = 0.0
        self._retiring = False
        self._turn = asyncio.Lock()

    @property
    def valid(self) -> bool:
        return self._clock.monotonic_s() < self._valid_until

    def held(self) -> list[int]:
        """The partitions that are ours right now."""
        return sorted(self._epochs) if self.valid else []

    def epoch_of(self, partition: int) -> int | None:
        """None unless the partition is ours right now."""
        return self._epochs.get(partition) if self.valid else None

    async def gained(self) -> list[int]:
        """Wait for partitions that have become ours since the last call. For one task only."""
        await self._has_gained.wait()
        self._has_gained.clear()
        gained, self._gained = self._gained, {}
        return list(gained)

    def drop(self, partitions: Collection[int]) -> None:
        """Those that are still ours in the database come back under a new epoch."""
        if dropped := {p for p in partitions if self._epochs.pop(p, None) is not None}:
            log.info("partitions dropped", count=len(dropped))
            self._note_dropped(dropped)

    def drop_all(self) -> None:
        self.drop(list(self._epochs))

    async def run(self) -> None:
        while True:
            with suppress(Refusal):
                await self.renew()
            await asyncio.sleep(self._renew_interval_s)

    async def renew(self) -> None:
        async with self._turn, self._store.connection() as connection:
            if self._retiring:
                return
            await self._before_renewal(connection)
            await self._take_share(connection, await self._extend(connection))

    async def retire(self) -> None:
        """Hand everything over at once, rather than when the lease runs out."""
        async with self._turn:
            self._retiring = True
            self.drop_all()
            self._note_kept(())
            with suppress(Refusal):
                await self._store.remove_replica(self._replica_id)

    async def owners(self) -> list[str]:
        return await self._store.owners()

    async def replicas(self) -> list[str]:
        return await self._store.replicas()

    async def _before_renewal(self, connection: C) -> None:
        """For a subclass, on the connection that then renews."""

    def _note_dropped(self, partitions: Collection[int]) -> None:
        """For a subclass: work on these must stop before this returns."""

    def _note_kept(self, partitions: Collection[int]) -> None:
        """For a subclass: any other partition may now have another owner."""

    async def _extend(self, connection: C) -> int:
        """Extend the leases, and return this replica's share of the partitions."""
        asked_at = self._clock.monotonic_s()
        others, epochs = await connection.renew(self._replica_id, self.address, self._term)
        # After a lapse the partitions are gained again, as if from another owner.
        ours = epochs if self.valid else {}
        if ours != self._epochs:
            self.drop([p for p, epoch in self._epochs.items() if ours.get(p) != epoch])
        self._valid_until = asked_at + LEASE_S
        share, partitions = math.ceil(PARTITIONS / (others + 1)), list(epochs)
        self.drop(surplus := partitions[share:])
        self._note_kept(partitions[:share])
        if surplus:
            await connection.give_up(self._replica_id, surplus)
        return share

    async def _take_share(self, connection: C, share: int) -> None:
        wanted = share - len(self._epochs)
        if wanted <= 0:
            return
        if gained := await connection.take(self._replica_id, list(self._epochs), wanted):
            self._epochs.update(gained)
            log.info("partitions gained", count=len(gained))
            self._gained.update(dict.fromkeys(gained))
            self._has_gained.set()
