"""What only the HTTP port has: origins, pages, JSON, and requests that never become calls."""

import asyncio
import gzip
import http.client
import json
import socket
import ssl
from contextlib import closing, suppress
from http.cookies import SimpleCookie
from pathlib import Path

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

import riverlog_gateway
from riverlog.v1 import account_pb2
from riverlog.v1.table_pb2 import PlayRequest, PlayResponse
from tests.conformance.players import Streamer
from tests.conformance.transports import WebSocket
from tests.gateway.visitors import Gateway, another_gateway, check_unbroken, free_address, reason
from tests.harness.certificates import write_certificate
from tests.harness.stack import riverlog
from tests.harness.waiting import eventually, wait_until

FRIEND, STRANGER = "https://club.example", "https://club.example.org"
CREATE = "/riverlog.v1.AccountService/CreateGuest"
SEND = "/riverlog.v1.TableService/SendCommand"
WATCH = "/riverlog.v1.TableService/Watch"
JSON = {"content-type": "application/json"}
STATIC = Path(riverlog_gateway.__file__).parent / "static"


class Port:
    def __init__(self, address, log=None):
        self.address, self.log = address, log

    def ask(self, method, path, body=None, headers=None):
        with closing(http.client.HTTPConnection(self.address, timeout=30)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            response.body = response.read()
            return response

    def post(self, path, body=b"{}", **headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return self.ask("POST", path, body, JSON | named)

    def socket(self, window_bytes=None):
        opened = socket.socket()
        opened.settimeout(30)
        if window_bytes:
            opened.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, window_bytes)
        opened.connect(("127.0.0.1", int(self.address.rpartition(":")[2])))
        return opened

    def play(self, path="/play", **options):
        return connect(f"ws://{self.address}{path}", proxy=None, close_timeout=1, **options)

    def is_up(self):
        try:
            return self.ask("GET", "/healthz").status == 200
        except ConnectionError:
            return False

    def wait_ready(self):
        wait_until(lambda: self.is_up() and self.ask("GET", "/readyz").status == 200)


def head(path, *lines):
    return "\r\n".join([f"POST {path} HTTP/1.1", "host: riverlog", *lines, "", ""]).encode()


def answer_on(opened):
    response = http.client.HTTPResponse(opened)
    response.begin()
    response.body = response.read()
    return response


def error_in(response):
    error = json.loads(response.body)["details"][0]["debug"]
    return response.status, error["reason"].removeprefix("REASON_"), error.get("field", "")


def envelope(data):
    return b"\0" + len(data).to_bytes(4) + data


async def last_words(websocket):
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            frame = await asyncio.wait_for(websocket.recv(), 30)
    return reason(PlayResponse.FromString(frame).errors[0]), closed.value.rcvd.code


@pytest.fixture(scope="module")
def port(stack, tmp_path_factory):
    opened = Port(free_address(), tmp_path_factory.mktemp("gateway") / "log")
    with another_gateway(
        stack,
        opened.log,
        http_address=opened.address,
        allowed_origins="http://localhost:5173, HTTPS://Club.example:443/",
        http_wait_s=1,
        max_backlog_bytes=16_384,
        log_level="debug",
    ):
        opened.wait_ready()
        yield opened


async def test_only_allowed_origins_and_the_pages_own_may_call(port):
    asking = {"access-control-request-method": "POST"}
    asking["access-control-request-headers"] = "authorization"
    preflight = port.ask("OPTIONS", CREATE, headers={"origin": FRIEND, **asking})
    assert preflight.headers["access-control-allow-origin"] == FRIEND
    assert preflight.headers["access-control-allow-headers"] == "authorization"
    refused = port.post(SEND, origin=FRIEND)
    assert (refused.status, refused.headers["access-control-allow-origin"]) == (401, FRIEND)
    for origin in (FRIEND, f"http://{port.address}"):
        assert port.post(CREATE, origin=origin).status == 200
        async with port.play(origin=origin):
            pass
    for origin in (STRANGER, "http://club.example", "http://127.0.0.1:1", "null"):
        preflight = port.ask("OPTIONS", CREATE, headers={"origin": origin, **asking})
        assert "access-control-allow-origin" not in preflight.headers
        assert error_in(port.post(CREATE, origin=origin)) == (403, "FORBIDDEN", "origin")
        with pytest.raises(InvalidStatus, match="403"):
            await port.play(origin=origin)


def test_up_allows_no_other_origin(stack):
    own = Port(stack.http_url.removeprefix("http://"))
    assert own.post(CREATE, origin="http://localhost:5173").status == 403


def guest_key(port, method, body=None, **headers):
    """The answer, and the cookie that it sets, if any."""
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    response = port.ask(method, "/guest-key", body, named)
    assert response.headers["cache-control"] == "no-store"
    assert response.headers["x-content-type-options"] == "nosniff"
    assert not [name for name in response.headers if name.startswith("access-control")]
    return response, next(iter(SimpleCookie(response.headers["set-cookie"]).values()), None)


def sent_back(*cookies):
    return "; ".join(f"{cookie.key}={cookie.value}" for cookie in cookies)


def refresh_token(port):
    return json.loads(port.post(CREATE).body)["session"]["refreshToken"]


def test_a_guests_key_is_kept_renewed_and_cleared(port):
    token = refresh_token(port)
    nothing, cookie = guest_key(port, "GET")
    assert (nothing.status, cookie) == (204, None)
    put, cookie = guest_key(port, "PUT", token, origin=f"http://{port.address}")
    assert put.status == 204
    assert {name: value for name, value in cookie.items() if value} == {
        "httponly": True,
        "samesite": "strict",
        "path": "/guest-key",
        "max-age": str(400 * 86_400),
    }
    got, renewed = guest_key(port, "GET", cookie=sent_back(cookie))
    assert (got.status, got.body.decode(), renewed) == (200, token, cookie)
    assert got.headers.get_content_type() == "text/plain"
    deleted, cleared = guest_key(port, "DELETE", cookie=sent_back(cookie))
    assert (deleted.status, cleared.key, cleared.value) == (204, cookie.key, "")
    assert (cleared["max-age"], cleared["path"]) == ("0", "/guest-key")
    assert token not in port.log.read_text()


def test_each_port_of_a_host_keeps_its_own_guest(port):
    hosts = ("127.0.0.1:8400", "127.0.0.1:9400", "[::1]")
    tokens = {host: refresh_token(port) for host in hosts}
    jar = sent_back(*(guest_key(port, "PUT", tokens[host], host=host)[1] for host in hosts))
    for host in hosts:
        assert guest_key(port, "GET", host=host, cookie=jar)[0].body.decode() == tokens[host]


def test_behind_a_proxy_that_ends_tls_a_guests_key_stays_secure(port):
    token = refresh_token(port)
    _, cookie = guest_key(port, "PUT", token, host="club.example", origin=FRIEND)
    _, renewed = guest_key(port, "GET", host="club.example", cookie=sent_back(cookie))
    assert cookie["secure"] and renewed == cookie
    _, plain = guest_key(port, "PUT", token)
    assert guest_key(port, "GET", cookie=sent_back(plain), x_forwarded_proto="https")[1]["secure"]


def test_not_even_an_allowed_origin_reaches_a_guests_key(port):
    token = refresh_token(port)
    jar = sent_back(guest_key(port, "PUT", token)[1])
    for sender in ({"origin": FRIEND}, {"origin": "null"}, {"sec_fetch_site": "same-site"}):
        for method in ("GET", "PUT", "DELETE", "OPTIONS"):
            response, cookie = guest_key(port, method, token, cookie=jar, **sender)
            assert (error_in(response), cookie) == ((403, "FORBIDDEN", "origin"), None)
    through_a_proxy = {"origin": FRIEND, "sec_fetch_site": "same-origin"}
    assert guest_key(port, "PUT", token, **through_a_proxy)[0].status == 204


def test_only_a_token_is_kept_as_a_guests_key(port):
    token = refresh_token(port)
    for body in ("", token[1:], f"{token}\n", f"{token}; Domain=example", "é" * 43):
        response, cookie = guest_key(port, "PUT", body)
        assert (error_in(response), cookie) == ((400, "INVALID_FIELD", "body"), None)
        assert token[1:] not in response.body.decode()
    assert error_in(guest_key(port, "PUT", "a" * 257)[0])[:2] == (413, "MESSAGE_TOO_LARGE")
    assert error_in(guest_key(port, "POST", token)[0])[::2] == (405, "method")
    name = guest_key(port, "PUT", token)[1].key
    assert guest_key(port, "GET", cookie=f"{name}=http.<script>")[0].status == 204


def test_pages_come_with_their_policy_and_caching(port):
    asset = next((STATIC / "assets").glob("*.js"))
    page, script = port.ask("GET", "/"), port.ask("GET", f"/assets/{asset.name}")
    assert (page.body, script.body) == ((STATIC / "index.html").read_bytes(), asset.read_bytes())
    assert page.headers["cache-control"] == "no-cache"
    assert "immutable" in script.headers["cache-control"]
    assert "javascript" in script.headers["content-type"]
    for response in (page, script):
        policy = response.headers["content-security-policy"]
        assert "default-src 'self';" in policy and "frame-ancestors 'none'" in policy
        assert response.headers["x-content-type-options"] == "nosniff"
    assert port.ask("GET", "/", headers={"if-none-match": page.headers["etag"]}).status == 304


@pytest.mark.parametrize(
    "path",
    ["/assets/none.js", "/assets/", "/../main.py", "/%2e%2e/main.py", "/%00", "/" + "x" * 999],
)
def test_nothing_but_the_clients_files_is_served(port, path):
    response = port.ask("GET", path)
    assert (response.status, response.headers["cache-control"]) == (404, None)


async def test_a_request_that_is_no_call_is_told_why(port):
    for path in ("/riverlog.v1.TableService/Play", "/riverlog.internal.v1.DealerService/Deal"):
        assert error_in(response := port.post(path)) == (404, "NO_SUCH_CALL", "path")
        assert json.loads(response.body)["code"] == "unimplemented"
    assert error_in(port.ask("GET", CREATE))[::2] == (405, "method")
    assert error_in(port.ask("GET", "/play"))[::2] == (426, "upgrade")
    for kind in ("", "text/plain", "application/grpc", "application/connect+json"):
        assert error_in(port.post(CREATE, content_type=kind))[::2] == (415, "content-type")
    assert "application/connect+json" in port.post(WATCH).headers["accept-post"]
    with pytest.raises(InvalidStatus, match="404"):
        await port.play("/other")
    with pytest.raises(InvalidStatus, match="400"):
        await port.play(subprotocols=["riverlog.xml"])


def test_what_ordinary_clients_add_is_not_in_the_way(port):
    offer = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2_settings": ""}
    for headers in (
        offer,
        {"cookie": "caf\xe9"},
        {"content_type": "Application/JSON; charset=utf-8"},
    ):
        assert b'"bot":true' in port.post(CREATE, b'{"bot": true}', **headers).body


BAD_JSON = {
    "": ("", "not JSON"),
    '{"command": SECRET}': ("", "line 1, column 13"),
    "[]": ("", "must be a JSON object"),
    '{"command": {"act": {"kind": "SECRET"}}}': ("command.act.kind", "ACTION_KIND_FOLD"),
    '{"command": {"act": {"amout": 5}}}': ("command.act", 'no field "amout"'),
    '{"command": {"topUp": {"amount": 1.5}}}': ("command.top_up.amount", "whole number"),
    '{"command": {"topUp": {"amount": 1e999}}}': ("command.top_up.amount", "whole number"),
    '{"command": {"topUp": {"amount": "9223372036854775808"}}}': ("command.top_up.amount", "range"),
    '{"command": {"chat": {"text": "\\ud800"}}}': ("command.chat.text", "a string"),
    '{"command": {"\\ud800": 1}}': ("command", "no field"),
    '{"command": {"sitIn": {}, "leave": {}}}': ("command", "exclude each other"),
    '{"command": 7}': ("command", "must be a JSON object"),
    '{"command":' + "[" * 8_000 + "]" * 8_000 + "}": ("", "too deep"),
    '{"command": {"id": "\udcff"}}': ("", "not UTF-8"),
}


async def test_bad_json_is_refused_by_field_and_never_quoted(port, gateway):
    authorization = f"Bearer {(await gateway.guest()).token}"
    for text, (field, words) in BAD_JSON.items():
        body = text.encode(errors="surrogateescape")
        response = port.post(SEND, body, authorization=authorization)
        assert error_in(response) == (400, "MALFORMED_MESSAGE", field), text[:80]
        assert words in json.loads(response.body)["message"] and b"SECRET" not in response.body


def test_a_compressed_body_is_measured_as_it_unfolds(port):
    bomb = gzip.compress(b" " * 10_000_000)
    assert len(bomb) < 16_384
    assert error_in(port.post(CREATE, bomb, content_encoding="gzip"))[1] == "MESSAGE_TOO_LARGE"
    for encoding in ("gzip", "br"):
        assert error_in(port.post(CREATE, content_encoding=encoding))[1] == "MALFORMED_MESSAGE"


@pytest.mark.parametrize("body", [b"", b"{}", envelope(b"{}")[:-1], envelope(b"{}") * 2])
def test_a_stream_needs_one_whole_message(port, body):
    response = port.post(WATCH, body, content_type="application/connect+json")
    assert b"REASON_MALFORMED_MESSAGE" in response.body


def test_an_endless_body_is_refused_and_then_cut_off(port):
    chunk = b"8000\r\n" + b" " * 0x8000 + b"\r\n"
    with port.socket() as opened:
        opened.sendall(head(CREATE, "content-type: application/json", "transfer-encoding: chunked"))
        opened.sendall(chunk)
        assert error_in(answer_on(opened))[:2] == (429, "MESSAGE_TOO_LARGE")
        with pytest.raises(ConnectionError):
            for _ in range(2_000):
                opened.sendall(chunk)


def test_a_request_must_be_http_and_arrive_in_time(port):
    typed = "content-type: application/json"
    beginnings = [
        (head(CREATE)[:-2], 408),
        (head(CREATE, typed, "content-length: 9") + b"{", 408),
        (head(CREATE, typed, "transfer-encoding: chunked") + b"not a chunk\r\n", 400),
        (head(CREATE, "cookie: " + "x" * 40_000)[:-4], 400),
        (b"PRI * HTTP/2.0 no\r\n\r\n", 400),
    ]
    sockets = [port.socket() for _ in range(len(beginnings) + 1)]
    for opened, (beginning, _) in zip(sockets, beginnings, strict=False):
        opened.sendall(beginning)
    with sockets.pop() as silent:
        assert silent.recv(1) == b""
    for opened, (_, status) in zip(sockets, beginnings, strict=True):
        with opened:
            assert answer_on(opened).status == status


async def test_streams_outlast_the_time_for_a_request(port, gateway):
    player = await gateway.guest()
    with port.socket() as watching:
        watching.sendall(watch_request(player, (await player.create_table()).table_id))
        async with port.play() as websocket:
            with port.socket() as silent:
                assert silent.recv(1) == b""
            await websocket.send(PlayRequest(token=player.token).SerializeToString())
            assert PlayResponse.FromString(await websocket.recv()).authenticated.player_id
            port.post("/riverlog.v1.AccountService/SignOut", authorization=f"Bearer {player.token}")
            assert await last_words(websocket) == ("TOKEN_INVALID", 4016)
        assert b"REASON_TOKEN_INVALID" in answer_on(watching).body


async def test_a_token_in_a_url_is_neither_accepted_nor_logged(port, gateway):
    token = (await gateway.guest()).token
    query = f"?token={token}&access_token={token}&authorization=Bearer%20{token}"
    assert error_in(port.post(SEND + query))[1] == "TOKEN_MISSING"
    async with port.play("/play" + query) as websocket:
        await websocket.send(PlayRequest(heartbeat={}).SerializeToString())
        assert await last_words(websocket) == ("TOKEN_MISSING", 4016)
    assert token not in port.log.read_text()


async def test_a_socket_takes_only_its_own_kind_of_message_and_only_so_much(port, gateway):
    token = PlayRequest(token=(await gateway.guest()).token).SerializeToString()
    async with port.play() as websocket:
        await websocket.send("{}")
        assert await last_words(websocket) == ("MALFORMED_MESSAGE", 4003)
    for too_much in (bytes(4 * 2**20 + 1), [b""] * 17_000 + [b"x"] * 100_000):
        async with port.play() as websocket:
            await websocket.send(token)
            with pytest.raises(ConnectionClosed):
                await websocket.send(too_much)
                while True:
                    assert not PlayResponse.FromString(await websocket.recv()).errors


async def test_text_that_is_not_utf_8_closes_the_socket(port):
    async with port.play(subprotocols=["riverlog.json"]) as websocket:
        await websocket.send(b"\xff", text=True)
        await websocket.wait_closed()
    assert websocket.close_code == 1007
    assert "Traceback" not in port.log.read_text()


def test_a_flood_of_refusals_is_no_flood_of_lines(stack, tmp_path):
    port = Port(free_address(), tmp_path / "log")
    with another_gateway(stack, port.log, http_address=port.address):
        port.wait_ready()
        sent = 0
        while port.log.read_text().count('"refused"') == sent:
            assert port.post(SEND).status == 401 and sent < 5_000
            sent += 1
    assert sent > 100


def watch_request(player, table_id):
    body = envelope(json.dumps({"tableId": table_id}).encode())
    lines = ("content-type: application/connect+json", f"content-length: {len(body)}")
    return head(WATCH, f"authorization: Bearer {player.token}", *lines) + body


async def test_slow_readers_are_cut_off_and_resume_with_no_gap(port, gateway):
    game, viewer = await gateway.heads_up(), await gateway.guest()
    transport = WebSocket(f"http://{port.address}", is_json=True)
    async with transport.resources:
        player = Streamer(transport, viewer.token)
        await player.connect(sock=port.socket(window_bytes=4_096), max_queue=1)
        await player.watch(game.table_id)
        watching = transport.resources.enter_context(port.socket(window_bytes=4_096))
        watching.sendall(watch_request(viewer, game.table_id))

        async def both_are_cut_off():
            await game.act(times=20)
            return port.log.read_text().count("REASON_RESUME") == 2

        await eventually(both_are_cut_off, 120)
        assert b"REASON_RESUME" in answer_on(watching).body
        error = await player.end()
        assert (reason(error), error.limit) == ("RESUME", 16_384)
        await player.watch(game.table_id, after_seq=player.updates[-1].last_seq)
        await player.reach(game.seq)
        check_unbroken(player.updates)


async def test_a_stopping_gateway_tells_its_streams_and_waits_for_nobody(stack, gateway, tmp_path):
    player, port = await gateway.guest(), Port(free_address())
    table_id = (await player.create_table()).table_id
    with another_gateway(stack, tmp_path / "log", http_address=port.address, http_wait_s=3_600):
        port.wait_ready()
        watching, dawdling, websocket = port.socket(), port.socket(), await port.play()
        dawdling.sendall(head(CREATE, "content-type: application/json", "content-length: 9"))
        watching.sendall(watch_request(player, table_id))
        watching.recv(1, socket.MSG_PEEK)
        await websocket.send(PlayRequest(token=player.token).SerializeToString())
        await websocket.recv()
    with watching, dawdling:
        assert b"REASON_UNAVAILABLE" in answer_on(watching).body
    assert await last_words(websocket) == ("UNAVAILABLE", 4014)


async def test_until_it_hears_from_the_lobby_a_gateway_takes_no_token(stack, gateway, tmp_path):
    game, port = await gateway.heads_up(), Port(free_address())
    player = game.streams[0].visitor
    await gateway.accounts.SignOut(account_pb2.SignOutRequest(), metadata=player.metadata)
    with socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        lobby = f"127.0.0.1:{nobody.getsockname()[1]}"
        settings = {"http_address": port.address, "lobby_address": lobby}
        with another_gateway(stack, tmp_path / "log", **settings) as address:
            wait_until(port.is_up)
            async with Gateway(address) as alone:
                by_message = alone.play()
                await by_message.write(token=player.token)
                for stream in (by_message, player.at(alone).watch(game.table_id)):
                    assert reason(await stream.ending()) == "UNAVAILABLE"
            for name in ("TableService/SendCommand", "WalletService/GetBalance"):
                response = port.post(f"/riverlog.v1.{name}", authorization=f"Bearer {player.token}")
                assert error_in(response)[:2] == (503, "UNAVAILABLE")
            assert port.ask("GET", "/readyz").status == 503


async def test_with_a_certificate_the_port_speaks_only_tls(stack, gateway, tmp_path):
    cert, key, port = tmp_path / "cert.pem", tmp_path / "key.pem", Port(free_address())
    write_certificate(cert, key)
    trust, player = ssl.create_default_context(cafile=cert), await gateway.guest()

    async def greeted():
        """Until the gateway has heard from the lobby, it takes no token."""
        with suppress(ConnectionRefusedError):
            async with connect(f"wss://{port.address}/play", ssl=trust, proxy=None) as websocket:
                await websocket.send(PlayRequest(token=player.token).SerializeToString())
                greeting = PlayResponse.FromString(await websocket.recv())
            if [reason(error) for error in greeting.errors] != ["UNAVAILABLE"]:
                return greeting
        return None

    settings = {"http_address": port.address, "tls_cert_file": cert, "tls_key_file": key}
    with another_gateway(stack, tmp_path / "log", **settings):
        assert (await eventually(greeted)).authenticated.player_id == player.id
        assert not port.is_up()


@pytest.mark.parametrize("wrong", ["allowed_origins", "http_address"])
def test_a_wrong_setting_is_named(stack, wrong):
    given = stack.settings("gateway")
    settings = {name.removeprefix("RIVERLOG_").lower(): value for name, value in given.items()}
    if wrong == "allowed_origins":
        settings[wrong] = "club.example/lobby"
    done = riverlog("serve", "gateway", **settings)
    assert done.returncode == 2 and f"RIVERLOG_{wrong.upper()}" in done.stderr
