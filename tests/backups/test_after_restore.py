"""Sessions and withdrawals in a running room, once the database is known to have gone back."""

import json

import grpc
import psycopg
import pytest

from riverlog.clock import SystemClock
from tests.harness.metrics_port import total
from tests.harness.waiting import eventually
from tests.lobby.visitors import GRANT, Visitor, inside, refused, session_id

# Its times lie ahead, so that the table service leaves the verdict to the test.
NEW_ERA = """
    INSERT INTO riverlog_table.eras (number, doubt, began_at, served_at, witnesses, lost)
    SELECT max(number) + 1, 1, now() + '1 h', now() + '1 h', '{}', %s FROM riverlog_table.eras
    RETURNING id
"""
DECIDE = "UPDATE riverlog_table.eras SET lost = %s WHERE lost IS NULL"
RESTORE = "SELECT id FROM riverlog_table.latest_restore"


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack()


@pytest.fixture
async def door(stack):
    async with grpc.aio.insecure_channel(stack.grpc_address) as channel:
        yield Visitor(channel)
    assert "Traceback" not in stack.log("lobby") + stack.log("wallet")


@pytest.fixture
async def lobby(stack):
    async with grpc.aio.insecure_channel(stack.settings("lobby")["RIVERLOG_LISTEN_ADDRESS"]) as own:
        yield own


async def refresh(door, visitor):
    answer = await door.Refresh(refresh_token=visitor.session.refresh_token)
    return Visitor(door.channel, answer.session)


async def listed(stack, lobby, cursor=""):
    async def attempt():
        try:
            return await inside(lobby, stack).ListEndedSessions(cursor=cursor)
        except grpc.aio.AioRpcError as failure:
            if failure.code() != grpc.StatusCode.UNAVAILABLE:
                raise

    return await eventually(attempt)


async def test_sessions_with_a_password_wait_for_the_verdict_and_outlast_no_loss(
    stack, door, lobby
):
    player, guest = await door.register(), await door.guest()
    stack.sql(NEW_ERA, [None])
    for call in (
        lambda: refresh(door, player),
        lambda: door.sign_in(player.name),
        player.GetAccount,
        inside(lobby, stack).ListEndedSessions,
    ):
        with refused("UNAVAILABLE", retryable=True):
            await call()
    await refresh(door, guest)
    await door.guest()
    stack.sql(DECIDE, [False])
    await (await refresh(door, player)).GetAccount()


async def test_a_restore_ends_the_sessions_with_a_password_at_once_and_once(stack, door, lobby):
    player, guest = await door.register(), await door.guest()
    # As if the backup were old, and the token had been issued after it.
    stack.sql("UPDATE riverlog_lobby.sessions SET access_expires_ms = 1")
    [(counter,)] = stack.sql("SELECT last_number FROM riverlog_lobby.ending_counter")
    [(sessions,)] = stack.sql(
        "SELECT count(*) FROM riverlog_lobby.sessions WHERE lapses_at IS NOT NULL"
    )
    with psycopg.connect(stack.postgres_dsn) as slow:
        slow.execute("SELECT FROM riverlog_lobby.ending_counter FOR UPDATE")
        stack.sql(NEW_ERA, [True])
        with refused("TOKEN_INVALID"):
            await inside(lobby, stack, player).GetAccount()
        with refused("UNAVAILABLE"):
            await inside(lobby, stack).ListEndedSessions()
        again = await door.sign_in(player.name)
    with refused("TOKEN_INVALID"):
        await refresh(door, player)

    # A gateway's cursor from the lost stretch, which the new endings have caught up with.
    ended = await listed(stack, lobby, str(counter + sessions))
    assert ended.sessions[session_id(player)] >= player.session.access_expires_ms
    assert not {session_id(guest), session_id(again)} & set(ended.sessions)
    assert not (await listed(stack, lobby, ended.cursor)).sessions
    renewed = await refresh(door, guest)
    assert SystemClock().now_ms() < guest.session.access_expires_ms <= ended.old_tokens_expire_ms
    for new in (renewed, again):
        assert new.session.access_expires_ms > ended.old_tokens_expire_ms

    registered = await renewed.register()
    stack.kill("lobby")
    stack.wait_ready()
    for kept in (again, guest, registered):
        await (await refresh(door, kept)).GetAccount()


async def test_a_token_of_a_session_that_was_lost_does_not_outlive_the_restore(stack, door):
    player, guest = await door.register(), await door.guest()
    watch = player.WatchTables()
    await watch.read()
    stack.sql("DELETE FROM riverlog_lobby.sessions WHERE player_id = %s", [player.id])
    stack.sql(NEW_ERA, [True])
    with refused("TOKEN_EXPIRED"):
        while True:
            await watch.read()
    with refused("TOKEN_EXPIRED"):
        await player.available()
    assert await guest.available() == GRANT


async def test_withdrawals_wait_until_the_operator_has_reconciled(stack, door):
    def admin(*arguments):
        return stack.cli("admin", *arguments, "--why", "the bank agrees", "--json")

    def gauge():
        return total(stack, "wallet", "riverlog_wallet_withdrawals_held")

    player = await door.guest()
    table_id = await player.open_table()
    [(restore_id,)] = stack.sql(NEW_ERA, [True])
    await eventually(gauge)
    withdrawal = ("withdraw", player.id, 100, "--reference", "new")
    assert "WITHDRAWALS_HELD" in admin(*withdrawal).stderr
    admin("withdraw", player.id, 7, "--reference", "lost", "--already-paid").check_returncode()

    assert json.loads(admin("after-restore").stdout) == {"ok": True, "restore_id": restore_id}
    assert json.loads(admin(*withdrawal).stdout)["available"] == GRANT - 5_000 - 107
    await eventually(lambda: gauge() == 0)
    [action] = json.loads(stack.cli("admin", "log", "--limit", 1, "--json").stdout)["actions"]
    assert (action["action"], action["target"]) == ("release withdrawals", restore_id)
    assert not (await (await refresh(door, player)).view(table_id)).closed


async def test_a_sign_out_that_the_database_lost_is_noticed_before_a_refresh(stack, door):
    stack.sql("UPDATE riverlog_table.eras SET began_at = 'epoch'")
    player, before = await door.register(), stack.sql(RESTORE)
    stack.sql("CREATE TABLE public.backup AS TABLE riverlog_lobby.sessions")
    await player.SignOut()
    stack.sql(
        """
        WITH back AS (
            INSERT INTO riverlog_lobby.sessions
            SELECT * FROM public.backup WHERE session_id = %(id)s
        ), unlisted AS (DELETE FROM riverlog_lobby.ended_sessions WHERE session_id = %(id)s)
        UPDATE riverlog_lobby.ending_counter SET last_number = last_number - 1
        """,
        {"id": session_id(player)},
    )
    with pytest.raises(grpc.aio.AioRpcError):
        await refresh(door, player)
    await eventually(lambda: stack.sql(RESTORE) != before)
    with refused("TOKEN_INVALID"):
        await refresh(door, player)
