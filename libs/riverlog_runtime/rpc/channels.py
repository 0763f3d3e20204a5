"""Channels to the other services, which notice a dead peer and come back quickly."""

from ipaddress import ip_address

import grpc

from riverlog_runtime.process.settings import ServiceSettings, SettingsError

MAX_MESSAGE_BYTES = 16 * 1024 * 1024
CALL_TIMEOUT_S = 5.0

_OPTIONS = (
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.keepalive_time_ms", 6_000),
    ("grpc.keepalive_timeout_ms", 4_000),
    # This is the one that notices a peer which hangs. Its default is a minute.
    ("grpc.http2.ping_timeout_ms", 4_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    ("grpc.enable_http_proxy", 0),
    ("grpc.lb_policy_name", "round_robin"),
    # By default a name is looked up once in 30 s at most, even when all its addresses are dead.
    ("grpc.dns_min_time_between_resolutions_ms", 1_000),
)
_CONNECTION_AGE_MS = 120_000
_CALLED_BY_NAME = ("wallet", "lobby", "audit", "tournament")


def connection_age_options(service: str) -> tuple[tuple[str, int], ...]:
    """For a server. A channel looks for new replicas only when a connection ends, so these
    services end theirs now and then. Calls and streams that are under way go on."""
    if service not in _CALLED_BY_NAME:
        return ()
    return (("grpc.max_connection_age_ms", _CONNECTION_AGE_MS),)


def open_channel(
    address: str, settings: ServiceSettings, is_peer: bool = False
) -> grpc.aio.Channel:
    """Calls go in turn to the live replicas: those that a name resolves to, or several IP
    addresses with commas."""
    first, *others = address.split(",")
    target = _fixed_target([first, *others]) if others else address
    options = [*_OPTIONS, ("grpc.default_authority", first)] if others else [*_OPTIONS]
    if settings.tls_ca_file is None:
        return grpc.aio.insecure_channel(target, options)
    credentials = grpc.ssl_channel_credentials(settings.tls_ca_file.read_bytes())
    if name := settings.certificate_name(first, is_peer) or (first if others else None):
        options.append(("grpc.ssl_target_name_override", name))
    return grpc.aio.secure_channel(target, credentials, options)


def _fixed_target(addresses: list[str]) -> str:
    listed = ",".join(addresses)
    try:
        [version] = {ip_address(each.rpartition(":")[0].strip("[]")).version for each in addresses}
    except ValueError:
        raise SettingsError(
            f"Cannot call {listed}: give one HOST:PORT, or several IP:PORT of one IP version."
        ) from None
    return f"ipv{version}:{listed}"
