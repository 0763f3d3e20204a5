"""The house's report. Every amount is a sum over the ledger as of one moment, so they all agree.

A hand counts on the day when the wallet settled it. The index only says what a table's room and
stake are. Balances are worked back from those of now.
"""

from typing import Any, LiteralString

from psycopg.rows import TupleRow

from riverlog.errors import invalid
from riverlog.ids import is_id
from riverlog.v1.reports_pb2 import DayReport, GetReportResponse
from riverlog_audit.index.packing import pack_id
from riverlog_audit.reports.period import Period
from riverlog_runtime.postgres.database import Database

MAX_ROWS = 20_000

_FLOWS = ("rake", "deposits", "withdrawals", "grants", "rake_collected")
_FIRST_TIME = (
    "SELECT time_ms FROM riverlog_wallet.ledger_transactions ORDER BY transaction_id LIMIT 1"
)
_BALANCES = """
    SELECT (SELECT balance FROM riverlog_wallet.ledger_accounts WHERE name = ''
        AND kind = 'outside'),
        (SELECT coalesce(sum(balance), 0) FROM riverlog_wallet.ledger_accounts WHERE kind = 'rake')
        + (SELECT coalesce(sum(balance), 0) FROM riverlog_wallet.ledger_accounts
            WHERE name = '' AND kind = 'collected'),
        riverlog_wallet.first_transaction_from(%(from)s)
"""
_ENTRIES = """
    SELECT transaction_id, time_ms, kind, table_id, player_id, amount,
        CASE WHEN time_ms < %(to)s THEN width_bucket(time_ms, %(days)s::bigint[]) END AS day
    FROM riverlog_wallet.ledger_transactions t
    JOIN riverlog_wallet.ledger_entries e USING (transaction_id)
    WHERE t.transaction_id >= %(first)s AND e.transaction_id >= %(first)s AND time_ms >= %(from)s
"""
# An entry with no player is the rake's, or else the outside's, or the collected rake's.
_BY_DAY = f"""
    SELECT day,
        sum(amount) FILTER (WHERE kind = 'settlement'),
        -sum(amount) FILTER (WHERE kind = 'deposit'),
        sum(amount) FILTER (WHERE kind = 'withdrawal'),
        -sum(amount) FILTER (WHERE kind IN ('welcome_grant', 'refill')),
        sum(amount) FILTER (WHERE kind = 'rake_collection' AND amount > 0)
    FROM ({_ENTRIES} AND player_id IS NULL) entries GROUP BY day
"""
_TABLES = """
    SELECT DISTINCT table_id FROM riverlog_wallet.ledger_transactions
    WHERE transaction_id >= %(first)s AND time_ms >= %(from)s AND time_ms < %(to)s
        AND kind = 'settlement'
"""
_PLAY = f"""
    WITH terms AS MATERIALIZED (
        SELECT given.id COLLATE "C" AS table_id, room_id, stake
        FROM unnest(%(tables)s::text[], %(packed)s::bytea[]) AS given (id, packed),
            LATERAL (SELECT room_id, stake FROM hands WHERE table_id = packed ORDER BY number
                LIMIT 1) one
    ), entries AS (
        SELECT day, coalesce(room_id, '') AS room_id, coalesce(stake, 0) AS stake, transaction_id,
            player_id, amount
        FROM ({_ENTRIES} AND time_ms < %(to)s AND kind = 'settlement') e LEFT
            JOIN terms USING (table_id)
    )
    SELECT day, room_id, stake, count(DISTINCT transaction_id), count(DISTINCT player_id),
        coalesce(sum(amount) FILTER (WHERE player_id IS NULL), 0)::bigint
    FROM entries GROUP BY GROUPING SETS ((day, room_id, stake), (day), ())
    ORDER BY day, room_id, stake LIMIT {MAX_ROWS + 1}
"""


async def report_takings(database: Database, period: Period) -> GetReportResponse:
    """The index must have caught up with the period's end."""
    async with database.scanning() as connection:
        # All the sums must be of one moment.
        await connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")

        async def fetch(query: LiteralString) -> list[TupleRow]:
            return await (await connection.execute(query, values or None, prepare=False)).fetchall()

        values: dict[str, Any] = {}
        if not period.from_ms:
            # A day early, as the wallet's replicas may have had different clocks.
            first_ms = min([period.to_ms, *(ms for (ms,) in await fetch(_FIRST_TIME))])
            period = period._replace(from_ms=max(0, first_ms - 86_400_000))
        days = period.days()
        values |= {"from": period.from_ms, "to": period.to_ms, "days": list(days)}
        [(outside, uncollected, values["first"])] = await fetch(_BALANCES)
        flows = {day: [int(amount or 0) for amount in sums] for day, *sums in await fetch(_BY_DAY)}
        values["tables"] = [table_id for (table_id,) in await fetch(_TABLES) if is_id(table_id)]
        values["packed"] = list(map(pack_id, values["tables"]))
        play = await fetch(_PLAY)
    if len(play) > MAX_ROWS:
        raise invalid(
            "period", f"The report has over {MAX_ROWS:,} rows; ask for fewer days.", MAX_ROWS
        )

    report = GetReportResponse(
        time_zone=period.zone.key, from_ms=period.from_ms, to_ms=period.to_ms
    )
    report.owed_before = -outside - int(uncollected) - sum(map(_owed_more, flows.values()))
    rake_later, *_, collected_later = flows.pop(None, [0] * len(_FLOWS))
    report.rake_uncollected = int(uncollected) - rake_later + collected_later
    report.owed_to_players = report.owed_before
    dates, by_number = list(days.values()), dict[int, DayReport]()
    for number in sorted({*flows, *(row[0] for row in play if row[0])}):
        sums = flows.get(number, [0] * len(_FLOWS))
        report.owed_to_players += _owed_more(sums)
        day = report.days.add(
            day=dates[number - 1].isoformat(), owed_to_players=report.owed_to_players
        )
        by_number[number] = day
        for field, amount in zip(_FLOWS, sums, strict=True):
            setattr(day, field, amount)
            setattr(report, field, getattr(report, field) + amount)
    for number, room_id, stake, hands, players, rake in play:
        if number is None:
            report.hands, report.players = hands, players
        elif room_id is None:
            by_number[number].hands, by_number[number].players = hands, players
        else:
            by_number[number].stakes.add(
                room_id=room_id, stake=stake, hands=hands, players=players, rake=rake
            )
    return report


def _owed_more(sums: list[int]) -> int:
    rake, deposits, withdrawals, grants, _ = sums
    return deposits + grants - withdrawals - rake
