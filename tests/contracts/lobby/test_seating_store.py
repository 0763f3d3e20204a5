"""`SeatingStore` and `SeatingTransaction`."""

import psycopg
import pytest

from riverlog.errors import Refusal
from riverlog.v1.game_pb2 import GAME_HOLDEM, GAME_OMAHA, TableOptions
from riverlog.v1.lobby_pb2 import TableFilter
from riverlog_lobby.seating.store import UNDER_WAY, SeatSearch
from tests.contracts.lobby.examples import (
    add_players,
    assign,
    count_copy,
    plan,
    player,
    request,
    settings,
    take_place_changes,
    unclosed,
    write,
)
from tests.simulator.stores.lobby.rows import ConstraintViolation

FIRST, SECOND = request("a", "1"), request("a", "2")


@pytest.fixture(autouse=True)
async def players(stores):
    await add_players(stores, "a", "b", "c")


async def spare_seat(stores, **changes):
    search = SeatSearch("a", "a", 10, 500, False, [])._replace(**changes)
    async with stores.seating.transaction() as transaction:
        return await transaction.find_spare_seat(search)


async def test_only_what_exists_is_locked(stores):
    await plan(stores, "t")
    async with stores.seating.transaction() as transaction:
        assert [await transaction.lock_player(i) for i in "ax"] == [player("a"), None]
        assert [await transaction.lock_table(i) for i in "tx"] == [True, False]


async def test_a_creator_has_only_so_many_unclosed_tables(stores):
    assert await plan(stores, "t", most=1)
    assert not await plan(stores, "u", most=1)
    assert await plan(stores, "v", creator_id="another", most=1)
    await write(stores, "t", closed=True)
    assert await plan(stores, "w", most=1)
    assert await unclosed(stores) == ["v", "w"]


async def test_an_assignment_has_the_settings_until_its_table_opens(stores):
    assert await assign(stores, FIRST, "t") is None
    assert await count_copy(stores, FIRST) is None
    await plan(stores, "t", code="code")
    made = await assign(stores, FIRST, "t")
    opening = settings(private=True).SerializeToString()
    assert made[:-1] == ("t", "take", 0, 0, 1, False, "code", opening)
    await write(stores, "t", private=True)
    assert await count_copy(stores, FIRST) == (
        b"digest",
        made._replace(unrefused=2, unopened_settings=None),
    )


async def test_an_assignment_starts_from_the_head_of_the_log(backend, stores):
    await write(stores, "long", version=(5, 20))
    backend.log_reaches("long", 9_000)
    assert (await assign(stores, FIRST, "long"))[2:4] == (5, 9_000)


async def test_refusals_count_down_to_nothing_and_no_further(stores):
    await write(stores, "t")
    await assign(stores, FIRST, "t")
    await count_copy(stores, FIRST)
    async with stores.seating.transaction() as transaction:
        assert await transaction.count_refusal(FIRST, "an earlier one") is None
        assert [await transaction.count_refusal(FIRST, "take") for _ in range(2)] == [1, 0]
    with pytest.raises((psycopg.errors.CheckViolation, ConstraintViolation)):
        async with stores.seating.transaction() as transaction:
            await transaction.count_refusal(FIRST, "take")
    async with stores.seating.transaction() as transaction:
        await transaction.release(FIRST)
    assert await count_copy(stores, FIRST) is None


async def test_a_seat_is_noted_for_the_same_command_on_the_same_instance(stores):
    await write(stores, "t")
    instance = (await assign(stores, FIRST, "t")).instance
    with pytest.raises(Refusal):
        await stores.seating.note_seated(FIRST, "take", instance + 1)
    await stores.seating.note_seated(FIRST, "an earlier one", instance)
    assert not (await count_copy(stores, FIRST))[1].seated
    await stores.seating.note_seated(FIRST, "take", instance)
    assert (await count_copy(stores, FIRST))[1].seated
    async with stores.seating.transaction() as transaction:
        assert await transaction.count_refusal(FIRST, "take") is None


async def test_a_move_keeps_its_row_when_it_is_released(stores):
    await write(stores, "t")
    now = await stores.seating.now()
    async with stores.seating.transaction() as transaction:
        assert await transaction.find_move(FIRST) is None
        await transaction.add_move(FIRST, "leave", "old", now)
        await transaction.add_move(FIRST._replace(digest=b"other"), "again", "old", now)
        digest, move = await transaction.find_move(FIRST)
    assert (digest, *move[:-1]) == (b"digest", "leave", False, False)
    with pytest.raises(Refusal):
        await stores.seating.note_left(FIRST, move.instance + 1)
    await stores.seating.note_left(FIRST, move.instance)
    await assign(stores, FIRST, "t")
    async with stores.seating.transaction() as transaction:
        assert (await transaction.find_move(FIRST))[1][:-1] == ("leave", True, True)
        await transaction.release(FIRST)
        assert (await transaction.find_move(FIRST))[1][:-1] == ("leave", True, False)
    assert await count_copy(stores, FIRST) == (b"digest", None)
    assert (await assign(stores, FIRST, "t")).unrefused == 1


async def test_a_move_is_overtaken_by_one_from_the_same_seat(stores):
    await write(stores, "t")
    elsewhere, later, others = request("a", "3"), request("a", "4"), request("b")
    before = await stores.seating.now()
    async with stores.seating.transaction() as transaction:
        for move in (FIRST, SECOND, others):
            await transaction.add_move(move, "leave", "old", before)
        await transaction.add_move(elsewhere, "leave", "another", before)
        assert not await transaction.is_overtaken(SECOND)
    await assign(stores, FIRST, "t")
    after = await stores.seating.now()
    async with stores.seating.transaction() as transaction:
        await transaction.add_move(later, "leave", "old", after)
        moves = FIRST, SECOND, elsewhere, later, others, request("c")
        assert [move for move in moves if await transaction.is_overtaken(move)] == [SECOND]


async def test_the_liveliest_table_comes_first(stores):
    await write(stores, "older", "x")
    await write(stores, "newer", "x")
    await write(stores, "fuller", "x", out="yz")
    await write(stores, "joined", "x")
    await assign(stores, request("b"), "joined")
    await write(stores, "buying", "x", buying="yz")
    await write(stores, "dealing", "xy")
    order = []
    while found := await spare_seat(stores, avoid=order):
        order.append(found)
    assert order == ["dealing", "buying", "joined", "fuller", "older", "newer"]


async def test_a_table_that_does_not_suit_is_passed_over(stores):
    await write(stores, "private", private=True)
    await write(stores, "paused", paused=True)
    await write(stores, "closed", closed=True)
    await write(stores, "full", "xy", seats=2)
    await write(stores, "own", waiting="a")
    await write(stores, "fast", timing={})
    await write(stores, "elsewhere", room_id="b")
    await write(stores, "dearer", stake=20)
    await write(stores, "deeper", min_buy_in=600, max_buy_in=600)
    assert await spare_seat(stores) is None
    assert await spare_seat(stores, buy_in=601) is None
    assert await spare_seat(stores, no_pauses=True) == "fast"
    assert await spare_seat(stores, room_id="b") == "elsewhere"
    assert await spare_seat(stores, stake=0) == "dearer"
    assert await spare_seat(stores, buy_in=600) == "deeper"


async def test_players_on_their_way_count_once_and_for_a_while(backend, stores):
    await write(stores, "t", "x", seats=2)
    await assign(stores, request("b"), "t")
    assert await spare_seat(stores) is None
    backend.let_pass(2 * UNDER_WAY)
    assert await spare_seat(stores) == "t"
    await count_copy(stores, request("b"))
    assert await spare_seat(stores) is None
    await write(stores, "t", "b", seats=2, version=(0, 2))
    assert await spare_seat(stores) == "t"


async def test_an_unopened_table_is_shared_only_if_it_is_a_quick_seats(stores):
    await plan(stores, "created")
    await assign(stores, request("b"), "created")
    await plan(stores, "quick", quick=True)
    assert await spare_seat(stores) is None
    await assign(stores, request("c"), "quick")
    assert await spare_seat(stores) == "quick"
    assert await spare_seat(stores, player_id="c") is None


async def test_seats_and_listings_are_found_by_their_options(stores):
    omaha, ante = TableOptions(game=GAME_OMAHA), TableOptions(ante=1)
    await write(stores, "o", "bc", options=omaha)
    await write(stores, "n", "bc", options=ante)
    assert await spare_seat(stores) is None
    await write(stores, "p")
    assert await spare_seat(stores) == "p"
    assert await spare_seat(stores, options=omaha.SerializeToString()) == "o"
    for wanted, expected in [
        ({}, "nop"),
        ({"game": GAME_HOLDEM}, "np"),
        ({"game": GAME_OMAHA}, "o"),
        ({"options": {}}, "p"),
        ({"options": ante}, "n"),
    ]:
        found = await stores.table_list.list_public(TableFilter(**wanted), (0, ""), 9)
        assert "".join(listing.table_id for listing in found) == expected


async def test_standing_tables_are_those_with_no_creator(stores):
    await plan(stores, "t")
    await plan(stores, "s", creator_id="")
    async with stores.seating.transaction() as transaction:
        assert await transaction.lock_standing_tables() == [("s", settings(), 6, False, False)]


async def test_a_new_invitation_code_replaces_the_old_and_those_seated_are_told(stores):
    await plan(stores, "t", code="old")
    await write(stores, "t", "ab", private=True, removed="b")
    await assign(stores, FIRST, "t")
    assert [await stores.seating.set_invitation(i, f"new {i}") for i in "tx"] == [True, False]
    assert await take_place_changes(stores) == {"a", "b"}
    places = await stores.table_list.read_places(["a", "b"], 9)
    assert [places[i].places[0].invitation_code for i in "ab"] == ["new t", ""]
    assert (await count_copy(stores, FIRST))[1].invitation_code == ""
    assert await stores.table_list.find_invited("old") is None
    assert (await stores.table_list.find_invited("new t")).listing.table_id == "t"
