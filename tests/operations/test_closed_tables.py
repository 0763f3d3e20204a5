"""No recurring job or common query of any service reads the closed tables.

The real stores run under their own roles, and Postgres counts the rows and index entries read.
Small tables are rightly scanned, so at the usual size this shows only that an index would do.
`RIVERLOG_TEST_CLOSED_TABLES=100000` leaves the planner free, and `-s` prints the counts.
"""

import os
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial
from hashlib import md5

import pytest

from riverlog.ids import PARTITIONS
from riverlog.v1.lobby_pb2 import TableFilter
from riverlog.v1.view_pb2 import Update
from riverlog_audit.log.postgres import PostgresLogSource
from riverlog_audit.log.source import Stretch
from riverlog_audit.store.postgres import bind_stores
from riverlog_audit.store.protocols import Advance
from riverlog_lobby.main import postgres_stores
from riverlog_lobby.seating.requests import SeatRequest
from riverlog_lobby.seating.store import SeatSearch
from riverlog_lobby.tables.occupancy import occupancy_of
from riverlog_runtime.owned_log.eras import Served
from riverlog_runtime.owned_log.postgres import PostgresEraConnection, PostgresLogStore
from riverlog_runtime.owned_log.store import Claim, Mark, Record
from riverlog_runtime.postgres.connection import Connection
from riverlog_runtime.postgres.database import Database
from riverlog_wallet.store.postgres import PostgresLedgerStore

CLOSED = int(os.environ.get("RIVERLOG_TEST_CLOSED_TABLES", 6_000))
OPEN = CLOSED // 60
OPEN_IDS = [md5(str(n).encode()).hexdigest() for n in range(1, OPEN + 1)]
"""Each table has one player, with the same id."""
SOME, ONE = OPEN_IDS[:: OPEN // 20], OPEN_IDS[0]
DAY = timedelta(days=1)

# All closed within the day for which the lobby keeps them.
_FILL = f"""
    CREATE TEMPORARY TABLE made AS
    SELECT md5(n::text) AS id, n > {OPEN} AS closed, n % 256 AS partition,
        now() - n * interval '23 h' / {OPEN + CLOSED} AS at
    FROM generate_series(1, {OPEN + CLOSED}) n;

    SET search_path = riverlog_lobby;
    INSERT INTO players (player_id, name, name_key, name_skeleton, role, bot, wallet_open)
    SELECT id, '', '', '', 1, false, true FROM made;
    INSERT INTO tables (table_id, creator_id, settings, room_id, stake, seats, min_buy_in,
        max_buy_in, private, no_pauses, seq, free_seats, created_at, closed_at)
    SELECT id, id, '', 'a', 10, 6, 100, 900, false, false, 1, 5, at, CASE WHEN closed THEN at END
    FROM made;
    INSERT INTO places SELECT id, id, 1, 1, 0, 0 FROM made WHERE NOT closed;
    INSERT INTO bindings (player_id, command_id, digest, table_id, take_seat_id, seated, touched_at)
    SELECT id, '1', '', id, '1', true, at FROM made;

    SET search_path = riverlog_table;
    INSERT INTO tables (table_id, partition, retired, audited)
    SELECT id, partition, closed, closed FROM made;
    INSERT INTO events (table_id, seq, event_count, hand, time, epoch, type, payload, hash)
    SELECT id, 1, 1, 0, at, 1, '', '', sha256('') FROM made;
    INSERT INTO snapshots SELECT id, 1, sha256(''), 'form', '' FROM made;

    SET search_path = riverlog_wallet;
    INSERT INTO accounts (kind, name, player_id) SELECT 'available', id, id FROM made;
    INSERT INTO accounts (kind, name, player_id, table_id, balance)
    SELECT 'escrow', id, id, id, (NOT closed)::int FROM made;
    INSERT INTO cursors (table_id) SELECT id FROM made;
    INSERT INTO holds (hold_id, table_id, seq, amount, available, sitting_id, player_id)
    SELECT id || '-1', id, 1, 1, 0, id, id FROM made;

    SET search_path = riverlog_audit;
    INSERT INTO heads SELECT id, 1, sha256(''), 1 FROM made;
    INSERT INTO progress (table_id) SELECT id FROM made WHERE NOT closed;

    RESET search_path;
    ANALYZE
"""
_READ_SO_FAR = """
    SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
    WHERE relnamespace::regnamespace::text LIKE 'riverlog%'
"""


class OneTransaction(Database):
    def __init__(self, connection):
        self._connection = connection

    @asynccontextmanager
    async def connection(self):
        yield self._connection


async def lobby_calls(database):
    stores = postgres_stores(database, database)
    tables, cleanup = stores.table_list, stores.cleanup
    view = {"settings": {"seats": 6}, "seats": [{"seat": 1, "player_id": "new"}]}
    pictures = [occupancy_of(Update(table_id=i, last_seq=2, table=view)) for i in SOME]
    yield partial(tables.list_public, TableFilter(), (0, ""), 51)
    yield partial(tables.list_public, TableFilter(room_id="empty"), (0, ""), 51)
    yield partial(tables.find_invited, "code")
    yield partial(tables.unclosed_tables, "", 400)
    yield partial(tables.open_tables, OPEN_IDS[:400])
    yield partial(tables.read_places, [ONE], 1_000)
    yield partial(tables.read_places, OPEN_IDS[:200], 1_000)
    yield partial(tables.write, pictures)
    yield partial(tables.place_changes, list(range(PARTITIONS)), DAY, 200)
    yield partial(cleanup.delete_expired, 0)
    yield partial(cleanup.delete_repeated_place_changes, DAY)
    yield partial(cleanup.delete_assignments, DAY)
    yield partial(cleanup.delete_closed_tables, DAY)
    yield partial(cleanup.unopened_tables, DAY)
    yield partial(cleanup.delete_unopened_tables, [], DAY)
    yield partial(stores.accounts.players_without_wallet, DAY, 100)
    async with stores.seating.transaction() as seating:
        yield partial(seating.find_spare_seat, SeatSearch(ONE, "a", 0, 500, False, []))
        yield partial(seating.assign, request := SeatRequest(ONE, "2", b""), ONE, "take")
        yield partial(seating.count_copy, request)


async def table_calls(database):
    store, digest = PostgresLogStore(database, database), bytes(32)
    async with database.connection() as connection:
        yield (serve := partial(PostgresEraConnection(connection).serve, "here", Served()))
    era = (await serve()).era
    claims = [Claim(table_id, 0, 0, 1, digest) for table_id in SOME]
    records = [Record(table_id, 2, 1, 0, "", 0, b"", digest) for table_id in SOME]
    yield partial(store.append, era, claims, records)
    yield partial(store.save_marks, era, [Mark(table_id) for table_id in OPEN_IDS[:100]])
    yield partial(store.unretired, range(PARTITIONS))
    yield partial(store.heads, OPEN_IDS[:1_000])
    yield partial(store.find, ONE, "form")
    yield partial(store.rows, ONE, 0, 1_000)
    yield partial(store.rows_with, ONE, ["hand_settled"], 0, 100)
    await store.close()


async def wallet_calls(database):
    store = PostgresLedgerStore(database)
    yield store.escrow_totals
    async with store.transaction() as session:
        yield partial(session.read_holdings, SOME)
        yield partial(session.read_player_statuses, SOME, lock=True)
        yield partial(session.lock_tables, SOME)
        yield partial(session.read_accounts, "escrow", SOME, lock=True)
        yield partial(session.find_holds, [f"{table_id}-1" for table_id in SOME])
        yield session.latest_restore


async def audit_calls(database):
    stores, ours = await bind_stores(database, PostgresLogSource), range(PARTITIONS)
    yield partial(stores.progress.unaudited, ours, 1_000)
    yield partial(stores.progress.unindexed, "", "", 5_000)
    yield partial(stores.progress.unindexed, ONE, "", 5_000)
    yield partial(stores.logs.rows, [Stretch(table_id, 0, 1) for table_id in SOME], 100)
    yield partial(stores.ledger.marks, SOME)
    yield partial(stores.progress.save, [Advance(table_id, 0, 1, 1) for table_id in SOME], [])
    yield partial(stores.checkpoints.unsigned, ours, "", 5_000)
    yield partial(stores.checkpoints.note_signed, [(table_id, 1) for table_id in SOME])
    yield partial(stores.progress.finish, SOME)
    yield partial(stores.sweeps.table_ids, ONE, 200)
    yield partial(stores.sweeps.tables, SOME)
    yield partial(stores.sweeps.escrow, SOME)


CALLS = {"audit": audit_calls, "lobby": lobby_calls, "table": table_calls, "wallet": wallet_calls}


@pytest.fixture(scope="module")
def filled(backends):
    backends.sql(_FILL)
    return backends


@pytest.mark.parametrize("plans", ["force_custom_plan", "force_generic_plan"])
@pytest.mark.parametrize("service", CALLS)
async def test_what_is_read_is_far_less_than_the_closed_tables(filled, service, plans):
    dsn, too_much = filled.role_dsn(service), []
    async with (
        await Connection.connect(dsn, autocommit=True, prepare_threshold=0) as connection,
        connection.transaction(force_rollback=True),
    ):

        async def read_so_far():
            return (await (await connection.execute(_READ_SO_FAR)).fetchone())[0]

        await connection.execute(f"SET plan_cache_mode = {plans}")
        await connection.execute(f"SET enable_seqscan = {CLOSED >= 100_000}")
        async for call in CALLS[service](OneTransaction(connection)):
            before = await read_so_far()
            await call()
            name, read = getattr(call, "func", call).__name__, await read_so_far() - before
            print(f"{service} {plans} {name}: {read}")
            if read >= CLOSED / 2:
                too_much.append((name, read))
    assert too_much == []
