"""The operator's deposits and withdrawals. They share one set of references."""

from riverlog.errors import Refusal, check_amount
from riverlog.text import clean_text
from riverlog.v1 import account_pb2, errors_pb2
from riverlog.v1 import cashier_pb2 as pb
from riverlog.v1.wallet_pb2 import Balance
from riverlog_runtime.postgres.database import Connection
from riverlog_runtime.rpc.callers import Caller
from riverlog_wallet.accounts import Account, lock_outside, lock_wallet, read_balance
from riverlog_wallet.books import Books, Kind, Posting
from riverlog_wallet.ids import check_id, player_not_found
from riverlog_wallet.limits import MAX_DEPOSIT, MAX_NOTE, MAX_REFERENCE, MAX_SUPPLY
from riverlog_wallet.mode import is_play_money
from riverlog_wallet.outside import Answer, Crossing, Outcome, cross, read_head, recall, remember
from riverlog_wallet.reconciling import LastPayment, read_withdrawals
from riverlog_wallet.standing import Standing, lock_standing

_SCOPE = "cashier"


class CashierService:
    def __init__(self, books: Books, last_payment: LastPayment) -> None:
        self._books = books
        self._last_payment = last_payment

    async def deposit(self, request: pb.DepositRequest, caller: Caller) -> pb.DepositResponse:
        _check_operator(caller)
        check_amount("amount", "A deposit", request.amount, 1, MAX_DEPOSIT)
        crossing = _crossing("deposit", request, request.amount, caller)
        transaction_id, balance = await self._pay(crossing)
        return pb.DepositResponse(transaction_id=transaction_id, balance=balance)

    async def withdraw(self, request: pb.WithdrawRequest, caller: Caller) -> pb.WithdrawResponse:
        _check_operator(caller)
        check_amount("amount", "A withdrawal", request.amount, 1, MAX_SUPPLY)
        crossing = _crossing("withdrawal", request, -request.amount, caller)
        transaction_id, balance = await self._pay(crossing, request.already_paid)
        return pb.WithdrawResponse(transaction_id=transaction_id, balance=balance)

    async def _pay(self, crossing: Crossing, already_paid: bool = False) -> tuple[int, Balance]:
        async with self._books.posting() as posting:
            connection = posting.connection
            wallet = await lock_wallet(connection, crossing.player_id)
            standing = await lock_standing(connection, crossing.player_id)
            # Before recalling, as a racing request may use the same reference for another player.
            await lock_outside(connection)
            lost = await self._last_payment.check(connection)
            outcome = await _pay_once(posting, wallet, standing, crossing, already_paid)
            balance = await read_balance(connection, crossing.player_id)
            head = await read_head(connection)
        self._last_payment.forget(lost)
        self._last_payment.note(head)
        if isinstance(outcome, Refusal):
            raise outcome
        return outcome, balance


def _check_operator(caller: Caller) -> None:
    if caller.role != account_pb2.ROLE_OPERATOR or not caller.player_id:
        raise Refusal(errors_pb2.REASON_FORBIDDEN, "Only an operator may deposit or withdraw.")


def _crossing(
    kind: Kind, request: pb.DepositRequest | pb.WithdrawRequest, amount: int, caller: Caller
) -> Crossing:
    check_id(request.player_id, "player_id", "player")
    reference = clean_text(request.reference, "reference", "A reference", MAX_REFERENCE)
    note = request.note.strip(" ")
    note = note and clean_text(note, "note", "A note", MAX_NOTE, joiner=True)
    return Crossing(kind, caller.player_id, reference, request.player_id, amount, note)


async def _pay_once(
    posting: Posting,
    wallet: Account | None,
    standing: Standing,
    crossing: Crossing,
    already_paid: bool,
) -> Outcome:
    connection = posting.connection
    if first := await recall(connection, _SCOPE, crossing.reference):
        return _same_as(first, crossing)
    if passing := await _why_not_now(connection, crossing, already_paid):
        return passing
    if crossing.kind == "deposit":
        barred = standing.why_not_paid(await is_play_money(connection))
    else:
        barred = standing.why_frozen()
    if barred:  # A retry gets this answer for good, even once it is no longer true.
        barred.error.message += " This reference is now used; another attempt needs a new one."
    outcome = (barred or await cross(posting, wallet, crossing)) if wallet else player_not_found()
    await remember(connection, _SCOPE, crossing, outcome)
    return outcome


def _same_as(first: Answer, crossing: Crossing) -> Outcome:
    contents = (crossing.player_id, crossing.amount, crossing.note)
    if (first.player_id, first.amount, first.note) != contents:
        message = "This reference was already used with another direction, player, amount or note."
        return Refusal(errors_pb2.REASON_ID_REUSED, message, field="reference")
    return first.outcome


async def _why_not_now(
    connection: Connection, crossing: Crossing, already_paid: bool
) -> Refusal | None:
    """The refusals that are not about the payment, and so leave its reference unused."""
    if crossing.actor == crossing.player_id:
        message = "An operator cannot deposit to or withdraw from their own account."
        return Refusal(errors_pb2.REASON_FORBIDDEN, message, field="player_id")
    if crossing.kind == "withdrawal":
        return (await read_withdrawals(connection)).why_wait(already_paid)
    return None
