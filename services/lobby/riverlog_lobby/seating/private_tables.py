"""What a private table's host needs of the lobby, which keeps the codes and knows the names.

The table decides who may ask.
"""

from riverlog.clock import Entropy
from riverlog.errors import unavailable
from riverlog.ids import check_table_id, invitation_hash
from riverlog.internal.v1.dealer_pb2 import Ruling
from riverlog.v1.lobby_pb2 import Score
from riverlog_lobby.accounts.store import AccountStore
from riverlog_lobby.ids import new_id
from riverlog_lobby.seating.store import SeatingStore
from riverlog_lobby.tables.projection import Projection


class PrivateTables:
    def __init__(
        self, store: SeatingStore, accounts: AccountStore, projection: Projection, entropy: Entropy
    ) -> None:
        self._store = store
        self._accounts = accounts
        self._projection = projection
        self._tables = projection.tables
        self._entropy = entropy

    async def change_invitation(self, player_id: str, table_id: str) -> str:
        """The table hears first, so a failure half-way shuts people out, and lets nobody in."""
        check_table_id(table_id)
        code = new_id(self._entropy)
        await self._tables.rule(player_id, table_id, Ruling(invitation_hash=invitation_hash(code)))
        await self._projection.catch_up(table_id)  # So that nobody who was removed is told of it.
        stored = await self._store.set_invitation(table_id, code)
        # If another change has crossed this one, the caller's retry puts the two in step again.
        in_force = (await self._tables.read(table_id)).invitation_hash
        if not stored or in_force != invitation_hash(code):
            raise unavailable("The table's invitation")
        return code

    async def scores(self, player_id: str, table_id: str) -> list[Score]:
        check_table_id(table_id)
        scores = await self._tables.scores(table_id, player_id)
        players = await self._accounts.find_players([score.player_id for score in scores])
        for score in scores:
            if player := players.get(score.player_id):
                score.name = player.name
        return scores
