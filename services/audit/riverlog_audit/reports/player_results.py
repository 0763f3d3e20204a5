"""Players' results and shares of the rake: from the index, and for tournaments from the ledger."""

from riverlog.v1.history_pb2 import HandFilter
from riverlog.v1.reports_pb2 import GetResultsResponse, ListRakeSharesResponse
from riverlog_audit.index.packing import LAST_MS, PFR, PLAYERS, TALLIES, VPIP, unpack_id
from riverlog_audit.index.queries import Selection, all_hands
from riverlog_runtime.postgres.database import Database

MAX_POINTS = 200

_TOURNAMENTS = """
    SELECT count(*) FILTER (WHERE kind = 'entry_taken'),
        coalesce(-sum(amount) FILTER (WHERE kind <> 'prize'), 0)::bigint,
        coalesce(sum(amount) FILTER (WHERE kind = 'prize'), 0)::bigint
    FROM riverlog_wallet.ledger_entries JOIN riverlog_wallet.ledger_transactions
        USING (transaction_id)
    WHERE player_id = %s AND amount <> 0 AND kind IN ('entry_taken', 'fee_refund', 'prize')
        AND transaction_id >= (SELECT riverlog_wallet.first_transaction_from(%s))
        AND time_ms >= %s AND time_ms < %s AND %s IN ('', table_id)
"""


async def results_of(database: Database, wanted: Selection) -> GetResultsResponse:
    """For the selection's one player."""
    hands, values = all_hands(wanted._replace(cash_only=True))
    found = await database.scan(
        f"""
        SELECT max(ended_ms), count(*), sum(net), sum(rake),
            count(*) FILTER (WHERE flags & {VPIP} > 0), count(*) FILTER (WHERE flags & {PFR} > 0)
        FROM (
            SELECT ended_ms, net, rake, flags, ntile({MAX_POINTS}) OVER (ORDER BY ended_ms,
                first_seq) AS point
            FROM ({hands}) h, LATERAL ({PLAYERS}) own, LATERAL ({TALLIES}) tally
            WHERE own.player_id = (%(player_ids)s::bytea[])[1]
                AND tally.player_id = (%(player_ids)s::bytea[])[1]
        ) played GROUP BY point ORDER BY point
        """,
        values,
    )
    results = await _in_tournaments(database, wanted.filter)
    for time_ms, count, net, rake, vpip, pfr in found:
        results.hands += count
        results.net += int(net)
        results.rake += int(rake)
        results.vpip_hands += vpip
        results.pfr_hands += pfr
        results.points.add(time_ms=time_ms, hands=results.hands, net=results.net)
    return results


async def _in_tournaments(database: Database, asked: HandFilter) -> GetResultsResponse:
    if asked.table_id or asked.hand_id or asked.min_pot or asked.max_pot:
        return GetResultsResponse()
    period = (asked.from_ms, asked.from_ms, asked.to_ms or LAST_MS)
    [(entries, costs, prizes)] = await database.scan(
        _TOURNAMENTS, (asked.player_id, *period, asked.tournament_id)
    )
    return GetResultsResponse(
        tournament_entries=entries, tournament_costs=costs, tournament_prizes=prizes
    )


async def rake_shares(
    database: Database, wanted: Selection, skip: int, most: int
) -> ListRakeSharesResponse:
    """Without names."""
    hands, values = all_hands(wanted._replace(cash_only=True))
    found = await database.scan(
        f"""
        SELECT player_id, count(*), sum(rake)::bigint, sum(sum(rake)) OVER ()
        FROM ({hands}) h, LATERAL ({TALLIES}) tally
        WHERE %(player_ids)s::bytea[] IS NULL OR player_id = ANY(%(player_ids)s::bytea[])
        GROUP BY player_id HAVING sum(rake) > 0 ORDER BY 3 DESC, 1 OFFSET %(skip)s LIMIT %(most)s
        """,
        {**values, "skip": skip, "most": most},
    )
    page = ListRakeSharesResponse()
    for player_id, count, rake, total in found:
        page.shares.add(hands=count, rake=rake).player.player_id = unpack_id(player_id)
        page.rake = int(total)
    return page
