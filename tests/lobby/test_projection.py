"""The table list when messages are lost or late, replicas die, and the database goes back in time.

The list's parts run alone on real Postgres, so that each test can order the pictures as it likes.
"""

import asyncio
import os
from collections import Counter
from contextlib import AsyncExitStack
from datetime import timedelta
from types import SimpleNamespace

import pytest
from pydantic import SecretStr

from riverlog.clock import SystemClock
from riverlog.ids import PARTITIONS, partition_of, table_not_found
from riverlog.v1.lobby_pb2 import ListTablesRequest, TableFilter
from riverlog.v1.stream_pb2 import TableBatch
from riverlog.v1.table_pb2 import PlayerUpdate
from riverlog.v1.view_pb2 import SEAT_STATUS_PLAYING
from riverlog_lobby.ids import new_id
from riverlog_lobby.tables import live_list, places, projection, reconciler
from riverlog_lobby.tables.listings import list_tables
from riverlog_lobby.tables.occupancy import occupancy_of
from riverlog_lobby.tables.postgres_store import PostgresTableListStore
from riverlog_lobby.tables.watchers import Watchers
from riverlog_runtime.postgres.database import Database
from riverlog_runtime.tables.seating import seating_digest
from tests.harness.waiting import eventually
from tests.lobby.visitors import own_stake


class Log:
    """Stands in for the table service, with each table's present picture."""

    def __init__(self):
        self.pictures = {}
        self.gives_digests = True
        self.reads = Counter()
        self.rounds = 0

    def connect(self, _address, _host, receive_batch):
        self.answer_with = receive_batch
        return self

    async def read(self, table_id):
        self.reads[table_id] += 1
        if table_id not in self.pictures:
            raise table_not_found()
        return self.pictures[table_id]

    async def heads(self, table_ids):
        return {i: self.pictures[i].update.last_seq for i in table_ids if i in self.pictures}

    async def seating_digests(self, partitions, after_id, last_id):
        self.rounds += not after_id
        return {
            table_id: seating_digest(picture.update.table)
            for table_id, picture in self.pictures.items()
            if after_id < table_id <= last_id and partition_of(table_id) in partitions
            if self.gives_digests and not picture.update.table.closed
        }

    async def whole_round(self):
        goal = self.rounds + 2
        await eventually(lambda: self.rounds >= goal)


class Bus:
    def __init__(self):
        self.connected = True
        self.told = {}
        """How many places each player was last told of."""

    async def subscribe(self, _subject, receive):
        self.deliver = receive

    async def announce(self, subject, payload):
        self.told[subject.rpartition(".")[2]] = len(PlayerUpdate.FromString(payload).places.places)
        return True


class Leases:
    def __init__(self):
        self.partitions = list(range(PARTITIONS))

    def held(self):
        return self.partitions

    def epoch_of(self, partition):
        return 1 if partition in self.partitions else None


class Table:
    def __init__(self, lobby, **settings):
        self.id, self.stake, self._lobby = new_id(os.urandom), own_stake(), lobby
        self._settings = settings

    def picture(self, seq, players, recovered_ms=0, closed=False):
        seats = [
            {"seat": seat, "player_id": player, "status": SEAT_STATUS_PLAYING}
            for seat, player in enumerate(players, start=1)
        ]
        settings = {"room_id": "a", "stake": self.stake, "seats": 6, **self._settings}
        table = {"settings": settings, "seats": seats, "closed": closed}
        table |= {"recovery": {"time_ms": recovered_ms}} if recovered_ms else {}
        return TableBatch(update={"table_id": self.id, "last_seq": seq, "table": table})

    def silently_becomes(self, *picture, **more):
        self._lobby.log.pictures[self.id] = self.picture(*picture, **more)

    async def becomes(self, *picture, **more):
        self.silently_becomes(*picture, **more)
        await self._lobby.projection.catch_up(self.id)

    def announces(self, *picture, **more):
        self._lobby.bus.deliver(self.picture(*picture, **more).update.SerializeToString())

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

    async def comes_to_show(self, placed, free_seats):
        async def shown():
            return (self.placed(), await self.free_seats()) == (placed, free_seats)

        await eventually(shown)


@pytest.fixture
async def lobby(backends, monkeypatch):
    """Its reconciler runs only after `reconcile()`."""
    log, bus, leases, watchers, clock = Log(), Bus(), Leases(), Watchers(), SystemClock()
    monkeypatch.setattr(projection, "TableClient", log.connect)
    monkeypatch.setattr(reconciler, "_ROUND_S", 0.05)
    monkeypatch.setattr(reconciler, "_TABLES_PER_PAGE", 2)
    monkeypatch.setattr(live_list, "_AHEAD_S", 0.05)
    monkeypatch.setattr(places, "_INTERVAL_S", 0.02)
    backends.sql("DELETE FROM riverlog_lobby.tables; DELETE FROM riverlog_lobby.place_changes")
    async with AsyncExitStack() as resources, asyncio.TaskGroup() as tasks:
        host = SimpleNamespace(
            name="lobby", resources=resources, spawn=id, ready_when=id, bus=bus, clock=clock
        )
        store = PostgresTableListStore(Database(SecretStr(backends.role_dsn("lobby")), host))
        publisher = places.PlacesPublisher(store, leases.held, bus)
        live = live_list.LiveList(watchers, publisher, clock)
        made = projection.Projection(store, "unused:1", leases, live, host)
        checker = reconciler.Reconciler(store, leases.held, made, live, clock)
        await made.listen()
        running = [tasks.create_task(made.run()), tasks.create_task(publisher.run())]
        yield SimpleNamespace(
            log=log,
            bus=bus,
            leases=leases,
            watchers=watchers,
            store=store,
            projection=made,
            sql=backends.sql,
            reconcile=lambda: running.append(tasks.create_task(checker.run())),
        )
        while running := [task for task in running if task.cancel()]:
            await asyncio.wait(running, timeout=0.1)


@pytest.fixture
def table(lobby):
    return Table(lobby)


async def test_all_that_is_heard_is_watched_and_only_the_own_share_written(lobby, table):
    other = Table(lobby)
    while partition_of(other.id) == partition_of(table.id):
        other = Table(lobby)
    lobby.leases.partitions = [partition_of(table.id)]
    other.announces(3, "b")
    table.announces(3, "a")
    await table.comes_to_show("a", [5, 5])
    assert (other.placed(), await other.free_seats()) == ("", [5])
    assert not lobby.log.reads


async def test_an_answers_picture_is_written_at_any_replica_with_no_read(lobby, table):
    lobby.leases.partitions = []
    lobby.log.answer_with(table.picture(7, "a").SerializeToString())
    await lobby.projection.catch_up(table.id, 6)
    assert (table.placed(), lobby.log.reads) == ("a", {})

    table.silently_becomes(9, "abc")
    lobby.log.answer_with(table.picture(8, "ab").SerializeToString())
    await lobby.projection.catch_up(table.id, 9)
    assert table.placed() == "abc"


@pytest.mark.parametrize("gives_digests", [True, False])
async def test_what_was_never_announced_is_found(lobby, gives_digests):
    lobby.log.gives_digests = gives_digests
    tables = [Table(lobby) for _ in range(5)]
    for table in tables:
        await table.becomes(3, "a")
        table.silently_becomes(9, "bc")
    lobby.reconcile()
    for table in tables:
        await table.comes_to_show("bc", [4, 4])
    await eventually(lambda: lobby.bus.told == {"a": 0, "b": 5, "c": 5})
    tables[0].silently_becomes(12, "", closed=True)
    await tables[0].comes_to_show("", [])


async def test_a_tournaments_tables_give_places_whether_heard_or_not_and_are_not_listed(lobby):
    heard, unheard = (Table(lobby, tournament={"tournament_id": "cup"}) for _ in range(2))
    heard.silently_becomes(4, "ab")
    unheard.silently_becomes(4, "cd")
    heard.announces(4, "ab")
    await heard.comes_to_show("ab", [])
    lobby.reconcile()
    await unheard.comes_to_show("cd", [])
    await eventually(lambda: lobby.bus.told == dict.fromkeys("abcd", 1))
    assert lobby.log.reads[heard.id] == 0

    unheard.silently_becomes(9, "", closed=True)
    await eventually(lambda: lobby.bus.told == {"a": 1, "b": 1, "c": 0, "d": 0})


async def test_a_table_is_not_read_for_its_play_or_by_a_replica_that_does_not_hold_it(lobby, table):
    await table.becomes(3, "ab")
    table.silently_becomes(9_000, "ab")
    lobby.reconcile()
    await lobby.log.whole_round()
    lobby.leases.partitions = []
    await lobby.log.whole_round()
    table.silently_becomes(9_001, "a")
    await lobby.log.whole_round()
    assert lobby.log.reads == {table.id: 1}


async def test_watchers_get_from_the_store_what_their_replica_did_not_hear(lobby, table):
    lobby.leases.partitions = []
    lobby.reconcile()
    for picture, shown in (((3, "a"), ("a", [5, 5])), ((4, "ab"), ("ab", [4, 4]))):
        await lobby.store.write([occupancy_of(table.picture(*picture).update)])
        await table.comes_to_show(*shown)
    await lobby.store.write([occupancy_of(table.picture(5, "", closed=True).update)])
    await table.comes_to_show("", [])


async def test_places_that_their_replica_leaves_unannounced_are_not_lost(lobby, table, monkeypatch):
    monkeypatch.setattr(places, "_OVERDUE", timedelta(milliseconds=50))
    lobby.leases.partitions = []
    await table.becomes(3, "a")
    await eventually(lambda: lobby.bus.told == {"a": 1})


async def test_places_that_were_announced_too_late_are_announced_again(lobby, table, monkeypatch):
    announce = lobby.bus.announce

    async def announce_after_another_replica(*message):
        monkeypatch.setattr(lobby.bus, "announce", announce)
        await table.becomes(4, "")
        lobby.sql("DELETE FROM riverlog_lobby.place_changes")
        return await announce(*message)

    monkeypatch.setattr(lobby.bus, "announce", announce_after_another_replica)
    await table.becomes(3, "a")
    await eventually(lambda: lobby.bus.told == {"a": 0})


async def test_a_recovery_outranks_a_lost_state_that_was_written_back(lobby, table):
    await table.becomes(100, "abc")
    table.rows_go_back(40)
    table.announces(101, "abcd")
    await eventually(lambda: table.placed() == "abcd")
    await table.becomes(45, "a", recovered_ms=1_000)
    assert (table.placed(), await table.free_seats()) == ("a", [5, 5])

    table.announces(102, "abcde")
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


async def test_players_learn_of_a_seat_that_went_back_with_the_database(lobby, table):
    await table.becomes(100, "a")
    await eventually(lambda: lobby.bus.told == {"a": 1})
    table.rows_go_back(40)
    await table.becomes(45, "", recovered_ms=1_000)
    await eventually(lambda: lobby.bus.told == {"a": 0})


async def test_a_table_that_closed_in_the_lost_stretch_is_open_again(lobby, table):
    await table.becomes(100, "", closed=True)
    assert await table.free_seats() == []
    table.silently_becomes(45, "ab", recovered_ms=1_000)
    lobby.reconcile()
    await table.comes_to_show("ab", [4, 4])


async def test_a_recovery_that_comes_while_the_closing_is_written_is_kept(
    lobby, table, monkeypatch
):
    write = lobby.store.write

    async def write_and_recover(*arguments):
        table.announces(45, "ab", recovered_ms=1_000)
        await write(*arguments)

    monkeypatch.setattr(lobby.store, "write", write_and_recover)
    await table.becomes(100, "", closed=True)
    await table.comes_to_show("ab", [4, 4])


@pytest.mark.parametrize("written", [True, False])
async def test_a_table_that_the_log_has_lost_leaves_nothing(lobby, table, written):
    await table.becomes(30, "ab")
    if not written:
        table.announces(31, "abc")
    del lobby.log.pictures[table.id]
    lobby.reconcile()
    await table.comes_to_show("", [])
    await eventually(lambda: lobby.bus.told.get("a") == 0 and not any(lobby.bus.told.values()))
    await table.becomes(3, "d")
    await table.comes_to_show("d", [5, 5])


async def test_a_lost_table_that_opens_afresh_outlasts_a_late_message_of_its_first_life(
    lobby, table
):
    await table.becomes(3, "d")
    table.announces(30, "ab")
    await eventually(lambda: table.placed() == "ab")
    lobby.reconcile()
    await table.comes_to_show("d", [5, 5])


async def test_a_lost_table_that_a_dead_replica_wrote_back_is_deleted(lobby, table):
    await table.becomes(30, "", closed=True)
    del lobby.log.pictures[table.id]
    table.rows_go_back(20)
    lobby.reconcile()
    query = "SELECT FROM riverlog_lobby.tables WHERE table_id = %s"
    await eventually(lambda: not lobby.sql(query, (table.id,)))


async def test_a_row_of_the_first_release_gets_the_new_columns(lobby, table):
    await table.becomes(30, "a")
    old = "UPDATE riverlog_lobby.tables SET digest = 'old', no_pauses = NULL WHERE table_id = %s"
    lobby.sql(old, (table.id,))
    lobby.reconcile()
    query = "SELECT no_pauses FROM riverlog_lobby.tables WHERE table_id = %s"
    await eventually(lambda: lobby.sql(query, (table.id,)) == [(True,)])
