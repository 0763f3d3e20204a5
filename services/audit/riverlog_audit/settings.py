"""The audit service's settings."""

from typing import Annotated

from pydantic import Field, SecretStr

from riverlog.history.export.money import CURRENCY_PATTERN
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.process.settings import Address, ServiceSettings


class AuditSettings(ServiceSettings):
    postgres_dsn: SecretStr
    lobby_address: Address
    checkpoint_keys: KeyRing
    # Money can be audited with no deck key; hands' cards cannot.
    deck_keys: KeyRing | None = None
    currency: Annotated[str, Field(pattern=f"^({CURRENCY_PATTERN})?$")] = ""
    checkpoint_interval_s: Annotated[float, Field(ge=1, le=86_400)] = 60
    sweep_interval_s: Annotated[float, Field(ge=1, le=31 * 86_400)] = 6 * 3_600
