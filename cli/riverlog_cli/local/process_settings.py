"""Which settings each process of a local stack gets. No process gets another's secrets."""

from collections.abc import Mapping

from riverlog_cli.deployment.archive import ACCESS, ARCHIVER_PASSWORD, archive_share
from riverlog_cli.errors import CannotRun
from riverlog_cli.local.data_dir import StackRecord, service_of
from riverlog_cli.services import SERVICES, Service
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.tokens import public_ring
from riverlog_runtime.postgres.migrate import MigrationError, password_setting, role_dsn

PREFIX = "RIVERLOG_"

_DEFAULTS = {
    "RIVERLOG_PLAY_MONEY_IF_NEW": "true",
    # Every client of a local stack comes from one network address.
    "RIVERLOG_SIGN_INS_PER_MINUTE": "100000",
}
_WITHHELD = {
    *(PREFIX + key for service in SERVICES.values() for key in service.keys),
    *(password_setting(name) for name in SERVICES),
    *ACCESS,
    ARCHIVER_PASSWORD,
    "RIVERLOG_POSTGRES_DSN",
    "RIVERLOG_ADVERTISE_ADDRESS",
    "RIVERLOG_HTTP_ADDRESS",
    "RIVERLOG_TOKEN",
}


def settings_in(environment: Mapping[str, str]) -> dict[str, str]:
    """As the services read them: in any case, and with an empty one counting as not set."""
    return {k.upper(): v for k, v in environment.items() if v and k.upper().startswith(PREFIX)}


def process_settings(
    process: str, record: StackRecord, secrets: Mapping[str, str], given: Mapping[str, str]
) -> dict[str, str]:
    """`given` holds the user's own settings, which win over generated secrets."""
    service = SERVICES[service_of(process)]
    settings = _DEFAULTS | {name: value for name, value in given.items() if name not in _WITHHELD}
    settings |= own_secrets(service, {**secrets, **given}, record.postgres_dsn, record.nats_url)
    settings["RIVERLOG_LISTEN_ADDRESS"] = record.addresses[process]
    settings["RIVERLOG_METRICS_ADDRESS"] = record.metrics_addresses[process]
    if service.name != "lobby":
        settings.pop("RIVERLOG_OIDC_CLIENT_SECRET", None)
    if service.name == "gateway":
        settings["RIVERLOG_HTTP_ADDRESS"] = record.http_address_of(process)
    for callee in service.calls:
        addresses = [record.addresses[name] for name in record.replicas_of(callee)]
        settings[f"{PREFIX}{callee.upper()}_ADDRESS"] = ",".join(addresses)
    return settings


def own_secrets(
    service: Service, secrets: Mapping[str, str], owner_dsn: str, nats_url: str
) -> dict[str, str]:
    """The settings that hold the service's share of `secrets`."""
    public_keys = _public_keys(secrets["RIVERLOG_TOKEN_SIGNING_KEYS"])
    known = {**secrets, "RIVERLOG_TOKEN_PUBLIC_KEYS": public_keys}
    settings = {PREFIX + key: known[PREFIX + key] for key in ("SERVICE_TOKEN", *service.keys)}
    settings["RIVERLOG_NATS_URL"] = nats_url
    if service.has_schema:
        password = secrets[password_setting(service.name)]
        try:
            settings["RIVERLOG_POSTGRES_DSN"] = role_dsn(owner_dsn, service.name, password)
        except MigrationError as error:
            raise CannotRun(str(error)) from None
    return settings | archive_share(service.name, secrets)


def _public_keys(signing_keys: str) -> str:
    try:
        return public_ring(KeyRing.parse(signing_keys)).to_setting()
    except ValueError as error:
        raise CannotRun(f"RIVERLOG_TOKEN_SIGNING_KEYS: {error}") from None
