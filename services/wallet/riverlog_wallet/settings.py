"""The wallet's settings."""

from typing import Annotated

from pydantic import Field, SecretStr

from riverlog_runtime.process.settings import ServiceSettings
from riverlog_wallet.limits import MAX_DEPOSIT


class WalletSettings(ServiceSettings):
    postgres_dsn: SecretStr
    # The ledger keeps its mode. Left out, this follows it.
    play_money: bool | None = None
    play_money_if_new: bool = False
    welcome_grant: Annotated[int, Field(ge=0, le=MAX_DEPOSIT)] = 1_000_000
    refill_amount: Annotated[int, Field(ge=1, le=MAX_DEPOSIT)] = 200_000
    # The smallest buy-in of the default rooms. With 0, nobody is ever broke.
    refill_below: Annotated[int, Field(ge=0, le=MAX_DEPOSIT)] = 5_000
