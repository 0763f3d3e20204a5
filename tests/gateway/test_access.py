"""Tokens, roles, sizes and malformed bytes, on every public method."""

import base64
import json

import jwt
import pytest

from riverlog.clock import SystemClock
from riverlog.v1 import account_pb2, cashier_pb2, lobby_pb2, wallet_pb2
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.tokens import Claims, TokenSigner
from riverlog_runtime.rpc.access_rules import RULES, role_name
from tests.conformance.transports import method_named
from tests.gateway.visitors import bearer, key_ring, new_id, reason, refusal, resigned

OPEN = {"CreateGuest", "SignIn", "Refresh", "GetWaysIn", "ResetPassword", "GetMaintenance"}
METHODS = [method_named(name.removeprefix("riverlog.v1.")) for name in RULES]


def call(gateway, method, data=b"", metadata=()):
    path = f"/{method.containing_service.full_name}/{method.name}"
    if method.client_streaming:
        # Nothing is written, so that no write races the refusal.
        return gateway.channel.stream_stream(path)(metadata=metadata).read()
    if method.server_streaming:
        return gateway.channel.unary_stream(path)(data, metadata=metadata).read()
    return gateway.channel.unary_unary(path)(data, metadata=metadata)


def unsigned(token):
    header = {**jwt.get_unverified_header(token), "alg": "none"}
    encoded = base64.urlsafe_b64encode(json.dumps(header).encode()).rstrip(b"=").decode()
    return f"{encoded}.{token.split('.')[1]}."


async def test_every_other_method_needs_a_token(gateway):
    for method in METHODS:
        if method.name not in OPEN | {"Register", "SignInOutside", "Play"}:
            error = await refusal(call(gateway, method))
            assert (reason(error), error.code) == ("TOKEN_MISSING", "UNAUTHENTICATED"), method.name


async def test_bad_tokens_are_refused_everywhere(stack, gateway):
    player, other = await gateway.guest(), await gateway.guest()
    ring = key_ring(stack, "gateway", "TOKEN_PUBLIC_KEYS")
    claims = Claims(player.id, account_pb2.ROLE_OPERATOR, "s", SystemClock().now_ms() + 60_000)
    body = jwt.decode(player.token, options={"verify_signature": False})
    head, _, signature = player.token.split(".")
    tokens = {
        resigned(stack, player.token, -5): "TOKEN_EXPIRED",
        TokenSigner(KeyRing({ring.current_id: b"k" * 32})).sign(claims): "TOKEN_INVALID",
        TokenSigner(KeyRing.generate()).sign(claims): "TOKEN_INVALID",
        unsigned(player.token): "TOKEN_INVALID",
        jwt.encode(body, b"s" * 32, "HS256", {"kid": ring.current_id}): "TOKEN_INVALID",
        f"{head}.{other.token.split('.')[1]}.{signature}": "TOKEN_INVALID",
        player.session.refresh_token: "TOKEN_INVALID",
        "...": "TOKEN_INVALID",
    }
    for method in METHODS:
        for token, expected in tokens.items() if method.name not in OPEN else ():
            error = await refusal(call(gateway, method, metadata=bearer(token)))
            assert reason(error) == expected, (method.name, token)
    assert not any(token in stack.log("gateway") for token in tokens if len(token) > 3)


async def test_an_expired_token_is_not_in_the_way_of_refreshing(stack, gateway):
    player = await gateway.guest()
    request = account_pb2.RefreshRequest(refresh_token=player.session.refresh_token)
    expired = bearer(resigned(stack, player.token, -5))
    renewed = await gateway.accounts.Refresh(request, metadata=expired)
    assert renewed.session.account.profile.player_id == player.id


async def test_a_guest_who_registers_keeps_the_id_and_is_shown_by_the_new_name(gateway):
    player = await gateway.guest()
    table_id = (await player.create_table()).table_id
    assert (await player.look(table_id)).table.seats[0].name == player.name
    request = account_pb2.RegisterRequest(name=f"Ngọc {player.id}", password="a long password")
    session = (await gateway.accounts.Register(request, metadata=player.metadata)).session
    assert session.account.profile.player_id == player.id
    assert (await (await gateway.guest()).look(table_id)).table.seats[0].name == request.name


async def test_a_player_cannot_reach_the_cashier_by_claiming_a_role(stack, gateway):
    player = await gateway.guest()
    deposit = cashier_pb2.DepositRequest(reference=player.id, player_id=player.id, amount=7)
    withdraw = cashier_pb2.WithdrawRequest(reference=new_id(), player_id=player.id, amount=7)
    claimed = [*player.metadata, ("riverlog-role", "ROLE_OPERATOR")]
    assert reason(await refusal(gateway.cashier.Deposit(deposit, metadata=claimed))) == "FORBIDDEN"
    assert (
        reason(await refusal(gateway.cashier.Withdraw(withdraw, metadata=claimed))) == "FORBIDDEN"
    )
    assert f'"REASON_FORBIDDEN", "method": "Deposit", "player": "{player.id}"' in stack.log(
        "gateway"
    )
    made = await gateway.cashier.Deposit(deposit, metadata=bearer(stack.operator_token()))
    own = await gateway.wallet.GetBalance(wallet_pb2.GetBalanceRequest(), metadata=player.metadata)
    assert made.balance.available == own.balance.available == 1_000_007


async def test_the_caller_comes_from_the_token_alone(gateway):
    player, other = await gateway.guest(), await gateway.guest()
    metadata = [("riverlog-player", other.id), *player.metadata]
    answer = await gateway.accounts.GetAccount(account_pb2.GetAccountRequest(), metadata=metadata)
    assert answer.account.profile.player_id == player.id


@pytest.mark.parametrize(
    ("data", "expected", "limit"),
    [
        (b"\xff\xff\xff", "MALFORMED_MESSAGE", 0),
        (b"\x00" * 16_385, "MESSAGE_TOO_LARGE", 16_384),
        (b"\x00" * 1_000_000, "MESSAGE_TOO_LARGE", 16_384),
    ],
    ids=["malformed", "one byte over", "a megabyte"],
)
async def test_bad_bytes_are_refused_by_every_method(stack, gateway, data, expected, limit):
    callers = {role: bearer(stack.staff_token(role)) for role in ("operator", "auditor")}
    callers["player"] = (await gateway.guest()).metadata
    for method in METHODS:
        if not method.client_streaming:
            metadata = callers[role_name(RULES[method.full_name].roles[-1])]
            error = await refusal(call(gateway, method, data, metadata))
            assert (reason(error), error.limit) == (expected, limit), method.name


async def test_a_refusal_from_behind_the_gateway_arrives_whole(gateway):
    error = await refusal((await gateway.guest()).create_table(stake=2))
    assert (reason(error), error.limit, error.field) == ("STAKE_OUTSIDE_ROOM", 500, "stake")


async def test_signing_out_ends_calls_and_every_kind_of_stream(gateway):
    player = await gateway.guest()
    table_id = (await player.create_table()).table_id
    play, watch = await player.play(), player.watch(table_id)
    listing = gateway.lobby.WatchTables(lobby_pb2.WatchTablesRequest(), metadata=player.metadata)
    await watch.read()
    await listing.read()
    await gateway.accounts.SignOut(account_pb2.SignOutRequest(), metadata=player.metadata)

    assert reason(await refusal(player.look(table_id))) == "TOKEN_INVALID"
    assert reason(await play.ending()) == reason(await watch.ending()) == "TOKEN_INVALID"
    assert reason(await refusal(read_to_end(listing))) == "TOKEN_INVALID"


async def read_to_end(stream):
    while await stream.read():
        pass


async def test_a_stream_ends_with_its_token_unless_it_is_renewed(stack, gateway):
    player, other = await gateway.guest(), await gateway.guest()
    brief = resigned(stack, player.token, 3)
    renewed, lapsing = gateway.play(bearer(brief)), gateway.play(bearer(brief))
    listing = gateway.lobby.WatchTables(lobby_pb2.WatchTablesRequest(), metadata=bearer(brief))
    await renewed.write(token=player.token)
    await lapsing.write(token=other.token)
    await lapsing.write(token="nonsense")

    assert reason(await lapsing.ending()) == "TOKEN_EXPIRED"
    assert [reason(error) for error in lapsing.seen.errors] == ["FORBIDDEN", "TOKEN_INVALID"]
    assert lapsing.seen.authenticated.player_id == player.id
    assert reason(await refusal(read_to_end(listing))) == "TOKEN_EXPIRED"
    assert reason(await gateway.play(bearer(brief)).ending()) == "TOKEN_EXPIRED"
    await renewed.echo()
    assert renewed.seen.authenticated.expires_ms == player.session.access_expires_ms


async def test_play_takes_its_token_as_the_first_message(gateway):
    player = await gateway.guest()
    stream = gateway.play()
    await stream.write(token=player.token)
    await stream.until(lambda: stream.balances() and stream.places())
    assert stream.frames[0].authenticated.player_id == player.id

    for first, expected in [
        ({"token": "x"}, "TOKEN_INVALID"),
        ({"heartbeat": {}}, "TOKEN_MISSING"),
    ]:
        stream = gateway.play()
        await stream.write(**first)
        assert reason(await stream.ending()) == expected
        assert not stream.frames
