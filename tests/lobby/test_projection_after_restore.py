"""The table list after the database has gone back in time, while the lobby's memory has not.

The projection runs alone on real Postgres, so that each test can order the pictures as it likes.
"""

import asyncio
import os
from types import SimpleNamespace

import pytest
from pydantic import SecretStr

from riverlog.v1.lobby_pb2 import ListTablesRequest, TableFilter
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.view_pb2 import SEAT_STATUS_PLAYING
from riverlog_lobby.ids import new_id
from riverlog_lobby.tables import projection
from riverlog_lobby.tables.listings import list_tables
from riverlog_lobby.tables.postgres_store import PostgresTableListStore
from riverlog_lobby.tables.watchers import Watchers
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.process.grpc_host import GrpcHost
from riverlog_runtime.process.settings import ServiceSettings
from tests.harness.waiting import eventually
from tests.lobby.visitors import own_stake


class Log:
    """Stands in for the table service and its feed, with each table's present picture."""

    def __init__(self):
        self.pictures = {}
        self.client = self

    async def read(self, table_id):
        return self.pictures[table_id]

    async def heads(self, table_ids):
        return {i: self.pictures[i].update.last_seq for i in table_ids if i in self.pictures}

    async def follow(self, table_id=None):
        pass

    follow_all = unfollow = follow


class Table:
    def __init__(self, lobby):
        self.id, self.stake, self._lobby = new_id(os.urandom), own_stake(), lobby

    def picture(self, seq, players, recovered_ms=0, closed=False):
        seats = [
            {"seat": seat, "player_id": player, "status": SEAT_STATUS_PLAYING}
            for seat, player in enumerate(players, start=1)
        ]
        settings = {"room_id": "a", "stake": self.stake, "seats": 6}
        table = {"settings": settings, "seats": seats, "closed": closed}
        table |= {"recovery": {"time_ms": recovered_ms}} if recovered_ms else {}
        return TableBatch(update={"table_id": self.id, "last_seq": seq, "table": table})

    async def becomes(self, *picture, **more):
        self._lobby.log.pictures[self.id] = self.picture(*picture, **more)
        await self._lobby.projection.catch_up(self.id)

    def is_lost(self):
        del self._lobby.log.pictures[self.id]
        news = {"table_id": self.id, "snapshot": True, "table": {"closed": True}}
        self._lobby.projection.show(TableBatch(update=news))

    def rows_go_back(self, seq):
        self._lobby.sql(
            "WITH lost AS (DELETE FROM riverlog_lobby.places WHERE table_id = %(id)s)"
            " UPDATE riverlog_lobby.tables SET seq = %(seq)s, digest = '', free_seats = seats,"
            " closed_at = NULL WHERE table_id = %(id)s",
            {"id": self.id, "seq": seq},
        )

    def placed(self):
        query = "SELECT player_id FROM riverlog_lobby.places WHERE table_id = %s ORDER BY seat"
        return "".join(player for (player,) in self._lobby.sql(query, (self.id,)))

    async def free_seats(self):
        """As listed and as watched; empty where the table is not."""
        wanted = TableFilter(min_stake=self.stake, max_stake=self.stake)
        page = await list_tables(self._lobby.store, ListTablesRequest(filter=wanted))
        frames = self._lobby.watchers.watch("", wanted)
        frame = await anext(frames)
        await frames.aclose()
        return [table.free_seats for table in (*page.tables, *frame.tables)]


@pytest.fixture
async def lobby(backends, monkeypatch):
    log, watchers, work = Log(), Watchers(), []
    settings = ServiceSettings(
        listen_address="127.0.0.1:0", service_token="x" * 32, nats_url=backends.nats_url
    )
    host = GrpcHost("lobby", settings, 1024)
    await host.server.start()
    monkeypatch.setattr(host, "spawn", work.append)
    monkeypatch.setattr(projection, "TableFeed", lambda *_, **__: log)
    monkeypatch.setattr(projection, "_RECONCILE_INTERVAL_S", 0.05)
    async with host.resources, asyncio.TaskGroup() as tasks:
        store = PostgresTableListStore(Database(SecretStr(backends.role_dsn("lobby")), host))
        made = projection.Projection(store, "unused:1", watchers, host)
        running = [tasks.create_task(run()) for run in work]
        yield SimpleNamespace(
            log=log, watchers=watchers, store=store, projection=made, sql=backends.sql
        )
        for task in running:
            task.cancel()
    await host.server.stop(None)


@pytest.fixture
def table(lobby):
    return Table(lobby)


async def test_a_recovery_outranks_a_lost_state_that_was_written_back(lobby, table):
    await table.becomes(100, "abc")
    table.rows_go_back(40)
    await eventually(lambda: table.placed() == "abc")
    await table.becomes(45, "a", recovered_ms=1_000)
    assert (table.placed(), await table.free_seats()) == ("a", [5, 5])

    lobby.projection.show(table.picture(101, "abcd"))
    await table.becomes(46, "ae", recovered_ms=1_000)
    assert (table.placed(), await table.free_seats()) == ("ae", [4, 4])
    await table.becomes(44, "f", recovered_ms=2_000)
    assert (table.placed(), await table.free_seats()) == ("f", [5, 5])


async def test_a_replica_that_missed_the_recovery_cannot_undo_it(lobby, table):
    await table.becomes(100, "abc")
    table.rows_go_back(45)
    recovered = "UPDATE riverlog_lobby.tables SET recovery_ms = 1000, seq = 45, digest = ''"
    lobby.sql(f"{recovered} WHERE table_id = %s", (table.id,))
    await table.becomes(101, "abcd")
    assert table.placed() == ""


async def test_a_table_that_closed_in_the_lost_stretch_is_open_again(table):
    await table.becomes(100, "", closed=True)
    assert await table.free_seats() == []
    await table.becomes(45, "ab", recovered_ms=1_000)
    assert (table.placed(), await table.free_seats()) == ("ab", [4, 4])


async def test_a_recovery_that_comes_while_the_closing_is_written_is_kept(
    lobby, table, monkeypatch
):
    write = lobby.store.write

    async def write_and_recover(*arguments):
        lobby.projection.show(table.picture(45, "ab", recovered_ms=1_000))
        return await write(*arguments)

    monkeypatch.setattr(lobby.store, "write", write_and_recover)
    await table.becomes(100, "", closed=True)
    await eventually(lambda: table.placed() == "ab")
    assert lobby.projection.known_version(table.id) == (1_000, 45)


@pytest.mark.parametrize("written", [True, False])
async def test_a_table_that_the_log_has_lost_leaves_nothing(lobby, table, written):
    await table.becomes(30, "ab")
    if not written:
        lobby.projection.show(table.picture(31, "abc"))
    table.is_lost()
    await Table(lobby).becomes(1, "z")  # Whatever was to be written before this has been.
    assert (table.placed(), await table.free_seats()) == ("", [])
    await table.becomes(3, "d")
    assert (table.placed(), await table.free_seats()) == ("d", [5, 5])


async def test_a_lost_table_that_a_dead_replica_wrote_back_is_deleted(lobby, table):
    await table.becomes(30, "", closed=True)
    del lobby.log.pictures[table.id]
    table.rows_go_back(20)
    query = "SELECT FROM riverlog_lobby.tables WHERE table_id = %s"
    await eventually(lambda: not lobby.sql(query, (table.id,)))


async def test_a_row_of_the_first_release_gets_the_new_columns(lobby, table):
    await table.becomes(30, "a")
    old = "UPDATE riverlog_lobby.tables SET digest = 'old', no_pauses = NULL WHERE table_id = %s"
    lobby.sql(old, (table.id,))
    query = "SELECT no_pauses FROM riverlog_lobby.tables WHERE table_id = %s"
    await eventually(lambda: lobby.sql(query, (table.id,)) == [(True,)])
