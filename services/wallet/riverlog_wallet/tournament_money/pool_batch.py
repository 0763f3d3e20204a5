"""Turns a tournament's records into transactions, up to the first that cannot be applied.

An entry leaves its escrow whole and once: it is either taken into the pool or refunded. Only one
that was taken can be paid from the pool.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from riverlog.v1.tournament_events_pb2 import MoneyMoved
from riverlog_wallet.ids import belongs_to
from riverlog_wallet.ledger.kinds import Kind
from riverlog_wallet.store.rows import Account, Cursor, Transaction
from riverlog_wallet.table_money.record_batch import Fault, NumberedBatch

_KINDS: dict[int, Kind] = {
    MoneyMoved.KIND_ENTRY_TAKEN: "entry_taken",
    MoneyMoved.KIND_ENTRY_REFUNDED: "buy_in_return",
    MoneyMoved.KIND_PRIZE: "prize",
    MoneyMoved.KIND_FEE_REFUNDED: "fee_refund",
    MoneyMoved.KIND_GUARANTEE_RETURNED: "guarantee_return",
    MoneyMoved.KIND_FEES_TAKEN: "fees",
}


@dataclass
class PoolBatch(NumberedBatch):
    """The records of one tournament, whose id is the name of its pool."""

    pool: Account
    house: Account | None
    guarantee: int
    """What the house put into the pool."""
    moves: set[tuple[str, Kind]]
    """What has been posted for the tournament, and for the entries that the records name."""

    def add(self, records: Iterable[MoneyMoved], cursor: Cursor) -> Cursor:
        """Take what can be applied, and say where that leaves the tournament."""
        numbered = ((record.ledger_number, record) for record in records)
        return self._advance(cursor, numbered, self._transaction)

    def _transaction(self, record: MoneyMoved) -> Transaction:
        kind, amount = _KINDS.get(record.kind), record.amount
        if kind is None:
            raise Fault("it is of no known kind")
        if amount < 1:
            raise Fault(f"it must move at least 1 WIN, not {amount:,}")
        if kind in ("guarantee_return", "fees"):
            reference, payer, payee = self.pool.name, self.pool, self._house_or_rake(kind, amount)
        else:
            reference, (payer, payee) = record.entry_id, self._route_of_entry(kind, record)
        if (reference, kind) in self.moves:
            raise Fault(f"{reference} has already had its {kind.replace('_', ' ')}")
        self.moves.add((reference, kind))
        entries = [(payer, -amount), (payee, amount)]
        number = record.ledger_number
        return Transaction(kind, self.actor, reference, entries, self.pool.name, number)

    def _house_or_rake(self, kind: Kind, amount: int) -> Account:
        if kind == "fees":
            return self.rakes[self.pool.name]
        if self.house is None or amount > self.guarantee:
            raise Fault(f"it returns {amount:,} WIN of a guarantee of {self.guarantee:,}")
        return self.house

    def _route_of_entry(self, kind: Kind, record: MoneyMoved) -> tuple[Account, Account]:
        """The account that pays, and the one that is paid."""
        escrow = self._escrow(record)
        wallet = self.wallets[record.player_id]
        if kind in ("prize", "fee_refund"):
            if (escrow.name, "entry_taken") not in self.moves:
                raise Fault(f"entry {escrow.name} was refunded, or has not been taken")
            return self.pool, wallet
        if (held := self._balance(escrow)) != record.amount:
            raise Fault(f"entry {escrow.name} has {held:,} WIN in escrow, not {record.amount:,}")
        return escrow, self.pool if kind == "entry_taken" else wallet

    def _escrow(self, record: MoneyMoved) -> Account:
        if not belongs_to(self.pool.name, record.entry_id):
            raise Fault("it names an entry that is not one of this tournament's")
        escrow = self.escrows.get(record.entry_id)
        if escrow is None:
            raise Fault(f"entry {record.entry_id} is unknown")
        if escrow.player_id != record.player_id:
            raise Fault(f"entry {escrow.name} belongs to another player")
        return escrow
