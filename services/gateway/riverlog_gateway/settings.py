"""The gateway's settings."""

import re
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Annotated

from pydantic import BeforeValidator, Field, PositiveInt
from pydantic_settings import NoDecode

from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.process.settings import Address, ServiceSettings

_Seconds = Annotated[float, Field(gt=0, le=3_600)]
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d{1,5})?")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def _origins(setting: object) -> object:
    """In the form that browsers send: lower case, no final slash, no default port."""
    if not isinstance(setting, str):
        return setting
    origins = [each.strip().lower().removesuffix("/") for each in setting.split(",")]
    for number, origin in enumerate(origins, 1):
        if not _ORIGIN.fullmatch(origin):
            raise ValueError(f"entry {number} is not * or an origin like https://example.com:8443")
    return [each.removesuffix(_DEFAULT_PORTS.get(each.partition(":")[0], "")) for each in origins]


def _networks(setting: object) -> object:
    if not isinstance(setting, str):
        return setting
    networks = [ip_network(each.strip()) for each in setting.split(",")]
    if any(network.prefixlen == 0 for network in networks):
        raise ValueError("trusting every address would let any client choose its own")
    return networks


class GatewaySettings(ServiceSettings):
    table_address: Annotated[str, Field(pattern=r"^\S+:\d{1,5}(, ?\S+:\d{1,5})*$")]
    wallet_address: Address
    lobby_address: Address
    audit_address: Address
    tournament_address: Address | None = None
    token_public_keys: KeyRing
    hole_card_keys: KeyRing
    # Clients make a link of it, so no scheme that runs code is allowed.
    deposit_url: Annotated[str, Field(pattern=r"^(https?://\S+)?$", max_length=2_000)] = ""

    http_address: Address | None = None
    allowed_origins: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_origins)] = ()
    http_wait_s: Annotated[int, Field(gt=0, le=3_600)] = 10

    trusted_proxies: Annotated[
        tuple[IPv4Network | IPv6Network, ...], NoDecode, BeforeValidator(_networks)
    ] = ()
    sign_ins_per_minute: PositiveInt = 30
    requests_per_second: PositiveInt = 100
    chat_lines_per_minute: PositiveInt = 20
    max_unanswered_commands: PositiveInt = 256
    max_watches_per_stream: PositiveInt = 64
    max_streams_per_player: PositiveInt = 32
    max_streams: PositiveInt = 20_000
    max_backlog_bytes: Annotated[int, Field(ge=16 * 1024)] = 1024 * 1024
    token_wait_s: _Seconds = 10
    heartbeat_s: _Seconds = 10
