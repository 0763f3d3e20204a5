"""Which partitions this replica owns. Expiry is judged on the database's clock.

Safety does not rest on the timing here: every append checks its epoch. The timing only decides how
soon a dead replica's tables are dealt again.
"""

import asyncio
import math
import os
import time
from collections.abc import Callable, Collection
from contextlib import suppress

import structlog

from riverlog.errors import Refusal
from riverlog.ids import PARTITIONS, encode_id
from riverlog_runtime.postgres.database import Connection, Database
from riverlog_table import metrics
from riverlog_table.eras import Era, Eras
from riverlog_table.former_heads import FormerHeads

log = structlog.get_logger()

LEASE_S = 5.0
_RENEW_INTERVAL_S = 0.25


class Leases:
    def __init__(self, database: Database, address: str) -> None:
        self.on_gain: Callable[[Collection[int]], None] = lambda _: None
        self.on_loss: Callable[[Collection[int]], None] = lambda _: None
        self.former = FormerHeads()
        self._eras = Eras(address)
        self._database = database
        self._address = address
        self._replica_id = encode_id(os.urandom(16))
        self._epochs: dict[int, int] = {}
        self._valid_until = 0.0
        self._retiring = False
        self._turn = asyncio.Lock()
        metrics.PARTITIONS.set_function(lambda: len(self._epochs) if self.valid else 0)
        metrics.SYNCHRONOUS.set_function(lambda: self._eras.synchronous)

    @property
    def era(self) -> Era:
        """Epochs go back with the database, so one means something only within its era."""
        return self._eras.current

    @property
    def restored_ms(self) -> int:
        return self._eras.restored_ms

    @property
    def valid(self) -> bool:
        return time.monotonic() < self._valid_until

    def epoch_of(self, partition: int) -> int | None:
        """None unless the partition is ours right now."""
        return self._epochs.get(partition) if self.valid else None

    def drop(self, partitions: Collection[int]) -> None:
        """Stop serving these. Those that are still ours come back under a new epoch."""
        dropped = {p for p in partitions if self._epochs.pop(p, None) is not None}
        if dropped:
            metrics.DROPPED.inc(len(dropped))
            log.info("partitions dropped", count=len(dropped))
            self.on_loss(dropped)

    def drop_all(self) -> None:
        self.drop(list(self._epochs))

    async def run(self) -> None:
        while True:
            with suppress(Refusal):
                await self.renew()
            await asyncio.sleep(_RENEW_INTERVAL_S)

    async def renew(self) -> None:
        """On one connection, so that the era and the leases are those of one database."""
        async with self._turn, self._database.connection() as connection:
            if self._retiring:
                return
            before = self.era
            await self._eras.serve(connection)
            if self.era != before:
                self.drop_all()
            if before.id not in ("", self.era.id):
                self.former.begin_era()
            await self._balance(connection, await self._extend(connection))

    async def retire(self) -> None:
        """Hand everything over at once, rather than when the lease runs out."""
        async with self._turn:
            self._retiring = True
            self.drop_all()
            self.former.keep_only(())
            with suppress(Refusal):
                await self._database.fetch(
                    "DELETE FROM replicas WHERE replica_id = %s", (self._replica_id,)
                )

    async def addresses(self) -> list[str]:
        found = await self._database.fetch(
            """
            SELECT coalesce(r.address, '') FROM leases l
            LEFT JOIN replicas r ON r.replica_id = l.replica_id AND r.expires_at > now()
            ORDER BY l.partition
            """
        )
        return [address for (address,) in found]

    async def replicas(self) -> list[str]:
        found = await self._database.fetch("SELECT address FROM replicas WHERE expires_at > now()")
        return [address for (address,) in found]

    async def _extend(self, connection: Connection) -> int:
        """Extend the leases, and return this replica's share of the partitions."""
        asked_at = time.monotonic()
        # We listen on this address, so an earlier replica that had it is dead.
        cursor = await connection.execute(
            """
            WITH renewed AS (
                INSERT INTO replicas VALUES (%(me)s, %(address)s, now() + %(s)s * interval '1 s')
                ON CONFLICT (replica_id) DO UPDATE SET expires_at = excluded.expires_at
            ), buried AS (
                DELETE FROM replicas
                WHERE replica_id <> %(me)s AND (address = %(address)s OR expires_at <= now())
            )
            SELECT
                (SELECT count(*) FROM replicas WHERE address <> %(address)s AND expires_at > now()),
                coalesce(array_agg(partition), '{}'), coalesce(array_agg(epoch), '{}')
            FROM leases WHERE replica_id = %(me)s
            """,
            {"me": self._replica_id, "address": self._address, "s": LEASE_S},
        )
        [(others, partitions, epochs)] = await cursor.fetchall()
        # After a lapse the tables are loaded again, which also gives their players fresh clocks.
        ours = dict(zip(partitions, epochs, strict=True)) if self.valid else {}
        self.drop([p for p, epoch in self._epochs.items() if ours.get(p) != epoch])
        self._valid_until = asked_at + LEASE_S
        share: int = math.ceil(PARTITIONS / (others + 1))
        self.drop(surplus := partitions[share:])
        self.former.keep_only(partitions[:share])
        if surplus:
            await connection.execute(
                "UPDATE leases SET replica_id = NULL WHERE replica_id = %s AND partition = ANY(%s)",
                (self._replica_id, surplus),
            )
        return share

    async def _balance(self, connection: Connection, share: int) -> None:
        if len(self._epochs) >= share:
            return
        # An append in flight share-locks its rows, which wait for the next round. Once this has
        # committed, no append of an older epoch can land, and the log is safe to load.
        cursor = await connection.execute(
            """
            UPDATE leases SET replica_id = %(me)s, epoch = epoch + 1
            WHERE partition IN (
                SELECT partition FROM leases l
                WHERE CASE WHEN replica_id = %(me)s THEN partition <> ALL(%(held)s::smallint[])
                    ELSE NOT EXISTS (
                        SELECT FROM replicas WHERE replica_id = l.replica_id AND expires_at > now()
                    ) END
                ORDER BY replica_id IS DISTINCT FROM %(me)s, partition
                LIMIT %(wanted)s FOR UPDATE SKIP LOCKED
            )
            RETURNING partition, epoch
            """,
            {
                "me": self._replica_id,
                "held": list(self._epochs),
                "wanted": share - len(self._epochs),
            },
        )
        if gained := await cursor.fetchall():
            self._epochs.update(gained)
            log.info("partitions gained", count=len(gained))
            self.on_gain([partition for partition, _ in gained])
