"""Builds the gateway."""

from collections.abc import Callable, Sized
from functools import partial
from typing import NamedTuple

from google.protobuf.descriptor import ServiceDescriptor

from riverlog.internal.v1.dealer_pb2 import Beat
from riverlog.v1 import (
    account_pb2,
    admin_pb2,
    api_keys_pb2,
    audit_pb2,
    care_pb2,
    cashier_pb2,
    history_pb2,
    integrity_pb2,
    lobby_pb2,
    maintenance_pb2,
    reports_pb2,
    security_pb2,
    support_pb2,
    table_pb2,
    tournament_pb2,
    wallet_pb2,
)
from riverlog_gateway.auth.access import AccessCheck, check_rules
from riverlog_gateway.auth.proxies import Proxies
from riverlog_gateway.auth.rates import Rates
from riverlog_gateway.auth.refusal_log import RefusalLog
from riverlog_gateway.auth.session_sync import SessionSync
from riverlog_gateway.auth.sessions import Sessions
from riverlog_gateway.auth.streams import Streams
from riverlog_gateway.background import BackgroundTasks
from riverlog_gateway.http.play_socket import PLAY_PATH, PlaySocket, SocketServices
from riverlog_gateway.http.port import serve_http
from riverlog_gateway.http.routes import Routes
from riverlog_gateway.http.websocket import WriteRounds
from riverlog_gateway.metrics import measure
from riverlog_gateway.play.chat import Chat
from riverlog_gateway.play.commands import Commands
from riverlog_gateway.play.player_feed import PlayerFeeds
from riverlog_gateway.play.service import TableService
from riverlog_gateway.play.stream import MAX_REQUEST_BYTES, MAX_TRANSPORT_BYTES, PlayServices
from riverlog_gateway.readiness import Readiness
from riverlog_gateway.reflection import add_reflection
from riverlog_gateway.settings import GatewaySettings
from riverlog_gateway.upstream.clients import Lobby, Upstream, Wallet
from riverlog_gateway.upstream.data_download import DownloadService
from riverlog_gateway.upstream.forwarding import Forwarder, Unconfigured
from riverlog_gateway.watch.names import Names
from riverlog_gateway.watch.registry import WatchRegistry
from riverlog_gateway.watch.starter import WatchStarter
from riverlog_gateway.watch.update_builder import UpdateSources
from riverlog_runtime.crypto.sealing import HoleCardSeal
from riverlog_runtime.crypto.tokens import TokenVerifier
from riverlog_runtime.process.grpc_host import GrpcHost, run_service
from riverlog_runtime.process.host import Host
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.methods import Gate, Method
from riverlog_runtime.tables.feed import TableFeed

_HEADS_INTERVAL_S = 1.0
"""So that a lost message is found well within the shortest clock, that of the top-up question."""


class Wired(NamedTuple):
    """What the HTTP port, reflection and the metrics need of a wired gateway."""

    services: list[ServiceDescriptor]
    methods: list[Method]
    play: PlayServices
    proxies: Proxies
    streams: Sized
    watched_tables: Sized
    reaches: dict[str, Callable[[], bool]]


async def build(settings: GatewaySettings, host: GrpcHost) -> None:
    wired = wire(settings, host)
    add_reflection(host.server, wired.services)
    measure(wired.streams, settings.max_streams, wired.watched_tables, wired.reaches)
    if settings.http_address:
        origins, proxies = settings.allowed_origins, wired.proxies
        routes = proxies.over_http(Routes(wired.methods, origins, host.is_ready))
        method = next(method for method in wired.methods if method.path == PLAY_PATH)
        sockets = SocketServices(method, wired.play, origins, proxies, WriteRounds())
        serve_http(routes, partial(PlaySocket, sockets), settings.http_address, settings, host)


def wire(settings: GatewaySettings, host: Host) -> Wired:
    clock, tasks = host.clock, BackgroundTasks()
    lobby = Lobby(settings.lobby_address, host)
    wallet = Wallet(settings.wallet_address, host)
    # Play goes on without these two, so they have no say in readiness.
    audit = Upstream("The audit service", settings.audit_address, host)
    tournaments = None
    if settings.tournament_address:
        tournaments = Upstream("The tournament service", settings.tournament_address, host)

    sessions = Sessions(TokenVerifier(settings.token_public_keys, clock), clock)
    streams = Streams(settings, sessions, clock)
    rates, refusals = Rates(settings, clock), RefusalLog(clock)

    names = Names(lobby, clock)
    seal = HoleCardSeal(settings.hole_card_keys, nonces=host.entropy)
    sources = UpdateSources(names, wallet, seal, settings.deposit_url, tasks)
    registry = WatchRegistry(sources)
    feed = TableFeed(settings.table_address, host, registry.deliver, _HEADS_INTERVAL_S)
    starter = WatchStarter(registry, feed, host.bus, sources, rates.requests)

    tables = feed.client
    chat = Chat(host.bus, registry, starter, names, lobby, rates.chat, clock)
    commands = Commands(tables, registry, chat, rates, refusals, clock, tasks)
    feeds = PlayerFeeds(host.bus, wallet, lobby, tasks)
    play = PlayServices(
        settings, sessions, streams, rates, refusals, starter, commands, feeds, clock, tasks
    )
    # The lobby is also away whenever the database is, which may have come back with less.
    session_sync = SessionSync(lobby, sessions, streams, clock, feeds.fetch_all, feeds.announce)

    public: dict[ServiceDescriptor, object] = {
        table_pb2.DESCRIPTOR.services_by_name["TableService"]: TableService(play),
        care_pb2.DESCRIPTOR.services_by_name["DownloadService"]: DownloadService(
            lobby, wallet, audit, tournaments, streams
        ),
    }
    for service, upstream in (
        (account_pb2.DESCRIPTOR.services_by_name["AccountService"], lobby),
        (lobby_pb2.DESCRIPTOR.services_by_name["LobbyService"], lobby),
        (admin_pb2.DESCRIPTOR.services_by_name["AdminService"], lobby),
        (wallet_pb2.DESCRIPTOR.services_by_name["WalletService"], wallet),
        (cashier_pb2.DESCRIPTOR.services_by_name["CashierService"], wallet),
        (history_pb2.DESCRIPTOR.services_by_name["HistoryService"], audit),
        (audit_pb2.DESCRIPTOR.services_by_name["AuditService"], audit),
        (security_pb2.DESCRIPTOR.services_by_name["SecurityService"], lobby),
        (support_pb2.DESCRIPTOR.services_by_name["SupportService"], lobby),
        (api_keys_pb2.DESCRIPTOR.services_by_name["ApiKeyService"], lobby),
        (maintenance_pb2.DESCRIPTOR.services_by_name["MaintenanceService"], lobby),
        (care_pb2.DESCRIPTOR.services_by_name["CareService"], lobby),
        (care_pb2.DESCRIPTOR.services_by_name["LimitService"], wallet),
        (reports_pb2.DESCRIPTOR.services_by_name["ReportService"], audit),
        (integrity_pb2.DESCRIPTOR.services_by_name["IntegrityService"], audit),
        (tournament_pb2.DESCRIPTOR.services_by_name["TournamentAdminService"], lobby),
    ):
        public[service] = Forwarder(
            service, upstream, streams, clock, _afterwards(session_sync, names)
        )
    service = tournament_pb2.DESCRIPTOR.services_by_name["TournamentService"]
    public[service] = (
        Forwarder(service, tournaments, streams, clock)
        if tournaments
        else Unconfigured(service, "RIVERLOG_TOURNAMENT_ADDRESS")
    )
    check_rules(public)
    proxies = Proxies(settings.trusted_proxies)
    admit = proxies.over_grpc(AccessCheck(sessions, rates, refusals).admit)
    gate = Gate(admit, MAX_REQUEST_BYTES, refusals.note_call)
    methods = [method for each in public for method in host.add(each, public[each], gate)]

    host.spawn(session_sync.poll)
    host.spawn(names.fetch)
    host.spawn(partial(tables.beat, partial(_reach, sessions, lobby, wallet)))
    host.ready_when(Readiness(tables, sessions).is_ready)
    host.whole_when(lambda: tables.ready and host.bus.connected)
    host.whole_when(lambda: lobby.reachable and wallet.reachable and sessions.informed)
    host.before_stop(streams.end_all)

    reaches = {
        "table": lambda: tables.ready,
        "wallet": lambda: wallet.reachable,
        "lobby": lambda: lobby.reachable,
        "audit": lambda: audit.reachable,
    }
    if tournaments:
        reaches["tournament"] = lambda: tournaments.reachable
    return Wired(list(public), methods, play, proxies, streams, registry.by_table, reaches)


def _reach(sessions: Sessions, lobby: Lobby, wallet: Wallet) -> Beat | None:
    if not sessions.informed:
        return None
    return Beat(lobby_away=not lobby.reachable, wallet_away=not wallet.reachable)


def _afterwards(session_sync: SessionSync, names: Names) -> dict[str, Callable[[Caller], None]]:
    """What this gateway need not wait to hear from the lobby, having carried the call itself."""

    def rename(caller: Caller) -> None:
        names.forget(caller.player_id)

    def delete(caller: Caller) -> None:
        session_sync.sign_out(caller)
        rename(caller)

    return {
        "SignOut": session_sync.sign_out,
        "Register": rename,
        "SignInOutside": rename,
        "DeleteAccount": delete,
    }


def main() -> int:
    return run_service("gateway", GatewaySettings, build, MAX_TRANSPORT_BYTES)
