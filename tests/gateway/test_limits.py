"""Limits, at second gateways whose settings bring them within reach."""

import asyncio

import pytest

from riverlog.v1 import account_pb2, game_pb2
from tests.gateway.visitors import (
    NO_TABLE,
    Gateway,
    another_gateway,
    check_unbroken,
    reason,
    refusal,
)
from tests.harness.waiting import eventually

# A small window that does not grow, as on a slow link.
NARROW = [("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1024)]


@pytest.fixture(scope="module")
def strict_log(tmp_path_factory):
    return tmp_path_factory.mktemp("gateway") / "log"


@pytest.fixture(scope="module")
async def strict_address(stack, strict_log):
    with another_gateway(
        stack,
        strict_log,
        sign_ins_per_minute=2,
        requests_per_second=2,
        max_unanswered_commands=2,
        max_watches_per_stream=2,
        max_streams_per_player=3,
        max_streams=8,
        max_backlog_bytes=16_384,
        token_wait_s=0.3,
        heartbeat_s=0.2,
    ) as address:
        async with Gateway(address) as connection:
            await connection.becomes("SERVING")
        yield address


@pytest.fixture
async def strict(strict_address):
    async with Gateway(strict_address, NARROW) as connection:
        yield connection


async def test_sign_ins_are_counted_by_address(strict):
    await strict.guest()
    wrong = account_pb2.SignInRequest(name="nobody", password="not the password")
    assert reason(await refusal(strict.accounts.SignIn(wrong))) == "WRONG_CREDENTIALS"
    async with Gateway(strict.address, [("grpc.use_local_subchannel_pool", 1)]) as another_port:
        error = await refusal(another_port.guest())
    assert (reason(error), error.retryable) == ("RATE_LIMITED", True)
    assert 0 < error.limit <= 30_000


async def test_one_players_flood_limits_neither_others_nor_their_own_actions(gateway, strict):
    game = await gateway.heads_up()
    game.streams = [await s.visitor.at(strict).watching(game.table_id) for s in game.streams]
    stream, turn = await game.in_turn()

    async def limited(**kind):
        return reason((await stream.command(game.table_id, **kind)).error) == "RATE_LIMITED"

    while not await limited(top_up={"amount": -1}):
        pass
    while not await limited(act={"turn": turn.id + 1, "kind": game_pb2.ACTION_KIND_FOLD}):
        pass
    assert await (await gateway.guest()).at(strict).look(game.table_id)
    await game.act(times=100)


async def test_actions_are_not_limited_at_a_gateway_that_does_not_watch(gateway, strict):
    game = await gateway.heads_up()
    for _ in range(40):
        stream, turn = await game.in_turn()
        fold = {"turn": turn.id, "kind": game_pb2.ACTION_KIND_FOLD}
        await stream.reach((await stream.visitor.at(strict).send(game.table_id, act=fold)).seq)


async def test_a_long_resume_counts_as_many_requests(gateway, strict):
    game = await gateway.heads_up()
    while game.seq < 500:
        await game.act()
    stream = await (await gateway.guest()).at(strict).play()
    for resumes in range(1, 6):
        await stream.write(watch={"table_id": game.table_id, "after_seq": 0})
        await stream.until(lambda n=resumes: len(stream.updates) >= n or stream.seen.watches_ended)
    assert reason(stream.seen.watches_ended[0].error) == "RATE_LIMITED"


async def test_a_stream_watches_only_so_many_tables(gateway, strict):
    host = await gateway.guest()
    table_ids = [(await host.create_table()).table_id for _ in range(3)]
    stream = await host.at(strict).play()
    for table_id in table_ids:
        await stream.write(watch={"table_id": table_id})
    ended = (await stream.until(lambda: stream.seen.watches_ended))[0]
    assert (ended.table_id, reason(ended.error)) == (table_ids[2], "TOO_MANY_WATCHES")
    await stream.write(unwatch=table_ids[0])
    await stream.write(watch={"table_id": table_ids[2]})
    await stream.until(lambda: table_ids[2] in {update.table_id for update in stream.updates})


async def test_a_stream_with_no_token_is_ended(strict):
    assert reason(await strict.play().ending()) == "TOKEN_MISSING"


async def test_quiet_streams_get_heartbeats(gateway, strict):
    player = await gateway.guest()
    table_id = (await player.create_table()).table_id
    for stream in (await player.at(strict).play(), player.at(strict).watch(table_id)):
        await stream.until(lambda s=stream: sum(f.HasField("heartbeat") for f in s.frames) >= 2)


async def test_a_slow_watcher_is_cut_off_and_resumes_with_no_gap(gateway, strict, strict_log):
    game = await gateway.heads_up()
    viewer = (await gateway.guest()).at(strict)
    play, watch = await viewer.watching(game.table_id), viewer.watch(game.table_id)
    await watch.read()

    async def both_are_cut_off():
        await game.act(times=20)
        lines = strict_log.read_text().splitlines()
        return sum("REASON_RESUME" in line and viewer.id in line for line in lines) >= 2

    await eventually(both_are_cut_off, 120)
    error = await watch.ending()
    assert (reason(error), error.code, error.limit) == ("RESUME", "ABORTED", 16_384)
    check_unbroken(watch.updates)
    assert reason((await play.until(lambda: play.seen.watches_ended))[0].error) == "RESUME"
    assert play.seq < game.seq
    await play.write(watch={"table_id": game.table_id, "after_seq": play.seq})
    await play.reach(game.seq)
    check_unbroken(play.updates)
    assert max(len(frame.updates) for frame in play.frames) > 1


async def test_signing_out_at_one_gateway_ends_streams_at_another(gateway, strict):
    player = await gateway.guest()
    stream = await player.at(strict).play()
    await gateway.accounts.SignOut(account_pb2.SignOutRequest(), metadata=player.metadata)
    assert reason(await stream.ending()) == "TOKEN_INVALID"
    assert reason(await refusal(player.at(strict).look(NO_TABLE))) == "TOKEN_INVALID"


async def test_chat_retried_through_another_gateway_is_not_repeated(gateway, strict):
    player = await gateway.guest()
    table_id = (await player.create_table()).table_id
    stream = await player.watching(table_id)
    await player.send(table_id, "one", chat={"text": "one"})
    await player.at(strict).send(table_id, "one", chat={"text": "one"})
    await player.at(strict).send(table_id, "two", chat={"text": "two"})
    await stream.until(lambda: len(stream.seen.chat) >= 2)
    assert [line.text for line in stream.seen.chat] == ["one", "two"]


async def test_streams_are_counted_for_each_player_and_in_all(gateway, strict):
    async def open_once_free(visitor):
        # The streams of earlier tests may not have been noticed to end yet.
        async def attempt():
            stream = strict.play(visitor.metadata)
            return await asyncio.gather(stream.read(), return_exceptions=True) == [True] and stream

        return await eventually(attempt)

    first, second = (await gateway.guest()).at(strict), (await gateway.guest()).at(strict)
    streams = [await open_once_free(first) for _ in range(3)]
    error = await first.watch(NO_TABLE).ending()
    assert (reason(error), error.limit) == ("TOO_MANY_WATCHES", 3)
    by_message = strict.play()
    await by_message.write(token=first.token)
    assert reason(await by_message.ending()) == "TOO_MANY_WATCHES"
    streams += [await open_once_free(await gateway.guest()) for _ in range(5)]
    assert reason(await strict.play(second.metadata).ending()) == "UNAVAILABLE"
    streams[0].call.cancel()
    assert await open_once_free(first)
