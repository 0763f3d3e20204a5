"""Builds the gateway."""

from collections.abc import Callable
from functools import partial

from google.protobuf.descriptor import ServiceDescriptor

from riverlog.internal.v1.dealer_pb2 import Beat
from riverlog.v1 import (
    account_pb2,
    admin_pb2,
    audit_pb2,
    cashier_pb2,
    history_pb2,
    lobby_pb2,
    table_pb2,
    wallet_pb2,
)
from riverlog_gateway.access import Door, check_rules
from riverlog_gateway.chat import Chat
from riverlog_gateway.commands import Commands
from riverlog_gateway.forwarding import Forwarder
from riverlog_gateway.gallery import Gallery
from riverlog_gateway.http.port import serve_http
from riverlog_gateway.http.routes import Routes
from riverlog_gateway.metrics import measure
from riverlog_gateway.names import Names
from riverlog_gateway.opening import Opening
from riverlog_gateway.own_feed import OwnFeeds
from riverlog_gateway.painter import Palette
from riverlog_gateway.play import MAX_REQUEST_BYTES, MAX_TRANSPORT_BYTES, House
from riverlog_gateway.proxies import Proxies
from riverlog_gateway.rates import Rates
from riverlog_gateway.reflection import add_reflection
from riverlog_gateway.refusals import RefusalLog
from riverlog_gateway.service import TableService
from riverlog_gateway.sessions import Sessions
from riverlog_gateway.settings import GatewaySettings
from riverlog_gateway.streams import Streams
from riverlog_gateway.upstream import Lobby, Upstream, Wallet
from riverlog_runtime.crypto.sealing import HoleCardSeal
from riverlog_runtime.crypto.tokens import TokenVerifier
from riverlog_runtime.process.grpc_host import GrpcHost, run_service
from riverlog_runtime.rpc.callers import Caller
from riverlog_runtime.rpc.methods import Gate


async def build(settings: GatewaySettings, host: GrpcHost) -> None:
    lobby = Lobby(settings.lobby_address, host)
    wallet = Wallet(settings.wallet_address, host)
    # Play goes on without it, so it has no say in readiness.
    audit = Upstream("The audit service", settings.audit_address, host)
    sessions = Sessions(TokenVerifier(settings.token_public_keys, host.clock), lobby)
    streams = Streams(settings, sessions)
    rates, refusals, names = Rates(settings), RefusalLog(), Names(lobby)
    palette = Palette(names, wallet, HoleCardSeal(settings.hole_card_keys), settings.deposit_url)
    gallery = Gallery(host, settings.table_address, palette, rates.requests)
    tables = gallery.tables
    chat = Chat(host.bus, gallery, names, rates.chat)
    commands = Commands(tables, gallery, chat, rates, refusals)
    feeds = OwnFeeds(host.bus, wallet, lobby)
    house = House(settings, sessions, streams, rates, refusals, gallery, commands, feeds)
    sessions.on_end = streams.end_session
    sessions.on_restore = streams.expire_registered
    # The lobby is also away whenever the database is, which may have come back with less.
    sessions.on_return = feeds.fetch_all

    public: dict[ServiceDescriptor, object] = {
        table_pb2.DESCRIPTOR.services_by_name["TableService"]: TableService(house)
    }
    for service, upstream in (
        (account_pb2.DESCRIPTOR.services_by_name["AccountService"], lobby),
        (lobby_pb2.DESCRIPTOR.services_by_name["LobbyService"], lobby),
        (admin_pb2.DESCRIPTOR.services_by_name["AdminService"], lobby),
        (wallet_pb2.DESCRIPTOR.services_by_name["WalletService"], wallet),
        (cashier_pb2.DESCRIPTOR.services_by_name["CashierService"], wallet),
        (history_pb2.DESCRIPTOR.services_by_name["HistoryService"], audit),
        (audit_pb2.DESCRIPTOR.services_by_name["AuditService"], audit),
    ):
        public[service] = Forwarder(service, upstream, streams, _afterwards(sessions, names))
    check_rules(public)
    proxies = Proxies(settings.trusted_proxies)
    admit = proxies.over_grpc(Door(sessions, rates, refusals).admit)
    gate = Gate(admit, MAX_REQUEST_BYTES, refusals.note_call)
    methods = [method for each in public for method in host.add(each, public[each], gate)]
    add_reflection(host.server, list(public))

    reaches = {
        "table": lambda: tables.ready,
        "wallet": lambda: wallet.reachable,
        "lobby": lambda: lobby.reachable,
        "audit": lambda: audit.reachable,
    }
    measure(streams, settings.max_streams, gallery.audiences, reaches)
    host.spawn(sessions.poll)
    host.spawn(names.fetch)
    host.spawn(partial(tables.beat, partial(_reach, sessions, lobby, wallet)))
    host.ready_when(Opening(tables, sessions).has_come)
    host.whole_when(lambda: tables.ready and host.bus.connected)
    host.whole_when(lambda: lobby.reachable and wallet.reachable and sessions.informed)
    host.before_stop(streams.end_all)
    if settings.http_address:
        routes = Routes(methods, settings.allowed_origins, host.is_ready)
        serve_http(proxies.over_http(routes), settings.http_address, settings, host)


def _reach(sessions: Sessions, lobby: Lobby, wallet: Wallet) -> Beat | None:
    if not sessions.informed:
        return None
    return Beat(lobby_away=not lobby.reachable, wallet_away=not wallet.reachable)


def _afterwards(sessions: Sessions, names: Names) -> dict[str, Callable[[Caller], None]]:
    """What this gateway need not wait to hear from the lobby, having carried the call itself."""

    def sign_out(caller: Caller) -> None:
        sessions.end({caller.session_id: caller.expires_ms})

    def rename(caller: Caller) -> None:
        names.forget(caller.player_id)

    def delete(caller: Caller) -> None:
        sign_out(caller)
        rename(caller)

    return {"SignOut": sign_out, "Register": rename, "DeleteAccount": delete}


def main() -> int:
    return run_service("gateway", GatewaySettings, build, MAX_TRANSPORT_BYTES)
