"""A player's statement, a page at a time, newest first."""

from riverlog.v1.wallet_pb2 import GetStatementRequest, GetStatementResponse, StatementEntry
from riverlog_runtime.rpc.paging import page_size, page_token, read_page_token
from riverlog_wallet.ledger.kinds import public_kind
from riverlog_wallet.store.protocol import LedgerStore

_NEWEST = 2**63 - 1


async def read_statement(
    store: LedgerStore, player_id: str, request: GetStatementRequest, *, with_actors: bool
) -> GetStatementResponse:
    size = page_size(request.page_size)
    before = _NEWEST
    if request.page_token:
        before = int(read_page_token(request.page_token, r"statement/([0-9]{1,18})")[0])
    lines = await store.statement(player_id, before, size + 1)
    entries = [
        StatementEntry(
            transaction_id=line.transaction_id,
            time_ms=line.time_ms,
            kind=public_kind(line.kind),
            table_id=line.table_id,
            reference=line.reference,
            actor=line.actor if with_actors else "",
            available_change=line.available_change,
            at_tables_change=line.at_tables_change,
        )
        for line in lines[:size]
    ]
    token = page_token("statement", entries[-1].transaction_id) if len(lines) > size else ""
    return GetStatementResponse(entries=entries, next_page_token=token)
