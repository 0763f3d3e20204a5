"""What accounts and sessions need of the database. A failure is the refusal UNAVAILABLE."""

from contextlib import AbstractAsyncContextManager
from datetime import timedelta
from typing import NamedTuple, Protocol

from riverlog_lobby.accounts.players import Player
from riverlog_runtime.postgres.restores import Restore


class NewSession(NamedTuple):
    session_id: str
    player_id: str
    refresh_hash: bytes
    access_expires_ms: int
    restore_id: str
    lapses_in: timedelta | None


class NewGuest(NamedTuple):
    player: Player
    name_key: str
    skeleton: str
    session: NewSession


class SessionHolder(NamedTuple):
    player: Player
    restore_id: str
    """The latest restore when the session began."""


class Ending(NamedTuple):
    """An entry in the list of ended sessions. Numbers become visible in order."""

    number: int
    session_id: str
    access_expires_ms: int


class KnownRestore(NamedTuple):
    old_tokens_expire_ms: int
    sessions_ended: bool


class RoomFacts(NamedTuple):
    play_money: bool | None
    """None until a wallet has started on this ledger."""
    had_players: bool
    """From before a room could refuse guests."""


class AccountConnection(Protocol):
    """No failover comes between its calls. Outside `transaction`, each commits by itself."""

    def transaction(self) -> AbstractAsyncContextManager[object]:
        """Locks last until it ends."""

    async def lock_skeleton(self, skeleton: str) -> list[str]:
        """The keys of the registered names that have it."""

    async def add_player(self, player: Player, name_key: str, skeleton: str | None) -> bool:
        """False if a registered name has that key."""

    async def add_guests(self, guests: list[NewGuest]) -> set[str]:
        """Add those whose key and skeleton no registered name has, and return their ids.

        It locks no name: a guest keeps nobody from registering one, and so may count as earlier.
        """

    async def room_facts(self) -> RoomFacts: ...

    async def note_addresses(self, hashes: dict[str, bytes]) -> None:
        """By player id: each is at that address today."""

    async def is_suspended(self, player_id: str) -> bool: ...

    async def add_session(self, session: NewSession) -> None: ...

    async def sessions_of(self, player_id: str) -> list[str]:
        """Their ids, with the one whose tokens expire last first."""

    async def lock_holder(self, refresh_hash: bytes) -> SessionHolder | None:
        """The player's row cannot change until the commit."""

    async def renew_session(
        self, refresh_hash: bytes, access_expires_ms: int, lapses_in: timedelta | None
    ) -> str | None:
        """Its id, unless it has ended or lapsed. The expiry never moves back."""

    async def end_sessions(self, session_ids: list[str], listed_until_ms: int) -> None:
        """List those that exist as ended, until then or until their tokens expire, if later."""

    async def last_ending(self) -> Ending | None: ...

    async def has_lost(self, ending: Ending) -> bool:
        """Whether its number has yet to be given out, or is another session's."""

    async def endings_after(
        self, number: int, expiring_after_ms: int, most: int
    ) -> tuple[int, list[Ending]]:
        """The last number given out, and the endings in order. A number beyond it counts as 0."""

    async def latest_restore(self) -> Restore: ...

    async def report_loss(self) -> None: ...

    async def find_restore(self, restore_id: str) -> KnownRestore | None: ...

    async def add_restore(self, restore_id: str, old_tokens_expire_ms: int) -> None:
        """The first to add it wins."""

    async def lock_sessions_before(self, restore_id: str, after_id: str, most: int) -> list[str]:
        """The ids, in order, of registered players' sessions that began under another restore."""

    async def note_sessions_ended(self, restore_id: str) -> None: ...


class AccountStore(Protocol):
    def connection(self) -> AbstractAsyncContextManager[AccountConnection]: ...

    async def find_players(self, player_ids: list[str]) -> dict[str, Player]: ...

    async def find_holder(
        self, player_id: str, session_id: str
    ) -> tuple[SessionHolder, Restore] | None:
        """With the latest restore, as of the same moment."""

    async def names_without_skeleton(self, most: int) -> dict[str, str]:
        """Registered names, by player id."""

    async def set_skeletons(self, skeletons: dict[str, str]) -> None:
        """By player id. Only a registered name gets one."""

    async def players_without_wallet(self, older_than: timedelta, most: int) -> list[str]:
        """Oldest first."""

    async def instance_with_players(self, player_ids: list[str]) -> int | None:
        """The database's instance, if it has them all."""

    async def note_wallets_open(self, player_ids: list[str], instance: int) -> None:
        """Does nothing on another instance."""
