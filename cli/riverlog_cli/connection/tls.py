"""Whether a client command reaches its gateway over TLS, and whose certificates it then trusts."""

import os
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import grpc

from riverlog_cli.errors import CannotRun
from riverlog_cli.local.data_dir import DataFolder


def gateway_credentials(
    data_dir: Path | None, address: str | None
) -> grpc.ChannelCredentials | None:
    """As the local stack was started. An address on another machine gets TLS unless told not to."""
    if address is None:
        record = DataFolder(data_dir).running_stack()
        return _trusting(record.tls_ca_file) if record else service_credentials()
    plain_text = (os.environ.get("RIVERLOG_PLAIN_TEXT") or "false").lower()
    if plain_text not in ("true", "false"):
        raise CannotRun("RIVERLOG_PLAIN_TEXT must be true or false.")
    if plain_text == "true":
        return None
    usual = None if _is_loopback(address) else grpc.ssl_channel_credentials()
    return service_credentials() or usual


def service_credentials() -> grpc.ChannelCredentials | None:
    """As one service calls another."""
    return _trusting(os.environ.get("RIVERLOG_TLS_CA_FILE"))


def _trusting(ca_file: str | None) -> grpc.ChannelCredentials | None:
    if not ca_file:
        return None
    try:
        return grpc.ssl_channel_credentials(Path(ca_file).read_bytes())
    except OSError as fault:
        raise CannotRun(f"The TLS file {ca_file} cannot be read: {fault.strerror}.") from None


def _is_loopback(address: str) -> bool:
    """Stricter than the SDK's, which only avoids a proxy: `x.localhost` may resolve anywhere."""
    host = address.rpartition(":")[0].strip("[]")
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host.lower() == "localhost"
