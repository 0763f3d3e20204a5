"""`scale-out`: how two audit and two lobby replicas share the work, and what a kill loses."""

import asyncio
import signal
import time
from contextlib import ExitStack, suppress
from functools import partial

import grpc

from bench.figures import Figures
from bench.load.players import SEATS
from bench.load.targets import Riverlog, bearer, riverlog
from bench.stack import Failed, MeasuredStack, until
from riverlog.v1.lobby_pb2 import ListTablesRequest
from riverlog.v1.lobby_pb2_grpc import LobbyServiceStub
from riverlog.v1.table_pb2 import Command, Leave
from tests.harness.waiting import wait_until

_TABLES, _INTERVAL_S = 200, 0.5
_LENGTH_S = 15
_PATIENCE_S = 60
_WORK = {
    "audit": "riverlog_audit_events_verified_total",
    "lobby": "riverlog_lobby_seating_changes_total",
}
_A_TABLE_OF_EACH_AUDIT = """
    SELECT DISTINCT ON (replica_id) table_id
    FROM riverlog_table.log_tables JOIN riverlog_audit.leases USING (partition)
    WHERE table_id = ANY(%s)
"""
# The table's next append must follow its last row.
_NEW_BUT_NOT_LAST = """
    SELECT seq FROM riverlog_table.events WHERE table_id = %s AND seq > %s
    ORDER BY seq DESC OFFSET 1 LIMIT 1
"""
_HEAD = "SELECT head FROM riverlog_table.log_tables WHERE table_id = %s"
_ALTER = "UPDATE riverlog_table.events SET hash = sha256(hash) WHERE table_id = %s AND seq = %s"
_FOUND = "SELECT DISTINCT table_id FROM riverlog_audit.findings"


async def _shares(target: Riverlog, scale: float) -> Figures:
    """Of seating the players, and of their play."""
    stack, cpu_before = target.stack, target.processes.cpu_s()
    await target.open_tables(max(round(_TABLES * scale), 20), _INTERVAL_S)
    await asyncio.sleep(max(_LENGTH_S * scale, 6))
    cpu, shares = target.processes.cpu_s(), {}
    for service, metric in _WORK.items():
        done = stack.by_replica(service, metric)
        used = [cpu[name] - cpu_before[name] for name in stack.replicas_of(service)]
        shares[service] = {
            "work": [each / sum(done) for each in done],
            "cpu": [each / sum(used) for each in used],
            "largest_share": max(done) / sum(done),
        }
    return shares


def _plant_findings(stack: MeasuredStack, table_ids: list[str]) -> set[str]:
    """Alter a row at one table of each audit replica, which neither can yet have read."""
    chosen = [table_id for (table_id,) in stack.sql(_A_TABLE_OF_EACH_AUDIT, [table_ids])]
    if len(chosen) != 2:
        raise Failed("One audit replica has all the tables.")
    heads = {table_id: stack.sql(_HEAD, [table_id])[0][0] for table_id in chosen}
    for table_id, head in heads.items():
        [(seq,)] = wait_until(partial(stack.sql, _NEW_BUT_NOT_LAST, [table_id, head]))
        stack.sql(_ALTER, [table_id, seq])
    return set(chosen)


async def _free_seats(target: Riverlog, token: str) -> dict[str, int]:
    listed: dict[str, int] = {}
    request, lobby = ListTablesRequest(), LobbyServiceStub(target.channel)
    with suppress(grpc.aio.AioRpcError):
        while True:
            page = await lobby.ListTables(request, metadata=bearer(token), timeout=10)
            listed |= {table.table_id: table.free_seats for table in page.tables}
            if not page.next_page_token:
                break
            request.page_token = page.next_page_token
    return listed


async def _listings_wrong(target: Riverlog, expected: dict[str, int], deadline: float) -> int:
    token = next(iter(target.creators.values()))
    while True:
        wrong = len(expected.items() - (await _free_seats(target, token)).items())
        if not wrong or time.monotonic() > deadline:
            return wrong
        await asyncio.sleep(0.25)


async def _lose_one_of_each(target: Riverlog) -> Figures:
    stack, changed, kept = target.stack, target.tables[::2], target.tables[1::2]
    with ExitStack() as survivor:
        survivor.enter_context(stack.frozen("audit-1"))
        stack.kill("audit-0", signal.SIGSTOP)
        planted = await asyncio.to_thread(_plant_findings, stack, [t.id for t in kept])
        async with stack.killed("audit-0", "lobby-0"):
            survivor.close()
            killed_at = time.monotonic()
            # These seats change while half of the tables have no lobby to follow them.
            await asyncio.gather(*(table.stop() for table in changed))
            leaving = (player for table in changed for player in table.players)
            await asyncio.gather(*(player.ask(Command(leave=Leave())) for player in leaving))
            opened = await target.open_tables(len(kept) // 10, _INTERVAL_S)
            expected = {t.id: SEATS for t in changed} | {t.id: 0 for t in (*kept, *opened)}
            listings_lost = await _listings_wrong(target, expected, killed_at + _PATIENCE_S)
            listed_s = time.monotonic() - killed_at

            def found() -> set[str]:
                return {table_id for (table_id,) in stack.sql(_FOUND)}

            with suppress(Failed):
                await until("both were found", lambda: planted <= found(), _PATIENCE_S)
            if false := found() - planted:
                raise Failed(f"There are findings at tables that nobody touched: {false}")
            return {
                "listings": len(expected),
                "listings_lost": listings_lost,
                "listed_within_s": listed_s,
                "findings_planted": len(planted),
                "findings_lost": len(planted - found()),
                "found_within_s": time.monotonic() - killed_at,
            }


async def run(scale: float) -> Figures:
    replicas = ("--audit-replicas", "2", "--lobby-replicas", "2")
    async with riverlog("websocket", *replicas) as target:
        for service in _WORK:
            await target.stack.balanced(service)
        return await _shares(target, scale) | await _lose_one_of_each(target)
