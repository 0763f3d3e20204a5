"""The gateway while the services behind it hang or die, and what needs short clocks."""

import signal

import pytest

from riverlog.v1 import cashier_pb2, game_pb2, wallet_pb2
from tests.gateway.visitors import (
    BUY_IN,
    STAKE,
    bearer,
    check_unbroken,
    reason,
)
from tests.harness.waiting import eventually

DEPOSIT_URL = "https://pay.example/nap-win"
# No whole number of small blinds, so that no blind puts the player all-in.
SHORT_BUY_IN = 10 * STAKE + 100


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack(
        own_servers=True,
        timing={"idle_ms": 200, "top_up_answer_ms": 60_000},
        deposit_url=DEPOSIT_URL,
        max_unanswered_commands=3,
    )


@pytest.fixture(autouse=True)
def _ready(stack):
    stack.wait_ready()


async def short_of_chips(gateway):
    """A game in which the first player is one fold away from having less than a stake."""
    game = await gateway.heads_up(buy_in=SHORT_BUY_IN)
    loser, table_id = game.streams[0], game.table_id
    while True:
        stream, turn = await game.in_turn()
        seat = stream.updates[-1].table.seats[turn.seat - 1]
        if stream is not loser:
            await game.act(game_pb2.ACTION_KIND_ALL_IN)
        elif seat.stack >= STAKE:
            await game.act()
        else:
            fold = {"turn": turn.id, "kind": game_pb2.ACTION_KIND_FOLD}
            return game, lambda fold=fold: loser.command(table_id, act=fold)


async def test_only_the_short_player_gets_the_top_up_prompt(gateway):
    game, last_fold = await short_of_chips(gateway)
    loser, winner = game.streams
    await winner.reach((await last_fold()).seq)
    update = loser.updates[-1]
    seat, prompt = update.table.seats[0], update.own.top_up_prompt
    assert prompt.question == "không đủ WIN, bạn có muốn nạp WIN thêm?"
    assert (prompt.balance, prompt.deposit_url) == (1_000_000 - SHORT_BUY_IN, DEPOSIT_URL)
    assert prompt.deadline_ms == seat.deadline_ms > update.time_ms
    assert 0 < seat.stack < STAKE
    assert prompt.min_amount == 10 * STAKE - seat.stack
    assert prompt.max_amount == 200 * STAKE - seat.stack
    assert (await loser.visitor.look(game.table_id)).own.top_up_prompt == prompt
    assert not any(u.own.HasField("top_up_prompt") for u in winner.updates)

    result = await loser.command(game.table_id, top_up={"amount": prompt.min_amount})
    assert not result.HasField("error") and not loser.updates[-1].own.HasField("top_up_prompt")


async def test_the_prompt_goes_without_a_balance_while_the_wallet_hangs(stack, gateway):
    game, last_fold = await short_of_chips(gateway)
    with stack.frozen("wallet"):
        await last_fold()
    prompt = game.streams[0].updates[-1].own.top_up_prompt
    assert prompt.question and not prompt.HasField("balance")


async def test_a_watch_of_a_closed_table_gets_the_last_update_and_ends(gateway):
    player = await gateway.guest()
    table_id = (await player.create_table()).table_id
    play, watch = await player.watching(table_id), player.watch(table_id)
    await watch.read()
    await play.command(table_id, leave={})
    for early, late in [(play, watch), (await player.watching(table_id), player.watch(table_id))]:
        ended = (await early.until(lambda early=early: early.seen.watches_ended))[0]
        assert reason(ended.error) == "TABLE_CLOSED"
        assert await late.ending() is None
        assert early.updates[-1].table.closed and late.updates[-1].table.closed


async def test_with_the_lobby_hanging_play_goes_on_without_names(stack, gateway):
    host, guest = await gateway.guest(), await gateway.guest()
    table_id = (await host.create_table()).table_id
    stream = await host.watching(table_id)
    with stack.frozen("lobby"):
        await stream.reach((await guest.sit(table_id)).seq)
        assert [seat.name for seat in stream.updates[-1].table.seats] == [host.name, ""]
        newcomer = await guest.play()
        await newcomer.until(newcomer.balances)
        await gateway.becomes("NOT_SERVING")
    await newcomer.until(newcomer.places)
    await gateway.becomes("SERVING")
    while not (await host.look(table_id)).table.seats[1].name:
        pass


async def test_the_snapshot_is_asked_for_until_the_wallet_is_back(stack, gateway):
    player = await gateway.guest()
    await gateway.wallet.GetBalance(wallet_pb2.GetBalanceRequest(), metadata=player.metadata)
    stack.kill("wallet")
    stream = await player.play()
    assert (await stream.until(stream.balances))[0].available == 1_000_000

    # The next test's guests need their grants at once, so the lobby must have found the wallet too.
    async def new_guests_are_granted():
        asked = {"metadata": (await gateway.guest()).metadata}
        answer = await gateway.wallet.GetBalance(wallet_pb2.GetBalanceRequest(), **asked)
        return answer.balance.available

    await eventually(new_guests_are_granted)


async def test_unanswered_commands_are_limited_but_leave_room_for_an_action(stack, gateway):
    game = await gateway.heads_up()
    stream, _ = await game.in_turn()
    top_up = {"id": "slow", "table_id": game.table_id, "top_up": {"amount": STAKE}}
    with stack.frozen("wallet"):
        for _ in range(3):
            await stream.write(command=top_up)
        assert reason((await stream.command(game.table_id, sit_in={})).error) == "RATE_LIMITED"
        await game.act()
    await stream.until(lambda: len(stream.seen.results) == 5)
    assert not (await stream.command(game.table_id, sit_out={})).HasField("error")


async def test_what_nats_lost_is_made_good(stack, gateway):
    game = await gateway.heads_up()
    stream, operator = game.streams[0], bearer(stack.operator_token())
    player = stream.visitor
    deposit = cashier_pb2.DepositRequest(reference=player.id, player_id=player.id, amount=9)
    with stack.frozen("nats"):
        await game.act(times=3)
        await gateway.cashier.Deposit(deposit, metadata=operator)
        stack.kill("nats")
    await stream.until(lambda: stream.balances()[-1].available == 1_000_009 - BUY_IN)
    await stream.reach((await game.act(times=3)).seq)
    check_unbroken(stream.updates)


async def test_a_watch_outlives_the_table_service(stack, gateway):
    game = await gateway.heads_up()
    cards = [stream.updates[-1].own.cards for stream in game.streams]
    stack.kill("table")
    for stream, own in zip(game.streams, cards, strict=True):
        await stream.until(
            lambda s=stream: any(h.HasField("resumed") for h in s.updates[-1].happenings)
        )
        assert stream.updates[-1].own.cards == own
    await game.act(times=2)
    check_unbroken(game.streams[0].updates)


async def test_a_stopping_gateway_tells_its_streams_to_try_again(stack, gateway):
    stream = await (await gateway.guest()).play()
    stack.kill("gateway", signal.SIGTERM)
    error = await stream.ending()
    assert (reason(error), error.retryable) == ("UNAVAILABLE", True)
