"""The operator's deposits and withdrawals. They share one set of references."""

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog.v1.wallet_pb2 import Balance
from riverlog_wallet.ids import player_not_found
from riverlog_wallet.ledger.accounts import lock_outside, lock_wallet, read_balance
from riverlog_wallet.ledger.mode import is_play_money
from riverlog_wallet.ledger.player_status import lock_status, why_frozen, why_not_paid
from riverlog_wallet.ledger.posting import Ledger, Posting
from riverlog_wallet.payments.payment import (
    Outcome,
    Payment,
    outcome_of,
    post_payment,
    remember_outcome,
)
from riverlog_wallet.payments.restores import LastPayment, read_withdrawals
from riverlog_wallet.store.protocol import LedgerSession
from riverlog_wallet.store.rows import (
    Account,
    Answer,
    PlayerStatus,
)

_SCOPE = "cashier"


class Cashier:
    def __init__(self, ledger: Ledger, last_payment: LastPayment) -> None:
        self._ledger = ledger
        self._last_payment = last_payment

    async def pay(self, payment: Payment, already_paid: bool = False) -> tuple[int, Balance]:
        """The transaction's id, and the balance as it is now."""
        async with self._ledger.posting() as posting:
            session = posting.session
            wallet = await lock_wallet(session, payment.player_id)
            status = await lock_status(session, payment.player_id)
            # Before recalling, as a racing request may use the same reference for another player.
            await lock_outside(session)
            lost = await self._last_payment.check(session)
            outcome = await _pay_once(posting, wallet, status, payment, already_paid)
            balance = await read_balance(session, payment.player_id)
            head = await session.chain_head()
        self._last_payment.forget(lost)
        self._last_payment.note(head)
        if isinstance(outcome, Refusal):
            raise outcome
        return outcome, balance


async def _pay_once(
    posting: Posting,
    wallet: Account | None,
    status: PlayerStatus,
    payment: Payment,
    already_paid: bool,
) -> Outcome:
    session = posting.session
    if first := await session.find_answer(_SCOPE, payment.reference):
        return _same_as(first, payment)
    if passing := await _why_not_now(session, payment, already_paid):
        return passing
    if payment.kind == "deposit":
        barred = why_not_paid(status, await is_play_money(session))
    else:
        barred = why_frozen(status)
    if barred:  # A retry gets this answer for good, even once it is no longer true.
        barred.error.message += " This reference is now used; another attempt needs a new one."
    outcome: Outcome = player_not_found()
    if wallet:
        outcome = barred or await post_payment(posting, wallet, payment)
    await remember_outcome(posting, _SCOPE, payment, outcome)
    return outcome


def _same_as(first: Answer, payment: Payment) -> Outcome:
    contents = (payment.player_id, payment.amount, payment.note)
    if (first.player_id, first.amount, first.note) != contents:
        message = "This reference was already used with another direction, player, amount or note."
        return Refusal(errors_pb2.REASON_ID_REUSED, message, field="reference")
    return outcome_of(first)


async def _why_not_now(
    session: LedgerSession, payment: Payment, already_paid: bool
) -> Refusal | None:
    """The refusals that are not about the payment, and so leave its reference unused."""
    if payment.actor == payment.player_id:
        message = "An operator cannot deposit to or withdraw from their own account."
        return Refusal(errors_pb2.REASON_FORBIDDEN, message, field="player_id")
    if payment.kind == "withdrawal":
        return (await read_withdrawals(session)).why_wait(already_paid)
    return None
