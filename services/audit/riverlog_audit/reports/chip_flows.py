"""Ranks pairs of players by the chips that go one way between them, as a lead on chip dumping."""

from riverlog.v1.account_pb2 import Profile
from riverlog.v1.audit_pb2 import Flow, HandFlow
from riverlog_audit.index.search import Selection, matching
from riverlog_runtime.postgres.database import Database

HANDS_SHOWN = 20


async def rank_flows(database: Database, wanted: Selection, pairs: int) -> list[Flow]:
    clauses, _, values = matching(wanted)
    found = await database.scan(
        f"""
        WITH nets AS (
            SELECT hand_id, player_id, net,
                sum(greatest(-net, 0)) OVER (PARTITION BY hand_id) AS lost
            FROM hand_players WHERE hand_id IN (SELECT h.hand_id {clauses})
        ), moves AS (
            SELECT hand_id, loser.player_id AS giver, winner.player_id AS taker,
                div(-loser.net::numeric * winner.net, loser.lost) AS amount
            FROM nets loser JOIN nets winner USING (hand_id)
            WHERE loser.net < 0 AND winner.net > 0
        ), both_ways AS (
            SELECT hand_id, giver, taker, amount FROM moves WHERE amount > 0
            UNION ALL SELECT hand_id, taker, giver, -amount FROM moves WHERE amount > 0
        ), ranked AS (
            SELECT giver, taker, count(*) AS hands, sum(greatest(amount, 0)) AS given,
                sum(greatest(-amount, 0)) AS returned,
                div(sum(amount) * sum(amount), sum(abs(amount))) AS one_way
            FROM both_ways
            WHERE %(player_ids)s::text[] IS NULL OR ARRAY[giver, taker] && %(player_ids)s
            GROUP BY giver, taker HAVING sum(amount) > 0
            ORDER BY one_way DESC, giver, taker LIMIT %(pairs)s
        )
        SELECT giver, taker, given::bigint, returned::bigint, one_way::bigint, hands,
            (array_agg(hand_id ORDER BY abs(amount) DESC, hand_id))[:%(shown)s],
            (array_agg(amount::bigint ORDER BY abs(amount) DESC, hand_id))[:%(shown)s]
        FROM ranked JOIN both_ways USING (giver, taker)
        GROUP BY giver, taker, given, returned, one_way, hands ORDER BY one_way DESC, giver, taker
        """,
        {**values, "pairs": pairs, "shown": HANDS_SHOWN},
    )
    return [
        Flow(
            giver=Profile(player_id=giver),
            taker=Profile(player_id=taker),
            given=given,
            returned=returned,
            one_way=one_way,
            hands=hands,
            largest=[HandFlow(hand_id=h, amount=n) for h, n in zip(ids, amounts, strict=True)],
        )
        for giver, taker, given, returned, one_way, hands, ids, amounts in found
    ]
