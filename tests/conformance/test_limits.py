"""Sizes, rates and counts are the same on every transport."""

import json

from riverlog.errors import Refusal
from tests.conformance.players import refusal, why
from tests.gateway.visitors import NO_TABLE, reason
from tests.harness.waiting import eventually

MAX_BYTES = 16 * 1024


def chat_of_size(player, size):
    def encoded(letters):
        request = player.carrying(id="long", table_id=NO_TABLE, chat={"text": "x" * letters})
        return player.transport.encode(request)

    return next(data for n in range(size, 0, -1) if len(data := encoded(n)) == size)


async def until_refused(attempt, at_most):
    for done in range(at_most):
        try:
            await attempt()
        except Refusal as refused:
            return done, refused.error
    raise AssertionError(f"{at_most} attempts were all accepted")


async def test_a_message_is_at_most_16_kib(way):
    player = await way.guest()
    error = await refusal(player.send_bytes(chat_of_size(player, MAX_BYTES)))
    assert (reason(error), error.limit) == ("INVALID_FIELD", 200)
    for size in (MAX_BYTES + 1, 500_000):
        error = await refusal(player.send_bytes(chat_of_size(player, size)))
        assert (reason(error), error.limit) == ("MESSAGE_TOO_LARGE", MAX_BYTES)
    assert await why(player.send(table_id=NO_TABLE, sit_in={})) == "TABLE_NOT_FOUND"


async def test_a_malformed_or_empty_message_is_refused_and_the_next_is_served(way):
    player = await way.guest()
    assert await why(player.send_bytes(b"{not a message")) == "MALFORMED_MESSAGE"
    assert await why(player.send(table_id=NO_TABLE)) == "INVALID_FIELD"
    assert await why(player.send(table_id=NO_TABLE, sit_in={})) == "TABLE_NOT_FOUND"


async def test_a_refusal_is_logged_once(stack, way):
    player = await way.guest()
    await refusal(player.send(table_id=NO_TABLE, sit_in={}))
    await refusal(player.watch(NO_TABLE))
    await refusal(player.call("TableService.GetTable", table_id=NO_TABLE))
    await refusal(player.call("CashierService.Deposit"))
    await refusal(player.open_table(stake=2))
    lines = [json.loads(line) for line in stack.log("gateway").splitlines() if player.id in line]
    assert [line["reason"].removeprefix("REASON_") for line in lines if "reason" in line] == [
        *["TABLE_NOT_FOUND"] * 3,
        "FORBIDDEN",
        "STAKE_OUTSIDE_ROOM",
    ]


async def test_chat_has_its_own_rate(way):
    player = await way.guest()
    await player.open_table()
    said, error = await until_refused(lambda: player.send(chat={"text": "hi"}), 20)
    assert (reason(error), error.retryable) == ("RATE_LIMITED", True)
    assert said >= 5 and 0 < error.limit <= 3_000


async def test_requests_are_counted_for_each_player(way, slow):
    host, other = await way.guest(), await way.guest()
    table_id = (await host.open_table()).table_id
    player, seed = slow.holding(host.token), {"commitment": bytes(32), "value": bytes(16)}
    sent, error = await until_refused(lambda: player.send(table_id=table_id, seed=seed), 100)
    assert (reason(error), error.code) == ("RATE_LIMITED", "RESOURCE_EXHAUSTED")
    assert sent >= 10 and 0 < error.limit <= 500
    assert await slow.holding(other.token).watch(table_id)


async def test_sign_ins_are_counted_for_the_address(calls, slow):
    _, error = await until_refused(slow.guest, 2)
    assert reason(error) == "RATE_LIMITED" and 0 < error.limit <= 60_000


async def test_a_player_has_only_so_many_streams_and_hanging_up_frees_one(way, strict):
    host = await way.guest()
    table_id = (await host.open_table()).table_id
    devices = [strict.holding(host.token) for _ in range(3)]
    for device in devices[:2]:
        await device.watch(table_id)
    error = await refusal(devices[2].watch(table_id))
    assert (reason(error), error.limit) == ("TOO_MANY_WATCHES", 2)
    await devices[0].hang_up()

    async def is_free():
        try:
            return await strict.holding(host.token).watch(table_id)
        except Refusal:
            return False

    assert await eventually(is_free)


async def test_a_quiet_watch_gets_heartbeats(way, strict):
    host = await way.guest()
    watcher = strict.holding(host.token)
    update = await watcher.watch((await host.open_table()).table_id)
    assert await watcher.until(lambda: watcher.seen.heartbeat.time_ms > update.time_ms)


async def test_play_watches_only_so_many_tables(streams, strict):
    host = await streams.guest()
    watcher = strict.holding(host.token)
    await watcher.watch((await host.open_table()).table_id)
    error = await refusal(watcher.watch(NO_TABLE))
    assert (reason(error), error.limit) == ("TOO_MANY_WATCHES", 1)


async def test_play_waits_only_so_long_for_a_token(streams, strict):
    silent = strict.holding("")
    silent.stream = await strict.transport.play()
    assert reason(await silent.end()) == "TOKEN_MISSING"
