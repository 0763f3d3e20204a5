"""Both stores, with tables that a tournament has opened and the lobby has only heard of."""

from riverlog.v1.lobby_pb2 import TableFilter
from riverlog_lobby.seating.store import SeatSearch
from tests.contracts.lobby.examples import plan, settings, unclosed, write

LEVEL_1 = {"tournament": {"tournament_id": "cup", "number": 3, "level": 1}}
LEVEL_2 = {"tournament": {"tournament_id": "cup", "number": 3, "level": 2}, "stake": 20}


async def test_a_seat_is_a_place_with_the_level_of_the_last_picture(stores):
    async def tables_of(player_id):
        found = (await stores.table_list.read_places([player_id], 9))[player_id]
        return [(place.table.table_id, place.table.settings) for place in found.places]

    assert await write(stores, "t", "ab", **LEVEL_1) == {"a", "b"}
    assert await tables_of("a") == [("t", settings(**LEVEL_1))]
    assert await write(stores, "t", "a", version=(0, 2), **LEVEL_2) == {"b"}
    assert await tables_of("a") == [("t", settings(**LEVEL_2))]
    assert await tables_of("b") == []
    assert await unclosed(stores) == ["t"]


async def test_it_is_neither_listed_nor_offered_to_a_quick_seat(stores):
    async def offered():
        listed = await stores.table_list.list_public(TableFilter(), (0, ""), 9)
        async with stores.seating.transaction() as transaction:
            spare = await transaction.find_spare_seat(SeatSearch("x", "a", 0, 500, True, ()))
        return [table.table_id for table in listed], spare

    await write(stores, "t", "ab", **LEVEL_1)
    assert await offered() == ([], None)
    await write(stores, "cash", "c")
    assert await offered() == (["cash"], "cash")


async def test_it_is_no_standing_table_and_counts_against_no_creator(stores):
    await write(stores, "of nobody", "a", creator_id="", **LEVEL_1)
    await write(stores, "of z", "b", creator_id="z", **LEVEL_1)
    async with stores.seating.transaction() as transaction:
        assert await transaction.lock_standing_tables() == []
    assert await plan(stores, "first", "z", most=1)
    assert not await plan(stores, "second", "z", most=1)
