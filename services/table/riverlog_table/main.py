"""Builds the table service."""

from functools import partial

from riverlog.internal.v1 import dealer_pb2
from riverlog_runtime.archive.archive import Archive
from riverlog_runtime.crypto.sealing import DeckSeal, HoleCardSeal
from riverlog_runtime.nats.bus import ALL_TABLES, TABLE_STREAM, KeptStream
from riverlog_runtime.nats.jetstream import JetStream
from riverlog_runtime.owned_log.group_commit import GroupCommit
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.owned_log.marks import MarkWriter
from riverlog_runtime.owned_log.postgres import PostgresEraConnection
from riverlog_runtime.owned_log.publisher import Publisher
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_runtime.owned_log.set_aside import SetAside
from riverlog_runtime.owned_log.store import EraConnection, LogStore
from riverlog_runtime.partitions.postgres import PostgresLeaseStore
from riverlog_runtime.partitions.store import LeaseStore
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.grpc_host import GrpcHost, run_service
from riverlog_runtime.process.host import Host
from riverlog_table.clocks.beats import GatewayBeats
from riverlog_table.clocks.outages import Outages
from riverlog_table.log.archived import ArchivedLogStore
from riverlog_table.log.backlog import TableBacklog
from riverlog_table.log.doubts import Doubts
from riverlog_table.log.reader import LogReader
from riverlog_table.log.snapshots import FORMAT
from riverlog_table.metrics import LOG_METRICS, Measured, sample
from riverlog_table.service import TableOwnerService
from riverlog_table.settings import TableServiceSettings
from riverlog_table.tables.owned_table import OwnedTable, TableStep
from riverlog_table.tables.owned_tables import OwnedTables
from riverlog_table.tables.payer import Payer
from riverlog_table.tables.reporter import Reporter
from riverlog_table.tables.runner import TableRunner
from riverlog_table.tables.seating_announcer import SeatingAnnouncer


async def build(settings: TableServiceSettings, host: GrpcHost) -> None:
    # Reads have a pool of their own, so that no burst of them can starve an append or a lease.
    writing = Database(settings.postgres_dsn, host, max_connections=4)
    reading = Database(settings.postgres_dsn, host, max_connections=6)
    archive = Archive.from_settings(settings, host.clock)
    host.spawn(partial(archive.keep_checking, reading))
    log_store = ArchivedLogStore(writing, reading, archive)
    host.resources.push_async_callback(log_store.close)
    stream = JetStream(
        host.nats, TABLE_STREAM, ALL_TABLES, settings.stream_max_bytes, settings.stream_replicas
    )
    measured = wire(
        settings, host, log_store, PostgresLeaseStore(writing, PostgresEraConnection), stream
    )
    measured.expose()
    host.spawn(partial(sample, measured.tables, host.clock))


def wire(
    settings: TableServiceSettings,
    host: Host,
    log_store: LogStore,
    lease_store: LeaseStore[EraConnection],
    stream: KeptStream,
) -> Measured:
    clock, entropy = host.clock, host.entropy
    registry: LogRegistry[OwnedTable] = LogRegistry()
    leases = LogLeases(lease_store, registry, settings.address, clock, entropy, LOG_METRICS)
    commits: GroupCommit[TableStep] = GroupCommit(log_store, leases, clock, LOG_METRICS)
    marks = MarkWriter(log_store, registry, FORMAT)
    reader = LogReader(log_store)
    doubts = Doubts(log_store, leases, stream, host.open_channel, host.credential)
    publisher = Publisher(host.bus, stream, TableBacklog(reader, doubts, leases, clock))
    payer = Payer(host.channel(settings.wallet_address), host.credential, reader)
    outages = Outages(host.bus, clock)
    set_aside = SetAside(registry)
    seating = SeatingAnnouncer(host.bus, registry)
    reporter = Reporter(host.bus, registry, leases, reader, outages, clock)
    runner = TableRunner(
        commits, leases, outages, publisher, seating, payer, reporter, marks, set_aside, clock
    )
    secrets = DeckSeal(settings.deck_keys, nonces=entropy)
    cards = HoleCardSeal(settings.hole_card_keys, nonces=entropy)
    tables = OwnedTables(
        registry, set_aside, runner, leases, reader, doubts, secrets, cards, clock, entropy
    )
    beats = GatewayBeats(host.bus, outages, registry, runner)

    service = TableOwnerService(tables, leases, beats, reader, publisher, seating, reporter, clock)
    host.add(dealer_pb2.DESCRIPTOR.services_by_name["DealerService"], service)
    for work in (
        leases.run,
        tables.load_gained,
        tables.retry_set_aside,
        runner.follow_commits,
        runner.follow_publisher,
        runner.follow_payer,
        marks.run,
        seating.run,
        reporter.run,
        beats.listen,
    ):
        host.spawn(work)
    host.ready_when(lambda: leases.valid)
    host.before_stop(leases.retire)
    return Measured(registry, leases, commits, set_aside, payer.parked)


def main() -> int:
    return run_service("table", TableServiceSettings, build)
