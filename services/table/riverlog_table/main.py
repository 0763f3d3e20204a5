"""Builds the table service."""

from functools import partial

from riverlog.internal.v1 import dealer_pb2
from riverlog_runtime.crypto.sealing import DeckSeal, HoleCardSeal
from riverlog_runtime.nats.bus import ALL_TABLES, TABLE_STREAM
from riverlog_runtime.nats.jetstream import JetStream
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.grpc_host import GrpcHost, run_service
from riverlog_table.clocks.outages import Outages
from riverlog_table.journal import Journal
from riverlog_table.leases import Leases
from riverlog_table.log.doubts import Doubts
from riverlog_table.log.reader import LogReader
from riverlog_table.marks import Marks
from riverlog_table.metrics import sample_tables
from riverlog_table.publisher import Publisher
from riverlog_table.service import TableOwnerService
from riverlog_table.settings import TableServiceSettings
from riverlog_table.tables.owned_tables import OwnedTables
from riverlog_table.tables.payer import Payer
from riverlog_table.tables.runner import TableRunner


async def build(settings: TableServiceSettings, host: GrpcHost) -> None:
    # Reads have a pool of their own, so that no burst of them can starve an append or a lease.
    writing = Database(settings.postgres_dsn, host, max_connections=4)
    reading = Database(settings.postgres_dsn, host, max_connections=6)
    reader = LogReader(reading)
    leases = Leases(writing, settings.address)
    journal = Journal(writing, leases)
    marks = Marks(writing)
    outages = Outages(host.bus)
    stream = JetStream(
        host.nats, TABLE_STREAM, ALL_TABLES, settings.stream_max_bytes, settings.stream_replicas
    )
    doubts = Doubts(reading, reader, leases, stream, host, settings)
    publisher = Publisher(stream, reader, doubts)
    payer = Payer(host, settings.wallet_address, reader)
    croupier = TableRunner(journal, leases, outages, publisher, payer, marks)
    seals = DeckSeal(settings.deck_keys), HoleCardSeal(settings.hole_card_keys)
    floor = OwnedTables(croupier, journal, leases, reader, doubts, *seals)
    outages.on_end = floor.restart_clocks
    outages.on_cut_off = floor.hold_clocks
    publisher.on_loss = floor.reload
    marks.on_retire = floor.release

    service = TableOwnerService(floor, leases, outages, reader, publisher)
    host.add(dealer_pb2.DESCRIPTOR.services_by_name["DealerService"], service)
    for work in (leases.run, journal.run, marks.run, publisher.run, payer.run, outages.listen):
        host.spawn(work)
    host.spawn(partial(sample_tables, floor.tables))
    host.ready_when(lambda: leases.valid)
    host.before_stop(leases.retire)


def main() -> int:
    return run_service("table", TableServiceSettings, build)
