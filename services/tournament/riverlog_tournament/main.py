"""Builds the tournament service: `build` chooses the real parts, and `wire` makes all the rest."""

from riverlog.internal.v1 import series_pb2
from riverlog.v1 import tournament_pb2
from riverlog_runtime.nats.bus import ALL_TOURNAMENTS, TOURNAMENT_STREAM, KeptStream
from riverlog_runtime.nats.jetstream import JetStream
from riverlog_runtime.owned_log.group_commit import GroupCommit
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.owned_log.marks import MarkWriter
from riverlog_runtime.owned_log.postgres import PostgresInstanceConnection, PostgresLogStore
from riverlog_runtime.owned_log.publisher import Publisher
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_runtime.owned_log.set_aside import SetAside
from riverlog_runtime.owned_log.store import EraConnection, LogStore
from riverlog_runtime.partitions.postgres import PostgresLeaseStore
from riverlog_runtime.partitions.store import LeaseStore
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.grpc_host import GrpcHost, run_service
from riverlog_runtime.process.host import Host
from riverlog_runtime.tables.client import TableClient
from riverlog_tournament.api.admin_service import TournamentAdminService
from riverlog_tournament.api.admission import Invitations
from riverlog_tournament.api.announcing import Announcing
from riverlog_tournament.api.player_service import TournamentService
from riverlog_tournament.api.routing import Owners, Router
from riverlog_tournament.effects.director import Director
from riverlog_tournament.effects.effects import Effects
from riverlog_tournament.effects.lister import Lister
from riverlog_tournament.effects.series import Series
from riverlog_tournament.effects.treasurer import Treasurer
from riverlog_tournament.lists.postgres import PostgresListStore
from riverlog_tournament.lists.store import ListStore
from riverlog_tournament.metrics import LOG_METRICS, Measured
from riverlog_tournament.owned.owned_tournament import OwnedTournament, TournamentStep
from riverlog_tournament.owned.owned_tournaments import OwnedTournaments
from riverlog_tournament.owned.reader import CODEC, TournamentReader
from riverlog_tournament.owned.runner import TournamentRunner
from riverlog_tournament.settings import TournamentSettings


async def build(settings: TournamentSettings, host: GrpcHost) -> None:
    # Reads have a pool of their own, so that no burst of them can starve an append or a lease.
    writing = Database(settings.postgres_dsn, host, max_connections=3)
    reading = Database(settings.postgres_dsn, host, max_connections=4)
    log_store = PostgresLogStore(writing, reading)
    host.resources.push_async_callback(log_store.close)
    size = (settings.tournament_stream_max_bytes, settings.stream_replicas)
    stream = JetStream(host.nats, TOURNAMENT_STREAM, ALL_TOURNAMENTS, *size)
    lease_store = PostgresLeaseStore(writing, PostgresInstanceConnection)
    wire(settings, host, log_store, lease_store, PostgresListStore(reading), stream).expose()


def wire(
    settings: TournamentSettings,
    host: Host,
    log_store: LogStore,
    lease_store: LeaseStore[EraConnection],
    lists: ListStore,
    stream: KeptStream,
) -> Measured:
    clock, entropy, bus = host.clock, host.entropy, host.bus
    registry: LogRegistry[OwnedTournament] = LogRegistry()
    leases = LogLeases(lease_store, registry, settings.address, clock, entropy, LOG_METRICS)
    commits: GroupCommit[TournamentStep] = GroupCommit(log_store, leases, clock, LOG_METRICS)
    set_aside, reader = SetAside(registry), TournamentReader(log_store)
    runner = TournamentRunner(commits, leases, set_aside, clock)

    marks = MarkWriter(log_store, registry, CODEC.form)
    publisher: Publisher[OwnedTournament] = Publisher(bus, stream, reader)
    tables = TableClient(settings.table_address, host, lambda _batch: None)
    director = Director(tables, registry, runner, bus, clock)
    treasurer = Treasurer(host.channel(settings.wallet_address), host.credential, runner, clock)
    lister, owners = Lister(lists, marks, bus), Owners(leases, host)
    effects = Effects(runner, director, treasurer, lister, Series(owners, runner), publisher, marks)
    tournaments = OwnedTournaments(
        registry, set_aside, runner, leases, reader, effects.resume, entropy
    )

    router = Router(owners, tournaments, leases, host.name)
    invitations = Invitations(settings.service_token.get_secret_value())
    announcing = Announcing(tournaments, runner, lists, invitations, settings.timing, clock)
    lobby, services = (
        host.channel(settings.lobby_address),
        tournament_pb2.DESCRIPTOR.services_by_name,
    )
    public = TournamentService(router, runner, announcing, lists, lobby, host.credential, clock)
    host.add(services["TournamentService"], public)
    host.add(services["TournamentAdminService"], TournamentAdminService(router, runner, announcing))
    host.add(series_pb2.DESCRIPTOR.services_by_name["SeriesService"], announcing)
    for work in (
        leases.run,
        tournaments.load_gained,
        tournaments.retry_set_aside,
        effects.follow_commits,
        effects.follow_publisher,
        director.listen,
        director.poll,
        lister.write_lists,
        lister.tell_players,
        marks.run,
    ):
        host.spawn(work)
    host.ready_when(lambda: leases.valid)
    host.before_stop(leases.retire)
    return Measured(registry, leases, set_aside, clock)


def main() -> int:
    return run_service("tournament", TournamentSettings, build)
