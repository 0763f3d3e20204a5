"""The welcome grant and the daily refill."""

import asyncio

import pytest

from riverlog.v1 import errors_pb2 as errors
from tests.wallet.client import new_id, outcome, refusal

DAY_MS = 86_400_000
WALLET_SETTINGS = {
    "play_money": True,
    "welcome_grant": 1_000,
    "refill_below": 100,
    "refill_amount": 300,
}


async def test_the_welcome_grant_comes_once(wallet):
    player = new_id()
    await asyncio.gather(*(wallet.open(player) for _ in range(8)))
    assert await wallet.has(player) == (1_000, 0)
    await wallet.withdraw(player, 1_000)
    await wallet.open(player)
    assert await wallet.has(player) == (0, 0)
    assert (await wallet.holdings(player)).play_money


async def test_wallets_that_open_together_get_one_grant_each(wallet):
    players, staff = [new_id() for _ in range(5)], new_id()
    wallet.make(staff, "auditor")
    await wallet.open(players[2])
    calls = (wallet.open(*players[::order], staff, players[0]) for order in (1, -1) * 3)
    assert {answer.more_opened for answer in await asyncio.gather(*calls)} == {6}
    assert [await wallet.has(each) for each in (*players, staff)] == [(1_000, 0)] * 5 + [(0, 0)]
    assert (await refusal(wallet.open(new_id(), "no id"))).field == "more_player_ids"


@pytest.mark.parametrize(
    ("available", "at_table", "broke"),
    [
        (0, 0, True),
        (99, 0, True),
        (100, 0, False),
        (49, 50, True),
        (50, 50, False),
        (0, 900, False),
    ],
)
async def test_the_refill_counts_win_at_tables(wallet, available, at_table, broke):
    player = await wallet.player()
    await wallet.withdraw(player, 1_000 - available - at_table)
    if at_table:
        await wallet.table([player], at_table)
    answer = await outcome(wallet.refill(player))
    if broke:
        assert (answer.amount, answer.balance.available) == (300, available + 300)
    else:
        assert answer.reason == errors.REASON_REFILL_NOT_DUE
        assert not answer.HasField("limit")
    assert await wallet.has(player) == (available + 300 * broke, at_table)


async def test_there_is_one_refill_in_24_hours(wallet):
    def age_first_refill(by_ms):
        wallet.sql(
            """UPDATE riverlog_wallet.transactions SET time_ms = time_ms - %s
            WHERE actor = %s AND reference = 'first'""",
            (by_ms, player),
        )

    player = await wallet.player()
    await wallet.withdraw(player, 1_000)
    await wallet.refill(player, "first")
    await wallet.withdraw(player, 300)
    hour_ms = DAY_MS // 24
    age_first_refill(DAY_MS - hour_ms)
    error = await refusal(wallet.refill(player, "early"))
    assert error.reason == errors.REASON_REFILL_NOT_DUE
    assert hour_ms / 2 < error.limit <= hour_ms
    age_first_refill(hour_ms)
    assert await refusal(wallet.refill(player, "early")) == error
    assert (await wallet.refill(player, "first")).balance.available == 0
    assert (await wallet.refill(player, "second")).balance.available == 300
    age_first_refill(-DAY_MS)  # The chain covers the time, and is checked at the end.


async def test_racing_claims_get_one_refill_for_each_player(wallet):
    players = [await wallet.player() for _ in range(2)]
    for player in players:
        await wallet.withdraw(player, 1_000)
    claims = [wallet.refill(player, f"claim-{n % 4}") for player in players for n in range(8)]
    answers = await asyncio.gather(*map(outcome, claims))
    assert sum(not isinstance(answer, errors.Error) for answer in answers) == 4
    assert [await wallet.has(player) for player in players] == [(300, 0)] * 2


@pytest.mark.parametrize("standing", ["auditor", "operator", "deleted"])
async def test_staff_and_deleted_accounts_get_no_play_money(wallet, standing):
    player = new_id()
    wallet.make(player, standing)
    await wallet.open(player)
    await refusal(wallet.refill(player))
    await refusal(wallet.deposit(player, 5))
    assert await wallet.has(player) == (0, 0)


async def test_a_guest_can_be_given_play_money(wallet):
    player = await wallet.player()
    wallet.make(player, "guest")
    assert (await wallet.deposit(player, 5)).balance.available == 1_005


async def test_a_claim_needs_a_wallet_and_a_sound_id(wallet):
    assert (await refusal(wallet.refill(new_id()))).reason == errors.REASON_PLAYER_NOT_FOUND
    for command_id in ("", "a\0", "x" * 65):
        assert (
            await refusal(wallet.refill(await wallet.player(), command_id))
        ).field == "command_id"


async def test_the_house_can_be_funded_with_play_money(wallet):
    assert (await wallet.fund_house(500)).available == 500
    assert (await wallet.fund_house(-200)).available == await wallet.house() == 300
