"""`CleanupStore`."""

from datetime import timedelta

from tests.contracts.lobby.examples import (
    add_players,
    assign,
    count_copy,
    plan,
    request,
    session,
    unclosed,
    write,
)

HOUR = timedelta(hours=1)


async def test_lapsed_sessions_and_expired_endings_go(backend, stores):
    await add_players(stores, "a")
    async with stores.accounts.connection() as connection:
        await connection.add_session(session("lapsed", "a", lapses_in=HOUR))
        await connection.add_session(session("lapsing", "a", 200, lapses_in=3 * HOUR))
        await connection.add_session(session("lasting", "a", 100))
        await connection.add_session(session("expired", "a", 499))
        await connection.add_session(session("listed", "a", 500))
        await connection.end_sessions(["expired", "listed"], 0)
        backend.let_pass(2 * HOUR)
        await stores.cleanup.delete_expired(500)
        assert await connection.sessions_of("a") == ["lapsing", "lasting"]
        last, [ending] = await connection.endings_after(0, 0, 9)
    assert (last, ending.session_id) == (2, "listed")


async def test_a_players_latest_place_change_stays(backend, stores):
    await stores.projection.add_place_changes(list("abab"))
    backend.let_pass(2 * HOUR)
    await stores.projection.add_place_changes(list("bb"))
    await stores.cleanup.delete_repeated_place_changes(HOUR)
    changes = await stores.projection.place_changes(list(range(256)), HOUR, 9)
    assert "".join(changes.values()) == "abb"


async def test_a_closed_table_stays_while_a_request_may_be_retried(backend, stores):
    await add_players(stores, "a", "b")
    for table_id, player_id in (("retried", "a"), ("forgotten", "b")):
        await write(stores, table_id, closed=True)
        await assign(stores, request(player_id), table_id)
    await write(stores, "open")
    backend.let_pass(2 * HOUR)
    await write(stores, "just closed", closed=True)
    await count_copy(stores, request("a"))
    await stores.cleanup.delete_assignments(HOUR)
    await stores.cleanup.delete_closed_tables(HOUR)
    async with stores.seating.transaction() as transaction:
        table_ids = "retried", "forgotten", "open", "just closed"
        assert [i for i in table_ids if not await transaction.lock_table(i)] == ["forgotten"]


async def test_an_unopened_table_stays_while_somebody_tries_to_open_it(backend, stores):
    await add_players(stores, "a", "b")
    for table_id, player_id in (("retried", "a"), ("forgotten", "b")):
        await plan(stores, table_id)
        await assign(stores, request(player_id), table_id)
    await write(stores, "open")
    backend.let_pass(2 * HOUR)
    await plan(stores, "new")
    await count_copy(stores, request("a"))
    assert sorted(await stores.cleanup.unopened_tables(HOUR)) == ["forgotten", "retried"]
    await stores.cleanup.delete_unopened_tables(["forgotten", "retried", "open"], HOUR)
    assert await unclosed(stores) == ["new", "open", "retried"]
