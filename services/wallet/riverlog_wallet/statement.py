"""A player's statement, read backwards along one index that spans all of their accounts."""

from riverlog.v1.wallet_pb2 import GetStatementRequest, GetStatementResponse, StatementEntry
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.rpc.paging import page_size, page_token, read_page_token
from riverlog_wallet.books import public_kind

_NEWEST = 2**63 - 1

# Taking a busy player for an average one, the planner would fetch and sort their whole history.
_WALK_THE_INDEX = """
    SET LOCAL enable_bitmapscan = off; SET LOCAL enable_seqscan = off; SET LOCAL jit = off
"""
_PAGE = """
    SELECT transaction_id, t.time_ms, t.kind, t.table_id, t.reference, t.actor,
        own.available, own.escrow
    FROM (
        SELECT DISTINCT ON (transaction_id) transaction_id FROM entries
        WHERE player_id = %(player)s AND amount <> 0 AND transaction_id < %(before)s::bigint
        ORDER BY transaction_id DESC LIMIT %(rows)s
    ) page,
    LATERAL (
        SELECT time_ms, kind, table_id, reference, actor FROM transactions
        WHERE transaction_id = page.transaction_id LIMIT 1
    ) t,
    LATERAL (
        SELECT sum(amount) FILTER (WHERE kind = 'available')::bigint AS available,
            sum(amount) FILTER (WHERE kind = 'escrow')::bigint AS escrow
        FROM entries e,
            LATERAL (SELECT kind FROM accounts WHERE account_id = e.account_id LIMIT 1) account
        WHERE transaction_id = page.transaction_id AND player_id = %(player)s
    ) own
    ORDER BY transaction_id DESC
"""


async def read_statement(
    database: Database, player_id: str, request: GetStatementRequest, *, with_actors: bool
) -> GetStatementResponse:
    size = page_size(request.page_size)
    before = _NEWEST
    if request.page_token:
        before = int(read_page_token(request.page_token, r"statement/([0-9]{1,18})")[0])
    async with database.transaction() as connection:
        await connection.execute(_WALK_THE_INDEX, prepare=False)
        parameters = {"player": player_id, "before": before, "rows": size + 1}
        rows = await (await connection.execute(_PAGE, parameters, binary=True)).fetchall()
    entries = [
        StatementEntry(
            transaction_id=number,
            time_ms=time_ms,
            kind=public_kind(kind),
            table_id=table_id,
            reference=reference,
            actor=actor if with_actors else "",
            available_change=available,
            at_tables_change=escrow,
        )
        for number, time_ms, kind, table_id, reference, actor, available, escrow in rows[:size]
    ]
    token = page_token("statement", entries[-1].transaction_id) if len(rows) > size else ""
    return GetStatementResponse(entries=entries, next_page_token=token)
