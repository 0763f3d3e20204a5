"""`TableListStore`."""

from datetime import timedelta

from riverlog.v1.lobby_pb2 import TableFilter, TableListing
from riverlog.v1.view_pb2 import SEAT_STATUS_PLAYING
from tests.contracts.lobby.examples import (
    add_players,
    assign,
    count_copy,
    plan,
    request,
    settings,
    take_place_changes,
    unclosed,
    write,
)


async def test_only_a_row_that_is_behind_is_written(stores):
    assert await write(stores, "t", "ab", version=(0, 9)) == {"a", "b"}
    assert await write(stores, "t", "ab", version=(0, 9)) == set()
    assert await write(stores, "t", "x", version=(0, 8)) == set()
    assert await write(stores, "t", "ac", version=(0, 9)) == {"b", "c"}
    assert await write(stores, "t", "a", out="c", version=(1, 2)) == {"c"}
    assert await write(stores, "t", "x", version=(0, 99)) == set()
    [table] = await stores.projection.unclosed_tables("", 9)
    assert (table.table_id, table.version, len(table.digest)) == ("t", (1, 2), 12)


async def test_a_row_is_rewound_only_from_the_version_named(stores):
    await write(stores, "t", "a", version=(1, 9))
    await stores.projection.rewind("t", (1, 8), (0, 3))
    assert await write(stores, "t", "b", version=(0, 3)) == set()
    await stores.projection.rewind("t", (1, 9), (0, 3))
    assert await write(stores, "t", "b", version=(0, 3)) == {"a", "b"}


async def test_unclosed_tables_come_in_pages_and_open_ones_with_their_players(stores):
    await write(stores, "y", "a", waiting="b", version=(2, 7), paused=True, private=True)
    await write(stores, "w", closed=True)
    await write(stores, "v")
    await plan(stores, "x")
    await plan(stores, "z")
    planned, written = await stores.projection.unclosed_tables("v", 2)
    assert (planned, written[:2]) == (("x", (0, 0), b""), ("y", (2, 7)))
    [(version, digest, listing, player_ids)] = await stores.projection.open_tables(list("wxy"))
    assert (version, digest, sorted(player_ids)) == ((2, 7), written.digest, ["a", "b"])
    assert (listing.table_id, listing.playing, listing.paused) == ("y", 1, True)


async def test_a_place_change_is_its_partitions_until_it_is_overdue(backend, stores):
    async def changes(partitions, most=9):
        return await stores.projection.place_changes(partitions, timedelta(hours=1), most)

    of_a, of_b = 0xCA, 0x3E
    await stores.projection.add_place_changes(["a", "b", "a"])
    assert await changes([]) == await changes([0, 1]) == {}
    assert list((await changes([of_a])).values()) == ["a", "a"]
    first, second = await changes([of_a, of_b], most=2)
    assert await stores.projection.delete_place_changes([first]) == [first]
    assert await stores.projection.delete_place_changes([first]) == []
    backend.let_pass(timedelta(hours=2))
    assert await changes([], most=1) == {second: "b"}


async def test_a_closed_table_can_recover(stores):
    await write(stores, "t", "a")
    assert await write(stores, "t", "a", version=(0, 2), closed=True) == {"a"}
    assert await unclosed(stores) == []
    await write(stores, "t", "a", version=(1, 1))
    assert await unclosed(stores) == ["t"]


async def test_a_lost_table_goes_with_its_requests_unless_it_never_opened(stores):
    await add_players(stores, "a")
    await write(stores, "lost", "ab")
    await plan(stores, "planned")
    await assign(stores, request("a"), "lost")
    await stores.projection.delete_lost(["lost", "planned", "unknown"])
    assert await take_place_changes(stores) == {"a", "b"}
    assert await unclosed(stores) == ["planned"]
    assert await count_copy(stores, request("a")) is None
    assert not (await stores.table_list.read_places(["a"], 9))["a"].places


async def test_the_list_has_open_public_tables_by_stake(stores):
    async def listed(after=(0, ""), most=9, **wanted):
        found = await stores.table_list.list_public(TableFilter(**wanted), after, most)
        return "".join(table.table_id for table in found)

    await write(stores, "w", stake=30)
    await write(stores, "y", "ab", out="c", waiting="d")
    await write(stores, "x")
    await write(stores, "z", stake=20, room_id="b")
    await write(stores, "private", private=True)
    await write(stores, "closed", closed=True)
    await plan(stores, "planned")
    assert await listed() == "xyzw"
    assert await listed((10, "x"), 2) == "yz"
    assert await listed(room_id="b") == await listed(min_stake=20, max_stake=20) == "z"
    assert await listed(min_free_seats=4) == "xzw"
    assert await stores.table_list.list_public(TableFilter(), (10, "x"), 1) == [
        TableListing(table_id="y", settings=settings(), free_seats=3, waiting=1, playing=2)
    ]


async def test_an_invitation_counts_once_its_table_has_opened(stores):
    await plan(stores, "t", code="code")
    assert await stores.table_list.find_invited("code") is None
    await write(stores, "t", private=True)
    listing, closed = await stores.table_list.find_invited("code")
    assert (listing.table_id, closed) == ("t", False)
    await write(stores, "t", version=(0, 2), closed=True, private=True)
    assert (await stores.table_list.find_invited("code")).closed
    assert await stores.table_list.find_invited("other") is None


async def test_places_come_oldest_table_first(stores):
    await plan(stores, "older", code="code")
    await write(stores, "newer", waiting="ba")
    await write(stores, "older", "ba", private=True)
    found = await stores.table_list.read_places(["a", "nobody"], 9)
    assert [
        (p.table.table_id, p.seat, p.status, p.deadline_ms, p.waiting_position, p.invitation_code)
        for p in found["a"].places
    ] == [("older", 2, SEAT_STATUS_PLAYING, 7, 0, "code"), ("newer", 0, 0, 0, 2, "")]
    assert not found["nobody"].places
    [only] = (await stores.table_list.read_places(["a"], 1))["a"].places
    assert only.table.table_id == "newer"
