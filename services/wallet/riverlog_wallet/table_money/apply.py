"""Applies many tables' settlements and releases, and moves their cursors, in one commit."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial

import structlog

from riverlog.errors import invalid
from riverlog.internal.v1.escrow_pb2 import ApplyRequest, ApplyResponse, TableCursor, TableRecords
from riverlog_wallet.ids import check_id
from riverlog_wallet.ledger.accounts import table_accounts
from riverlog_wallet.ledger.posting import Ledger, Posting
from riverlog_wallet.limits import (
    MAX_RECORDS_PER_CALL,
    MAX_TABLES_PER_CALL,
)
from riverlog_wallet.store.protocol import ConstraintViolation, LedgerSession
from riverlog_wallet.store.rows import Account, Cursor
from riverlog_wallet.table_money.record_batch import RecordBatch, sittings_in

log = structlog.get_logger()

_Begin = Callable[[], AbstractAsyncContextManager[Posting]]


async def apply(ledger: Ledger, request: ApplyRequest, actor: str) -> ApplyResponse:
    _check(request)
    begin = partial(ledger.posting, request.instance)
    cursors = await _apply_or_split(begin, request.tables, actor) if request.tables else {}
    response = ApplyResponse()
    for records in request.tables:
        number, fault = cursors[records.table_id]
        if fault:
            log.error("a table is parked", table=records.table_id, fault=fault)
        cursor = TableCursor(table_id=records.table_id, ledger_number=number, fault=fault)
        response.tables.append(cursor)
    return response


def _check(request: ApplyRequest) -> None:
    tables = request.tables
    if len(tables) > MAX_TABLES_PER_CALL:
        message = f"A call can hold at most {MAX_TABLES_PER_CALL:,} tables."
        raise invalid("tables", message, MAX_TABLES_PER_CALL)
    if sum(len(records.events) for records in tables) > MAX_RECORDS_PER_CALL:
        message = f"A call can hold at most {MAX_RECORDS_PER_CALL:,} events."
        raise invalid("tables.events", message, MAX_RECORDS_PER_CALL)
    for records in tables:
        check_id(records.table_id, "tables.table_id", "table")
    if len({records.table_id for records in tables}) < len(tables):
        raise invalid("tables", "A call can name each table only once.")


async def _apply_or_split(
    begin: _Begin, tables: Sequence[TableRecords], actor: str
) -> dict[str, Cursor]:
    """If the database refuses what we judged sound, halve the batch until the table is alone."""
    try:
        return await _apply_in_one_commit(begin, tables, actor)
    except ConstraintViolation as error:
        if len(tables) == 1:
            return {tables[0].table_id: await park(begin, tables[0].table_id, error)}
    half = len(tables) // 2
    first = await _apply_or_split(begin, tables[:half], actor)
    return first | await _apply_or_split(begin, tables[half:], actor)


async def _apply_in_one_commit(
    begin: _Begin, tables: Sequence[TableRecords], actor: str
) -> dict[str, Cursor]:
    async with begin() as posting:
        session = posting.session
        before = await session.lock_tables([records.table_id for records in tables])
        batch = await _start_batch(session, tables, actor)
        after = {r.table_id: batch.add(r, before[r.table_id]) for r in tables}
        if batch.transactions:
            await posting.post(batch.transactions)
        await session.save_cursors({k: v for k, v in after.items() if v != before[k]})
    return after


async def _start_batch(
    session: LedgerSession, tables: Sequence[TableRecords], actor: str
) -> RecordBatch:
    sittings = [sitting_id for records in tables for sitting_id in sittings_in(records)]
    escrows = await session.read_accounts("escrow", sittings)
    raked = [r.table_id for r in tables if any(e.hand_settled.rake > 0 for e in r.events)]
    rakes = await table_accounts(session, "rake", raked)
    return RecordBatch(actor, escrows, await lock_owners(session, escrows), rakes)


async def lock_owners(session: LedgerSession, escrows: dict[str, Account]) -> dict[str, Account]:
    """Even if a wallet does not change, its lock keeps the statement and the limits in order."""
    players = dict.fromkeys(escrow.player_id for escrow in escrows.values() if escrow.player_id)
    return await session.read_accounts("available", players, lock=True)


async def park(begin: _Begin, table_id: str, error: ConstraintViolation) -> Cursor:
    async with begin() as posting:
        before = await posting.session.lock_tables([table_id])
        after = before[table_id]._replace(fault=f"The database refused a record: {error}.")
        await posting.session.save_cursors({table_id: after})
    return after
