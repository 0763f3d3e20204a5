"""A player, and the refusals for a caller who is not one."""

from typing import NamedTuple

from riverlog.errors import Refusal
from riverlog.v1 import account_pb2 as pb
from riverlog.v1 import errors_pb2
from riverlog_runtime.rpc.callers import Caller

NO_PASSWORD = "!"
"""In place of a hash, for an account that is no guest and has no password."""


class Player(NamedTuple):
    player_id: str
    name: str
    password_hash: str | None
    role: pb.Role.ValueType
    bot: bool
    strong_password: bool | None = None
    """None if the lobby has not seen the password since it began to judge them."""
    second_factor: bool = False

    @property
    def staff(self) -> bool:
        return self.role != pb.ROLE_PLAYER

    @property
    def guest(self) -> bool:
        return self.password_hash is None

    @property
    def has_password(self) -> bool:
        return self.password_hash not in (None, NO_PASSWORD)

    @property
    def outside(self) -> bool:
        return self.password_hash == NO_PASSWORD and not self.staff

    def profile(self) -> pb.Profile:
        return pb.Profile(player_id=self.player_id, name=self.name, bot=self.bot, guest=self.guest)

    def account(self) -> pb.Account:
        return pb.Account(
            profile=self.profile(),
            role=self.role,
            outside=self.outside,
            second_factor=self.second_factor,
        )


def signed_in(caller: Caller) -> str:
    """The caller's id."""
    if not caller.player_id:
        raise Refusal(errors_pb2.REASON_TOKEN_MISSING, "This call needs an access token.")
    return caller.player_id


def session_ended() -> Refusal:
    return Refusal(errors_pb2.REASON_TOKEN_INVALID, "The session has ended; sign in again.")


def player_not_found(field: str = "player_id") -> Refusal:
    return Refusal(errors_pb2.REASON_PLAYER_NOT_FOUND, "There is no such player.", field=field)
