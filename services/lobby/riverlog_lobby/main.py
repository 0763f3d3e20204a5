"""Builds the lobby service."""

from functools import partial

from riverlog.internal.v1 import directory_pb2
from riverlog.v1 import account_pb2, admin_pb2, lobby_pb2
from riverlog_lobby.accounts import AccountService
from riverlog_lobby.admin import AdminService
from riverlog_lobby.bindings import Bindings
from riverlog_lobby.directory import DirectoryService
from riverlog_lobby.ended_sessions import EndedSessions
from riverlog_lobby.guesses import Guesses
from riverlog_lobby.moving import Moving
from riverlog_lobby.names import fill_in_skeletons_early
from riverlog_lobby.passwords import Passwords
from riverlog_lobby.projection import Projection
from riverlog_lobby.restores import Restores
from riverlog_lobby.rooms import Rooms
from riverlog_lobby.seating import Seating
from riverlog_lobby.service import LobbyService
from riverlog_lobby.sessions import Sessions
from riverlog_lobby.settings import LobbySettings
from riverlog_lobby.sweeper import Sweeper
from riverlog_lobby.wallets import Wallets
from riverlog_lobby.watchers import Watchers
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.grpc_host import GrpcHost, run_service


async def build(settings: LobbySettings, host: GrpcHost) -> None:
    database = Database(settings.postgres_dsn, host)
    # The projection has a pool of its own, so that no burst of requests can hold the lists back.
    background = Database(settings.postgres_dsn, host, max_connections=3)
    wallets = Wallets(settings.wallet_address, database, host)

    passwords = Passwords()
    host.resources.callback(passwords.close)
    restores = Restores(database, settings.access_token_s)
    sessions, ended = Sessions(restores, settings), EndedSessions(restores)
    guesses = Guesses(database, settings.service_token)
    accounts = AccountService(database, restores, sessions, passwords, guesses, wallets)
    directory = DirectoryService(database, ended, passwords, wallets)

    rooms, watchers = Rooms(settings), Watchers()
    projection = Projection(background, settings.table_address, watchers, host)
    tables = projection.tables
    admin = AdminService(database, restores, tables, wallets)
    bindings = Bindings(database, projection.known_version)
    seating = Seating(rooms, bindings, tables, wallets, projection)
    moving = Moving(rooms, bindings, tables, wallets, projection, seating)
    lobby = LobbyService(database, rooms, watchers, seating, moving)

    host.add(account_pb2.DESCRIPTOR.services_by_name["AccountService"], accounts)
    host.add(lobby_pb2.DESCRIPTOR.services_by_name["LobbyService"], lobby)
    host.add(directory_pb2.DESCRIPTOR.services_by_name["DirectoryService"], directory)
    host.add(admin_pb2.DESCRIPTOR.services_by_name["AdminService"], admin)
    host.spawn(ended.follow_restores)
    host.spawn(partial(fill_in_skeletons_early, database))
    host.spawn(Sweeper(background, tables).run)


def main() -> int:
    return run_service("lobby", LobbySettings, build)
