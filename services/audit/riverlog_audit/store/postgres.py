"""The stores, on the database as it is now."""

from collections.abc import Callable

from riverlog_audit.instance_guard import bind_to_instance
from riverlog_audit.log.postgres import TOURNAMENTS, PostgresLogSource
from riverlog_audit.log.source import LogSource
from riverlog_audit.store.checkpoints import PostgresCheckpointStore
from riverlog_audit.store.findings import PostgresFindingStore
from riverlog_audit.store.progress import PostgresProgressStore
from riverlog_audit.store.protocols import Stores
from riverlog_audit.store.sweeps import PostgresSweepStore
from riverlog_audit.verify.ledger_evidence import LedgerEvidence
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.postgres.restores import latest_restore


async def bind_stores(pool: Database, logs: Callable[[Database], LogSource]) -> Stores:
    database = await bind_to_instance(pool)
    async with database.connection() as connection:
        restore = await latest_restore(connection)
    return Stores(
        history=(database.instance, restore.id),
        logs=logs(database),
        tournament_logs=PostgresLogSource(database, TOURNAMENTS),
        ledger=LedgerEvidence(database),
        progress=PostgresProgressStore(database),
        checkpoints=PostgresCheckpointStore(database),
        findings=PostgresFindingStore(database),
        sweeps=PostgresSweepStore(database),
    )
