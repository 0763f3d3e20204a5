"""Reads the ledger, through the wallet's views, as evidence."""

from collections.abc import AsyncIterator, Sequence
from typing import Any, Final, LiteralString, NamedTuple, Protocol

from psycopg.rows import TupleRow

from riverlog.v1 import evidence_pb2 as pb
from riverlog_audit.log.postgres import HEAD_OF_GIVEN
from riverlog_runtime.postgres.database import Database

ROWS_PER_READ: Final = 1_000
_ACCOUNTS_PER_READ = 50_000
_TRANSACTION: LiteralString = """
    t.transaction_id, t.time_ms, t.kind, t.actor, t.reference, t.table_id, t.ledger_number, t.note,
    (
        SELECT json_agg(json_build_array(a.kind, a.name, e.amount) ORDER BY e.position)
        FROM riverlog_wallet.ledger_entries e
        LEFT JOIN LATERAL (
            SELECT kind, name FROM riverlog_wallet.ledger_accounts WHERE account_id = e.account_id
            LIMIT 1
        ) a ON true
        WHERE e.transaction_id = t.transaction_id
    )
"""


def _transaction(row: Sequence[Any]) -> pb.LedgerTransaction | None:
    transaction_id, time_ms, kind, actor, reference, table_id, number, note, entries = row
    if transaction_id is None:
        return None
    return pb.LedgerTransaction(
        transaction_id=transaction_id,
        time_ms=time_ms,
        kind=kind,
        actor=actor,
        reference=reference,
        table_id=table_id,
        ledger_number=number,
        note=note,
        entries=[pb.LedgerEntry(kind=k, name=name, amount=n) for k, name, n in entries or ()],
    )


def _account(row: Sequence[Any]) -> pb.LedgerAccount:
    _, kind, name, table_id, balance, entries_sum, opened_ms = row
    return pb.LedgerAccount(
        kind=kind,
        name=name,
        table_id=table_id,
        balance=balance,
        entries_sum=entries_sum,
        opened_ms=opened_ms,
    )


class Mark(NamedTuple):
    """Where a table's log and its part of the ledger ended, at one instant."""

    head: int
    last_number: int
    last_hold_seq: int


class HoldsWanted(NamedTuple):
    table_id: str
    after_seq: int
    last_seq: int
    also_seqs: Sequence[int] = ()
    """Earlier ones, which were not there when they were last asked for."""


class NumbersWanted(NamedTuple):
    table_id: str
    after: int
    last: int


class TableLedgers(Protocol):
    """Each call answers for many tables, in the order asked."""

    async def marks(self, table_ids: Sequence[str]) -> list[Mark]: ...

    async def holds(self, wanted: Sequence[HoldsWanted]) -> list[list[pb.LedgerHold]]: ...

    async def numbered(self, wanted: Sequence[NumbersWanted]) -> list[list[pb.LedgerTransaction]]:
        """The first `ROWS_PER_READ` of each table's settlements and releases."""


class LedgerEvidence:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def marks(self, table_ids: Sequence[str]) -> list[Mark]:
        # One statement, so that a ledger that is ahead of its log is so in truth.
        found = await self._database.fetch(
            f"""
            SELECT {HEAD_OF_GIVEN},
                (SELECT coalesce(max(ledger_number), 0) FROM riverlog_wallet.ledger_transactions
                    WHERE table_id = given.table_id AND ledger_number IS NOT NULL),
                (SELECT coalesce(max(seq), 0) FROM riverlog_wallet.ledger_holds
                    WHERE table_id = given.table_id)
            FROM unnest(%b::text[]) WITH ORDINALITY AS given (table_id, place) ORDER BY place
            """,
            (list(table_ids),),
        )
        return list(map(Mark._make, found))

    async def holds(self, wanted: Sequence[HoldsWanted]) -> list[list[pb.LedgerHold]]:
        ranges = [
            (place, each.table_id, after, last)
            for place, each in enumerate(wanted)
            for after, last in [
                (each.after_seq, each.last_seq),
                *((seq - 1, seq) for seq in each.also_seqs if seq <= each.after_seq),
            ]
        ]
        holds: list[list[pb.LedgerHold]] = [[] for _ in wanted]
        for place, hold_id, seq, *moved in await self._in_ranges(
            f"""
            SELECT h.hold_id, h.seq AS number, {_TRANSACTION}
            FROM riverlog_wallet.ledger_holds h
            LEFT JOIN riverlog_wallet.ledger_transactions t USING (transaction_id)
            WHERE h.table_id = given.table_id AND h.seq > given.after AND h.seq <= given.last
            ORDER BY h.seq
            """,
            ranges,
        ):
            hold = pb.LedgerHold(hold_id=hold_id, seq=seq, transaction=_transaction(moved))
            holds[place].append(hold)
        return holds

    async def numbered(self, wanted: Sequence[NumbersWanted]) -> list[list[pb.LedgerTransaction]]:
        pages: list[list[pb.LedgerTransaction]] = [[] for _ in wanted]
        for place, _, *moved in await self._in_ranges(
            f"""
            SELECT t.ledger_number AS number, {_TRANSACTION}
            FROM riverlog_wallet.ledger_transactions t
            WHERE t.table_id = given.table_id
                AND t.ledger_number > given.after AND t.ledger_number <= given.last
            ORDER BY t.ledger_number LIMIT {ROWS_PER_READ}
            """,
            [(place, *each) for place, each in enumerate(wanted)],
        ):
            if transaction := _transaction(moved):
                pages[place].append(transaction)
        return pages

    async def escrow_before(self, table_id: str, seq: int, number: int) -> dict[str, int]:
        """A table's escrow after the holds before `seq`, and the records up to `number`."""
        found = await self._database.fetch(
            """
            SELECT a.name, sum(e.amount)::bigint
            FROM (
                SELECT transaction_id FROM riverlog_wallet.ledger_transactions
                WHERE table_id = %(table)s AND ledger_number <= %(number)s
                UNION ALL
                SELECT transaction_id FROM riverlog_wallet.ledger_holds
                WHERE table_id = %(table)s AND seq < %(seq)s
            ) t
            JOIN riverlog_wallet.ledger_entries e USING (transaction_id)
            JOIN riverlog_wallet.ledger_accounts a USING (account_id)
            WHERE a.kind = 'escrow' GROUP BY a.name HAVING sum(e.amount) <> 0
            """,
            {"table": table_id, "seq": seq, "number": number},
        )
        return dict(found)

    async def chain_head_before(self, time_ms: int) -> pb.ChainHead | None:
        found = await self._database.fetch(
            """
            SELECT c.number, c.hash FROM riverlog_wallet.ledger_chain c
            JOIN riverlog_wallet.ledger_transactions t USING (transaction_id)
            WHERE t.time_ms < %s ORDER BY c.number DESC LIMIT 1
            """,
            (time_ms,),
        )
        return pb.ChainHead(seq=found[0][0], hash=found[0][1]) if found else None

    async def links(self, after: int) -> AsyncIterator[list[pb.LedgerLink]]:
        while found := await self._database.fetch(
            f"""
            SELECT c.number, c.hash, {_TRANSACTION}
            FROM riverlog_wallet.ledger_chain c
            LEFT JOIN riverlog_wallet.ledger_transactions t USING (transaction_id)
            WHERE c.number > %s ORDER BY c.number LIMIT %s
            """,
            (after, ROWS_PER_READ),
        ):
            yield [
                pb.LedgerLink(number=row[0], hash=row[1], transaction=_transaction(row[2:]))
                for row in found
            ]
            after = found[-1][0]

    async def strays(self) -> list[pb.LedgerTransaction]:
        """Transactions and entries that reading every table and the chain would not come across."""
        found = await self._database.scan(
            f"""
            SELECT {_TRANSACTION} FROM riverlog_wallet.ledger_transactions t
            WHERE NOT EXISTS (
                SELECT FROM riverlog_wallet.ledger_chain WHERE transaction_id = t.transaction_id
            ) AND NOT EXISTS (
                SELECT FROM riverlog_wallet.ledger_holds h
                JOIN riverlog_wallet.ledger_tables USING (table_id)
                WHERE h.transaction_id = t.transaction_id AND h.seq > 0 AND table_id <> ''
            ) AND NOT EXISTS (
                SELECT FROM riverlog_wallet.ledger_tables
                WHERE table_id = t.table_id AND t.ledger_number > 0 AND table_id <> ''
            )
            LIMIT %s
            """,
            (ROWS_PER_READ,),
        )
        strays = [transaction for row in found if (transaction := _transaction(row))]
        orphans = await self._database.scan(
            """
            SELECT DISTINCT transaction_id FROM riverlog_wallet.ledger_entries e
            WHERE NOT EXISTS (
                SELECT FROM riverlog_wallet.ledger_transactions
                WHERE transaction_id = e.transaction_id
            )
            LIMIT %s
            """,
            (ROWS_PER_READ,),
        )
        return strays + [pb.LedgerTransaction(transaction_id=orphan) for (orphan,) in orphans]

    async def accounts(self, table_id: str) -> AsyncIterator[list[pb.LedgerAccount]]:
        """Balance and entries are read by one statement, so play in progress cannot part them."""
        after = -(1 << 63)
        while found := await self._database.scan(
            """
            WITH page AS (
                SELECT * FROM riverlog_wallet.ledger_accounts
                WHERE account_id > %(after)s AND %(table)s IN ('', table_id)
                ORDER BY account_id LIMIT %(most)s
            ), sums AS (
                SELECT account_id, sum(amount) AS total, min(transaction_id) AS first
                FROM riverlog_wallet.ledger_entries
                WHERE account_id IN (SELECT account_id FROM page) GROUP BY account_id
            )
            SELECT account_id, kind, name, table_id, balance, coalesce(total, 0)::text,
                CASE WHEN kind IN ('escrow', 'prize_pool') AND balance <> 0 THEN (
                    SELECT time_ms FROM riverlog_wallet.ledger_transactions
                    WHERE transaction_id = first
                ) END
            FROM page LEFT JOIN sums USING (account_id) ORDER BY account_id
            """,
            {"after": after, "table": table_id, "most": _ACCOUNTS_PER_READ},
        ):
            for start in range(0, len(found), ROWS_PER_READ):
                yield [_account(row) for row in found[start : start + ROWS_PER_READ]]
            if len(found) < _ACCOUNTS_PER_READ:
                return
            after = found[-1][0]

    async def _in_ranges(
        self, query: LiteralString, ranges: Sequence[tuple[int, str, int, int]]
    ) -> list[TupleRow]:
        if not ranges:
            return []
        return await self._database.fetch(
            f"""
            SELECT given.place, found.*
            FROM unnest(%b::bigint[], %b::text[], %b::bigint[], %b::bigint[])
                AS given (place, table_id, after, last)
            CROSS JOIN LATERAL ({query}) found
            ORDER BY given.place, found.number
            """,
            list(map(list, zip(*ranges, strict=True))),
        )
