"""The lobby's stores, in Postgres and in memory, with what no store can do to set a test up."""

from contextlib import AsyncExitStack
from datetime import timedelta
from random import Random
from types import SimpleNamespace

import pytest
from pydantic import SecretStr

from riverlog_lobby.main import postgres_stores
from riverlog_runtime.postgres.database import Database
from tests.harness.stored_events import INSERT_ROW
from tests.simulator.stores.eras import EraRow
from tests.simulator.stores.lobby import memory_stores
from tests.simulator.world.database import MemoryDatabase, Session

_EMPTY = """
    SET search_path = riverlog_lobby;
    DELETE FROM tables; DELETE FROM bindings; DELETE FROM sessions; DELETE FROM players;
    DELETE FROM ended_sessions; DELETE FROM restores; DELETE FROM place_changes;
    UPDATE ending_counter SET last_number = 0;
    DELETE FROM riverlog_table.eras WHERE number > 0;
    UPDATE riverlog_table.serving SET origin = (SELECT origin FROM riverlog_table.this_database);
    RESET search_path
"""
_TIMES = {
    "players": ["created_at"],
    "sessions": ["lapses_at"],
    "tables": ["created_at", "closed_at"],
    "place_changes": ["changed_at"],
    "bindings": ["touched_at", "asked_at", "bound_at"],
}


class InPostgres:
    def __init__(self, backends, resources):
        host = SimpleNamespace(name="lobby", resources=resources, spawn=id, ready_when=id)
        database = Database(SecretStr(backends.role_dsn("lobby")), host)
        self.stores = postgres_stores(database, database)
        self._sql = backends.sql
        self._sql(_EMPTY)

    def let_pass(self, duration):
        for table, columns in _TIMES.items():
            earlier = ", ".join(f"{column} = {column} - %(by)s" for column in columns)
            self._sql(f"UPDATE riverlog_lobby.{table} SET {earlier}", {"by": duration})

    def suspend(self, player_id):
        suspend = "UPDATE riverlog_lobby.players SET suspended = true WHERE player_id = %s"
        self._sql(suspend, [player_id])

    def restore(self, restore_id):
        self._sql(
            "INSERT INTO riverlog_table.eras (number, id, doubt, served_at, witnesses, lost)"
            " VALUES (1, %s, 1, now(), '{}', true)",
            [restore_id],
        )

    def log_reaches(self, table_id, seq):
        add = "INSERT INTO riverlog_table.tables (table_id, partition) VALUES (%s, 0)"
        self._sql(add, [table_id])
        self._sql(INSERT_ROW, (table_id, seq, 1, 0, "", 0, b"", bytes(32)))


class TickingClock:
    """No two readings are the same, as with Postgres's microseconds."""

    def __init__(self):
        self.ms = 1_800_000_000_000

    def now_ms(self):
        self.ms += 1
        return self.ms

    def monotonic_s(self):
        return self.ms / 1000


class InMemory:
    def __init__(self):
        self._database = MemoryDatabase(TickingClock(), Random(0))
        self.stores = memory_stores(Session(self._database))

    def let_pass(self, duration):
        self._database.clock.ms += duration // timedelta(milliseconds=1)

    def suspend(self, player_id):
        players = self._database.table("lobby.players")
        with self._database.transaction():
            players[player_id] = players[player_id]._replace(suspended=True)

    def restore(self, restore_id):
        with self._database.transaction():
            self._database.table("table.eras")[1] = EraRow(1, restore_id, lost=True)

    def log_reaches(self, table_id, seq):
        with self._database.transaction():
            self._database.table("table.heads")[table_id] = seq


@pytest.fixture(params=["postgres", "memory"])
async def backend(request, backends):
    async with AsyncExitStack() as resources:
        yield InPostgres(backends, resources) if request.param == "postgres" else InMemory()


@pytest.fixture
def stores(backend):
    return backend.stores
