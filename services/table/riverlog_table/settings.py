"""The table service's settings."""

from typing import Annotated, Self

from pydantic import Field, SecretStr, model_validator

from riverlog_runtime.archive.settings import ArchiveSettings
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.process.settings import Address, ServiceSettings


class TableServiceSettings(ServiceSettings, ArchiveSettings):
    postgres_dsn: SecretStr
    wallet_address: Address
    deck_keys: KeyRing
    hole_card_keys: KeyRing
    advertise_address: Address | None = None
    stream_max_bytes: Annotated[int, Field(ge=1 << 20)] = 1 << 30
    stream_replicas: Annotated[int, Field(ge=1, le=5)] = 1

    @property
    def address(self) -> str:
        """Where the other services reach this very replica."""
        return self.advertise_address or self.listen_address

    @model_validator(mode="after")
    def _check_address(self) -> Self:
        if self.address.rpartition(":")[0] in ("0.0.0.0", "[::]"):
            raise ValueError("set RIVERLOG_ADVERTISE_ADDRESS to this replica's own host and port")
        return self
