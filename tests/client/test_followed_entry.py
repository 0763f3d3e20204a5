"""Following an entry from table to table, with each kind of news alone, from a scripted gateway."""

import asyncio

import pytest

from riverlog.client import followed_entry
from riverlog.errors import Refusal
from riverlog.v1.errors_pb2 import REASON_MOVED
from tests.client.playing import refused
from tests.client.scripted_gateway import TABLE

TOURNAMENT, NEXT, STALE = "t" * 16, "b" * 16, "c" * 16
MOVED = {"table_id": TABLE, "error": Refusal(REASON_MOVED, "No.").error, "moved_to_table_id": NEXT}


def entry(table_id="", status="PLAYING", number=2, **more):
    ids = {"entry_id": f"{TOURNAMENT}-{number}", "tournament_id": TOURNAMENT}
    return {**ids, "table_id": table_id, "status": f"ENTRY_STATUS_{status}", **more}


def place(table_id):
    settings = {"tournament": {"tournament_id": TOURNAMENT}}
    return {"places": {"places": [{"table": {"table_id": table_id, "settings": settings}}]}}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(followed_entry, "_ASK_EVERY_S", 0.01)
    monkeypatch.setattr(followed_entry, "_SEAT_SHOWS_S", 0.01)


@pytest.fixture
async def client(gateway, guest):
    return await guest(gateway.address)


@pytest.fixture
async def playing(gateway, client):
    """Reads each table to its end, and gives their ids. The player is seated at the first."""

    async def play():
        seen = []
        async for table in client.tournaments.play(TOURNAMENT):
            seen.append(table.id)
            async for _ in table:
                is_seated.set()
        return seen

    is_seated, task = asyncio.Event(), asyncio.create_task(play())
    gateway.entries.put_nowait(entry(TABLE))
    await show(gateway, TABLE, seat=1)
    await is_seated.wait()
    yield task
    task.cancel()


async def show(gateway, table_id, seat):
    assert (await gateway.next("watch")).table_id == table_id
    await gateway.update(1, 10, table_id=table_id, snapshot=True, own={"seat": seat})


async def unseat(gateway, table_id):
    await gateway.update(11, 11, table_id=table_id)
    while await gateway.next("unwatch") != table_id:
        pass


@pytest.mark.parametrize("news", ["watch ended", "entry", "early entry", "places", "none"])
async def test_any_one_kind_of_news_leads_to_the_next_table(gateway, playing, news):
    if news == "early entry":
        await gateway.send(player_updates=[{"entry": entry(NEXT)}])
        await gateway.update(11, 11)
    else:
        await unseat(gateway, TABLE)
    if news == "watch ended":
        await gateway.send(watches_ended=[MOVED])
    elif news == "entry":
        await gateway.send(player_updates=[{"entry": entry(NEXT)}])
    elif news == "places":
        await gateway.send(player_updates=[place(NEXT)])
    elif news == "none":
        gateway.entries.put_nowait(entry(NEXT))
    await show(gateway, NEXT, seat=3)
    await gateway.send(player_updates=[{"entry": entry(status="PLACED")}])
    await gateway.send(watches_ended=[MOVED | {"table_id": NEXT, "moved_to_table_id": STALE}])
    assert await playing == [TABLE, NEXT]


async def test_stale_news_is_passed_over(gateway, playing):
    await unseat(gateway, TABLE)
    await gateway.send(player_updates=[{"entry": entry(status="PLACED", number=1)}, place(STALE)])
    await show(gateway, STALE, seat=0)
    assert await gateway.next("unwatch") == STALE
    assert not playing.done()
    gateway.entries.put_nowait(entry(status="PLACED"))
    assert await playing == [TABLE]


async def test_the_feeds_reader_still_gets_the_news(gateway, client, playing):
    await gateway.send(player_updates=[{"entry": entry(NEXT)}])
    assert (await anext(client.feed())).entry.table_id == NEXT


async def test_a_move_ends_a_plain_watch_quietly_and_leaves_no_other_behind(gateway, client):
    watching = asyncio.create_task(client.watch(TABLE))
    await show(gateway, TABLE, seat=1)
    table = await watching
    await gateway.send(watches_ended=[MOVED])
    assert [update.last_seq async for update in table] == [10]
    assert {await gateway.next("unwatch"), await gateway.next("unwatch")} == {TABLE, NEXT}


async def test_the_result_waits_until_the_place_is_final(gateway, client):
    gateway.entries.put_nowait(entry(status="PLACED", place=4))
    gateway.entries.put_nowait(entry(status="PLACED", place=5, final=True))
    assert (await client.tournaments.result(TOURNAMENT)).place == 5


async def test_an_entry_that_is_withdrawn_unheard_ends_the_wait(gateway, client):
    gateway.entries.put_nowait(entry(status="ENTERED"))
    gateway.entries.put_nowait({})
    assert await anext(client.tournaments.play(TOURNAMENT), None) is None


async def test_a_player_with_no_entry_is_told_so(gateway, client):
    gateway.entries.put_nowait({})
    with refused("NOT_ENTERED"):
        await anext(client.tournaments.play(TOURNAMENT))


async def test_closing_the_client_ends_the_wait(gateway, client, playing):
    await unseat(gateway, TABLE)
    await client.close()
    with refused("TOKEN_MISSING"):
        await playing
