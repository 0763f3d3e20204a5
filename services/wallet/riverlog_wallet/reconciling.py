"""After a restore, withdrawals wait until an operator has reconciled the payments.

The ledger may lack withdrawals that were paid, and that WIN could be withdrawn a second time.
"""

import asyncio
from contextlib import suppress
from typing import NamedTuple

import structlog

from riverlog.errors import Refusal, unavailable
from riverlog.v1 import errors_pb2
from riverlog_runtime.postgres.database import Connection, Database
from riverlog_runtime.postgres.restores import latest_restore, report_loss
from riverlog_runtime.process.clock import now_ms
from riverlog_wallet.accounts import lock_outside
from riverlog_wallet.books import Books
from riverlog_wallet.metrics import WITHDRAWALS_HELD
from riverlog_wallet.outside import Head

log = structlog.get_logger()

_INTERVAL_S = 1.0
_IN_CHAIN = "SELECT FROM chain WHERE number = %s AND hash = %s"
_IS_RECONCILED = "SELECT FROM reconciled WHERE restore_id = %s"
_RECONCILE = """
    INSERT INTO reconciled (restore_id, time_ms, actor) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING
"""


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


async def read_withdrawals(connection: Connection) -> Withdrawals:
    restore = await latest_restore(connection)
    held = (
        bool(restore.id) and not (await connection.execute(_IS_RECONCILED, [restore.id])).rowcount
    )
    return Withdrawals(held, restore.undecided)


async def release_withdrawals(books: Books, restore_id: str, operator_id: str) -> None:
    async with books.posting() as posting:
        await lock_outside(posting.connection)
        await posting.connection.execute(_RECONCILE, (restore_id, now_ms(), operator_id))


class LastPayment:
    """Remembers how far the chain had come at this process's last payment.

    A database that no longer has that link has lost commits, even if no table's log shows it.
    """

    def __init__(self) -> None:
        self._head: Head | None = None

    async def check(self, connection: Connection) -> Head | None:
        """Report the link if it is gone, and return it. `forget` it once that has committed."""
        head = self._head
        if head is None or (await connection.execute(_IN_CHAIN, head)).rowcount:
            return None
        log.error("the database has lost a payment", link=head.number)
        await report_loss(connection)
        return head

    def forget(self, lost: Head | None) -> None:
        if self._head == lost:
            self._head = None

    def note(self, committed: Head) -> None:
        if committed.number > (self._head.number if self._head else 0):
            self._head = committed


async def watch_for_restores(database: Database, last_payment: LastPayment) -> None:
    while True:
        with suppress(Refusal):
            async with database.transaction() as connection:
                lost = await last_payment.check(connection)
                withdrawals = await read_withdrawals(connection)
            last_payment.forget(lost)
            WITHDRAWALS_HELD.set(withdrawals.held)
        await asyncio.sleep(_INTERVAL_S)
