"""Builds what a room of guests can do without: passwords, outside sign-in, staff and care.

The simulator leaves all of it out, so it has no stand-ins.
"""

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import NamedTuple

from riverlog.v1 import (
    admin_pb2,
    api_keys_pb2,
    care_pb2,
    maintenance_pb2,
    security_pb2,
    support_pb2,
    tournament_pb2,
)
from riverlog_lobby.accounts.outside.sign_in import OutsideSignIn
from riverlog_lobby.accounts.passwords.calls import PasswordCalls
from riverlog_lobby.accounts.passwords.hashing import PasswordHashing
from riverlog_lobby.accounts.passwords.password_attempts import PasswordAttempts
from riverlog_lobby.accounts.passwords.resets import PasswordResets
from riverlog_lobby.accounts.passwords.second_factor import SecondFactors
from riverlog_lobby.accounts.passwords.security_service import SecurityService
from riverlog_lobby.accounts.passwords.store import PasswordStore
from riverlog_lobby.accounts.restore_check import RestoreCheck
from riverlog_lobby.accounts.service import Credentials
from riverlog_lobby.accounts.sessions import Sessions
from riverlog_lobby.accounts.sign_up import SignUp
from riverlog_lobby.accounts.ways_in import WaysIn
from riverlog_lobby.care.breaks import Breaks
from riverlog_lobby.care.chat_reports import ChatReports
from riverlog_lobby.care.entry_withdrawals import EntryWithdrawals
from riverlog_lobby.care.reminders import Reminders
from riverlog_lobby.care.service import CareService
from riverlog_lobby.settings import LobbySettings
from riverlog_lobby.staff.acts import StaffActs
from riverlog_lobby.staff.api_keys import ApiKeyService
from riverlog_lobby.staff.maintenance import MaintenanceService
from riverlog_lobby.staff.maintenance_job import MaintenanceJob
from riverlog_lobby.staff.name_search import NameSearch
from riverlog_lobby.staff.new_accounts import NewStaffAccounts
from riverlog_lobby.staff.service import AdminService
from riverlog_lobby.staff.support_service import SupportService
from riverlog_lobby.staff.tournaments import TournamentAdminService
from riverlog_lobby.tables.store import TableListStore
from riverlog_lobby.tournament_client import TournamentClient
from riverlog_lobby.wallet_client import WalletClient
from riverlog_runtime.nats.bus import ALL_CHAT
from riverlog_runtime.process.host import Host
from riverlog_runtime.tables.client import TableClient


class Core(NamedTuple):
    """The parts that every lobby has."""

    restores: RestoreCheck
    sessions: Sessions
    sign_up: SignUp
    ways_in: WaysIn
    table_list: TableListStore
    tables: TableClient
    wallets: WalletClient
    leads: Callable[[], bool]


class BackOffice(NamedTuple):
    """What the lobby's other services call."""

    store: PasswordStore
    credentials: Credentials
    names: NameSearch
    new_staff: NewStaffAccounts
    api_keys: ApiKeyService
    maintenance: MaintenanceService
    care: CareService


def wire_back_office(
    settings: LobbySettings, host: Host, store: PasswordStore, core: Core
) -> BackOffice:
    restores, sessions, _, _, table_list, tables, wallets, leads = core
    clock, entropy = host.clock, host.entropy
    hashing = PasswordHashing(entropy)
    host.resources.callback(hashing.close)
    tournaments = TournamentClient(settings.tournament_address, host)
    credentials = _wire_credentials(settings, host, store, hashing, tournaments, core)

    reports, breaks = ChatReports(store, clock), Breaks(store, tables, leads)
    withdrawals = EntryWithdrawals(store, tournaments, leads)
    care = CareService(store, sessions, breaks, withdrawals, reports)
    host.spawn(partial(host.bus.subscribe, ALL_CHAT, reports.hear))
    host.spawn(breaks.run)
    host.spawn(withdrawals.run)
    host.spawn(Reminders(store, wallets, host.bus, leads).run)
    _serve(host, care_pb2, care)

    acts, names, resets = (
        StaffActs(store, restores, sessions, clock),
        NameSearch(store),
        credentials.resets,
    )
    new_staff = NewStaffAccounts(store, hashing, resets, acts, wallets, entropy)
    api_keys, maintenance = (
        ApiKeyService(store, acts, entropy),
        MaintenanceService(store, acts, tables),
    )
    host.spawn(MaintenanceJob(store, tables, leads, clock).run)
    issuer = settings.oidc_issuer or ""
    _serve(
        host,
        admin_pb2,
        AdminService(
            store, restores, sessions, acts, new_staff, tables, wallets, tournaments, clock, entropy
        ),
    )
    _serve(
        host,
        support_pb2,
        SupportService(store, table_list, acts, names, resets, reports, wallets, issuer),
    )
    _serve(host, api_keys_pb2, api_keys)
    _serve(host, maintenance_pb2, maintenance)
    _serve(host, tournament_pb2, TournamentAdminService(acts, tournaments))
    return BackOffice(store, credentials, names, new_staff, api_keys, maintenance, care)


def _wire_credentials(
    settings: LobbySettings,
    host: Host,
    store: PasswordStore,
    hashing: PasswordHashing,
    tournaments: TournamentClient,
    core: Core,
) -> Credentials:
    restores, sessions, entropy = core.restores, core.sessions, host.entropy
    attempts = PasswordAttempts(store, settings.service_token)
    factors = SecondFactors(store, attempts, host.clock, entropy)
    passwords = PasswordCalls(
        store,
        restores,
        sessions,
        core.sign_up,
        hashing,
        attempts,
        factors,
        core.ways_in,
        tournaments,
        entropy,
    )
    _serve(host, security_pb2, SecurityService(store, restores, sessions, passwords, factors))
    outside = None
    if settings.oidc_issuer:
        from riverlog_lobby.accounts.outside.provider import Provider

        provider = Provider(settings, host.clock)
        host.resources.push_async_callback(provider.close)
        outside = OutsideSignIn(provider, store, restores, sessions, core.wallets, entropy)
    return Credentials(
        passwords, PasswordResets(store, restores, sessions, hashing, entropy), outside
    )


def _serve(host: Host, protos: ModuleType, service: object) -> None:
    host.add(protos.DESCRIPTOR.services_by_name[type(service).__name__], service)
