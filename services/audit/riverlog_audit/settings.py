"""The audit service's settings."""

from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import Field, SecretStr, model_validator

from riverlog_runtime.archive.settings import ArchiveSettings
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.process.settings import Address, ServiceSettings


class AuditSettings(ServiceSettings, ArchiveSettings):
    postgres_dsn: SecretStr
    lobby_address: Address
    checkpoint_keys: KeyRing
    # Money can be audited with no deck key; hands' cards cannot.
    deck_keys: KeyRing | None = None
    currency: Annotated[str, Field(pattern="^([A-Z]{3})?$")] = ""
    time_zone: ZoneInfo = ZoneInfo("UTC")
    checkpoint_interval_s: Annotated[float, Field(ge=1, le=86_400)] = 60
    sweep_interval_s: Annotated[float, Field(ge=1, le=31 * 86_400)] = 6 * 3_600
    sweep_events_per_s: Annotated[int, Field(ge=100, le=1_000_000)] = 5_000
    archive_after_s: Annotated[float, Field(ge=1, le=3_650 * 86_400)] = 7 * 86_400
    archive_paused: bool = False
    archiver_postgres_password: SecretStr | None = None

    @model_validator(mode="after")
    def _check_archiver(self) -> Self:
        if self.archive_url and not (self.archive_paused or self.archiver_postgres_password):
            raise ValueError(
                "RIVERLOG_ARCHIVE_URL needs RIVERLOG_ARCHIVER_POSTGRES_PASSWORD, "
                "here and for `riverlog migrate`"
            )
        return self
