"""What the calls that take a password need of the database, beyond what all accounts do.

The simulator has no stand-in for it, so SQL with only one caller stays there, and goes by `fetch`.
"""

from contextlib import AbstractAsyncContextManager
from datetime import timedelta
from typing import LiteralString, NamedTuple, Protocol

from psycopg.rows import TupleRow

from riverlog_lobby.accounts.players import Player
from riverlog_lobby.accounts.store import AccountConnection, AccountStore
from riverlog_runtime.postgres.database import Parameters


class AccountUse(NamedTuple):
    seated: bool
    """They sit, wait, are on their way to a seat, or have yet to be paid out."""
    real_win: int
    """What is available, unless it is play money."""


class PasswordConnection(AccountConnection, Protocol):
    async def fetch(
        self, query: LiteralString, values: Parameters | None = None
    ) -> list[TupleRow]: ...

    async def lock_player(self, player_id: str) -> Player | None:
        """None for a deleted account too."""

    async def register_guest(self, player: Player, name_key: str, skeleton: str) -> bool:
        """False if a registered name has that key. The transaction must then be given up."""

    async def let_sessions_lapse(
        self, player_id: str, lapses_in: timedelta, restore_id: str
    ) -> None: ...

    async def set_password(self, player: Player) -> None:
        """A new one also ends any code for resetting it."""

    async def account_use(self, player_id: str) -> AccountUse:
        """The player's row must be locked.

        The wallet locks that row whenever it pays them or buys them in. So while the lobby has it
        locked, no WIN can arrive, and none can go to a table.
        """

    async def erase_player(self, player_id: str) -> None: ...

    async def charge_attempt(self, key: bytes, interval: timedelta) -> tuple[timedelta, bool]:
        """How long it now is until the allowance is whole, and whether the source is known."""


class PasswordStore(AccountStore, Protocol):
    def connection(self) -> AbstractAsyncContextManager[PasswordConnection]: ...

    async def fetch(self, query: LiteralString, values: Parameters = ()) -> list[TupleRow]: ...

    async def find_registered(self, name_key: str) -> Player | None: ...

    async def refund_attempt(self, key: bytes, interval: timedelta) -> None: ...

    async def note_known_source(self, key: bytes, known_for: timedelta) -> None: ...
