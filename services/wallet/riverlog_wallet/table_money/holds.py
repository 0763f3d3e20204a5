"""Holds: available WIN moves to a sitting's escrow, or does not, and the answer never changes."""

from riverlog.errors import Refusal, invalid
from riverlog.internal.v1.escrow_pb2 import HoldRequest, HoldResponse
from riverlog.v1 import errors_pb2
from riverlog_wallet.ids import belongs_to, check_id
from riverlog_wallet.ledger.accounts import lock_wallet
from riverlog_wallet.ledger.player_status import lock_status, may_buy_in
from riverlog_wallet.ledger.posting import Ledger, Posting
from riverlog_wallet.store.protocol import LedgerSession
from riverlog_wallet.store.rows import (
    Account,
    Hold,
    Transaction,
)


async def hold(ledger: Ledger, request: HoldRequest, actor: str) -> HoldResponse:
    _check(request)
    async with ledger.posting(request.instance) as posting:
        # A hold's id names its table, so this lock also puts racing duplicates in line.
        await posting.session.lock_tables([request.table_id])
        first_answer = await _first_answer(posting.session, request)
        return await _judge(posting, request, actor) if first_answer is None else first_answer


def _check(request: HoldRequest) -> None:
    buy_in = request.buy_in
    check_id(request.table_id, "table_id", "table")
    check_id(buy_in.player_id, "buy_in.player_id", "player")
    for name, given in (("hold", buy_in.hold_id), ("sitting", buy_in.sitting_id)):
        if not belongs_to(request.table_id, given):
            message = f'A {name}\'s id must be "<table id>-<seq>", for the table of the request.'
            raise invalid(f"buy_in.{name}_id", message)
    if buy_in.amount < 1:
        message = f"A hold must be at least 1 WIN, not {buy_in.amount:,}."
        raise Refusal(errors_pb2.REASON_AMOUNT_TOO_SMALL, message, limit=1, field="buy_in.amount")


async def _first_answer(session: LedgerSession, request: HoldRequest) -> HoldResponse | None:
    buy_in = request.buy_in
    first = await session.find_hold(buy_in.hold_id)
    if first is None:
        return None
    contents = (buy_in.player_id, buy_in.sitting_id, buy_in.amount)
    if (first.player_id, first.sitting_id, first.amount) != contents:
        message = "This hold's id was already used with another player, sitting or amount."
        raise Refusal(errors_pb2.REASON_ID_REUSED, message, field="buy_in.hold_id")
    return HoldResponse(held=first.available is None, available=first.available or 0)


async def _judge(posting: Posting, request: HoldRequest, actor: str) -> HoldResponse:
    session, buy_in = posting.session, request.buy_in
    escrow = (await session.read_accounts("escrow", [buy_in.sitting_id])).get(buy_in.sitting_id)
    if escrow is not None and escrow.player_id != buy_in.player_id:
        raise invalid("buy_in.player_id", "The sitting belongs to another player.")
    wallet = await lock_wallet(session, buy_in.player_id)
    status = await lock_status(session, buy_in.player_id)
    available = wallet.balance if wallet and may_buy_in(status) else 0
    if wallet is None or available < buy_in.amount:
        await remember_refused_hold(session, request, available)
        return HoldResponse(held=False, available=available)
    escrow = escrow or await _open_escrow(session, request)
    entries = [(wallet, -buy_in.amount), (escrow, buy_in.amount)]
    posted = await posting.post(
        [Transaction("buy_in", actor, buy_in.hold_id, entries, request.table_id)]
    )
    await remember_granted_hold(session, request, posted.transaction_ids[0])
    return HoldResponse(held=True)


async def _open_escrow(session: LedgerSession, request: HoldRequest) -> Account:
    sitting_id, player_id = request.buy_in.sitting_id, request.buy_in.player_id
    escrow = await session.open_account("escrow", sitting_id, player_id, request.table_id)
    if escrow is None:
        raise RuntimeError(f"the escrow of {sitting_id} was opened without its table's lock")
    return escrow


async def remember_granted_hold(
    session: LedgerSession, request: HoldRequest, transaction_id: int
) -> None:
    """Or a retry would take the WIN a second time."""
    await session.insert_hold(_row(request, transaction_id, None))


async def remember_refused_hold(
    session: LedgerSession, request: HoldRequest, available: int
) -> None:
    """Or a late duplicate could take WIN for a buy-in that the table has given up."""
    await session.insert_hold(_row(request, None, available))


def _row(request: HoldRequest, transaction_id: int | None, available: int | None) -> Hold:
    buy_in = request.buy_in
    key = (buy_in.hold_id, request.table_id, int(buy_in.hold_id.rpartition("-")[2]))
    return Hold(*key, buy_in.player_id, buy_in.sitting_id, buy_in.amount, transaction_id, available)
