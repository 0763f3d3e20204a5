"""Builds the lobby service."""

from functools import partial

from riverlog.internal.v1 import directory_pb2
from riverlog.v1 import account_pb2, admin_pb2, lobby_pb2
from riverlog_lobby.accounts.ended_sessions import EndedSessions
from riverlog_lobby.accounts.names import fill_in_skeletons_early
from riverlog_lobby.accounts.passwords.hashing import PasswordHashing
from riverlog_lobby.accounts.passwords.password_attempts import PasswordAttempts
from riverlog_lobby.accounts.restore_check import RestoreCheck
from riverlog_lobby.accounts.service import AccountService
from riverlog_lobby.accounts.sessions import Sessions
from riverlog_lobby.cleanup.job import CleanupJob
from riverlog_lobby.directory_service import DirectoryService
from riverlog_lobby.lobby_service import LobbyService
from riverlog_lobby.seating.assignments import Assignments
from riverlog_lobby.seating.move_table import TableMoves
from riverlog_lobby.seating.take_seat import Seating
from riverlog_lobby.settings import LobbySettings
from riverlog_lobby.staff.service import AdminService
from riverlog_lobby.tables.projection import Projection
from riverlog_lobby.tables.rooms import Rooms
from riverlog_lobby.tables.watchers import Watchers
from riverlog_lobby.wallet_client import WalletClient
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.grpc_host import GrpcHost, run_service


async def build(settings: LobbySettings, host: GrpcHost) -> None:
    database = Database(settings.postgres_dsn, host)
    # The projection has a pool of its own, so that no burst of requests can hold the lists back.
    background = Database(settings.postgres_dsn, host, max_connections=3)
    wallets = WalletClient(settings.wallet_address, database, host)

    passwords = PasswordHashing()
    host.resources.callback(passwords.close)
    restores = RestoreCheck(database, settings.access_token_s)
    sessions, ended = Sessions(restores, settings), EndedSessions(restores)
    guesses = PasswordAttempts(database, settings.service_token)
    accounts = AccountService(database, restores, sessions, passwords, guesses, wallets)
    directory = DirectoryService(database, ended, passwords, wallets)

    rooms, watchers = Rooms(settings), Watchers()
    projection = Projection(background, settings.table_address, watchers, host)
    tables = projection.tables
    admin = AdminService(database, restores, tables, wallets)
    bindings = Assignments(database, projection.known_version)
    seating = Seating(rooms, bindings, tables, wallets, projection)
    moving = TableMoves(rooms, bindings, tables, wallets, projection, seating)
    lobby = LobbyService(database, rooms, watchers, seating, moving)

    host.add(account_pb2.DESCRIPTOR.services_by_name["AccountService"], accounts)
    host.add(lobby_pb2.DESCRIPTOR.services_by_name["LobbyService"], lobby)
    host.add(directory_pb2.DESCRIPTOR.services_by_name["DirectoryService"], directory)
    host.add(admin_pb2.DESCRIPTOR.services_by_name["AdminService"], admin)
    host.spawn(ended.follow_restores)
    host.spawn(partial(fill_in_skeletons_early, database))
    host.spawn(CleanupJob(background, tables).run)


def main() -> int:
    return run_service("lobby", LobbySettings, build)
