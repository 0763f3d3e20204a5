"""The stores of owned logs, in the table service's schema and in memory."""

import os
from contextlib import AsyncExitStack
from hashlib import sha256
from random import Random
from types import SimpleNamespace

import psycopg
import pytest
from pydantic import SecretStr

from riverlog.clock import SystemClock
from riverlog.ids import PARTITIONS
from riverlog.log import FIRST_HASH
from riverlog.v1 import game_pb2 as game
from riverlog_runtime.owned_log.eras import Doubt, Served
from riverlog_runtime.owned_log.leases import LogLeases
from riverlog_runtime.owned_log.postgres import PostgresEraConnection, PostgresLogStore
from riverlog_runtime.owned_log.registry import LogRegistry
from riverlog_runtime.owned_log.store import AppendFailed, Claim, Mark, Record, Snapshot
from riverlog_runtime.partitions.postgres import PostgresLeaseStore
from riverlog_runtime.partitions.store import Term
from riverlog_runtime.postgres.database import Database
from riverlog_table.metrics import LOG_METRICS
from tests.harness.waiting import eventually
from tests.simulator.stores import eras
from tests.simulator.stores.table import MemoryLogStore, lease_store
from tests.simulator.world.database import MemoryDatabase, Session

ALIVE_S, EXPIRED_S = 600.0, -1.0

_EMPTY = """
    SET search_path = riverlog_table;
    TRUNCATE events, tables, snapshots, replicas;
    UPDATE leases SET replica_id = NULL, epoch = 0;
    DELETE FROM eras WHERE number > 0;
    UPDATE serving SET (origin, timeline, served_at, unserved)
        = (SELECT origin, timeline, NULL::timestamptz, NULL::tstzrange FROM this_database);
    RESET search_path
"""


class InPostgres:
    """One server cannot go back in time, so its note of what was served is changed instead."""

    def __init__(self, backends, resources):
        host = SimpleNamespace(name="table", resources=resources, spawn=id, ready_when=id)
        database = Database(SecretStr(backends.role_dsn("table")), host)
        self.logs, self.leases = (
            PostgresLogStore(database, database),
            PostgresLeaseStore(database, PostgresEraConnection),
        )
        resources.push_async_callback(self.logs.close)
        self._sql = backends.sql
        self._sql(_EMPTY)
        self._dsn = backends.role_dsn("table")

    async def renew_and_disconnect(self, replica, term):
        async with await psycopg.AsyncConnection.connect(self._dsn, autocommit=True) as connection:
            await PostgresEraConnection(connection).renew(replica, f"{replica}:1", term)
            pid = connection.info.backend_pid
        await eventually(lambda: not self._sql("SELECT FROM pg_stat_get_activity(%s)", [pid]))

    def restart(self):
        self._sql("UPDATE riverlog_table.replicas SET server = server - interval '1 s'")

    def load_dump(self):
        self._sql("UPDATE riverlog_table.serving SET origin = 'another'")

    def promote_standby(self):
        self._sql("UPDATE riverlog_table.serving SET timeline = 'another'")

    def let_pass(self, seconds):
        ago = f"- interval '{seconds} s'"
        self._sql(f"UPDATE riverlog_table.serving SET served_at = served_at {ago}")
        self._sql(f"UPDATE riverlog_table.eras SET began_at = began_at {ago}")

    def restart_after_a_day(self):
        self.let_pass(86_400)  # The server has started since then.

    def latest_restore(self):
        return self._sql("SELECT id, undecided FROM riverlog_table.latest_restore")[0]


class InMemory:
    def __init__(self):
        self._now_ms = 1_800_000_000_000
        clock = SimpleNamespace(now_ms=lambda: self._now_ms, monotonic_s=lambda: 0.0)
        self._database = MemoryDatabase(clock, Random(0))
        session = Session(self._database)
        self.logs, self.leases = MemoryLogStore(session), lease_store(session)

    async def renew_and_disconnect(self, replica, term):
        session = Session(self._database)
        async with lease_store(session).connection() as connection:
            await connection.renew(replica, f"{replica}:1", term)
        session.ended = True

    def restart(self):
        self._database.restart()

    def load_dump(self):
        self._database.origin = "another"

    def promote_standby(self):
        self._database.timeline += 1
        self.let_pass(1)

    def let_pass(self, seconds):
        self._now_ms += seconds * 1000

    def restart_after_a_day(self):
        self.let_pass(86_400)
        self._database.restart()

    def latest_restore(self):
        return eras.latest_restore(self._database)


@pytest.fixture(params=["postgres", "memory"])
async def stores(request, backends):
    async with AsyncExitStack() as resources:
        yield InPostgres(backends, resources) if request.param == "postgres" else InMemory()


@pytest.fixture
async def era(stores):
    """Replica "a" has partitions 0 and 1, at epoch 1."""
    await renew(stores, "a")
    await take(stores, "a", 2)
    return (await serve(stores)).era


async def serve(stores, seen=None, replica="a"):
    async with stores.leases.connection() as connection:
        return await connection.serve(f"{replica}:1", seen or Served())


async def renew(stores, replica, lease_s=ALIVE_S, address=None):
    async with stores.leases.connection() as connection:
        return await connection.renew(replica, address or f"{replica}:1", Term(lease_s, 0))


async def take(stores, replica, most, held=()):
    async with stores.leases.connection() as connection:
        return await connection.take(replica, held, most)


def digest(seq):
    return sha256(b"%d" % seq).digest() if seq else FIRST_HASH


def claim(log_id, last_seq=0, partition=0, epoch=1):
    return Claim(log_id, partition, epoch, last_seq, digest(last_seq))


def records(log_id, *seqs):
    return [
        Record(log_id, seq, 1, 0, "odd" if seq % 2 else "even", 1_000, b"%d" % seq, digest(seq))
        for seq in seqs
    ]


async def begin(stores, era, log_id, length, partition=0):
    rows = records(log_id, *range(1, length + 1))
    assert await stores.logs.append(era, [claim(log_id, 0, partition)], rows) == {log_id}


async def test_appended_rows_are_read_back(stores, era):
    logs = stores.logs
    await begin(stores, era, "x", 3)
    claims = [claim("x", 3), claim("y", partition=1)]
    assert await logs.append(era, claims, records("x", 4, 5) + records("y", 1)) == {"x", "y"}
    assert await logs.rows("x", 2, 4) == records("x", 3, 4)
    assert await logs.rows("x", 4, 1_000) == records("x", 5)
    assert await logs.rows_with("x", ["odd", "other"], 1, 9) == records("x", 3, 5)
    assert await logs.rows_with("x", ["odd"], 0, 2) == records("x", 1, 3)
    assert await logs.heads(["x", "y", "z"]) == {"x": 5, "y": 1}
    assert await logs.has("x", 2, digest(2))
    assert not await logs.has("x", 2, digest(3))
    assert not await logs.has("x", 6, digest(6))
    assert await logs.unretired([1, 2]) == ["y"]
    assert await logs.find("x", "f") == (Mark("x"), 0, None)
    assert await logs.find("z", "f") is None


async def test_a_row_of_several_events_is_read_for_any_of_them(stores, era):
    first, second, third = rows = [
        Record("x", seq, 3, 7, types, 1_000, b"three", digest(seq))
        for seq, types in ((3, ""), (6, "one two"), (9, "one"))
    ]
    assert await stores.logs.append(era, [claim("x")], rows) == {"x"}
    assert await stores.logs.rows("x", 0, 1) == [first]
    assert await stores.logs.rows("x", 3, 6) == [second]
    assert await stores.logs.rows("x", 5, 7) == [second, third]
    assert await stores.logs.rows_with("x", ["two", "on"], 5, 9) == [second]
    assert await stores.logs.unretired([0]) == ["x"]
    assert await stores.logs.heads(["x"]) == {"x": 9}


async def test_an_older_epoch_is_fenced_and_the_rest_is_written(stores, era):
    assert await take(stores, "a", 1, held=[1]) == {0: 2}
    claims = [claim("x"), claim("y", partition=1)]
    assert await stores.logs.append(era, claims, records("x", 1) + records("y", 1)) == {"y"}
    assert await stores.logs.heads(["x", "y"]) == {"y": 1}
    assert await stores.logs.append(era, [claim("x", epoch=2)], records("x", 1)) == {"x"}


@pytest.mark.parametrize(
    "wrong",
    [claim("x", 0), claim("x", 1), claim("x", 3), claim("x", 2)._replace(last_hash=digest(9))],
    ids=["new", "behind", "ahead", "forked"],
)
async def test_an_append_must_follow_the_last_row(stores, era, wrong):
    await begin(stores, era, "x", 2)
    assert await stores.logs.append(era, [wrong], records("x", wrong.last_seq + 1)) == set()
    assert await stores.logs.heads(["x"]) == {"x": 2}


async def test_nothing_is_written_to_another_instance(stores, era):
    await begin(stores, era, "x", 2)
    other = era._replace(instance=era.instance + 1, number=7)
    assert await stores.logs.append(other, [claim("x", 2)], records("x", 3)) == set()
    await stores.logs.save_marks(other, [Mark("x", 2, 2, True)])
    await stores.logs.note_whole("x", other)
    assert await stores.logs.heads(["x"]) == {"x": 2}
    assert await stores.logs.find("x", "f") == (Mark("x"), 0, None)


async def test_a_doubled_row_fails_the_whole_append(stores, era):
    with pytest.raises(AppendFailed) as failure:
        await stores.logs.append(
            era, [claim("x"), claim("y")], records("x", 1) + records("y", 1, 1)
        )
    assert not failure.value.visible
    await begin(stores, era, "x", 1)


async def test_marks_only_go_forward(stores, era):
    await begin(stores, era, "x", 5)
    await stores.logs.save_marks(era, [Mark("x", 4, 1), Mark("unknown", 1, 1)])
    await stores.logs.save_marks(era, [Mark("x", 2, 3)])
    assert (await stores.logs.find("x", "f")).mark == Mark("x", 4, 3, False)
    assert await stores.logs.unretired([0]) == ["x"]
    await stores.logs.save_marks(era, [Mark("x", 5, 0, True)])
    await stores.logs.save_marks(era, [Mark("x")])
    assert (await stores.logs.find("x", "f")).mark == Mark("x", 5, 3, True)
    assert await stores.logs.unretired([0]) == []


async def test_a_snapshot_must_match_its_form_and_the_log(stores, era):
    await begin(stores, era, "x", 3)
    good = Snapshot(2, digest(2), b"state")
    await stores.logs.save_snapshots("f", [("x", good)])
    assert (await stores.logs.find("x", "f")).snapshot == good
    assert (await stores.logs.find("x", "g")).snapshot is None
    for stray in (Snapshot(3, digest(9), b"forked"), Snapshot(4, digest(4), b"lost")):
        await stores.logs.save_snapshots("f", [("x", stray)])
        assert (await stores.logs.find("x", "f")).snapshot is None


async def test_a_log_remembers_in_which_era_it_was_whole(stores, era):
    await begin(stores, era._replace(number=3), "x", 1)
    assert (await stores.logs.find("x", "f")).era == 3
    await stores.logs.note_whole("x", era._replace(number=4))
    assert (await stores.logs.find("x", "f")).era == 4


async def test_a_lease_can_be_taken_only_once_it_has_expired(stores, era):
    assert await renew(stores, "b") == (1, {})
    assert await take(stores, "b", 1) == {2: 1}
    assert (await stores.leases.owners())[:4] == ["a:1", "a:1", "b:1", ""]
    assert await renew(stores, "a", EXPIRED_S) == (1, {0: 1, 1: 1})
    assert (await stores.leases.owners())[:4] == ["", "", "b:1", ""]
    assert await stores.leases.replicas() == ["b:1"]
    assert await take(stores, "b", 2) == {2: 2, 0: 2}, "its own come first"
    assert await renew(stores, "b") == (0, {0: 2, 2: 2})


async def test_leases_are_free_at_once_when_given_up_or_the_replica_is_gone(stores, era):
    await renew(stores, "b")
    async with stores.leases.connection() as connection:
        await connection.give_up("b", [0])
        await connection.give_up("a", [1])
    assert await take(stores, "b", 1) == {1: 2}
    assert await renew(stores, "a restarted", address="a:1") == (1, {})
    await stores.leases.remove_replica("b")
    assert await take(stores, "a restarted", 2) == {0: 2, 1: 3}


@pytest.mark.parametrize(
    ("if_disconnected_s", "restarted", "taken"),
    [(0, False, 0), (ALIVE_S, False, 2), (0, True, 2)],
    ids=["killed", "may be reconnecting", "cut off by a restart"],
)
async def test_a_lease_ends_early_with_its_connection(
    stores, era, if_disconnected_s, restarted, taken
):
    await stores.renew_and_disconnect("a", Term(ALIVE_S, if_disconnected_s))
    if restarted:
        stores.restart()
    assert await renew(stores, "b") == (bool(taken), {})
    assert list(await take(stores, "b", 1)) == [taken]


async def test_replicas_share_the_partitions_evenly(stores):
    a, b = (
        LogLeases(stores.leases, LogRegistry(), address, SystemClock(), os.urandom, LOG_METRICS)
        for address in ("a:1", "b:1")
    )
    for leases in (a, b, a, b):
        await leases.renew()
    owners = await stores.leases.owners()
    assert owners.count("a:1") == owners.count("b:1") == PARTITIONS // 2
    assert sorted(await b.gained()) == [p for p, owner in enumerate(owners) if owner == "b:1"]
    await a.retire()
    await b.renew()
    assert await stores.leases.owners() == ["b:1"] * PARTITIONS


def test_doubts_are_numbered_as_in_the_api():
    assert {f"DOUBT_{doubt.name}": doubt.value for doubt in Doubt} == dict(game.Doubt.items())


async def test_an_unchanged_database_stays_in_its_era(stores):
    first = await serve(stores)
    assert (await serve(stores, first)).era == first.era
    assert (first.era.number, first.restored_ms, first.synchronous) == (0, 0, False)
    assert stores.latest_restore() == ("", False)


async def test_a_loaded_dump_is_a_restore_with_no_witnesses(stores, era):
    stores.load_dump()
    assert stores.latest_restore() == ("", True)
    served = await serve(stores)
    new = served.era
    assert (new.number, new.doubt, new.witnesses) == (1, Doubt.OTHER_DATABASE, [])
    assert served.restored_ms
    assert stores.latest_restore() == (new.id, False)


async def test_a_promotion_is_no_restore_once_every_witness_has_said_so(stores, era):
    await renew(stores, "b")
    seen = await serve(stores)
    stores.promote_standby()
    served = await serve(stores, seen)
    assert (served.era.doubt, sorted(served.era.witnesses)) == (
        Doubt.OTHER_DATABASE,
        ["a:1", "b:1"],
    )
    assert served.restored_ms
    assert stores.latest_restore() == ("", True)
    assert not (await serve(stores, seen, "b")).restored_ms
    assert stores.latest_restore() == ("", False)


@pytest.mark.parametrize("proof", ["saw more", "saw a lost era", "silence", "a log", "a report"])
async def test_a_promotion_turns_out_to_be_a_restore(stores, era, proof):
    seen = await serve(stores)
    stores.promote_standby()
    new = (await serve(stores)).era
    assert stores.latest_restore() == ("", True)
    if proof == "saw more":
        await serve(stores, seen._replace(until_us=seen.until_us + 1_000))
    elif proof == "saw a lost era":
        await serve(stores, seen._replace(era=era._replace(id="lost")))
    elif proof == "silence":
        stores.let_pass(16)
        await serve(stores)
    elif proof == "a log":
        await stores.logs.note_era_lost(new)
    else:
        await stores.logs.report_loss(era)
    assert stores.latest_restore() == (new.id, False)


@pytest.mark.parametrize("reported", [True, False])
async def test_lost_commits_begin_an_era(stores, reported):
    seen = await serve(stores)
    if reported:
        await stores.logs.report_loss(seen.era)
    else:
        seen = seen._replace(until_us=seen.until_us + 1_000)
    new = (await serve(stores, seen)).era
    assert (new.number, new.doubt) == (1, Doubt.COMMITS_LOST)
    assert stores.latest_restore() == (new.id, False)


async def test_a_loss_soon_after_a_failover_begins_an_era_of_its_own(stores, era):
    stores.promote_standby()
    after_failover = (await serve(stores)).era
    await stores.logs.report_loss(after_failover)
    new = (await serve(stores)).era
    assert (new.number, new.doubt) == (after_failover.number + 1, Doubt.COMMITS_LOST)


@pytest.mark.parametrize(
    ("seen_before_s", "doubt"), [(1, Doubt.COMMITS_LOST), (86_500, Doubt.UNSPECIFIED)]
)
async def test_a_new_replica_hides_no_rollback_from_one_that_saw_more(
    stores, era, seen_before_s, doubt
):
    stores.restart_after_a_day()
    await renew(stores, "a", ALIVE_S)
    seen = await serve(stores)
    seen = seen._replace(until_us=seen.until_us - seen_before_s * 1_000_000)
    assert (await serve(stores, seen)).era.doubt == doubt
    assert (await serve(stores, seen)).era.number == (doubt is Doubt.COMMITS_LOST)


@pytest.mark.parametrize("lease_s", [ALIVE_S, EXPIRED_S])
async def test_a_long_stop_of_all_replicas_is_a_doubt_but_no_restore(stores, era, lease_s):
    await renew(stores, "a", lease_s)
    stores.let_pass(301)
    doubt = Doubt.LONG_STOP if lease_s == EXPIRED_S else Doubt.UNSPECIFIED
    assert (await serve(stores)).era.doubt == doubt
    assert stores.latest_restore() == ("", False)
