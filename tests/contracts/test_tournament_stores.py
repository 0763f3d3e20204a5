"""The tournament service's own stores, in Postgres and in memory."""

import os
from contextlib import AsyncExitStack
from random import Random
from types import SimpleNamespace

import pytest
from pydantic import SecretStr

from riverlog.clock import SystemClock
from riverlog.errors import Refusal
from riverlog_runtime.owned_log.eras import Served
from riverlog_runtime.owned_log.postgres import PostgresInstanceConnection
from riverlog_runtime.partitions.postgres import PostgresLeaseStore
from riverlog_runtime.postgres.database import Database
from riverlog_tournament.lists.postgres import PostgresListStore
from riverlog_tournament.lists.rows import EntryRow, ListingRow
from tests.simulator.stores.tournament import MemoryListStore, lease_store
from tests.simulator.world.database import MemoryDatabase, Session


@pytest.fixture(params=["postgres", "memory"])
async def lists(request, backends):
    async with AsyncExitStack() as resources:
        if request.param == "memory":
            session = Session(MemoryDatabase(SystemClock(), Random(1)))
            store, leases = MemoryListStore(session), lease_store(session)
        else:
            backends.sql("TRUNCATE riverlog_tournament.listings, riverlog_tournament.entries")
            host = SimpleNamespace(name="tournament", resources=resources, spawn=id, ready_when=id)
            database = Database(SecretStr(backends.role_dsn("tournament")), host)
            store = PostgresListStore(database)
            leases = PostgresLeaseStore(database, PostgresInstanceConnection)
        async with leases.connection() as connection:
            store.instance = (await connection.serve("here", Served())).era.instance
        yield store


def listing(name, seq=1, starts_ms=5, ended_ms=0, code=b"", creator="c"):
    return ListingRow(name, seq, starts_ms, ended_ms, 1, creator, code, os.urandom(4))


def entry(name, seq=1, entered_ms=5, refunded=False, settled=False, player="p"):
    return EntryRow(name, seq, entered_ms, refunded, settled, "t", player, os.urandom(4))


async def test_public_tournaments_are_paged_by_their_start_or_their_end(lists):
    a, b, c = listing("a", starts_ms=9), listing("b"), listing("c")
    x, y = listing("x", ended_ms=7), listing("y", ended_ms=8)
    private = [listing("p", code=b"1"), listing("q", code=b"2", ended_ms=9)]
    await lists.write(lists.instance, [a, b, c, x, y, *private], [])
    assert await lists.coming(None, 2) == [b, c]
    assert await lists.coming((5, "b"), 9) == [c, a]
    assert await lists.past(None, 9) == [y, x]
    assert await lists.past((8, "y"), 9) == [x]
    assert [await lists.invited(code) for code in (b"1", b"2", b"3", b"")] == ["p", "q", None, None]
    assert [await lists.count_hosted(creator) for creator in "cd"] == [1, 0]


async def test_a_former_owners_late_write_undoes_nothing(lists):
    newer, newer_entry = listing("t", seq=3), entry("e", seq=3)
    await lists.write(lists.instance, [listing("t")], [entry("e")])
    await lists.write(lists.instance, [newer], [newer_entry])
    await lists.write(lists.instance, [listing("t", seq=2)], [entry("e", seq=2)])
    assert await lists.entries_of("p", False, None, 9) == [(newer_entry, newer.listing)]


async def test_nothing_is_written_to_another_instance(lists):
    with pytest.raises(Refusal):
        await lists.write(lists.instance + 1, [listing("t")], [])
    assert await lists.coming(None, 9) == []


async def test_a_players_entries_are_newest_first_without_refunds(lists):
    old, new = entry("old", settled=True), entry("new", entered_ms=6)
    others = [entry("gone", refunded=True), entry("theirs", player="q")]
    await lists.write(lists.instance, [listing("t")], [old, new, *others])

    async def read(unsettled, before):
        return [row for row, _ in await lists.entries_of("p", unsettled, before, 9)]

    assert await read(False, None) == [new, old]
    assert await read(False, (6, "new")) == [old]
    assert await read(True, None) == [new]
