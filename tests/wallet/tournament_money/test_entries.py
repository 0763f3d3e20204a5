"""An entry is a hold like any other, and what it wins or loses counts towards a loss limit."""

import asyncio

import nats
import psycopg
import pytest

from riverlog.internal.v1 import escrow_pb2
from riverlog.v1 import care_pb2
from riverlog.v1 import errors_pb2 as errors
from riverlog.v1.table_pb2 import PlayerUpdate
from riverlog_runtime.nats.bus import player_subject
from tests.harness.waiting import eventually
from tests.wallet.client import metadata, new_id
from tests.wallet.tournaments import FEE_REFUNDED, PRIZE, REFUNDED, TAKEN, Tournament, numbered

_WAITING = (
    "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
)


async def player_with_loss_limit(wallet, amount):
    player = await wallet.player(1_000)
    request = care_pb2.SetLimitRequest(
        kind=care_pb2.LIMIT_KIND_LOSS, period=care_pb2.LIMIT_PERIOD_DAY, amount=amount
    )
    await wallet.limits.SetLimit(request, metadata=metadata(player))
    return player


async def net_and_left(wallet, player):
    """The player's result so far, and what the loss limit leaves."""
    request = escrow_pb2.GetNetResultsRequest(since_ms={player: 0})
    results = await wallet.escrow.GetNetResults(request, metadata=metadata())
    limits = await wallet.limits.GetLimits(care_pb2.GetLimitsRequest(), metadata=metadata(player))
    return results.nets[player], limits.limits[0].left


async def test_an_entry_taken_is_a_loss_and_a_prize_or_fee_refund_a_win(wallet):
    tournament, player = Tournament(wallet), await player_with_loss_limit(wallet, 200)
    rival = await tournament.enter(await wallet.player(110), 110)
    entry = await tournament.enter(player, 110)
    assert await net_and_left(wallet, player) == (0, 90)
    records = numbered(
        (TAKEN, 110, rival), (TAKEN, 110, entry), (FEE_REFUNDED, 10, entry), (PRIZE, 150, entry)
    )

    await tournament.apply(records[:2])
    assert await net_and_left(wallet, player) == (-110, 90)
    for answer in (await tournament.hold(player, 110), await wallet.hold(new_id(), 1, player, 91)):
        assert (answer.reason, answer.available) == (errors.REASON_LOSS_LIMIT, 90)

    await tournament.apply(records[:3])
    assert await net_and_left(wallet, player) == (-100, 100)
    await tournament.apply(records)
    assert await net_and_left(wallet, player) == (50, 200)


async def test_a_refunded_entry_is_no_result(wallet):
    tournament, player = Tournament(wallet), await player_with_loss_limit(wallet, 200)
    await tournament.apply(numbered((REFUNDED, 110, await tournament.enter(player, 110))))
    assert await net_and_left(wallet, player) == (0, 200)


async def race(wallet, backends, player, *calls):
    """They are all under way, and wait for the player's wallet, before any may go on."""
    with psycopg.connect(backends.role_dsn("wallet")) as connection:
        connection.execute("SELECT FROM accounts WHERE name = %s FOR NO KEY UPDATE", [player])
        racing = asyncio.gather(*calls)
        await eventually(lambda: len(wallet.sql(_WAITING)) == len(calls))
    return await racing


async def test_two_entries_cannot_pass_a_loss_limit_together(wallet, backends):
    player = await player_with_loss_limit(wallet, 200)
    entries = [Tournament(wallet).hold(player, 110) for _ in range(2)]
    answers = await race(wallet, backends, player, *entries)
    assert sorted((answer.held, answer.reason) for answer in answers) == [
        (False, errors.REASON_LOSS_LIMIT),
        (True, errors.REASON_UNSPECIFIED),
    ]
    assert await wallet.has(player) == (890, 110)


async def test_an_entry_counts_once_while_it_is_being_taken(wallet, backends):
    tournament, player = Tournament(wallet), await player_with_loss_limit(wallet, 200)
    taking = tournament.apply(numbered((TAKEN, 110, await tournament.enter(player, 110))))
    _, answer = await race(wallet, backends, player, taking, Tournament(wallet).hold(player, 110))
    assert (answer.reason, answer.available) == (errors.REASON_LOSS_LIMIT, 90)


@pytest.mark.parametrize(
    ("standing", "reason"),
    [
        ("operator", errors.REASON_FORBIDDEN),
        ("suspended", errors.REASON_SUSPENDED),
        ("on a break", errors.REASON_ON_A_BREAK),
    ],
)
async def test_an_account_that_may_not_buy_in_may_not_enter(wallet, standing, reason):
    player = await wallet.player(1_000)
    wallet.make(player, standing)
    answer = await Tournament(wallet).hold(player, 110)
    assert (answer.held, answer.reason) == (False, reason)


async def test_maintenance_stops_entries_and_no_refund(wallet):
    tournament, player = Tournament(wallet), await wallet.player(1_000)
    entry = await tournament.enter(player, 110)
    wallet.sql("UPDATE riverlog_lobby.card_room SET maintenance_from = now()")
    try:
        assert (await tournament.hold(player, 110)).reason == errors.REASON_MAINTENANCE
        await tournament.apply(numbered((REFUNDED, 110, entry)))
    finally:
        wallet.sql("UPDATE riverlog_lobby.card_room SET maintenance_from = NULL")
    assert await wallet.has(player) == (1_000, 0)


async def test_the_player_is_told_of_an_entry_taken_and_of_a_prize(wallet, backends):
    tournament, player, heard = Tournament(wallet), await wallet.player(1_000), []
    entry = await tournament.enter(player, 110)

    async def hear(message):
        update = PlayerUpdate.FromString(message.data)
        if update.balance.at_tables == 0:
            heard.append(update)

    async with await nats.connect(backends.nats_url) as client:
        await client.subscribe(player_subject(player), cb=hear)
        await client.flush()
        records = numbered((TAKEN, 110, entry), (PRIZE, 100, entry))
        for count in (1, 1, 2):
            await tournament.apply(records[:count])
        await eventually(lambda: len(heard) >= 2)

    prize, taken = (await wallet.page(player, 2)).entries
    assert [(u.balance.available, list(u.entries)) for u in heard] == [
        (890, [taken]),
        (990, [prize]),
    ]
