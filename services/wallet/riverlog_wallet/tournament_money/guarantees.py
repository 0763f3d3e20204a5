"""A guarantee moves from the house to a prize pool, or does not, and the answer never changes."""

from riverlog.errors import Refusal, check_amount
from riverlog.internal.v1.escrow_pb2 import HoldGuaranteeRequest, HoldResponse
from riverlog.v1 import errors_pb2
from riverlog_wallet.ids import check_id
from riverlog_wallet.ledger.accounts import read_house, table_accounts
from riverlog_wallet.ledger.posting import Ledger, Posting
from riverlog_wallet.limits import MAX_SUPPLY
from riverlog_wallet.store.protocol import LedgerSession
from riverlog_wallet.store.rows import Hold, Transaction
from riverlog_wallet.table_money.holds import answer_of

_SEQ = 1
"""A tournament's first event asks for the hold."""


async def hold_guarantee(ledger: Ledger, request: HoldGuaranteeRequest, actor: str) -> HoldResponse:
    tournament_id, amount = request.tournament_id, request.amount
    check_id(tournament_id, "tournament_id", "tournament")
    check_amount("amount", "A guarantee", amount, 1, MAX_SUPPLY)
    async with ledger.posting(request.instance) as posting:
        await posting.session.lock_tables([tournament_id])
        hold = await find_guarantee(posting.session, tournament_id)
        if hold is None:
            hold = await _judge(posting, tournament_id, amount, actor)
            await posting.session.insert_holds([hold])
    if hold.player_id or hold.amount != amount:
        message = "This hold's id was already used for another amount, or for a player."
        raise Refusal(errors_pb2.REASON_ID_REUSED, message, field="amount")
    return answer_of(hold)


async def find_guarantee(session: LedgerSession, tournament_id: str) -> Hold | None:
    hold_id = f"{tournament_id}-{_SEQ}"
    return (await session.find_holds([hold_id])).get(hold_id)


async def _judge(posting: Posting, tournament_id: str, amount: int, actor: str) -> Hold:
    house = await read_house(posting.session, lock=True)
    hold_id, available = f"{tournament_id}-{_SEQ}", house.balance if house else 0
    refused = Hold(hold_id, tournament_id, _SEQ, "", "", amount, None, available)
    if house is None or available < amount:
        return refused
    pools = await table_accounts(posting.session, "prize_pool", [tournament_id])
    entries = [(house, -amount), (pools[tournament_id], amount)]
    posted = await posting.post([Transaction("guarantee", actor, hold_id, entries, tournament_id)])
    return refused._replace(transaction_id=posted.transaction_ids[0], available=None)
