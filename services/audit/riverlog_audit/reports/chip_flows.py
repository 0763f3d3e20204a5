"""Ranks pairs of players by the chips that go one way between them, as a lead on chip dumping."""

from riverlog.ids import hand_id_of
from riverlog.v1.account_pb2 import Profile
from riverlog.v1.audit_pb2 import Flow, HandFlow
from riverlog_audit.index.packing import PLAYERS, unpack_id
from riverlog_audit.index.queries import Selection, all_hands
from riverlog_runtime.postgres.database import Database

HANDS_SHOWN = 20

_LARGEST_FIRST = 'ORDER BY abs(amount) DESC, table_id, number::text COLLATE "C"'


async def rank_flows(database: Database, wanted: Selection, pairs: int) -> list[Flow]:
    hands, values = all_hands(wanted._replace(cash_only=True))
    found = await database.scan(
        f"""
        WITH moves AS (
            SELECT h.table_id, h.number, move.* FROM ({hands}) h, LATERAL (
                WITH nets AS ({PLAYERS})
                SELECT loser.player_id AS giver, winner.player_id AS taker, div(
                    -loser.net::numeric * winner.net, (SELECT -sum(net) FROM nets WHERE net < 0)
                ) AS amount
                FROM nets loser, nets winner WHERE loser.net < 0 AND winner.net > 0 OFFSET 0
            ) move WHERE amount > 0
        ), both_ways AS (
            SELECT table_id, number, giver, taker, amount FROM moves
            UNION ALL SELECT table_id, number, taker, giver, -amount FROM moves
        ), ranked AS (
            SELECT giver, taker, count(*) AS hands, sum(greatest(amount, 0)) AS given,
                sum(greatest(-amount, 0)) AS returned,
                div(sum(amount) * sum(amount), sum(abs(amount))) AS one_way
            FROM both_ways
            WHERE %(player_ids)s::bytea[] IS NULL OR ARRAY[giver, taker] && %(player_ids)s::bytea[]
            GROUP BY giver, taker HAVING sum(amount) > 0
            ORDER BY one_way DESC, giver, taker LIMIT %(pairs)s
        )
        SELECT giver, taker, given::bigint, returned::bigint, one_way::bigint, hands,
            (array_agg(table_id {_LARGEST_FIRST}))[:%(shown)s],
            (array_agg(number {_LARGEST_FIRST}))[:%(shown)s],
            (array_agg(amount::bigint {_LARGEST_FIRST}))[:%(shown)s]
        FROM ranked JOIN both_ways USING (giver, taker)
        GROUP BY giver, taker, given, returned, one_way, hands ORDER BY one_way DESC, giver, taker
        """,
        {**values, "pairs": pairs, "shown": HANDS_SHOWN},
    )
    return [
        Flow(
            giver=Profile(player_id=unpack_id(giver)),
            taker=Profile(player_id=unpack_id(taker)),
            given=given,
            returned=returned,
            one_way=one_way,
            hands=hands,
            largest=[
                HandFlow(hand_id=hand_id_of(unpack_id(table_id), number), amount=amount)
                for table_id, number, amount in zip(*largest, strict=True)
            ],
        )
        for giver, taker, given, returned, one_way, hands, *largest in found
    ]
