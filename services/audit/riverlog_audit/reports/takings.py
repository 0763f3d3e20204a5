"""The house's report. Every amount is a sum over the ledger as of one moment, so they all agree.

A hand counts on the day when the wallet settled it. The index only says what a table's room and
stake are. Balances are worked back from those of now.
"""

from typing import Any, LiteralString, NamedTuple

from psycopg.rows import TupleRow

from riverlog.errors import invalid
from riverlog.ids import is_id
from riverlog.v1.reports_pb2 import DayReport, GetReportResponse
from riverlog_audit.index.packing import pack_id
from riverlog_audit.reports.period import Period
from riverlog_runtime.postgres.database import Database

MAX_ROWS = 20_000

_FIRST_TIME = (
    "SELECT time_ms FROM riverlog_wallet.ledger_transactions ORDER BY transaction_id LIMIT 1"
)
_BALANCES = """
    SELECT (SELECT balance FROM riverlog_wallet.ledger_accounts WHERE name = ''
        AND kind = 'outside'),
        (SELECT coalesce(sum(balance), 0) FROM riverlog_wallet.ledger_accounts WHERE kind = 'rake')
        + (SELECT coalesce(sum(balance), 0) FROM riverlog_wallet.ledger_accounts
            WHERE name = '' AND kind = 'collected'),
        (SELECT coalesce(sum(balance), 0) FROM riverlog_wallet.ledger_accounts
            WHERE name = '' AND kind = 'house'),
        (SELECT coalesce(sum(balance), 0) FROM riverlog_wallet.ledger_accounts
            WHERE kind = 'prize_pool'),
        riverlog_wallet.first_transaction_from(%(from)s)
"""
_ENTRIES = """
    SELECT transaction_id, time_ms, kind, table_id, account_id, player_id, amount,
        CASE WHEN time_ms < %(to)s THEN width_bucket(time_ms, %(days)s::bigint[]) END AS day
    FROM riverlog_wallet.ledger_transactions t
    JOIN riverlog_wallet.ledger_entries e USING (transaction_id)
    WHERE t.transaction_id >= %(first)s AND e.transaction_id >= %(first)s AND time_ms >= %(from)s
"""
# An entry with no player is the rake's, the collected rake's, the outside's, the house's or a prize
# pool's. Where a transaction has two such entries, the one that is paid stands for it.
_BY_DAY = f"""
    SELECT day,
        sum(amount) FILTER (WHERE kind = 'settlement' OR kind = 'fees' AND amount > 0),
        -sum(amount) FILTER (WHERE kind = 'deposit'),
        sum(amount) FILTER (WHERE kind = 'withdrawal'),
        -sum(amount) FILTER (WHERE kind IN ('welcome_grant', 'refill')),
        sum(amount) FILTER (WHERE kind = 'rake_collection' AND amount > 0),
        sum(amount) FILTER (WHERE kind = 'fees' AND amount > 0),
        sum(CASE kind WHEN 'guarantee' THEN amount WHEN 'guarantee_return' THEN -amount END)
            FILTER (WHERE amount > 0),
        sum(amount) FILTER (WHERE kind = 'house_funding' AND account_id = (
            SELECT account_id FROM riverlog_wallet.ledger_accounts
            WHERE name = '' AND kind = 'house'
        )),
        sum(amount) FILTER (WHERE kind IN ('entry_taken', 'prize', 'fee_refund'))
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


class _Flows(NamedTuple):
    """One day's sums. All but the last are fields of the report."""

    rake: int = 0
    deposits: int = 0
    withdrawals: int = 0
    grants: int = 0
    rake_collected: int = 0
    tournament_fees: int = 0
    guarantees: int = 0
    house_funding: int = 0
    pooled_by_players: int = 0

    @property
    def owed_more(self) -> int:
        return self.deposits + self.grants + self.guarantees - self.withdrawals - self.rake

    @property
    def pooled(self) -> int:
        return self.pooled_by_players + self.guarantees - self.tournament_fees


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
        [(outside, uncollected, house, pools, values["first"])] = await fetch(_BALANCES)
        flows = {day: _Flows(*(int(n or 0) for n in sums)) for day, *sums in await fetch(_BY_DAY)}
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
    owed_now = -outside - int(uncollected) - int(house)
    report.owed_before = owed_now - sum(each.owed_more for each in flows.values())
    later = flows.pop(None, _Flows())
    report.rake_uncollected = int(uncollected) - later.rake + later.rake_collected
    report.house_balance = int(house) - later.house_funding + later.guarantees
    report.in_prize_pools = int(pools) - later.pooled
    report.owed_to_players = report.owed_before
    dates, by_number = list(days.values()), dict[int, DayReport]()
    for number in sorted({*flows, *(row[0] for row in play if row[0])}):
        sums = flows.get(number, _Flows())
        report.owed_to_players += sums.owed_more
        day = report.days.add(
            day=dates[number - 1].isoformat(), owed_to_players=report.owed_to_players
        )
        by_number[number] = day
        for field, amount in zip(_Flows._fields[:-1], sums[:-1], strict=True):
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
