"""After a restore, withdrawals wait until an operator has reconciled the payments.

The ledger may lack withdrawals that were paid, and that WIN could be withdrawn a second time.
"""

import asyncio
from contextlib import suppress
from typing import NamedTuple

import structlog

from riverlog.errors import Refusal, unavailable
from riverlog.v1 import errors_pb2
from riverlog_wallet.ledger.accounts import lock_outside
from riverlog_wallet.ledger.posting import Ledger
from riverlog_wallet.metrics import WITHDRAWALS_HELD
from riverlog_wallet.store.protocol import LedgerSession, LedgerStore
from riverlog_wallet.store.rows import (
    ChainHead,
)

log = structlog.get_logger()

_INTERVAL_S = 1.0


class Withdrawals(NamedTuple):
    held: bool
    undecided: bool

    def why_wait(self, already_paid: bool) -> Refusal | None:
        if self.undecided:
            return unavailable("The ledger, whose database has just changed,")
        if self.held and not already_paid:
            message = (
                "The database was restored, and may lack payments. Withdrawals wait until an "
                "operator has reconciled them and run `riverlog admin after-restore`."
            )
            return Refusal(errors_pb2.REASON_WITHDRAWALS_HELD, message)
        return None


async def read_withdrawals(session: LedgerSession) -> Withdrawals:
    restore = await session.latest_restore()
    held = bool(restore.id) and not await session.is_reconciled(restore.id)
    return Withdrawals(held, restore.undecided)


async def release_withdrawals(ledger: Ledger, restore_id: str, operator_id: str) -> None:
    async with ledger.posting() as posting:
        await lock_outside(posting.session)
        await posting.session.mark_reconciled(restore_id, operator_id, posting.clock.now_ms())


class LastPayment:
    """Remembers how far the chain had come at this process's last payment.

    A database that no longer has that link has lost commits, even if no table's log shows it.
    """

    def __init__(self) -> None:
        self._head: ChainHead | None = None

    async def check(self, session: LedgerSession) -> ChainHead | None:
        """Report the link if it is gone, and return it. `forget` it once that has committed."""
        head = self._head
        if head is None or await session.chain_holds(head):
            return None
        log.error("the database has lost a payment", link=head.number)
        await session.report_loss()
        return head

    def forget(self, lost: ChainHead | None) -> None:
        if self._head == lost:
            self._head = None

    def note(self, committed: ChainHead) -> None:
        if committed.number > (self._head.number if self._head else 0):
            self._head = committed


async def watch_for_restores(store: LedgerStore, last_payment: LastPayment) -> None:
    while True:
        with suppress(Refusal):
            async with store.transaction() as session:
                lost = await last_payment.check(session)
                withdrawals = await read_withdrawals(session)
            last_payment.forget(lost)
            WITHDRAWALS_HELD.set(withdrawals.held)
        await asyncio.sleep(_INTERVAL_S)
