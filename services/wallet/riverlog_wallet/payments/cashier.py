"""Deposits, withdrawals, collections of rake and the house's funding: one set of references."""

from riverlog.errors import Refusal
from riverlog.v1 import errors_pb2
from riverlog.v1.care_pb2 import LIMIT_KIND_DEPOSIT, LimitPeriod
from riverlog.v1.wallet_pb2 import Balance
from riverlog_wallet.ids import player_not_found
from riverlog_wallet.ledger.accounts import lock_outside, lock_wallet, read_balance
from riverlog_wallet.ledger.mode import is_play_money
from riverlog_wallet.ledger.player_limits import measure
from riverlog_wallet.ledger.player_status import lock_status, why_frozen, why_not_paid
from riverlog_wallet.ledger.posting import Ledger, Posting
from riverlog_wallet.payments.payment import (
    Outcome,
    Payment,
    outcome_of,
    post_payment,
    post_payments,
    remember_outcome,
)
from riverlog_wallet.payments.restores import LastPayment, Withdrawals, read_withdrawals
from riverlog_wallet.store.protocol import LedgerSession
from riverlog_wallet.store.rows import (
    Account,
    Answer,
    ChainHead,
    NewAccount,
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
            lost = await self._take_turn(session)
            outcome = await _pay_once(posting, wallet, status, payment, already_paid)
            balance = await read_balance(session, payment.player_id)
            head = await session.chain_head()
        return self._committed(lost, head, outcome), balance

    async def collect_rake(self, collection: Payment) -> tuple[int, int]:
        """The transaction's id, and the rake that is left now."""
        async with self._ledger.posting() as posting:
            session = posting.session
            lost = await self._take_turn(session)
            await session.open_accounts("collected", [NewAccount("", None, None)])
            outcome = await _collect_once(posting, collection)
            _, left = await _uncollected(session)
            head = await session.chain_head()
        return self._committed(lost, head, outcome), left

    async def fund_house(self, funding: Payment) -> tuple[int, int]:
        """The transaction's id, and what the house has now."""
        async with self._ledger.posting() as posting:
            session = posting.session
            lost = await self._take_turn(session)
            await session.open_accounts("house", [NewAccount("", None, None)])
            outcome = await _fund_once(posting, funding)
            house = await _lock_house(session)
            head = await session.chain_head()
        return self._committed(lost, head, outcome), house.balance

    async def _take_turn(self, session: LedgerSession) -> ChainHead | None:
        """Before recalling an answer, as a racing request may use the same reference."""
        await lock_outside(session)
        return await self._last_payment.check(session)

    def _committed(self, lost: ChainHead | None, head: ChainHead, outcome: Outcome) -> int:
        self._last_payment.forget(lost)
        self._last_payment.note(head)
        if isinstance(outcome, Refusal):
            raise outcome
        return outcome


async def _uncollected(session: LedgerSession) -> tuple[Account, int]:
    collected = (await session.read_accounts("collected", [""]))[""]
    return collected, await session.rake_taken() + collected.balance


async def _collect_once(posting: Posting, collection: Payment) -> Outcome:
    """A refusal leaves the reference unused."""
    session = posting.session
    if first := await session.find_answer(_SCOPE, collection.reference):
        return await _same_as(session, first, collection)
    collected, left = await _uncollected(session)
    if -collection.amount > left:
        message = f"There are {left:,} WIN of rake to collect, not {-collection.amount:,}."
        return Refusal(errors_pb2.REASON_NOT_ENOUGH_WIN, message, limit=left, field="amount")
    outcome = (await post_payments(posting, {collection: collected}))[collection]
    await remember_outcome(posting, _SCOPE, collection, outcome)
    return outcome


async def _lock_house(session: LedgerSession) -> Account:
    return (await session.read_accounts("house", [""], lock=True))[""]


async def _fund_once(posting: Posting, funding: Payment) -> Outcome:
    """A refusal leaves the reference unused."""
    session = posting.session
    if first := await session.find_answer(_SCOPE, funding.reference):
        return await _same_as(session, first, funding)
    if funding.amount < 0 and (wait := (await read_withdrawals(session)).why_wait(False)):
        return wait
    house = await _lock_house(session)
    if -funding.amount > (left := house.balance):
        message = f"The house has {left:,} WIN available, not {-funding.amount:,}."
        return Refusal(errors_pb2.REASON_NOT_ENOUGH_WIN, message, limit=left, field="amount")
    outcome = (await post_payments(posting, {funding: house}))[funding]
    if not isinstance(outcome, Refusal):
        await remember_outcome(posting, _SCOPE, funding, outcome)
    return outcome


async def _pay_once(
    posting: Posting,
    wallet: Account | None,
    status: PlayerStatus,
    payment: Payment,
    already_paid: bool,
) -> Outcome:
    session = posting.session
    if first := await session.find_answer(_SCOPE, payment.reference):
        return await _same_as(session, first, payment)
    withdrawals = await read_withdrawals(session)
    # It has happened in the outside world already, so no care for the player can prevent it.
    entered_again = already_paid and withdrawals.held
    if entered_again:
        status = status._replace(on_break=False, held=False)
    if passing := _why_not_now(withdrawals, status, payment, already_paid):
        return passing
    if payment.kind == "deposit":
        barred = why_not_paid(status, await is_play_money(session))
        if not (barred or entered_again):
            barred = await _why_over_limit(posting, payment)
    else:
        barred = why_frozen(status)
    if barred:  # A retry gets this answer for good, even once it is no longer true.
        barred.error.message += " This reference is now used; another attempt needs a new one."
    outcome: Outcome = player_not_found()
    if wallet:
        outcome = barred or await post_payment(posting, wallet, payment)
    await remember_outcome(posting, _SCOPE, payment, outcome)
    return outcome


async def _same_as(session: LedgerSession, first: Answer, payment: Payment) -> Outcome:
    contents = (payment.player_id, payment.amount, payment.note)
    # Only its kind tells a collection of rake from a payment out of the house.
    kind = await session.kind_of(first.transaction_id) if first.transaction_id else payment.kind
    if (first.player_id, first.amount, first.note) != contents or kind != payment.kind:
        message = "This reference was already used with another direction, account, amount or note."
        return Refusal(errors_pb2.REASON_ID_REUSED, message, field="reference")
    return outcome_of(first)


async def _why_over_limit(posting: Posting, deposit: Payment) -> Refusal | None:
    session, player_id = posting.session, deposit.player_id
    own = (await session.read_limits([player_id])).get(player_id, [])
    limits = await measure(session, player_id, own, LIMIT_KIND_DEPOSIT, posting.clock.now_ms())
    tightest = min(limits, key=lambda limit: limit.left, default=None)
    if tightest is None or deposit.amount <= tightest.left:
        return None
    period = LimitPeriod.Name(tightest.period).removeprefix("LIMIT_PERIOD_").lower()
    message = f"The player's limit on deposits in a {period} leaves only {tightest.left:,} WIN."
    return Refusal(errors_pb2.REASON_DEPOSIT_LIMIT, message, limit=tightest.left, field="amount")


def _why_not_now(
    withdrawals: Withdrawals, status: PlayerStatus, payment: Payment, already_paid: bool
) -> Refusal | None:
    """The refusals that are not about the payment, and so leave its reference unused."""
    if payment.actor == payment.player_id:
        message = "Staff cannot deposit to or withdraw from their own account."
        return Refusal(errors_pb2.REASON_FORBIDDEN, message, field="player_id")
    if payment.kind != "withdrawal":
        return None
    if status.held:
        message = "Withdrawals wait for 24 hours after the account's password is reset."
        return Refusal(errors_pb2.REASON_ACCOUNT_ON_HOLD, message, field="player_id")
    return withdrawals.why_wait(already_paid)
