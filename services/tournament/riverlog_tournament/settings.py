"""The tournament service's settings."""

from typing import Annotated

from pydantic import Field, SecretStr

from riverlog_runtime.owned_log.settings import OwnerSettings
from riverlog_runtime.process.settings import Address, ServiceSettings
from riverlog_runtime.tables.timing import TimingSettings


class TournamentSettings(OwnerSettings, ServiceSettings):
    postgres_dsn: SecretStr
    table_address: Annotated[str, Field(pattern=r"^[^\s,]+:\d{1,5}(, *[^\s,]+:\d{1,5})*$")]
    wallet_address: Address
    lobby_address: Address
    timing: TimingSettings = TimingSettings()
    tournament_stream_max_bytes: Annotated[int, Field(ge=1 << 20)] = 1 << 27
