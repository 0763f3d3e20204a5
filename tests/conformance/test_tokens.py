"""Tokens and roles are checked alike on every transport."""

from riverlog.v1.account_pb2 import ROLE_PLAYER
from riverlog.v1.table_pb2 import PlayRequest
from riverlog_runtime.rpc.access_rules import RULES, Token
from tests.conformance.players import refusal, why
from tests.conformance.transports import method_named, request_for
from tests.gateway.visitors import NO_TABLE, reason, resigned

METHODS = {name.removeprefix("riverlog.v1."): rule for name, rule in RULES.items()}


async def first_answer(transport, name, token):
    if method_named(name).server_streaming:
        return await anext(transport.stream(name, request_for(name), token))
    return await transport.call(name, request_for(name), token)


async def test_every_method_is_served_behind_its_rule(calls):
    token = (await calls.guest()).token
    for name, rule in METHODS.items():
        if rule.token is Token.NEEDED:
            assert await why(first_answer(calls.transport, name, "")) == "TOKEN_MISSING", name
        if ROLE_PLAYER not in rule.roles:
            assert await why(first_answer(calls.transport, name, token)) == "FORBIDDEN", name


async def test_a_bad_token_is_refused(stack, way):
    token = (await way.guest()).token
    for bad, expected in {
        "": "TOKEN_MISSING",
        token[:-8]: "TOKEN_INVALID",
        resigned(stack, token, -5): "TOKEN_EXPIRED",
    }.items():
        error = await refusal(way.holding(bad).watch(NO_TABLE))
        assert (reason(error), error.code) == (expected, "UNAUTHENTICATED")
    assert token[:-8] not in stack.log("gateway")


async def test_signing_out_ends_a_watch(way):
    player = await way.guest()
    await player.watch((await player.open_table()).table_id)
    await player.call("AccountService.SignOut")
    assert reason(await player.end()) == "TOKEN_INVALID"
    assert await why(way.holding(player.token).watch(player.table_id)) == "TOKEN_INVALID"


async def test_a_watch_ends_when_its_token_does(stack, way):
    host = await way.guest()
    table_id = (await host.open_table()).table_id
    watcher = way.holding(resigned(stack, host.token, 2))

    async def watch_to_the_end():
        await watcher.watch(table_id)
        await watcher.until(lambda: False)

    assert await why(watch_to_the_end()) == "TOKEN_EXPIRED"


async def test_play_takes_a_newer_token_but_not_another_players(stack, streams):
    player, other = await streams.guest(), await streams.guest()
    assert await why(player.send_bytes(PlayRequest(token=other.token))) == "FORBIDDEN"
    expires_ms = player.seen.authenticated.expires_ms
    await player.write(PlayRequest(token=resigned(stack, player.token, 3_600)))
    await player.until(lambda: player.seen.authenticated.expires_ms > expires_ms)
    assert player.seen.authenticated.player_id == player.id


async def test_the_first_message_on_play_must_be_the_token(streams):
    player = streams.holding("")
    player.stream = await streams.transport.play()
    await player.stream.write(PlayRequest(watch={"table_id": NO_TABLE}))
    assert reason(await player.end()) == "TOKEN_MISSING"
