"""A simulation's sums from the room's own records, for when a recovery has undone what bots saw.

The wallets come from the ledger and the rake from the tables' logs, so neither vouches for itself.
"""

import sys
from dataclasses import dataclass, field

from riverlog.client import Client
from riverlog.v1 import wallet_pb2 as wallet

_GIFTS = (wallet.TRANSACTION_KIND_WELCOME_GRANT, wallet.TRANSACTION_KIND_REFILL)


@dataclass
class Recount:
    raked: bool
    cashed: int = 0
    _granted: int = 0
    _rake_by_hand: dict[str, int] = field(default_factory=dict)

    @property
    def expected(self) -> int:
        return self._granted - sum(self._rake_by_hand.values())

    async def add(self, client: Client, cashed: int) -> None:
        """Count a player who has nothing left at tables."""
        entries = await client.statement(limit=sys.maxsize)
        self.cashed += cashed
        self._granted += sum(entry.available_change for entry in entries if entry.kind in _GIFTS)
        for hand in await client.hands(limit=sys.maxsize) if self.raked else ():
            self._rake_by_hand[hand.hand_id] = -sum(player.net for player in hand.players)
