"""What staff's calls need of the database, beyond what accounts with a password do."""

from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from riverlog.v1.account_pb2 import Role
from riverlog_lobby.accounts.passwords.store import PasswordConnection, PasswordStore
from riverlog_lobby.accounts.players import Player


class AdminAction(NamedTuple):
    time_ms: int
    operator_id: str
    action: str
    target: str
    why: str


class RecordedAction(NamedTuple):
    action_id: int
    what: AdminAction
    operator: Player


class StaffConnection(PasswordConnection, Protocol):
    async def set_role(self, player_id: str, role: Role.ValueType) -> None: ...

    async def set_suspended(self, player_id: str, suspended: bool) -> None: ...

    async def has_colleague(self, staff: Player) -> bool:
        """Whether another usable account has the role. Callers take turns, until their commits."""

    async def lock_sessions_of(self, player_id: str) -> list[str]: ...

    async def replace_sessions(self, new_ids: dict[str, str], listed_until_ms: int) -> None:
        """End each session, and start one under its new id, with the same refresh token."""

    async def record(self, action: AdminAction) -> None: ...


class StaffStore(PasswordStore, Protocol):
    def connection(self) -> AbstractAsyncContextManager[StaffConnection]: ...

    async def actions_before(self, action_id: int, most: int) -> list[RecordedAction]:
        """Newest first."""

    async def find_namesakes(self, name_key: str, most: int) -> list[str]:
        """The ids of the accounts that have the name but for its spaces and accents, guests too."""

    async def unclosed_tables(self) -> list[str]: ...
