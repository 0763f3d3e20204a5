"""A room that the simulator has played with no audit service, in memory or copied to Postgres."""

import asyncio
from functools import cache, partial
from random import Random
from types import SimpleNamespace

import psycopg
from pydantic import SecretStr

from riverlog.client.bots.simulation import Simulation
from riverlog.clock import SystemClock
from riverlog.ids import PARTITIONS, partition_of
from riverlog_audit.log.postgres import PostgresLogSource
from riverlog_audit.store.postgres import bind_stores
from riverlog_runtime.crypto.sealing import DeckSeal
from riverlog_runtime.postgres.database import Database
from riverlog_wallet.store.rows import Hold
from tests.harness.stored_events import INSERT_ROW
from tests.simulator.cluster import AUDITS, NAMES, Cluster
from tests.simulator.recorder import Recorder
from tests.simulator.run import connector
from tests.simulator.stores import wallet
from tests.simulator.stores.audit import bind_memory_stores
from tests.simulator.stores.table import logs
from tests.simulator.world.database import MemoryDatabase, Session
from tests.simulator.world.host import World
from tests.simulator.world.loop import VirtualLoop

ALL = list(range(PARTITIONS))

_EMPTY = """
    SET search_path = riverlog_table, riverlog_wallet, riverlog_audit;
    ALTER TABLE entries DISABLE TRIGGER post_entries;
    DELETE FROM events; DELETE FROM tables; DELETE FROM holds; DELETE FROM chain;
    DELETE FROM entries; DELETE FROM transactions; DELETE FROM accounts; DELETE FROM cursors;
    DELETE FROM riverlog_tournament.events; DELETE FROM riverlog_tournament.tables;
    DELETE FROM progress; DELETE FROM hands; DELETE FROM player_hours; DELETE FROM heads;
    DELETE FROM checkpoints; DELETE FROM findings; DELETE FROM entry_sums;
    UPDATE sweeps SET started_ms = 0, after_id = NULL;
    UPDATE ledger_sweep SET started_ms = 0, stage = NULL
"""


@cache
def played(tables=4, seats=2, hands=16):
    """The bots have cashed out, and the tables are still open. Not for use inside a test's loop."""

    async def play():
        world = World(1)
        cluster = Cluster(world, {})
        with Recorder(world).reading_logs():
            for name in NAMES:
                if name not in AUDITS:
                    cluster.start(name)
            await asyncio.sleep(2)
            complaints = []
            bots = Simulation(connector(world), 1, complaints.append)
            await bots.prepare()
            await bots.run(tables, seats, hands=hands)
            await asyncio.sleep(2)
            for host in cluster.hosts.values():
                host.kill()
            await asyncio.sleep(0.1)
        assert complaints == []
        return SimpleNamespace(
            database=world.database,
            logs=dict(sorted(logs(world.database).items())),
            tournament_logs={},
            deck_seal=DeckSeal(cluster.deck_keys),
            keys=cluster.checkpoint_keys,
        )

    return VirtualLoop().run(play())


class InMemory:
    def __init__(self, room):
        self.database = MemoryDatabase(SystemClock(), Random(0))
        with self.database.transaction():
            for name, rows in room.database._tables.items():
                self.database.table(name).update(rows)
        session = Session(self.database)
        session._delay_s = lambda: 0
        self.bind = partial(bind_memory_stores, session)

    def retire(self, *table_ids):
        tables = self.database.table("table.tables")
        with self.database.transaction():
            for each in table_ids:
                tables[each] = tables[each]._replace(mark=tables[each].mark._replace(retired=True))

    def put_row(self, row):
        """Add or replace it."""
        heads = self.database.table("table.heads")
        with self.database.transaction():
            self.database.table("table.events")[row.log_id, row.seq] = row
            heads[row.log_id] = max(row.seq, heads[row.log_id])

    def cut_log(self, table_id, last_seq):
        events = self.database.table("table.events")
        with self.database.transaction():
            self.database.table("table.heads")[table_id] = last_seq
            for key in [key for key in events if key[0] == table_id and key[1] > last_seq]:
                del events[key]

    def fund_escrow(self, table_id, amount):
        accounts = self.database.table("wallet.accounts")
        key = next(k for k, a in accounts.items() if (k[0], a.table_id) == ("escrow", table_id))
        with self.database.transaction():
            accounts[key] = accounts[key]._replace(balance=amount)

    def indexed(self):
        return sorted(self.database.table("audit.hands"))

    def findings(self):
        return sorted(self.database.table("audit.findings"))


class InPostgres:
    """The stores use the audit service's own role."""

    def __init__(self, room, backends, resources):
        host = SimpleNamespace(name="audit", resources=resources, spawn=id, ready_when=id)
        self.pool = Database(SecretStr(backends.role_dsn("audit")), host)
        self.bind = partial(bind_stores, self.pool, PostgresLogSource)
        self._owner = resources.enter_context(
            psycopg.connect(backends.postgres_dsn, autocommit=True)
        )
        self._owner.execute(_EMPTY)
        with self._owner.transaction():
            _copy(room, self._owner.cursor())

    def sql(self, query, values=None):
        """As the database's owner, with every schema on the path. Entries move no balance."""
        cursor = self._owner.execute(query, values)
        return cursor.fetchall() if cursor.description is not None else []

    def retire(self, *table_ids):
        self.sql("UPDATE tables SET retired = true WHERE table_id = ANY(%s)", [list(table_ids)])

    def put_row(self, row):
        self.sql("DELETE FROM events WHERE table_id = %s AND seq = %s", (row.log_id, row.seq))
        self.sql(INSERT_ROW, row)

    def cut_log(self, table_id, last_seq):
        self.sql("DELETE FROM events WHERE table_id = %s AND seq > %s", (table_id, last_seq))

    def fund_escrow(self, table_id, amount):
        first = "SELECT min(account_id) FROM accounts WHERE kind = 'escrow' AND table_id = %s"
        self.sql(
            f"UPDATE accounts SET balance = %s WHERE account_id = ({first})", (amount, table_id)
        )

    def indexed(self):
        return self.sql("SELECT table_id, number FROM hands ORDER BY 1, 2")

    def findings(self):
        return sorted(self.sql("SELECT table_id, seq, reason FROM findings"))


def _copy(room, cursor):
    def insert(into, rows):
        if rows := list(rows):
            places = ", ".join(["%s"] * len(rows[0]))
            cursor.executemany(f"INSERT INTO {into} VALUES ({places})", rows)

    database = room.database
    for schema, own in (
        ("riverlog_table", room.logs),
        ("riverlog_tournament", room.tournament_logs),
    ):
        insert(f"{schema}.tables (table_id, partition)", ((t, partition_of(t)) for t in own))
        rows = [row for rows in own.values() for row in rows]
        cursor.executemany(INSERT_ROW.replace("riverlog_table", schema), rows)
    accounts, moved = database.table("wallet.accounts"), wallet.transactions(database)
    insert(
        "accounts (account_id, kind, name, player_id, table_id, balance) OVERRIDING SYSTEM VALUE",
        accounts.values(),
    )
    insert(
        "transactions (transaction_id, time_ms, kind, actor, reference, table_id, ledger_number,"
        " note, entry_count)",
        ((*each[:-1], len(each.entries)) for each in moved),
    )
    insert(
        "entries (transaction_id, position, account_id, amount, player_id)",
        (
            (each.transaction_id, place, account.account_id, amount, account.player_id)
            for each in moved
            for place, (key, amount) in enumerate(each.entries, 1)
            for account in [accounts[key[0], "".join(key[1:2])]]
        ),
    )
    insert(
        f"holds ({', '.join(Hold._fields)})",
        wallet.holds(database).values(),
    )
    insert("cursors (table_id)", zip(wallet.cursors(database)))
    payments = [each.transaction_id for each in moved if each.table_id is None]
    links = zip(database.table("wallet.chain").values(), payments, strict=True)
    insert("chain", ((link.number, payment, link.hash) for link, payment in links))
