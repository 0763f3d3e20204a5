"""Compares each balance with its entries, in statements that do not grow with the ledger.

No index finds an account's entries. So a pass adds the older entries into `entry_sums`, a page at a
time, and a balance is compared with that sum and the newest entries in one statement. A transaction
can commit after the sums have passed its id, so a difference is checked again, in full.
"""

from collections import Counter

from riverlog.v1.evidence_pb2 import LedgerAccount
from riverlog.verifier.findings import Findings
from riverlog.verifier.table import NO_TABLE
from riverlog.verifier.verifier import check_account
from riverlog_audit.jobs import Pace
from riverlog_runtime.postgres.database import Connection, Database

ENTRIES_PER_STEP = 10_000
ENTRIES_PER_EVENT = 10

_NEWEST_TRANSACTIONS = 5_000
"""Left out of the sums, as transactions with lower ids may still be in flight."""
_ACCOUNTS_PER_STEP = 5_000
_ACCOUNTS_PER_EVENT = 2
_NEXT_TO_SUM = """
    SELECT transaction_id FROM (
        SELECT transaction_id FROM riverlog_wallet.ledger_entries
        WHERE transaction_id > %s ORDER BY transaction_id OFFSET %s LIMIT 1
    ) page_end
    WHERE transaction_id::numeric + %s <= (
        SELECT max(transaction_id) FROM riverlog_wallet.ledger_entries
    )
"""
_ADD = """
    INSERT INTO entry_sums
    SELECT account_id, sum(amount) FROM riverlog_wallet.ledger_entries
    WHERE transaction_id > %s AND transaction_id <= %s AND account_id > %s
    GROUP BY account_id HAVING sum(amount) <> 0
    ON CONFLICT (account_id) DO UPDATE SET total = entry_sums.total + excluded.total
    RETURNING CASE WHEN total = 0 THEN account_id END
"""
_SUSPECTS = """
    WITH page AS (
        SELECT * FROM riverlog_wallet.ledger_accounts
        WHERE account_id > %(after)s ORDER BY account_id LIMIT %(most)s
    ), newest AS (
        SELECT account_id, sum(amount) AS total FROM riverlog_wallet.ledger_entries
        WHERE transaction_id > %(summed)s GROUP BY account_id
    ), judged AS (
        SELECT account_id, coalesce(table_id, '') AS table_id, balance,
            balance < 0 AND kind NOT IN ('outside', 'collected')
            OR balance <> coalesce(newest.total, 0) + coalesce(
                (SELECT total FROM entry_sums WHERE account_id = page.account_id), 0
            ) AS suspect,
            kind IN ('escrow', 'prize_pool') AND balance > 0 AND coalesce(
                (SELECT true FROM riverlog_wallet.ledger_tables
                    WHERE table_id = page.table_id AND table_id <> ''),
                (SELECT true FROM riverlog_table.log_tables
                    WHERE table_id = page.table_id AND table_id <> ''),
                (SELECT true FROM riverlog_tournament.log_tables
                    WHERE table_id = page.table_id AND table_id <> ''),
                (SELECT true FROM heads WHERE table_id = page.table_id AND table_id <> '')
            ) IS NULL AS stranded
        FROM page LEFT JOIN newest USING (account_id)
    )
    SELECT size, last, judged.*
    FROM (SELECT count(*) AS size, max(account_id) AS last FROM page) read
    LEFT JOIN judged ON suspect OR stranded ORDER BY account_id
"""
_IN_FULL = """
    SELECT kind, name, table_id, balance, coalesce(total, 0)::text
    FROM riverlog_wallet.ledger_accounts
    LEFT JOIN (
        SELECT account_id, sum(amount) AS total FROM riverlog_wallet.ledger_entries
        WHERE account_id = ANY(%(ids)s::bigint[]) GROUP BY account_id
    ) sums USING (account_id)
    WHERE account_id = ANY(%(ids)s::bigint[]) ORDER BY account_id
"""


async def next_to_sum(database: Database, summed: int) -> int | None:
    """The transaction that ends the next page, unless that page is among the newest."""
    found = await database.fetch(_NEXT_TO_SUM, (summed, ENTRIES_PER_STEP, _NEWEST_TRANSACTIONS))
    return int(found[0][0]) if found else None


async def add_entries(connection: Connection, summed: int, last: int, after_account: int) -> None:
    cursor = await connection.execute(_ADD, (summed, last, after_account), prepare=False)
    emptied = [account for (account,) in await cursor.fetchall() if account is not None]
    await connection.execute(
        "DELETE FROM entry_sums WHERE account_id = ANY(%s::bigint[])", (emptied,), prepare=False
    )


async def forget_sums(connection: Connection, last_account: int | None) -> None:
    """Up to that account, or all."""
    await connection.execute(
        "DELETE FROM entry_sums WHERE account_id <= %s",
        ((1 << 63) - 1 if last_account is None else last_account,),
    )


async def check_balances(
    database: Database, after: int, summed: int, findings: Findings, pace: Pace
) -> int | None:
    """Check the accounts that follow `after`. Returns the last of them, or None at the end."""
    values = {"after": after, "summed": summed, "most": _ACCOUNTS_PER_STEP}
    found, suspects, stranded = await database.scan(_SUSPECTS, values), [], Counter[str]()
    for _, _, account_id, table_id, balance, is_suspect, is_stranded in found:
        if is_suspect:
            suspects.append(account_id)
        if is_stranded:  # The sweep of the tables sees to those that anything else knows of.
            stranded[table_id] += balance
    for table_id, amount in stranded.items():
        findings.add_always(table_id, 0, f"{amount:,} WIN are stranded in escrow: {NO_TABLE}")
    if suspects:
        for kind, name, at, balance, total in await database.scan(_IN_FULL, {"ids": suspects}):
            account = LedgerAccount(
                kind=kind, name=name, table_id=at, balance=balance, entries_sum=total
            )
            check_account(account, findings)
    size, last, *_ = found[0]
    await pace.spend(size // _ACCOUNTS_PER_EVENT)
    return int(last) if size == _ACCOUNTS_PER_STEP else None
