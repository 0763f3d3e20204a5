"""The cashier's calls: payments, their list, collecting rake, and the house's account."""

from collections.abc import Awaitable, Callable

from riverlog.errors import check_amount, invalid
from riverlog.text import clean_text, read_why
from riverlog.v1 import cashier_pb2 as pb
from riverlog_runtime.rpc.callers import Caller
from riverlog_wallet.ids import check_id
from riverlog_wallet.ledger.accounts import read_house
from riverlog_wallet.ledger.kinds import Kind
from riverlog_wallet.limits import MAX_DEPOSIT, MAX_NOTE, MAX_REFERENCE, MAX_SUPPLY
from riverlog_wallet.payments.cashier import Cashier
from riverlog_wallet.payments.payment import Payment
from riverlog_wallet.store.protocol import LedgerStore

ListPayments = Callable[[pb.ListPaymentsRequest], Awaitable[pb.ListPaymentsResponse]]


class CashierService:
    def __init__(self, cashier: Cashier, store: LedgerStore, list_payments: ListPayments) -> None:
        self._cashier = cashier
        self._store = store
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

    async def fund_house(
        self, request: pb.FundHouseRequest, caller: Caller
    ) -> pb.FundHouseResponse:
        if request.amount < 0:
            check_amount("amount", "A payment out of the house", -request.amount, 1, MAX_SUPPLY)
        else:
            check_amount("amount", "A payment into the house", request.amount, 1, MAX_DEPOSIT)
        reference, why = _reference(request.reference), read_why(request.why)
        funding = Payment("house_funding", caller.player_id, reference, "", request.amount, why)
        transaction_id, available = await self._cashier.fund_house(funding)
        return pb.FundHouseResponse(transaction_id=transaction_id, available=available)

    async def get_house(self, _request: pb.GetHouseRequest, _: Caller) -> pb.GetHouseResponse:
        async with self._store.reading() as session:
            house = await read_house(session, lock=False)
        return pb.GetHouseResponse(available=house.balance if house else 0)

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
