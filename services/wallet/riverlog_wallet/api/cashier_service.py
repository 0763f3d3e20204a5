"""The operator's calls: deposits and withdrawals."""

from riverlog.errors import Refusal, check_amount
from riverlog.text import clean_text
from riverlog.v1 import account_pb2, errors_pb2
from riverlog.v1 import cashier_pb2 as pb
from riverlog_runtime.rpc.callers import Caller
from riverlog_wallet.ids import check_id
from riverlog_wallet.ledger.kinds import Kind
from riverlog_wallet.limits import (
    MAX_DEPOSIT,
    MAX_NOTE,
    MAX_REFERENCE,
    MAX_SUPPLY,
)
from riverlog_wallet.payments.cashier import Cashier
from riverlog_wallet.payments.payment import (
    Payment,
)


class CashierService:
    def __init__(self, cashier: Cashier) -> None:
        self._cashier = cashier

    async def deposit(self, request: pb.DepositRequest, caller: Caller) -> pb.DepositResponse:
        _check_operator(caller)
        check_amount("amount", "A deposit", request.amount, 1, MAX_DEPOSIT)
        payment = _payment("deposit", request, request.amount, caller)
        transaction_id, balance = await self._cashier.pay(payment)
        return pb.DepositResponse(transaction_id=transaction_id, balance=balance)

    async def withdraw(self, request: pb.WithdrawRequest, caller: Caller) -> pb.WithdrawResponse:
        _check_operator(caller)
        check_amount("amount", "A withdrawal", request.amount, 1, MAX_SUPPLY)
        payment = _payment("withdrawal", request, -request.amount, caller)
        transaction_id, balance = await self._cashier.pay(payment, request.already_paid)
        return pb.WithdrawResponse(transaction_id=transaction_id, balance=balance)


def _check_operator(caller: Caller) -> None:
    if caller.role != account_pb2.ROLE_OPERATOR or not caller.player_id:
        raise Refusal(errors_pb2.REASON_FORBIDDEN, "Only an operator may deposit or withdraw.")


def _payment(
    kind: Kind, request: pb.DepositRequest | pb.WithdrawRequest, amount: int, caller: Caller
) -> Payment:
    check_id(request.player_id, "player_id", "player")
    reference = clean_text(request.reference, "reference", "A reference", MAX_REFERENCE)
    note = request.note.strip(" ")
    note = note and clean_text(note, "note", "A note", MAX_NOTE, joiner=True)
    return Payment(kind, caller.player_id, reference, request.player_id, amount, note)
