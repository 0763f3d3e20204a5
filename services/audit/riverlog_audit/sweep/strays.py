"""Finds transactions and entries that reading every table and the chain would not come across."""

from riverlog.verifier.findings import Findings
from riverlog_audit.jobs import Pace
from riverlog_runtime.postgres.database import Database

_TRANSACTIONS_PER_STEP = 2_000
_TRANSACTIONS_PER_EVENT = 2
_STRAYS = """
    WITH page AS (
        (SELECT transaction_id FROM riverlog_wallet.ledger_transactions
            WHERE transaction_id > %(after)s ORDER BY transaction_id LIMIT %(most)s)
        UNION (SELECT DISTINCT transaction_id FROM riverlog_wallet.ledger_entries
            WHERE transaction_id > %(after)s ORDER BY transaction_id LIMIT %(most)s)
        ORDER BY transaction_id LIMIT %(most)s
    ), strays AS (
        SELECT page.transaction_id, coalesce(t.table_id, '') AS table_id FROM page
        LEFT JOIN LATERAL (
            SELECT * FROM riverlog_wallet.ledger_transactions
            WHERE transaction_id = page.transaction_id OFFSET 0
        ) t ON true
        WHERE t.transaction_id IS NULL OR coalesce(
            (SELECT true FROM riverlog_wallet.ledger_tables
                WHERE table_id = t.table_id AND t.ledger_number > 0 AND table_id <> ''),
            (SELECT true FROM riverlog_wallet.ledger_holds h
                JOIN riverlog_wallet.ledger_tables USING (table_id)
                WHERE h.transaction_id = t.transaction_id AND h.seq > 0 AND table_id <> '' LIMIT 1),
            (SELECT true FROM riverlog_wallet.ledger_chain
                WHERE transaction_id = t.transaction_id LIMIT 1)
        ) IS NULL
    )
    SELECT size, last, strays.*
    FROM (SELECT count(*) AS size, max(transaction_id) AS last FROM page) read
    LEFT JOIN strays ON true ORDER BY transaction_id
"""


async def check_strays(
    database: Database, after: int, findings: Findings, pace: Pace
) -> int | None:
    """Check the transactions that follow `after`. Returns the last of them, or None at the end."""
    found = await database.fetch(_STRAYS, {"after": after, "most": _TRANSACTIONS_PER_STEP})
    for _, _, stray_id, table_id in found:
        if stray_id is not None:
            findings.add(table_id, 0, f"transaction {stray_id} belongs to no event and no chain")
    size, last, *_ = found[0]
    await pace.spend(size // _TRANSACTIONS_PER_EVENT)
    return int(last) if size == _TRANSACTIONS_PER_STEP else None
