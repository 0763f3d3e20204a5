"""The lobby's settings."""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    field_validator,
    model_validator,
)
from pydantic_settings import NoDecode

from riverlog.cardroom.options import check_ante, names_of, plain_form
from riverlog.errors import Refusal, invalid
from riverlog.text import clean_text
from riverlog.v1.errors_pb2 import REASON_OPTION_NOT_ALLOWED, REASON_STAKE_OUTSIDE_ROOM
from riverlog.v1.game_pb2 import Game, TableOptions
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.process.settings import Address, ServiceSettings
from riverlog_runtime.tables.timing import TimingSettings

MIN_BUY_IN_STAKES = 10
MAX_ROOM_NAME = 32
MIN_SEATS = 2
MAX_SEATS = 9

# With the largest buy-in, a full table's chips stay far below 2**63.
_Stake = Annotated[int, Field(ge=2, le=10**12, multiple_of=2)]

WayIn = Literal["guest", "password", "outside"]

TRUSTED_URL = r"^(https://[^\s/]+|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(/\S*)?$"
"""Whoever can change a provider's answers can sign in as anybody."""


def _listed(setting: object) -> object:
    return setting.lower().replace(",", " ").split() if isinstance(setting, str) else setting


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class StandingTableSettings(_Section):
    """Stakes and options at which the house keeps a table with a free seat."""

    stake: _Stake
    seats: Annotated[int, Field(ge=MIN_SEATS, le=MAX_SEATS)] = MAX_SEATS
    min_raise: Literal["double", "standard"] = "double"
    game: Literal["holdem", "omaha"] = "holdem"
    ante: Annotated[int, Field(ge=0, le=10**17)] = 0
    big_blind_ante: bool = False
    straddle: bool = False
    run_twice: bool = False

    def options(self) -> TableOptions:
        flags = self.model_dump(include={"ante", "big_blind_ante", "straddle", "run_twice"})
        return plain_form(TableOptions(game=Game.Value(f"GAME_{self.game.upper()}"), **flags))


class RoomSettings(_Section):
    room_id: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,31}$")]
    name: str
    min_stake: _Stake
    max_stake: _Stake
    max_buy_in_stakes: Annotated[int, Field(ge=MIN_BUY_IN_STAKES, le=10_000)] = 200
    rake_bp: Annotated[int, Field(ge=0, lt=10_000)] = 0
    rake_cap: Annotated[int, Field(ge=0, le=10**17)] = 0
    separate_addresses: bool = False
    forbidden_options: list[Literal["omaha", "ante", "straddle", "run_twice"]] = []
    standing_tables: Annotated[list[StandingTableSettings], Field(max_length=50)] = []
    timing: TimingSettings = TimingSettings()

    @field_validator("name")
    @classmethod
    def _clean_name(cls, name: str) -> str:
        try:
            return clean_text(name, "name", "A room's name", MAX_ROOM_NAME)
        except Refusal as refusal:
            raise ValueError(refusal.error.message) from None

    @model_validator(mode="after")
    def _check_stakes(self) -> Self:
        if self.min_stake > self.max_stake:
            raise ValueError("min_stake is above max_stake")
        for index, table in enumerate(self.standing_tables):
            try:
                self.check_terms(table.stake, table.options())
            except Refusal as refusal:
                raise ValueError(f"standing_tables.{index}: {refusal.error.message}") from None
        return self

    def check_terms(self, stake: int, options: TableOptions) -> None:
        """Refuse what no table of this room may be opened with."""
        if not self.min_stake <= stake <= self.max_stake:
            message = (
                f"Stakes in {self.name} are {self.min_stake:,} to {self.max_stake:,} WIN, "
                f"not {stake:,}."
            )
            nearer = self.min_stake if stake < self.min_stake else self.max_stake
            raise Refusal(REASON_STAKE_OUTSIDE_ROOM, message, limit=nearer, field="stake")
        if stake % 2:
            message = f"The stake is twice the small blind, so it is even, not {stake:,}."
            raise invalid("stake", message)
        check_ante(options, stake)
        if forbidden := [name for name in names_of(options) if name in self.forbidden_options]:
            message = f"No table in {self.name} may have the option {' or '.join(forbidden)}."
            raise Refusal(REASON_OPTION_NOT_ALLOWED, message, field="options")


_DEFAULT_ROOMS = [
    RoomSettings(room_id="binh-dan", name="Bình Dân", min_stake=500, max_stake=50_000),
    RoomSettings(room_id="dai-gia", name="Đại Gia", min_stake=50_000, max_stake=500_000),
    RoomSettings(room_id="vip", name="VIP", min_stake=500_000, max_stake=5_000_000),
]


class LobbySettings(ServiceSettings):
    postgres_dsn: SecretStr
    table_address: Annotated[str, Field(pattern=r"^[^\s,]+:\d{1,5}(, *[^\s,]+:\d{1,5})*$")]
    wallet_address: Address
    tournament_address: Address | None = None
    token_signing_keys: KeyRing
    access_token_s: Annotated[int, Field(ge=1, le=86_400)] = 900
    rooms: Annotated[list[RoomSettings], Field(min_length=1, max_length=100)] = _DEFAULT_ROOMS
    timing: TimingSettings = TimingSettings()
    ways_in: Annotated[frozenset[WayIn] | None, NoDecode, BeforeValidator(_listed)] = None
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None

    @field_validator("oidc_issuer")
    @classmethod
    def _check_issuer(cls, issuer: str | None) -> str | None:
        if issuer and not re.match(TRUSTED_URL, issuer):
            raise ValueError("give an https:// address, or http:// for this machine")
        return issuer

    @model_validator(mode="after")
    def _check_ways_in(self) -> Self:
        if (self.oidc_issuer is None) != (self.oidc_client_id is None):
            raise ValueError("set both RIVERLOG_OIDC_ISSUER and RIVERLOG_OIDC_CLIENT_ID, or none")
        if "outside" in (self.ways_in or ()) and self.oidc_issuer is None:
            raise ValueError("RIVERLOG_WAYS_IN has outside, which needs RIVERLOG_OIDC_ISSUER")
        return self

    @field_validator("rooms")
    @classmethod
    def _check_room_ids(cls, rooms: list[RoomSettings]) -> list[RoomSettings]:
        room_ids = [room.room_id for room in rooms]
        for room_id in room_ids:
            if room_ids.count(room_id) > 1:
                raise ValueError(f"two rooms have the id {room_id}")
        return rooms
