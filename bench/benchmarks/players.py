"""`players`: finding a player by part of a name, among a million."""

import statistics
import time

from bench.figures import Figures
from bench.load.connections import open_channel
from bench.load.targets import bearer
from bench.stack import running_stack
from riverlog.v1.support_pb2 import FindPlayersRequest
from riverlog.v1.support_pb2_grpc import SupportServiceStub

_PLAYERS = 1_000_000
_TRIES = 7
_SEARCHES = {
    "rare": "thu 7a3f",
    "common": "dang th",
    "one_letter": "n",
    "absent": "zzyzx",
    "absent_but_of_common_parts": "nguyen thu dang",
}
_FILL = """
    INSERT INTO riverlog_lobby.players
        (player_id, name, name_key, name_skeleton, role, bot, wallet_open)
    SELECT translate(left(md5(n::text), 16), '0189', 'wxyz'), name, lower(name), n, 1, false, true
    FROM generate_series(1, %s) n, concat_ws(
        ' ',
        (ARRAY['Nguyễn', 'Trần', 'Lê', 'Phạm', 'Hoàng', 'Vũ', 'Đặng'])[n %% 7 + 1],
        (ARRAY['Thu', 'Minh', 'Lan', 'Dũng', 'Hà', 'Bảo', 'Anh', 'Thảo', 'Khoa'])[n %% 9 + 1],
        right(md5(n::text), 6)
    ) name
"""


async def run(scale: float) -> Figures:
    count, median_ms = round(_PLAYERS * scale), {}
    with running_stack() as stack:
        stack.sql(_FILL, (count,))
        stack.sql("VACUUM ANALYZE riverlog_lobby.players")
        channel, operator = open_channel(stack.grpc_address), bearer(stack.operator_token())
        find = SupportServiceStub(channel).FindPlayers
        for kind, text in _SEARCHES.items():
            times_ms = []
            for _ in range(_TRIES):
                started = time.perf_counter()
                await find(FindPlayersRequest(text=text), metadata=operator)
                times_ms.append(1000 * (time.perf_counter() - started))
            median_ms[kind] = statistics.median(times_ms)
        await channel.close()
    return {"players": count, "median_ms": median_ms, "slowest_ms": max(median_ms.values())}
