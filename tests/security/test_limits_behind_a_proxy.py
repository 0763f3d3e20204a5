import asyncio
import itertools
import json
import socket
from contextlib import closing, suppress
from http.client import HTTPConnection
from ipaddress import ip_network
from typing import NamedTuple

import grpc
import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from riverlog.v1 import account_pb2
from riverlog_gateway.auth.proxies import MAX_HOPS, Proxies
from riverlog_gateway.settings import GatewaySettings
from riverlog_lobby.accounts.passwords.password_attempts import FOR_STRANGERS, PER_SOURCE
from riverlog_runtime.process.settings import SettingsError, load_settings
from tests.gateway.visitors import Gateway, bearer, error_of, new_id, reason

pytestmark = pytest.mark.long

PROXY = "127.0.0.2"
SIGN_INS = 15
PASSWORD = "the right password"
_numbers = itertools.count(1)


class Ports(NamedTuple):
    grpc: str
    http: str


def new_address():
    """Only ever written in a header."""
    return f"2001:db8:{next(_numbers):x}::1"


@pytest.fixture(scope="module")
def stack(start_stack):
    limits = {"sign_ins_per_minute": SIGN_INS, "requests_per_second": 1}
    return start_stack(trusted_proxies=f"{PROXY}, 10.0.0.0/8", **limits)


@pytest.fixture(scope="module")
def direct(stack):
    return Ports(stack.grpc_address, stack.http_url.removeprefix("http://"))


@pytest.fixture(scope="module")
async def proxied(direct):
    """The same ports, reached from the trusted address. A test writes the proxy's header."""
    try:
        socket.create_server((PROXY, 0)).close()
    except OSError:
        pytest.skip(f"this system's loopback has no {PROXY}")

    async def copy(reader, writer):
        with suppress(OSError), closing(writer):
            while data := await reader.read(65_536):
                writer.write(data)

    async def relay_to(address):
        async def relay(reader, writer):
            back, on = await asyncio.open_connection(*address.split(":"), local_addr=(PROXY, 0))
            await asyncio.gather(copy(reader, on), copy(back, writer))

        return await asyncio.start_server(relay, "127.0.0.1", 0)

    servers = [await relay_to(address) for address in direct]
    yield Ports(*(f"127.0.0.1:{server.sockets[0].getsockname()[1]}" for server in servers))
    for server in servers:
        server.close()


async def account_call(ports, method, lines, metadata=(), **fields):
    """The response, or the `Error`."""
    request = getattr(account_pb2, f"{method}Request")(**fields)
    metadata = [*metadata, *(("x-forwarded-for", line) for line in lines)]
    async with Gateway(ports.grpc) as gateway:
        try:
            return await getattr(gateway.accounts, method)(request, metadata=metadata)
        except grpc.aio.AioRpcError as failure:
            return error_of(failure)


def outcome(answer):
    return reason(answer) if hasattr(answer, "reason") else "ok"


async def limited_over_grpc(ports, lines):
    return outcome(await account_call(ports, "CreateGuest", lines)) == "RATE_LIMITED"


async def limited_over_http(ports, lines):
    def post():
        with closing(HTTPConnection(ports.http, timeout=60)) as connection:
            connection.putrequest("POST", "/riverlog.v1.AccountService/CreateGuest")
            connection.putheader("content-type", "application/proto")
            connection.putheader("content-length", "0")
            for line in lines:
                connection.putheader("X-Forwarded-For", line)
            connection.endheaders()
            return {200: False, 429: True}[connection.getresponse().status]

    return await asyncio.to_thread(post)


async def limited_over_a_websocket(ports, lines):
    options = {"subprotocols": ["riverlog.json"], "proxy": None}
    headers = [("X-Forwarded-For", line) for line in lines]
    async with connect(f"ws://{ports.http}/play", additional_headers=headers, **options) as play:
        with suppress(ConnectionClosed):
            await play.send('{"token": "none"}')
        [error] = json.loads(await play.recv())["errors"]
        return {"REASON_TOKEN_INVALID": False, "REASON_RATE_LIMITED": True}[error["reason"]]


@pytest.mark.parametrize(
    "limited", [limited_over_grpc, limited_over_http, limited_over_a_websocket]
)
async def test_each_client_of_a_proxy_has_its_own_limit_and_cannot_forge_another(
    direct, proxied, limited
):
    async def is_stopped(ports, lines, tries):
        for _ in range(tries):
            if await limited(ports, lines()):
                return True
        return False

    client = new_address()
    # A line that the client wrote, and then one from two proxies.
    assert await is_stopped(proxied, lambda: [new_address(), f"{client}, 10.1.1.1"], 200)
    assert not await is_stopped(proxied, lambda: [client, f"{new_address()}, 10.1.1.1"], 30)
    assert await is_stopped(direct, lambda: [new_address()], 200)


@pytest.mark.parametrize(
    ("peer", "header", "client"),
    [
        ("192.0.2.1", "192.0.2.9", "192.0.2.1"),
        ("10.0.0.1", "192.0.2.8, 192.0.2.9", "192.0.2.9"),
        ("10.0.0.1:443", "192.0.2.9:5000,10.0.0.2", "192.0.2.9"),
        ("[::ffff:10.0.0.1]:443", "[2001:db8::1]:5000", "2001:db8::1"),
        ("fd00::1", "é, 2001:db8::1", "2001:db8::1"),
        ("10.0.0.1", "192.0.2.9, unknown, 10.0.0.2", "10.0.0.2"),
        ("10.0.0.1", "", "10.0.0.1"),
        ("10.0.0.1", "192.0.2.9" + ",10.0.0.2" * MAX_HOPS, "10.0.0.2"),
    ],
)
def test_the_client_is_the_nearest_hop_that_is_not_trusted(peer, header, client):
    assert Proxies(map(ip_network, ("10.0.0.0/8", "fd00::/8"))).client(peer, header) == client


@pytest.mark.parametrize("setting", ["0.0.0.0/0", "10.0.0.0/8,ingress"])
def test_a_wrong_list_of_proxies_is_named(setting, monkeypatch):
    monkeypatch.setenv("RIVERLOG_TRUSTED_PROXIES", setting)
    with pytest.raises(SettingsError, match="RIVERLOG_TRUSTED_PROXIES: "):
        load_settings(GatewaySettings)


async def sign_in(ports, address, name, password="a wrong guess"):
    return await account_call(ports, "SignIn", [address], name=name, password=password)


async def register(ports, address):
    name = f"Owner {new_id()}"
    answer = await account_call(ports, "Register", [address], name=name, password=PASSWORD)
    return name, answer.session


@pytest.mark.parametrize("exists", [True, False])
async def test_one_address_gets_few_guesses_and_locks_nobody_else_out(stack, proxied, exists):
    name = (await register(proxied, new_address()))[0] if exists else "Nobody At All"
    guesser = new_address()
    spellings = itertools.islice(itertools.cycle([name, name.upper()]), PER_SOURCE.burst + 2)
    answers = await asyncio.gather(*(sign_in(proxied, guesser, each) for each in spellings))
    assert sorted(map(outcome, answers)) == ["RATE_LIMITED"] * 2 + ["WRONG_CREDENTIALS"] * 10
    refusal = await sign_in(proxied, guesser, name, PASSWORD)
    assert (outcome(refusal), "wrong passwords" in refusal.message) == ("RATE_LIMITED", True)
    assert 0 < refusal.limit <= 60_000

    expected = "ok" if exists else "WRONG_CREDENTIALS"
    assert outcome(await sign_in(proxied, new_address(), name, PASSWORD)) == expected
    wait = "UPDATE riverlog_lobby.guesses SET full_at = full_at - %s * interval '1 ms'"
    stack.sql(wait, [refusal.limit])
    assert outcome(await sign_in(proxied, guesser, name, PASSWORD)) == expected


async def test_many_addresses_share_a_limit_that_spares_the_owners_own(proxied):
    home, work = new_address(), new_address()
    name, _ = await register(proxied, home)
    assert outcome(await sign_in(proxied, work, name, PASSWORD)) == "ok"
    guesses = 0
    while outcome(refusal := await sign_in(proxied, new_address(), name)) == "WRONG_CREDENTIALS":
        guesses += 1
        assert guesses < 2 * FOR_STRANGERS.burst
    assert guesses >= FOR_STRANGERS.burst
    assert (outcome(refusal), refusal.limit <= 20_000) == ("RATE_LIMITED", True)
    for address in (home, *[work] * (PER_SOURCE.burst + 1)):
        assert outcome(await sign_in(proxied, address, name, PASSWORD)) == "ok"


async def test_a_session_gets_few_guesses_at_its_own_password(proxied):
    _, session = await register(proxied, new_address())
    token = bearer(session.access_token)
    answers = [
        outcome(await account_call(proxied, "DeleteAccount", [new_address()], token, password="no"))
        for _ in range(PER_SOURCE.burst + 1)
    ]
    assert answers == ["WRONG_CREDENTIALS"] * PER_SOURCE.burst + ["RATE_LIMITED"]
