"""A connection to the gateway that notices a dead peer and comes back quickly."""

import ipaddress

import grpc

_OPTIONS: tuple[tuple[str, int], ...] = (
    ("grpc.max_receive_message_length", 16 * 1024 * 1024),
    # A new stream on a dead connection is as silent as the old one, so the connection must go too.
    # The gateway allows a ping every 5 seconds.
    ("grpc.keepalive_time_ms", 6_000),
    ("grpc.keepalive_timeout_ms", 4_000),
    ("grpc.http2.ping_timeout_ms", 4_000),
    # Despite its name, this is how long an attempt to connect may take: 20 seconds if left alone.
    ("grpc.min_reconnect_backoff_ms", 5_000),
    ("grpc.http2.max_pings_without_data", 0),
    # Left alone, gRPC waits up to two minutes between attempts to connect.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1_000),
    # Clients in one process would otherwise share a connection, and its limit on streams.
    ("grpc.use_local_subchannel_pool", 1),
)


def open_channel(address: str, credentials: grpc.ChannelCredentials | None) -> grpc.aio.Channel:
    options = (*_OPTIONS, ("grpc.enable_http_proxy", int(not is_loopback(address))))
    if credentials is None:
        return grpc.aio.insecure_channel(address, options)
    return grpc.aio.secure_channel(address, credentials, options)


def is_loopback(address: str) -> bool:
    host = address.rpartition("/")[2].removeprefix("dns:").rsplit(":", 1)[0].strip("[]").lower()
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
