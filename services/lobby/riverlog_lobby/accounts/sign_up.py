"""Adds a player, with a first session and a wallet. Guests who come together share the work."""

from riverlog.v1.account_pb2 import Session
from riverlog_lobby.accounts.names import Name, fill_in_skeletons, name_taken, refuse_lookalike
from riverlog_lobby.accounts.players import Player
from riverlog_lobby.accounts.restore_check import RestoreCheck
from riverlog_lobby.accounts.sessions import Sessions
from riverlog_lobby.accounts.store import AccountConnection, AccountStore, NewGuest
from riverlog_lobby.wallet_client import WalletClient
from riverlog_runtime.process.batcher import Batcher
from riverlog_runtime.rpc.callers import Caller


class SignUp:
    def __init__(
        self, store: AccountStore, restores: RestoreCheck, sessions: Sessions, wallets: WalletClient
    ) -> None:
        self._store = store
        self._restores = restores
        self._sessions = sessions
        self._wallets = wallets
        self._guests = Batcher("The lobby", self._add_guests)

    async def add(self, player: Player, name: Name, caller: Caller) -> Session:
        # A guest who was left out goes the long way, which says what is wrong with the name.
        if player.guest and (session := await self._guests.submit((player, name, caller))):
            return session
        await fill_in_skeletons(self._store)
        async with self._restores.transaction(self._store) as (connection, era):
            await refuse_lookalike(connection, name)
            await add_player(connection, player, name)
            session = await self._sessions.start(connection, era, player, caller)
        await self._wallets.open(player.player_id)
        return session

    async def _add_guests(self, asked: list[tuple[Player, Name, Caller]]) -> list[Session | None]:
        await fill_in_skeletons(self._store)
        guests, sessions = [], {}
        async with self._restores.connection(self._store) as (connection, era):
            for player, name, _ in asked:
                row, sessions[player.player_id] = self._sessions.draw(era, player)
                guests.append(NewGuest(player, name.key, name.skeleton, row))
            added = await connection.add_guests(guests)
            addresses = {
                p.player_id: caller.address for p, _, caller in asked if p.player_id in added
            }
            await self._sessions.note_addresses(connection, addresses)
        if added:
            await self._wallets.open(*sorted(added))
        return [session if player_id in added else None for player_id, session in sessions.items()]


async def add_player(connection: AccountConnection, player: Player, name: Name) -> None:
    """Refuses a registered name, also to a guest."""
    if not await connection.add_player(player, name.key, None if player.guest else name.skeleton):
        raise name_taken()
