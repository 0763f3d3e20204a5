"""Adds a player, with a first session and a wallet."""

from riverlog.v1.account_pb2 import Session
from riverlog_lobby.accounts.names import Name, fill_in_skeletons, name_taken, refuse_lookalike
from riverlog_lobby.accounts.players import Player
from riverlog_lobby.accounts.restore_check import RestoreCheck
from riverlog_lobby.accounts.sessions import Sessions
from riverlog_lobby.accounts.store import AccountConnection, AccountStore
from riverlog_lobby.wallet_client import WalletClient


class SignUp:
    def __init__(
        self, store: AccountStore, restores: RestoreCheck, sessions: Sessions, wallets: WalletClient
    ) -> None:
        self._store = store
        self._restores = restores
        self._sessions = sessions
        self._wallets = wallets

    async def add(self, player: Player, name: Name) -> Session:
        await fill_in_skeletons(self._store)
        async with self._restores.transaction(self._store) as (connection, era):
            await refuse_lookalike(connection, name)
            await add_player(connection, player, name)
            session = await self._sessions.start(connection, era, player)
        await self._wallets.open(player.player_id)
        return session


async def add_player(connection: AccountConnection, player: Player, name: Name) -> None:
    """Refuses a registered name, also to a guest."""
    if not await connection.add_player(player, name.key, None if player.guest else name.skeleton):
        raise name_taken()
