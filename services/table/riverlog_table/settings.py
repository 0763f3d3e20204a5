"""The table service's settings."""

from typing import Annotated

from pydantic import Field, SecretStr

from riverlog_runtime.archive.settings import ArchiveSettings
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.owned_log.settings import OwnerSettings
from riverlog_runtime.process.settings import Address, ServiceSettings


class TableServiceSettings(OwnerSettings, ServiceSettings, ArchiveSettings):
    postgres_dsn: SecretStr
    wallet_address: Address
    deck_keys: KeyRing
    hole_card_keys: KeyRing
    stream_max_bytes: Annotated[int, Field(ge=1 << 20)] = 1 << 30
