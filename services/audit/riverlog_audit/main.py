"""Builds the audit service."""

from functools import partial

from riverlog.v1 import audit_pb2, history_pb2
from riverlog_audit.api.audit_service import AuditService
from riverlog_audit.api.history_service import HistoryService
from riverlog_audit.archive.archiver import start_archiving
from riverlog_audit.history.card_access_log import CardAccessLog
from riverlog_audit.history.hand_reader import HandReader
from riverlog_audit.index.indexer import Indexer
from riverlog_audit.log.archived import ArchivedLogSource
from riverlog_audit.player_names import PlayerNames
from riverlog_audit.settings import AuditSettings
from riverlog_audit.verify.checkpointer import Checkpointer
from riverlog_audit.verify.continuous import ContinuousVerifier
from riverlog_audit.verify.evidence import EvidenceSource
from riverlog_audit.verify.finding_log import FindingLog
from riverlog_runtime.archive.archive import Archive
from riverlog_runtime.crypto.sealing import DeckSeal
from riverlog_runtime.partitions.leases import Leases
from riverlog_runtime.partitions.postgres import PostgresLeaseConnection, PostgresLeaseStore
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.grpc_host import GrpcHost, run_service
from riverlog_runtime.process.host import Host

_PATIENCE_S = 35.0
"""Its reads grow with the log, so the role's own 30 seconds for a statement come first."""


async def build(settings: AuditSettings, host: GrpcHost) -> None:
    database = Database(settings.postgres_dsn, host, max_connections=12, patience_s=_PATIENCE_S)
    wire(settings, host, database)


def wire(settings: AuditSettings, host: Host, database: Database) -> None:
    clock = host.clock
    deck_seal = DeckSeal(settings.deck_keys, nonces=host.entropy) if settings.deck_keys else None
    leases = Leases(PostgresLeaseStore(database, PostgresLeaseConnection), clock, host.entropy)
    host.spawn(leases.run)
    host.before_stop(leases.retire)
    indexer = Indexer(database)
    archive = Archive.from_settings(settings, clock)
    start_archiving(settings, host, database, archive, leases.held)
    logs = partial(ArchivedLogSource, archive)
    log_source = logs(database)
    hand_reader = HandReader(log_source, deck_seal)
    names = PlayerNames(host, settings.lobby_address)
    card_access_log = CardAccessLog(database, clock)
    finding_log = FindingLog(database)
    checkpointer = Checkpointer(
        database, settings.checkpoint_keys, finding_log, clock, settings.checkpoint_interval_s
    )
    evidence = EvidenceSource(database, deck_seal, checkpointer, clock, logs)
    verifier = ContinuousVerifier(database, deck_seal, evidence, finding_log, clock)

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
            finding_log,
            names,
            card_access_log,
        ),
    )
    sweep = partial(verifier.sweep, settings.sweep_interval_s)
    for work in (indexer.run, checkpointer.run, verifier.follow, sweep):
        host.spawn(work)


def main() -> int:
    return run_service("audit", AuditSettings, build)
