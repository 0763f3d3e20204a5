"""Builds the lobby service: `build` chooses the real parts, and `wire` makes all the rest."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from riverlog.internal.v1 import directory_pb2
from riverlog.v1 import account_pb2, lobby_pb2
from riverlog_lobby.accounts.ended_sessions import EndedSessions
from riverlog_lobby.accounts.names import fill_in_skeletons_early
from riverlog_lobby.accounts.passwords.postgres_store import PostgresPasswordStore
from riverlog_lobby.accounts.passwords.store import PasswordStore
from riverlog_lobby.accounts.postgres_store import PostgresAccountStore
from riverlog_lobby.accounts.restore_check import RestoreCheck
from riverlog_lobby.accounts.service import AccountService
from riverlog_lobby.accounts.sessions import Sessions
from riverlog_lobby.accounts.sign_up import SignUp
from riverlog_lobby.accounts.store import AccountStore
from riverlog_lobby.accounts.ways_in import WaysIn
from riverlog_lobby.back_office import Core, wire_back_office
from riverlog_lobby.cleanup.job import CleanupJob
from riverlog_lobby.cleanup.postgres_store import PostgresCleanupStore
from riverlog_lobby.cleanup.store import CleanupStore
from riverlog_lobby.directory_service import DirectoryService
from riverlog_lobby.lobby_service import LobbyService
from riverlog_lobby.metrics import PARTITIONS
from riverlog_lobby.seating.assignments import Assignments
from riverlog_lobby.seating.move_table import TableMoves
from riverlog_lobby.seating.postgres_store import PostgresSeatingStore
from riverlog_lobby.seating.private_tables import PrivateTables
from riverlog_lobby.seating.standing_tables import StandingTables
from riverlog_lobby.seating.store import SeatingStore
from riverlog_lobby.seating.take_seat import Seating
from riverlog_lobby.settings import LobbySettings
from riverlog_lobby.tables.live_list import LiveList
from riverlog_lobby.tables.places import PlacesPublisher
from riverlog_lobby.tables.postgres_store import PostgresTableListStore
from riverlog_lobby.tables.projection import Projection
from riverlog_lobby.tables.reconciler import Reconciler
from riverlog_lobby.tables.rooms import Rooms
from riverlog_lobby.tables.store import TableListStore
from riverlog_lobby.tables.watchers import Watchers
from riverlog_lobby.wallet_client import WalletClient
from riverlog_runtime.partitions.leases import Leases
from riverlog_runtime.partitions.postgres import PostgresLeaseConnection, PostgresLeaseStore
from riverlog_runtime.partitions.store import LeaseConnection, LeaseStore
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.grpc_host import GrpcHost, run_service
from riverlog_runtime.process.host import Host
from riverlog_runtime.tables.client import TableClient


class Stores(NamedTuple):
    accounts: AccountStore
    seating: SeatingStore
    table_list: TableListStore
    projection: TableListStore
    """The same rows as `table_list`, for writing them."""
    cleanup: CleanupStore
    leases: LeaseStore[LeaseConnection]


async def build(settings: LobbySettings, host: GrpcHost) -> None:
    database = Database(settings.postgres_dsn, host)
    # The projection has a pool of its own, so that no burst of requests can hold the lists back.
    background = Database(settings.postgres_dsn, host, max_connections=3)
    stores = postgres_stores(database, background)
    wire(settings, host, stores, PostgresPasswordStore(database))


def postgres_stores(database: Database, background: Database) -> Stores:
    return Stores(
        accounts=PostgresAccountStore(database),
        seating=PostgresSeatingStore(database),
        table_list=PostgresTableListStore(database),
        projection=PostgresTableListStore(background),
        cleanup=PostgresCleanupStore(background),
        leases=PostgresLeaseStore(background, PostgresLeaseConnection),
    )


def wire(
    settings: LobbySettings,
    host: Host,
    stores: Stores,
    back_office_store: PasswordStore | None = None,
) -> None:
    """Without that last store, the lobby serves guests alone."""
    leases = Leases(stores.leases, host.clock, host.entropy)
    host.spawn(leases.run)
    host.before_stop(leases.retire)
    PARTITIONS.set_function(lambda: len(leases.held()))

    def leads() -> bool:
        """The holder of the first partition runs the jobs that belong to no table."""
        return leases.epoch_of(0) is not None

    wallets = WalletClient(settings.wallet_address, stores.accounts, leads, host)
    tables = _wire_tables(settings, host, stores, leases, wallets, leads)
    _wire_accounts(settings, host, stores, back_office_store, tables, wallets, leads)
    host.spawn(CleanupJob(stores.cleanup, tables, leads, host.clock).run)


def _wire_tables(
    settings: LobbySettings,
    host: Host,
    stores: Stores,
    leases: Leases[LeaseConnection],
    wallets: WalletClient,
    leads: Callable[[], bool],
) -> TableClient:
    rooms, watchers = Rooms(settings), Watchers()
    places = PlacesPublisher(stores.projection, leases.held, host.bus)
    live = LiveList(watchers, places, host.clock)
    projection = Projection(stores.projection, settings.table_address, leases, live, host)
    reconciler = Reconciler(stores.projection, leases.held, projection, live, host.clock)
    for work in (projection.listen, projection.run, reconciler.run, places.run):
        host.spawn(work)
    host.ready_when(lambda: reconciler.loaded)

    tables = projection.tables
    assignments = Assignments(stores.seating, host.entropy)
    seating = Seating(rooms, assignments, tables, wallets, projection, host.entropy)
    moves = TableMoves(rooms, assignments, tables, wallets, projection, seating, host.clock)
    private_tables = PrivateTables(stores.seating, stores.accounts, projection, host.entropy)
    standing = StandingTables(stores.seating, rooms, projection, leads, host.clock, host.entropy)
    host.spawn(standing.run)
    lobby = LobbyService(stores.table_list, rooms, watchers, seating, moves, private_tables)
    host.add(lobby_pb2.DESCRIPTOR.services_by_name["LobbyService"], lobby)
    return tables


def _wire_accounts(
    settings: LobbySettings,
    host: Host,
    stores: Stores,
    back_office_store: PasswordStore | None,
    tables: TableClient,
    wallets: WalletClient,
    leads: Callable[[], bool],
) -> None:
    store, clock, entropy = stores.accounts, host.clock, host.entropy
    restores = RestoreCheck(clock, settings.access_token_s)
    sessions = Sessions(store, restores, settings, clock, entropy)
    sign_up = SignUp(store, restores, sessions, wallets)
    ended = EndedSessions(store, restores, sessions, clock)
    host.spawn(ended.follow_restores)
    host.spawn(partial(fill_in_skeletons_early, store))

    ways_in = WaysIn(store, settings, clock)
    core = Core(restores, sessions, sign_up, ways_in, stores.table_list, tables, wallets, leads)
    office = (
        wire_back_office(settings, host, back_office_store, core) if back_office_store else None
    )
    credentials = office.credentials if office else None
    accounts = AccountService(store, sessions, sign_up, ways_in, credentials, entropy)
    directory = DirectoryService(ended, office, stores.table_list)
    host.add(account_pb2.DESCRIPTOR.services_by_name["AccountService"], accounts)
    host.add(directory_pb2.DESCRIPTOR.services_by_name["DirectoryService"], directory)


def main() -> int:
    return run_service("lobby", LobbySettings, build)
