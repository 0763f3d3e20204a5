"""Turns a table's money events into transactions, up to the first that cannot be applied.

The database would refuse a bad record too, but with it the whole batch. Judging each one here
first lets the other tables go on.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from riverlog.cardroom.proto_mapping import ledger_number_of
from riverlog.internal.v1.escrow_pb2 import TableRecords
from riverlog.v1.events_pb2 import BuyInReturned, CashedOut, Event, HandSettled
from riverlog_wallet.ids import belongs_to
from riverlog_wallet.ledger.kinds import Kind
from riverlog_wallet.store.rows import (
    Account,
    Cursor,
    Transaction,
)

_Record = TypeVar("_Record")


class Fault(Exception):
    """Why a record cannot be applied. The text holds only ids that have been checked."""


def sittings_in(records: TableRecords) -> Iterator[str]:
    """The table's own sittings that its events name."""
    named = []
    for event in records.events:
        named += [net.sitting_id for net in event.hand_settled.nets]
        named += (event.cashed_out.sitting_id, event.buy_in_returned.sitting_id)
    return (each for each in dict.fromkeys(named) if belongs_to(records.table_id, each))


def check_cursor(number: int, applied: int) -> bool:
    """True for the table's next record, and False for a repeat. Any other is a fault."""
    if not number:
        raise Fault("the event has no ledger number")
    if 0 < number <= applied:
        return False
    if number != applied + 1:
        raise Fault(f"there is a gap, as record {number} came in its place")
    return True


@dataclass
class NumberedBatch:
    """The transactions of one call. The accounts were read under their locks, and are by name."""

    actor: str
    escrows: dict[str, Account]
    wallets: dict[str, Account]
    rakes: dict[str, Account]
    transactions: list[Transaction] = field(default_factory=list, init=False)
    _balances: dict[int, int] = field(default_factory=dict, init=False)

    def _advance(
        self,
        cursor: Cursor,
        numbered: Iterable[tuple[int, _Record]],
        judge: Callable[[_Record], Transaction],
    ) -> Cursor:
        applied, fault = cursor
        for number, record in numbered:
            try:
                if not check_cursor(number, applied):
                    continue
                self._take(judge(record))
            except Fault as cause:
                return Cursor(applied, f"Record {applied + 1} cannot be applied: {cause}.")
            applied, fault = number, ""
        return Cursor(applied, fault)

    def _balance(self, account: Account) -> int:
        return self._balances.get(account.account_id, account.balance)

    def _take(self, transaction: Transaction) -> None:
        after = {}
        for account, amount in transaction.entries:
            after[account.account_id] = balance = self._balance(account) + amount
            if balance < 0:
                what = f"sitting {account.name}" if account.kind == "escrow" else "the prize pool"
                raise Fault(f"it would overdraw {what} by {-balance:,} WIN")
        self._balances.update(after)
        self.transactions.append(transaction)


class RecordBatch(NumberedBatch):
    """The settlements and releases of any number of tables."""

    def add(self, records: TableRecords, cursor: Cursor) -> Cursor:
        """Take what can be applied, and say where that leaves the table."""
        numbered = ((ledger_number_of(event), event) for event in records.events)
        return self._advance(cursor, numbered, partial(self._transaction, records.table_id))

    def _transaction(self, table_id: str, event: Event) -> Transaction:
        if event.table_id != table_id:
            raise Fault("the event is from another table")
        if event.HasField("hand_settled"):
            return self._settlement(table_id, event.hand_settled)
        if event.HasField("cashed_out"):
            return self._release(table_id, "cash_out", event.cashed_out)
        return self._release(table_id, "buy_in_return", event.buy_in_returned)

    def _settlement(self, table_id: str, hand: HandSettled) -> Transaction:
        if not belongs_to(table_id, hand.hand_id):
            raise Fault("the hand's id is not one of this table's")
        entries = [(self._escrow(table_id, net.sitting_id), net.net) for net in hand.nets]
        if not entries:
            raise Fault("the hand has no players")
        if len({escrow.account_id for escrow, _ in entries}) < len(entries):
            raise Fault("the hand names a sitting twice")
        if hand.rake < 0:
            raise Fault("the rake is negative")
        if hand.rake:
            entries.append((self.rakes[table_id], hand.rake))
        if total := sum([amount for _, amount in entries]):
            raise Fault(f"it is unbalanced, as the nets and the rake sum to {total:,}")
        number = hand.ledger_number
        return Transaction("settlement", self.actor, hand.hand_id, entries, table_id, number)

    def _release(self, table_id: str, kind: Kind, paid: CashedOut | BuyInReturned) -> Transaction:
        escrow = self._escrow(table_id, paid.sitting_id)
        if escrow.player_id != paid.player_id:
            raise Fault(f"sitting {escrow.name} belongs to another player")
        if paid.amount < 1:
            raise Fault(f"a release must be at least 1 WIN, not {paid.amount:,}")
        entries = [(escrow, -paid.amount), (self.wallets[paid.player_id], paid.amount)]
        return Transaction(kind, self.actor, escrow.name, entries, table_id, paid.ledger_number)

    def _escrow(self, table_id: str, sitting_id: str) -> Account:
        escrow = self.escrows.get(sitting_id)
        if escrow is not None and escrow.table_id == table_id:
            return escrow
        if belongs_to(table_id, sitting_id):
            raise Fault(f"sitting {sitting_id} is unknown")
        raise Fault("it names a sitting that is not one of this table's")
