"""`log`: durable events a second. Each of 500 tables appends one action's two events at a time.

Ours are chained and fenced by the table service's own group commit. The peer is an ordinary
`eventsourcing` application that keeps its aggregates in memory, at the best of a few thread counts.
"""

import asyncio
import os
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from uuid import UUID

import psycopg
from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event
from psycopg.conninfo import conninfo_to_dict
from pydantic import SecretStr

from bench.figures import Figures, ratio
from bench.servers import migrated, running_servers, unserved_host
from riverlog.cardroom.dealer import Dealer
from riverlog.cardroom.state import TableState
from riverlog.cardroom.table import Table
from riverlog.clock import SystemClock
from riverlog.ids import PARTITIONS, encode_id, partition_of
from riverlog.log import FIRST_HASH, link, pack
from riverlog.v1 import events_pb2 as ev
from riverlog.v1.game_pb2 import ACTION_KIND_CALL
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.sealing import DeckSeal, HoleCardSeal
from riverlog_runtime.owned_log.group_commit import GroupCommit
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.owned_log.postgres import PostgresEraConnection, PostgresLogStore
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_runtime.owned_log.store import Mark, Record
from riverlog_runtime.partitions.postgres import PostgresLeaseStore
from riverlog_runtime.postgres.database import Database
from riverlog_table.log.reader import StoredTable
from riverlog_table.metrics import LOG_METRICS
from riverlog_table.tables.owned_table import OwnedTable, TableStep

_CLOCK = SystemClock()
_TABLES = 500
_STAGGER_S = 0.03
_THREADS = (1, 4, 16)
_PLAYER = "p" * 16


def _owned_table(leases: LogLeases) -> OwnedTable:
    state, keys = TableState(encode_id(os.urandom(10))), KeyRing.generate()
    seals = DeckSeal(keys, os.urandom), HoleCardSeal(keys, os.urandom)
    table = Table(state, Dealer(state.table_id, os.urandom, *seals))
    epoch = leases.epoch_of(partition_of(state.table_id)) or 0
    return OwnedTable(
        table, StoredTable(state, Mark(state.table_id)), epoch, leases.era, _CLOCK.now_ms()
    )


def _next_step(last: TableStep) -> TableStep:
    table_id, now, seq, digest = last.owned.id, _CLOCK.now_ms(), 0, FIRST_HASH
    if last.records:
        seq, digest = last.records[-1].seq, last.records[-1].hash
    acted = ev.Event(
        table_id=table_id,
        seq=seq + 1,
        time_ms=now,
        cause=ev.Cause(player_id=_PLAYER, command_id=f"c{seq}", digest=bytes(8)),
        player_acted=ev.PlayerActed(seat=1, kind=ACTION_KIND_CALL, paid=500, to=500),
    )
    turn = ev.TurnStarted(seat=2, deadline_ms=now, bank_deadline_ms=now)
    started = ev.Event(table_id=table_id, seq=seq + 2, time_ms=now, turn_started=turn)
    packed, payloads = pack([acted, started])
    digest = reduce(link, payloads, digest)
    return TableStep(last.owned, [Record(table_id, seq + 2, 2, 0, "", now, packed, digest)])


async def _ours(dsn: str, length_s: float) -> float:
    async with unserved_host("table") as host:
        database = Database(SecretStr(dsn), host)
        store, lease_store = (
            PostgresLogStore(database, database),
            PostgresLeaseStore(database, PostgresEraConnection),
        )
        host.resources.push_async_callback(store.close)
        registry: LogRegistry[OwnedTable] = LogRegistry()
        leases = LogLeases(
            lease_store, registry, "127.0.0.1:1", host.clock, os.urandom, LOG_METRICS
        )
        commits: GroupCommit[TableStep] = GroupCommit(store, leases, host.clock, LOG_METRICS)
        loop = asyncio.get_running_loop()

        def act(last: TableStep) -> None:
            commits.add(_next_step(last))

        async def act_after_each_commit() -> None:
            async for step, _ in commits.outcomes():
                loop.call_soon(act, step)

        tasks = [asyncio.create_task(leases.run()), asyncio.create_task(act_after_each_commit())]
        await leases.gained()
        assert all(leases.epoch_of(partition) for partition in range(PARTITIONS))
        started = time.perf_counter()
        for number in range(_TABLES):  # Real tables do not act in step either.
            loop.call_later(_STAGGER_S * number / _TABLES, act, TableStep(_owned_table(leases)))
        await asyncio.sleep(length_s)
        elapsed_s = time.perf_counter() - started
        [(events,)] = await database.fetch("SELECT sum(event_count) FROM events")
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    return int(events) / elapsed_s


class PeerTable(Aggregate):
    @event("PlayerActed")
    def act(self, player_id: str, command_id: str, seat: int, kind: int, paid: int) -> None:
        self.last_paid = paid

    @event("TurnStarted")
    def start_turn(self, seat: int, deadline_ms: int, bank_deadline_ms: int) -> None:
        self.turn = seat


def _peer(dsn: str, threads: int, length_s: float) -> float:
    server, schema = conninfo_to_dict(dsn), f"peer_{secrets.token_hex(4)}"
    with psycopg.connect(dsn) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
    environment = {f"POSTGRES_{key.upper()}": str(value) for key, value in server.items()} | {
        "PERSISTENCE_MODULE": "eventsourcing.postgres",
        "POSTGRES_POOL_SIZE": str(threads),
        "POSTGRES_SCHEMA": schema,
    }
    application: Application[UUID] = Application(environment)
    tables = [PeerTable() for _ in range(_TABLES)]
    application.save(*tables)
    started = time.perf_counter()

    def work(thread: int) -> int:
        events, own = 0, tables[thread::threads]
        while time.perf_counter() < started + length_s:
            table = own[events // 2 % len(own)]
            table.act(_PLAYER, f"c{events}", 1, ACTION_KIND_CALL, 500)
            table.start_turn(2, _CLOCK.now_ms(), _CLOCK.now_ms())
            events += len(application.save(table))
        return events

    with ThreadPoolExecutor(threads) as pool:
        rate = sum(pool.map(work, range(threads))) / (time.perf_counter() - started)
    application.close()
    return rate


async def run(scale: float) -> Figures:
    with running_servers() as servers:
        peer = {count: _peer(servers.postgres_dsn, count, 5 * scale) for count in _THREADS}
        ours = await _ours(migrated(servers.postgres_dsn, "table"), 10 * scale)
    return ratio(ours, max(peer.values()), peer_by_threads=peer)
