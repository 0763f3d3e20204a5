"""OpenID Connect, against a real provider."""

import asyncio
import time

import jwt
import pytest

from riverlog.client import Client
from tests.harness.office import (
    STRONG_PASSWORD,
    Caller,
    holding,
    new_staff,
    operator_of,
    refused,
)
from tests.harness.provider import Provider
from tests.harness.waiting import eventually

FAILED = "OUTSIDE_SIGN_IN_FAILED"


@pytest.fixture(scope="module")
def provider():
    with Provider(secret="the-clients-secret") as started:
        started.start()
        yield started


@pytest.fixture(scope="module")
def stack(start_stack, provider):
    return start_stack(ways_in="Guest, outside", **provider.settings)


async def sign_in(stack, id_token, **more):
    return holding(stack, await Caller(stack).SignInOutside(id_token=id_token, **more))


async def test_only_the_chosen_ways_are_open_but_staff_keep_their_passwords(stack, provider):
    ways = await Caller(stack).GetWaysIn()
    assert (ways.guest, ways.password, ways.outside) == (True, False, True)
    assert ways.authorization_endpoint == f"{provider.issuer}/auth"
    with refused("WAY_IN_CLOSED", "password"):
        await Caller(stack).Register(name="Lan", password=STRONG_PASSWORD)
    assert (await (await new_staff(stack, "support")).FindPlayers(text="operator")).players


def test_only_the_lobby_is_given_the_clients_secret(stack):
    names = ("table", "wallet", "lobby", "audit", "gateway")
    assert [n for n in names if "RIVERLOG_OIDC_CLIENT_SECRET" in stack.settings(n)] == ["lobby"]


async def test_an_identity_has_one_account_even_if_its_first_sign_ins_race(stack, provider):
    token = provider.id_token("Minh")
    racers = await asyncio.gather(*(sign_in(stack, token) for _ in range(5)))
    async with Client(stack.grpc_address) as client:
        account = await client.sign_in_outside(provider.id_token("Minh"))
        assert {each.id for each in racers} == {client.player_id}
        assert (account.profile.name, account.outside) == ("Minh", True)
        assert (await client.balance()).available == 1_000_000
    found = await operator_of(stack).FindAccount(outside_subject="Minh")
    assert found.profile.player_id == racers[0].id
    assert token not in stack.log("lobby") + stack.log("gateway")


@pytest.mark.parametrize("login", ["operator", "thu@example.com"])
async def test_a_providers_name_neither_takes_an_account_nor_shows_an_address(
    stack, provider, login
):
    player = await sign_in(stack, provider.id_token(login))
    assert player.name.startswith("Player ")
    with refused("FORBIDDEN"):
        await player.ListStaff()


async def test_a_guest_keeps_the_wallet(stack, provider):
    guest = holding(stack, await Caller(stack).CreateGuest(name="Hoa"))
    account = (await guest.SignInOutside(id_token=provider.id_token("hoa-1"))).session.account
    assert (account.profile.player_id, account.profile.guest) == (guest.id, False)


async def test_a_code_works_once_and_only_with_its_verifier_and_nonce(stack, provider):
    nobody, code = Caller(stack), provider.code("Quang")
    assert holding(stack, await nobody.SignInOutside(code=code, nonce="n")).name == "Quang"
    for wrong in (code, provider.code("Quang") | {"code_verifier": "v" * 43}):
        with refused(FAILED, "invalid_grant"):
            await nobody.SignInOutside(code=wrong)
    with refused(FAILED, "nonce"):
        await nobody.SignInOutside(code=provider.code("Quang"), nonce="other")


async def test_a_bad_token_is_refused_with_its_cause(stack, provider):
    good, other = provider.id_token("Tuan"), provider.id_token("Tam")
    claims = jwt.decode(good, options={"verify_signature": False})
    for token, cause in {
        provider.id_token("Tuan", "another"): "another client id",
        provider.changed(good, exp=int(time.time()) - 60): "has expired",
        provider.changed(good, iss="https://elsewhere.invalid"): "another issuer",
        provider.changed(good, sub=""): "subject",
        f"{other.rpartition('.')[0]}.{good.rpartition('.')[2]}": "not signed by any",
        jwt.encode(claims, "k" * 32, "HS256"): "public-key algorithm",
        jwt.encode(claims, None, "none"): "public-key algorithm",
        "no token": "well-formed",
    }.items():
        with refused(FAILED, cause):
            await sign_in(stack, token)


async def test_a_break_outlasts_deleting_the_account(stack, provider):
    first = await sign_in(stack, provider.id_token("Khoa"))
    until_ms = (await first.TakeBreak(hours=48)).until_ms
    await first.DeleteAccount()
    second = await sign_in(stack, provider.id_token("Khoa"))
    assert second.id != first.id
    assert (await second.GetCare()).care.break_until_ms == until_ms
    with refused("ON_A_BREAK"):
        await second.QuickSeat(command_id="c", room_id="binh-dan", buy_in=20_000)


async def test_a_new_key_is_taken_at_once_and_the_old_one_is_not(stack, provider):
    old = provider.id_token("Vy")
    player = await sign_in(stack, old)
    provider.new_key()
    provider.start()
    assert (await sign_in(stack, provider.id_token("Vy"))).id == player.id
    with refused(FAILED, "not signed by any"):
        await sign_in(stack, old)


async def test_while_the_provider_is_down_known_keys_and_sessions_go_on(stack, provider):
    token, code = provider.id_token("Yen"), provider.code("Yen")
    await sign_in(stack, token)
    provider.stop()
    player = await sign_in(stack, token)
    with refused("UNAVAILABLE", "sign-in provider", retryable=True):
        await Caller(stack).SignInOutside(code=code)

    stack.kill("lobby")
    stack.wait_ready()
    with refused("UNAVAILABLE", "sign-in provider"):
        await sign_in(stack, token)
    assert holding(stack, await Caller(stack).Refresh(refresh_token=player.refresh_token)).id
    provider.start()
    await eventually(lambda: _endpoint(stack))
    assert (await sign_in(stack, token)).id == player.id


async def _endpoint(stack):
    return (await Caller(stack).GetWaysIn()).authorization_endpoint
