"""Builds the audit service."""

from functools import partial
from typing import NamedTuple

from prometheus_client import Gauge

from riverlog.v1 import audit_pb2, history_pb2, integrity_pb2, reports_pb2
from riverlog_audit.api.audit_service import AuditService
from riverlog_audit.api.history_service import HistoryService
from riverlog_audit.api.integrity_service import IntegrityService
from riverlog_audit.api.report_service import ReportService
from riverlog_audit.archive.archiver import start_archiving
from riverlog_audit.history.card_access_log import CardAccessLog
from riverlog_audit.history.hand_reader import HandReader
from riverlog_audit.index.indexer import Indexer
from riverlog_audit.integrity.cases import Cases
from riverlog_audit.integrity.scan import IntegrityScan
from riverlog_audit.jobs import Held, Pace
from riverlog_audit.log.archived import ArchivedLogSource
from riverlog_audit.player_names import PlayerNames
from riverlog_audit.settings import AuditSettings
from riverlog_audit.store.findings import PostgresFindingStore
from riverlog_audit.store.postgres import bind_stores
from riverlog_audit.store.protocols import Bind
from riverlog_audit.sweep.ledger import LedgerSweep
from riverlog_audit.sweep.tables import TableSweep
from riverlog_audit.verify.checkpoint_reader import CheckpointReader
from riverlog_audit.verify.checkpointer import Checkpointer
from riverlog_audit.verify.continuous import ContinuousVerifier
from riverlog_audit.verify.evidence import EvidenceSource
from riverlog_runtime.archive.archive import Archive
from riverlog_runtime.crypto.sealing import DeckSeal
from riverlog_runtime.partitions.leases import Leases
from riverlog_runtime.partitions.postgres import PostgresLeaseConnection, PostgresLeaseStore
from riverlog_runtime.partitions.store import LeaseConnection, LeaseStore
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.grpc_host import GrpcHost, run_service
from riverlog_runtime.process.host import Host

_PATIENCE_S = 35.0
"""Its reads grow with the log, so the role's own 30 seconds for a statement come first."""
_PARTITIONS = Gauge("riverlog_audit_partitions", "Partitions that this replica owns.")


class Jobs(NamedTuple):
    held: Held
    indexer: Indexer
    checkpointer: Checkpointer
    sweep_pace: Pace


async def build(settings: AuditSettings, host: GrpcHost) -> None:
    clock, deck_seal = host.clock, _deck_seal(settings, host)
    database = Database(settings.postgres_dsn, host, max_connections=12, patience_s=_PATIENCE_S)
    archive = Archive.from_settings(settings, clock)
    logs = partial(ArchivedLogSource, archive)
    lease_store = PostgresLeaseStore(database, PostgresLeaseConnection)
    held, indexer, checkpointer, sweep_pace = wire_jobs(
        settings, host, partial(bind_stores, database, logs), lease_store
    )
    _PARTITIONS.set_function(lambda: len(held()))
    checkpoints = CheckpointReader(database, settings.checkpoint_keys)
    ledger_sweep = LedgerSweep(
        database, held, checkpoints.public_keys, clock, settings.sweep_interval_s, sweep_pace
    )
    host.spawn(ledger_sweep.run)
    start_archiving(settings, host, database, archive, held)

    log_source = logs(database)
    hand_reader = HandReader(log_source, deck_seal)
    names = PlayerNames(host, settings.lobby_address)
    card_access_log = CardAccessLog(database, clock)
    evidence = EvidenceSource(database, deck_seal, checkpoints, clock, logs)
    host.add(
        history_pb2.DESCRIPTOR.services_by_name["HistoryService"],
        HistoryService(
            database, log_source, indexer, hand_reader, names, card_access_log, settings.currency
        ),
    )
    host.add(
        audit_pb2.DESCRIPTOR.services_by_name["AuditService"],
        AuditService(
            database,
            log_source,
            indexer,
            hand_reader,
            evidence,
            checkpointer,
            checkpoints,
            PostgresFindingStore(database),
            names,
            card_access_log,
        ),
    )
    host.add(
        reports_pb2.DESCRIPTOR.services_by_name["ReportService"],
        ReportService(database, indexer, names, settings.time_zone, clock),
    )
    cases = Cases(database, clock)
    scan = IntegrityScan(database, cases, held, clock)
    host.spawn(scan.run)
    host.add(
        integrity_pb2.DESCRIPTOR.services_by_name["IntegrityService"],
        IntegrityService(cases, scan, indexer, names, clock),
    )


def wire_jobs(
    settings: AuditSettings, host: Host, bind: Bind, lease_store: LeaseStore[LeaseConnection]
) -> Jobs:
    """The background work on tables, which the replicas share out by partition."""
    clock, deck_seal = host.clock, _deck_seal(settings, host)
    leases = Leases(lease_store, clock, host.entropy)
    held, indexer, sweep_pace = leases.held, Indexer(bind), Pace(settings.sweep_events_per_s)
    verifier = ContinuousVerifier(bind, held, deck_seal, clock)
    checkpointer = Checkpointer(
        bind, held, settings.checkpoint_keys, clock, settings.checkpoint_interval_s
    )
    sweep = TableSweep(bind, held, deck_seal, clock, settings.sweep_interval_s, sweep_pace)
    for job in (leases, indexer, verifier, checkpointer, sweep):
        host.spawn(job.run)
    host.before_stop(leases.retire)
    return Jobs(held, indexer, checkpointer, sweep_pace)


def _deck_seal(settings: AuditSettings, host: Host) -> DeckSeal | None:
    return DeckSeal(settings.deck_keys, nonces=host.entropy) if settings.deck_keys else None


def main() -> int:
    return run_service("audit", AuditSettings, build)
