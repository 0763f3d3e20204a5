"""Applies one tournament's records, and moves its cursor, in one commit."""

from functools import partial

import structlog

from riverlog.errors import invalid
from riverlog.internal.v1.escrow_pb2 import ApplyPoolRequest, TableCursor
from riverlog.v1.tournament_events_pb2 import MoneyMoved
from riverlog_wallet.ids import belongs_to, check_id
from riverlog_wallet.ledger.accounts import read_house, table_accounts
from riverlog_wallet.ledger.posting import Ledger, Posting
from riverlog_wallet.limits import MAX_POOL_RECORDS_PER_CALL
from riverlog_wallet.store.protocol import ConstraintViolation, LedgerSession
from riverlog_wallet.store.rows import Cursor
from riverlog_wallet.table_money.apply import lock_owners, park
from riverlog_wallet.tournament_money.guarantees import find_guarantee
from riverlog_wallet.tournament_money.pool_batch import PoolBatch

log = structlog.get_logger()


async def apply_pool(ledger: Ledger, request: ApplyPoolRequest, actor: str) -> TableCursor:
    tournament_id = request.tournament_id
    check_id(tournament_id, "tournament_id", "tournament")
    if len(request.records) > MAX_POOL_RECORDS_PER_CALL:
        message = f"A call can hold at most {MAX_POOL_RECORDS_PER_CALL:,} records."
        raise invalid("records", message, MAX_POOL_RECORDS_PER_CALL)
    begin = partial(ledger.posting, request.instance)
    try:
        async with begin() as posting:
            number, fault = await _apply(posting, request, actor)
    except ConstraintViolation as error:
        number, fault = await park(begin, tournament_id, error)
    if fault:
        log.error("a tournament is parked", tournament=tournament_id, fault=fault)
    return TableCursor(table_id=tournament_id, ledger_number=number, fault=fault)


async def _apply(posting: Posting, request: ApplyPoolRequest, actor: str) -> Cursor:
    session, tournament_id = posting.session, request.tournament_id
    before = (await session.lock_tables([tournament_id]))[tournament_id]
    if not request.records:
        return before
    batch = await _start_batch(session, request, actor)
    after = batch.add(request.records, before)
    if batch.transactions:
        await posting.post(batch.transactions)
    if after != before:
        await session.save_cursors({tournament_id: after})
    return after


async def _start_batch(session: LedgerSession, request: ApplyPoolRequest, actor: str) -> PoolBatch:
    tournament_id, kinds = request.tournament_id, {record.kind for record in request.records}
    named = dict.fromkeys(record.entry_id for record in request.records)
    entry_ids = [entry_id for entry_id in named if belongs_to(tournament_id, entry_id)]
    escrows = await session.read_accounts("escrow", entry_ids)
    moves = await session.find_pool_moves([tournament_id, *entry_ids])
    pool = (await table_accounts(session, "prize_pool", [tournament_id]))[tournament_id]
    raked = [tournament_id] if MoneyMoved.KIND_FEES_TAKEN in kinds else []
    rakes = await table_accounts(session, "rake", raked)
    wallets = await lock_owners(session, escrows)
    house, guarantee = None, 0
    if MoneyMoved.KIND_GUARANTEE_RETURNED in kinds:
        house = await read_house(session, lock=True)
        hold = await find_guarantee(session, tournament_id)
        if hold and hold.transaction_id and not hold.player_id:
            guarantee = hold.amount
    return PoolBatch(actor, escrows, wallets, rakes, pool, house, guarantee, moves)
