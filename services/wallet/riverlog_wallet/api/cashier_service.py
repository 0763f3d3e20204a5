"""The cashier's calls: payments, their list, and collecting rake."""

from collections.abc import Awaitable, Callable

from riverlog.errors import check_amount, invalid
from riverlog.text import clean_text, read_why
from riverlog.v1 import cashier_pb2 as pb
from riverlog_runtime.rpc.callers import Caller
from riverlog_wallet.ids import check_id
from riverlog_wallet.ledger.kinds import Kind
from riverlog_wallet.limits import MAX_DEPOSIT, MAX_NOTE, MAX_REFERENCE, MAX_SUPPLY
from riverlog_wallet.payments.cashier import Cashier
from riverlog_wallet.payments.payment import Payment

ListPayments = Callable[[pb.ListPaymentsRequest], Awaitable[pb.ListPaymentsResponse]]


class CashierService:
    def __init__(self, cashier: Cashier, list_payments: ListPayments) -> None:
        self._cashier = cashier
        self._list_payments = list_payments

    async def deposit(self, request: pb.DepositRequest, caller: Caller) -> pb.DepositResponse:
        check_amount("amount", "A deposit", request.amount, 1, MAX_DEPOSIT)
        payment = _payment("deposit", request, request.amount, caller)
        transaction_id, balance = await self._cashier.pay(payment, request.already_paid)
        return pb.DepositResponse(transaction_id=transaction_id, balance=balance)

    async def withdraw(self, request: pb.WithdrawRequest, caller: Caller) -> pb.WithdrawResponse:
        check_amount("amount", "A withdrawal", request.amount, 1, MAX_SUPPLY)
        payment = _payment("withdrawal", request, -request.amount, caller)
        transaction_id, balance = await self._cashier.pay(payment, request.already_paid)
        return pb.WithdrawResponse(transaction_id=transaction_id, balance=balance)

    async def collect_rake(
        self, request: pb.CollectRakeRequest, caller: Caller
    ) -> pb.CollectRakeResponse:
        check_amount("amount", "A collection", request.amount, 1, MAX_SUPPLY)
        reference, why = _reference(request.reference), read_why(request.why)
        collection = Payment(
            "rake_collection", caller.player_id, reference, "", -request.amount, why
        )
        transaction_id, left = await self._cashier.collect_rake(collection)
        return pb.CollectRakeResponse(transaction_id=transaction_id, uncollected=left)

    async def list_payments(
        self, request: pb.ListPaymentsRequest, _: Caller
    ) -> pb.ListPaymentsResponse:
        for field in ("player_id", "actor_id"):
            if given := getattr(request, field):
                check_id(given, field, "player")
        for field in ("from_ms", "to_ms"):
            if getattr(request, field) < 0:
                raise invalid(field, "A time cannot be negative.", 0)
        request.reference = request.reference and _reference(request.reference)
        return await self._list_payments(request)


def _reference(typed: str) -> str:
    return clean_text(typed, "reference", "A reference", MAX_REFERENCE)


def _payment(
    kind: Kind, request: pb.DepositRequest | pb.WithdrawRequest, amount: int, caller: Caller
) -> Payment:
    check_id(request.player_id, "player_id", "player")
    reference, note = _reference(request.reference), request.note.strip(" ")
    note = note and clean_text(note, "note", "A note", MAX_NOTE, joiner=True)
    return Payment(kind, caller.player_id, reference, request.player_id, amount, note)
