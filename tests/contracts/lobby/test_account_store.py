"""`AccountStore` and `AccountConnection`."""

from datetime import timedelta

import pytest

from riverlog_lobby.accounts.store import Ending, NewGuest
from tests.contracts.lobby.examples import add_players, hash_of, player, session

HOUR = timedelta(hours=1)


@pytest.fixture
async def connection(stores):
    async with stores.accounts.connection() as connection:
        yield connection


async def test_a_registered_name_is_taken_and_a_guests_is_not(stores, connection):
    assert await connection.add_player(player("a"), "an", None)
    assert await connection.add_player(player("b", registered=True), "an", "skeleton")
    assert not await connection.add_player(player("c", registered=True), "an", "skeleton")
    assert not await connection.add_player(player("d"), "an", None)
    found = await stores.accounts.find_players(list("abcd"))
    assert found == {"a": player("a"), "b": player("b", registered=True)}
    assert await connection.lock_skeleton("skeleton") == ["an"]
    assert await connection.lock_skeleton("other") == []


async def test_guests_are_added_with_their_sessions_but_for_registered_names(stores, connection):
    await connection.add_player(player("r", registered=True), "an", "an's")
    names = {"a": ("bo", "bo's"), "b": ("an", "other"), "c": ("other", "an's"), "d": ("bo", "bo's")}
    guests = [
        NewGuest(player(i), *name, session(f"of {i}", i, restore_id="old"))
        for i, name in names.items()
    ]
    assert await connection.add_guests(guests) == {"a", "d"}
    assert await stores.accounts.find_players(list(names)) == {"a": player("a"), "d": player("d")}
    assert [await connection.sessions_of(i) for i in names] == [["of a"], [], [], ["of d"]]
    assert await connection.lock_holder(hash_of("of d")) == (player("d"), "old")
    assert await connection.lock_skeleton("bo's") == []


async def test_a_failed_transaction_leaves_nothing(stores, connection):
    with pytest.raises(ZeroDivisionError):
        async with connection.transaction():
            await connection.add_player(player("a", registered=True), "an", "skeleton")
            await connection.add_session(session("s", "a"))
            raise ZeroDivisionError
    assert await connection.sessions_of("a") == []
    async with connection.transaction():
        assert await connection.add_player(player("b"), "an", None)
    assert list(await stores.accounts.find_players(["a", "b"])) == ["b"]


async def test_only_registered_names_get_a_skeleton_later(stores, connection):
    await add_players(stores, "guest")
    await add_players(stores, "a", "b", registered=True)
    assert len(await stores.accounts.names_without_skeleton(1)) == 1
    await stores.accounts.set_skeletons({"a": "same", "guest": "same"})
    assert await stores.accounts.names_without_skeleton(9) == {"b": "B"}
    assert await connection.lock_skeleton("same") == ["a"]


async def test_suspension_is_one_players(backend, stores, connection):
    await add_players(stores, "a", "b")
    backend.suspend("a")
    assert [await connection.is_suspended(i) for i in "abc"] == [True, False, False]


async def test_a_wallet_is_noted_open_only_on_the_same_instance(backend, stores):
    store = stores.accounts
    await add_players(stores, "b", "a", "c", "d")
    assert await store.players_without_wallet(HOUR, 9) == []
    backend.let_pass(2 * HOUR)
    assert await store.players_without_wallet(HOUR, 2) == ["b", "a"]
    assert await store.instance_with_players(["a", "nobody"]) is None
    instance = await store.instance_with_players(["a", "d"])
    await store.note_wallets_open(["d", "a"], instance)
    await store.note_wallets_open(["b"], instance + 1)
    assert await store.players_without_wallet(HOUR, 9) == ["b", "c"]


async def test_a_session_is_found_by_its_token_or_with_its_player(backend, stores, connection):
    await add_players(stores, "a", "b")
    await connection.add_session(session("s", "a", restore_id="old"))
    backend.restore("new")
    assert await connection.lock_holder(hash_of("s")) == (player("a"), "old")
    assert await connection.lock_holder(hash_of("other")) is None
    assert await stores.accounts.find_holder("a", "s") == ((player("a"), "old"), ("new", False))
    assert await stores.accounts.find_holder("b", "s") is None


async def test_renewing_puts_off_the_lapse_and_never_the_expiry_back(backend, stores, connection):
    await add_players(stores, "a")
    await connection.add_session(session("lapsing", "a", 200, lapses_in=3 * HOUR))
    await connection.add_session(session("lasting", "a", 100))
    for _ in range(2):
        backend.let_pass(2 * HOUR)
        assert await connection.renew_session(hash_of("lapsing"), 50, 3 * HOUR) == "lapsing"
    assert await connection.sessions_of("a") == ["lapsing", "lasting"]
    backend.let_pass(4 * HOUR)
    assert await connection.renew_session(hash_of("lapsing"), 400, 3 * HOUR) is None
    assert await connection.renew_session(hash_of("unknown"), 400, None) is None
    assert await connection.renew_session(hash_of("lasting"), 300, None) == "lasting"
    assert await connection.sessions_of("a") == ["lasting", "lapsing"]


async def test_endings_are_numbered_once_and_read_in_order(stores, connection):
    await add_players(stores, "a")
    assert await connection.last_ending() is None
    assert await connection.endings_after(0, 0, 9) == (0, [])
    for session_id, expires_ms in (("x", 900), ("y", 100), ("z", 700)):
        await connection.add_session(session(session_id, "a", expires_ms))
        await connection.end_sessions(["x", session_id, "unknown"], 500)
    x, y, z = Ending(1, "x", 900), Ending(2, "y", 500), Ending(3, "z", 700)
    assert await connection.lock_holder(hash_of("x")) is None
    assert await connection.last_ending() == z
    assert await connection.endings_after(0, 0, 2) == (3, [x, y])
    assert await connection.endings_after(1, 500, 9) == (3, [z])
    assert await connection.endings_after(3, 0, 9) == (3, [])
    assert await connection.endings_after(4, 0, 9) == (3, [x, y, z])


async def test_a_lost_ending_is_told_from_one_that_was_cleaned_up(stores, connection):
    await add_players(stores, "a")
    await connection.add_session(session("s", "a"))
    await connection.end_sessions(["s"], 0)
    ending = await connection.last_ending()
    assert not await connection.has_lost(ending)
    assert await connection.has_lost(ending._replace(number=2))
    assert await connection.has_lost(ending._replace(session_id="other"))
    await stores.cleanup.delete_expired(1_000)
    assert await connection.last_ending() is None
    assert not await connection.has_lost(ending)


async def test_a_reported_loss_leaves_the_restore_undecided(connection):
    assert await connection.latest_restore() == ("", False)
    await connection.report_loss()
    assert await connection.latest_restore() == ("", True)


async def test_the_first_to_learn_of_a_restore_wins(connection):
    assert await connection.find_restore("r") is None
    await connection.add_restore("r", 100)
    await connection.add_restore("r", 200)
    assert await connection.find_restore("r") == (100, False)
    await connection.note_sessions_ended("r")
    assert await connection.find_restore("r") == (100, True)


async def test_a_restore_concerns_registered_players_older_sessions(stores, connection):
    await add_players(stores, "guest")
    await add_players(stores, "a", registered=True)
    await connection.add_session(session("guest's", "guest"))
    await connection.add_session(session("newer", "a", restore_id="r"))
    for session_id in "zxy":
        await connection.add_session(session(session_id, "a"))
    assert await connection.lock_sessions_before("r", "", 2) == ["x", "y"]
    assert await connection.lock_sessions_before("r", "y", 2) == ["z"]
