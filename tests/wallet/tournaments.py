"""A tournament as the wallet sees it: a guarantee, entries and numbered records."""

from riverlog.internal.v1 import escrow_pb2
from riverlog.v1.tournament_events_pb2 import MoneyMoved
from tests.wallet.client import metadata, new_id

TAKEN = MoneyMoved.KIND_ENTRY_TAKEN
REFUNDED = MoneyMoved.KIND_ENTRY_REFUNDED
PRIZE = MoneyMoved.KIND_PRIZE
FEE_REFUNDED = MoneyMoved.KIND_FEE_REFUNDED
GUARANTEE_RETURNED = MoneyMoved.KIND_GUARANTEE_RETURNED
FEES = MoneyMoved.KIND_FEES_TAKEN


def numbered(*records, first=1):
    """Each is (kind, amount), or (kind, amount, entry) with an entry as `enter` gives it."""
    return [
        MoneyMoved(ledger_number=number, kind=kind, amount=amount, **(entry[0] if entry else {}))
        for number, (kind, amount, *entry) in enumerate(records, first)
    ]


class Tournament:
    def __init__(self, wallet):
        self.wallet = wallet
        self.id = new_id()
        self._seq = 1

    async def guarantee(self, amount, instance=0):
        request = escrow_pb2.HoldGuaranteeRequest(
            tournament_id=self.id, amount=amount, instance=instance
        )
        return (await self.wallet.escrow.HoldGuarantee(request, metadata=metadata())).answer

    async def hold(self, player, amount):
        self._seq += 1
        return await self.wallet.hold(self.id, self._seq, player, amount)

    async def enter(self, player, amount):
        assert (await self.hold(player, amount)).held
        return {"entry_id": f"{self.id}-{self._seq}", "player_id": player}

    async def apply(self, records, instance=0):
        """The cursor's (ledger number, fault)."""
        request = escrow_pb2.ApplyPoolRequest(
            tournament_id=self.id, records=records, instance=instance
        )
        cursor = (await self.wallet.escrow.ApplyPool(request, metadata=metadata())).cursor
        assert cursor.table_id == self.id
        return cursor.ledger_number, cursor.fault

    def accounts(self):
        """What its accounts hold, by kind, leaving out the empty ones."""
        return dict(
            self.wallet.sql(
                "SELECT kind, sum(balance) FROM riverlog_wallet.accounts"
                " WHERE table_id = %s AND balance <> 0 GROUP BY kind",
                [self.id],
            )
        )
