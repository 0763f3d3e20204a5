"""What a deleted, suspended, staff or guest account may do with real money."""

import asyncio

import psycopg
import pytest

from riverlog.v1 import errors_pb2 as errors
from riverlog.v1 import wallet_pb2
from tests.harness.waiting import eventually
from tests.wallet.client import OPERATOR, STANDINGS, metadata, new_id, outcome, refusal, released


def reason_of(answer):
    is_error = isinstance(answer, errors.Error)
    return errors.Reason.Name(answer.reason).removeprefix("REASON_") if is_error else None


@pytest.mark.parametrize(
    ("standing", "deposit", "withdrawal", "buys_in"),
    [
        ("registered", None, None, True),
        ("guest", "NOT_REGISTERED", None, True),
        ("deleted", "PLAYER_NOT_FOUND", None, False),
        ("suspended", None, "SUSPENDED", False),
        ("auditor", "FORBIDDEN", None, False),
        ("operator", "FORBIDDEN", None, False),
    ],
)
async def test_standing_decides_what_moves_and_never_stops_a_payout(
    wallet, standing, deposit, withdrawal, buys_in
):
    player = await wallet.player(1_000)
    table, [sitting] = await wallet.table([player], 300)
    wallet.make(player, standing)
    assert reason_of(await outcome(wallet.deposit(player, 1))) == deposit
    assert reason_of(await outcome(wallet.withdraw(player, 10))) == withdrawal
    assert (await wallet.hold(new_id(), 1, player, 100)).held == buys_in
    assert (await wallet.hold(table, 2, player, 100, sitting)).held == buys_in
    await wallet.apply({table: [released(table, 1, player, sitting, 300)]})
    available = 1_000 + (not deposit) - 10 * (not withdrawal) - 200 * buys_in
    assert await wallet.has(player) == (available, 200 * buys_in)


async def test_a_payment_keeps_its_first_answer_when_the_standing_changes(wallet):
    player, paid, refused = await wallet.player(), new_id(), new_id()
    first = await wallet.deposit(player, 5, paid)
    wallet.make(player, "guest")
    assert await wallet.deposit(player, 5, paid) == first
    error = await refusal(wallet.deposit(player, 5, refused))
    assert "register" in error.message
    wallet.make(player, "registered")
    assert await refusal(wallet.deposit(player, 5, refused)) == error


async def test_only_another_operator_withdraws_what_an_operator_holds(wallet):
    chief, reference = await wallet.player(100), new_id()
    wallet.make(chief, "operator")
    for call in (wallet.deposit, wallet.withdraw):
        error = await refusal(call(chief, 100, reference, by=metadata(chief, "ROLE_OPERATOR")))
        assert error.reason == errors.REASON_FORBIDDEN
    assert (await wallet.withdraw(chief, 100, reference)).balance.available == 0


@pytest.mark.parametrize(
    ("standing", "call"),
    [("deleted", "deposit"), ("deleted", "hold"), ("auditor", "hold"), ("suspended", "withdraw")],
)
async def test_win_waits_for_a_change_that_the_lobby_has_begun(wallet, backends, standing, call):
    player = await wallet.player(100)
    arguments = (new_id(), 1, player, 5) if call == "hold" else (player, 5)
    with psycopg.connect(backends.role_dsn("lobby")) as lobby:
        lobby.execute(f"UPDATE players SET {STANDINGS[standing]} WHERE player_id = %s", [player])
        racing = asyncio.ensure_future(outcome(getattr(wallet, call)(*arguments)))
        waiting = "SELECT FROM pg_locks WHERE %s = ANY(pg_blocking_pids(pid))"
        await eventually(lambda: racing.done() or wallet.sql(waiting, [lobby.info.backend_pid]))
    await racing
    assert await wallet.has(player) == (100, 0)


async def test_staff_see_who_made_a_payment_and_players_do_not(wallet):
    player = await wallet.player(100)
    assert [entry.actor for entry in await wallet.statement(player)] == [""]
    request = wallet_pb2.GetStatementRequest(player_id=player)
    for role in ("ROLE_AUDITOR", "ROLE_OPERATOR"):
        page = await wallet.public.GetStatement(request, metadata=metadata(new_id(), role))
        assert [entry.actor for entry in page.entries] == [OPERATOR]
