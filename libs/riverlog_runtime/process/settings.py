"""Settings come from `RIVERLOG_*` environment variables. Each service adds its own to these."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar

from pydantic import Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict
from pydantic_settings import SettingsError as UnreadableSetting

Address = Annotated[str, Field(pattern=r"^\S+:\d{1,5}$")]
_HostName = Annotated[str, Field(pattern=r"^[A-Za-z0-9.-]{1,253}$")]

ARCHIVER = "archiver"
"""Named like a service's role, it is the one that may drop rows which have been archived."""


class SettingsError(Exception):
    """A setting is missing or wrong. The text names it, and never shows its value."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="RIVERLOG_", env_ignore_empty=True, frozen=True)


class ServiceSettings(Settings):
    """What every service needs. There are no default secrets."""

    listen_address: Address
    service_token: Annotated[SecretStr, Field(min_length=32)]
    nats_url: SecretStr
    metrics_address: Address | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    otlp_endpoint: Annotated[str, Field(pattern=r"^https?://[^\s/]+/?$")] | None = None
    trace_share: Annotated[float, Field(gt=0, le=1)] = 1
    # With a certificate the service's port speaks TLS. With a CA, so do its calls to the others.
    tls_cert_file: Path | None = None
    tls_key_file: Path | None = None
    tls_ca_file: Path | None = None
    tls_replica_name: _HostName | None = None
    tls_peer_name: _HostName | None = None

    def certificate_name(self, address: str, is_peer: bool = False) -> str | None:
        """The name that the certificate at `address` must have, if it is not the address's host.

        A pod's IP address is not known when its certificate is made. A peer is another replica of
        this same service.
        """
        try:
            ip_address(address.rpartition(":")[0].strip("[]"))
        except ValueError:
            return None
        return (self.tls_peer_name if is_peer else None) or self.tls_replica_name

    @model_validator(mode="after")
    def _check_tls_files(self) -> Self:
        if (self.tls_cert_file is None) != (self.tls_key_file is None):
            raise ValueError("set both RIVERLOG_TLS_CERT_FILE and RIVERLOG_TLS_KEY_FILE, or none")
        for path in (self.tls_cert_file, self.tls_key_file, self.tls_ca_file):
            if path is not None and not path.is_file():
                raise ValueError(f"the TLS file {path} does not exist")
        for name in ("tls_replica_name", "tls_peer_name"):
            if getattr(self, name) and self.tls_ca_file is None:
                raise ValueError(f"RIVERLOG_{name.upper()} needs RIVERLOG_TLS_CA_FILE")
        return self


S = TypeVar("S", bound=Settings)


def password_setting(service: str) -> str:
    """The setting from which `migrate` takes the password of the service's role."""
    return f"RIVERLOG_{service.upper()}_POSTGRES_PASSWORD"


def load_settings(kind: type[S]) -> S:
    try:
        return kind()
    except UnreadableSetting as error:
        raise SettingsError(f"A RIVERLOG_ setting is not valid JSON: {error}") from None
    except ValidationError as error:
        faults = [f"{_name(fault['loc'])}: {fault['msg']}" for fault in error.errors()]
        raise SettingsError("\n".join(faults)) from None


def _name(location: tuple[int | str, ...]) -> str:
    if not location:
        return "Settings"
    return ".".join([f"RIVERLOG_{str(location[0]).upper()}", *map(str, location[1:])])
