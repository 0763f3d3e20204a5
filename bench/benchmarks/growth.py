"""`growth`: costs at ten tables, and again when they and their records are ten times older.

Then `riverlog audit verify` checks all their hands, on one core and on all.
"""

import asyncio
import os
import resource
import statistics
import time
from collections.abc import Awaitable, Callable

from pydantic import SecretStr

from bench.figures import Figures
from bench.load.measurement import at_pace
from bench.load.targets import Riverlog, bearer, riverlog
from bench.servers import unserved_host
from bench.stack import MeasuredStack, bytes_by_schema
from riverlog.v1.account_pb2 import SignInRequest
from riverlog.v1.history_pb2 import HandFilter, SearchHandsRequest
from riverlog.v1.history_pb2_grpc import HistoryServiceStub
from riverlog.v1.wallet_pb2 import GetStatementRequest
from riverlog.v1.wallet_pb2_grpc import WalletServiceStub
from riverlog_runtime.owned_log.postgres import PostgresLogStore
from riverlog_runtime.postgres.database import Database
from riverlog_table.log.reader import LogReader

_TABLES = 10
_YOUNG_HANDS = 400
_PACE_S = 0.05
_REPEATS = 5
_HANDS = "SELECT count(*) FROM riverlog_wallet.transactions WHERE kind = 'settlement'"


async def _median_ms(target: Riverlog, call: Callable[[str], Awaitable[object]]) -> float:
    times_ms = []
    for table in target.tables * _REPEATS:
        started = time.perf_counter()
        await call(table.id)
        times_ms.append(1000 * (time.perf_counter() - started))
        await asyncio.sleep(0.06)  # The index rests between searches.
    return statistics.median(times_ms)


async def _costs_after(target: Riverlog, hands: int, scale: float) -> Figures:
    for table in target.tables:
        table.play(0)
    while target.stack.number(_HANDS) < hands:  # noqa: ASYNC110
        await asyncio.sleep(0.5)
    await at_pace(target, _PACE_S, 6 * scale)  # The audit service catches up.
    cpu_us = (await at_pace(target, _PACE_S, 10 * scale)).cpu_us
    await asyncio.gather(*(table.stop() for table in target.tables))
    wallet, history = WalletServiceStub(target.channel), HistoryServiceStub(target.channel)
    signing_in = SignInRequest(name="auditor", password=target.stack.staff_password("auditor"))
    auditor = (await target.accounts.SignIn(signing_in)).session.access_token

    def statement(table_id: str) -> Awaitable[object]:
        return wallet.GetStatement(
            GetStatementRequest(), metadata=bearer(target.creators[table_id])
        )

    def own_hands(table_id: str) -> Awaitable[object]:
        return history.SearchHands(SearchHandsRequest(), metadata=bearer(target.creators[table_id]))

    def table_hands(table_id: str) -> Awaitable[object]:
        request = SearchHandsRequest(filter=HandFilter(table_id=table_id))
        return history.SearchHands(request, metadata=bearer(auditor))

    async with unserved_host("table") as host:
        dsn = SecretStr(target.stack.settings("table-0")["RIVERLOG_POSTGRES_DSN"])
        database = Database(dsn, host)
        reader = LogReader(PostgresLogStore(database, database))
        return {
            "hands": target.stack.number(_HANDS),
            "action_cpu_us": sum(cpu_us.values()) - cpu_us["players"],
            "load_ms": await _median_ms(target, reader.load),
            "statement_ms": await _median_ms(target, statement),
            "search_by_player_ms": await _median_ms(target, own_hands),
            "search_by_table_ms": await _median_ms(target, table_hands),
        }


def _verify_on(cores: set[int], stack: MeasuredStack) -> Figures:
    """The command inherits this thread's cores. The servers that feed it may use any."""

    def cpu_s() -> dict[str, float]:
        used = stack.processes.cpu_s()
        feeding = {name: used[name] for name in ("audit", "gateway", "postgres")}
        return feeding | {"command": sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])}

    allowed = os.sched_getaffinity(0)
    before, started = cpu_s(), time.perf_counter()
    os.sched_setaffinity(0, cores)
    try:
        hands = stack.verify("--jobs", len(cores))["hands"]
    finally:
        os.sched_setaffinity(0, allowed)
    elapsed_s = time.perf_counter() - started
    used = {name: after - before[name] for name, after in cpu_s().items()}
    return {
        "cores": len(cores),
        "hands_per_s": hands / elapsed_s,
        "cpu_us_per_hand": {name: 1e6 * each / hands for name, each in used.items()},
        "hands_per_cpu_s_with_the_servers": hands / sum(used.values()),
    }


async def run(scale: float) -> Figures:
    async with riverlog("websocket") as target:
        await target.open_tables(_TABLES, _PACE_S)
        young = await _costs_after(target, round(_YOUNG_HANDS * scale), scale)
        old = await _costs_after(target, 10 * young["hands"], scale)
        cores = os.sched_getaffinity(0)
        one = await asyncio.to_thread(_verify_on, {min(cores)}, target.stack)
        several = await asyncio.to_thread(_verify_on, cores, target.stack)
        hands = old["hands"]
        return {
            "young": young,
            "old": old,
            "audit_hands_per_s": one["hands_per_s"],
            "verify_on_one_core": one,
            "verify_on_all_cores": several,
            "actions_per_hand": target.tally.actions / hands,
            "bytes_per_hand": {
                schema: size / hands
                for schema, size in bytes_by_schema(target.stack.postgres_dsn).items()
            },
        }
