"""The WebSocket's timers and bounds, on virtual time, against websockets' own client."""

import asyncio
from functools import wraps
from types import SimpleNamespace

import pytest
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from riverlog_gateway.http import websocket
from riverlog_gateway.http.websocket import CLOSE_WAIT_S, PING_INTERVAL_S, PONG_WAIT_S, WebSocket
from tests.simulator.world.loop import VirtualLoop


class Recorder(WebSocket):
    def __init__(self):
        super().__init__(SimpleNamespace(connections=set()))
        self.calls = []

    def answer(self, request, acceptance):
        return acceptance

    def opened(self, request, peer):
        pass

    def receive(self, message):
        self.calls.append(message)

    def write(self):
        self.calls.append("write")

    def closed(self):
        self.calls.append("closed")


class Line:
    """The server's transport, with a client at its other end."""

    def __init__(self, **headers):
        self.server, self.client = Recorder(), ClientProtocol(parse_uri("ws://riverlog/play"))
        self.unread, self.ending = b"", None
        self.server.connection_made(self)
        request = self.client.connect()
        request.headers.update(headers)
        self.client.send_request(request)
        self.send()

    def send(self):
        self.server.data_received(b"".join(self.client.data_to_send()))

    def read(self):
        data, self.unread = self.unread, b""
        self.client.receive_data(data)
        return [each.opcode for each in self.client.events_received() if isinstance(each, Frame)]

    def write(self, data):
        self.unread += data

    def get_write_buffer_size(self):
        return len(self.unread)

    def get_extra_info(self, _):
        return None

    def is_closing(self):
        return self.ending is not None

    def close(self):
        self.ending = self.ending or "closed"

    def abort(self):
        self.ending = "dropped"


def opened():
    line = Line()
    line.read()
    return line


def on_virtual_time(test):
    @wraps(test)
    def run(**arguments):
        loop = VirtualLoop()
        loop.run(test(**arguments))
        assert not loop.faults

    return run


@on_virtual_time
async def test_only_the_answer_to_its_ping_keeps_a_socket_open():
    line = opened()
    for _ in range(3):
        await asyncio.sleep(PING_INTERVAL_S + PONG_WAIT_S - 1)
        assert line.read() == [Opcode.PING] and not line.ending
        line.send()
    await asyncio.sleep(PING_INTERVAL_S + 1)
    line.client.send_pong(b"")
    line.send()
    await asyncio.sleep(PONG_WAIT_S)
    line.read()
    assert (line.ending, line.client.close_rcvd.code) == ("closed", 1011)
    assert line.server.calls == ["closed"]


@pytest.mark.parametrize("is_echoed", [True, False])
@on_virtual_time
async def test_a_closing_socket_takes_no_message_and_waits_a_while_for_the_echo(is_echoed):
    line = opened()
    line.server.close(4016, "why")
    line.client.send_binary(b"late")
    line.send()
    await asyncio.sleep(CLOSE_WAIT_S - 1)
    assert line.read() == [Opcode.CLOSE] and not line.ending
    if is_echoed:
        line.send()
    else:
        await asyncio.sleep(2)
    assert line.ending == "closed"
    line.server.connection_lost(None)
    assert line.server.calls == ["closed"]


@on_virtual_time
async def test_fragments_are_joined_across_a_ping_and_a_split_character():
    line, text = opened(), "đủ".encode()
    line.client.send_text(text[:1], fin=False)
    line.client.send_ping(b"?")
    line.client.send_continuation(text[1:], fin=True)
    line.client.send_binary(b"a", fin=False)
    line.client.send_continuation(b"b", fin=True)
    line.client.send_close(1000)
    line.send()
    assert line.server.calls == ["đủ", b"ab", "closed"]
    assert line.read() == [Opcode.PONG, Opcode.CLOSE] and line.ending == "closed"


@on_virtual_time
async def test_a_broken_frame_closes_the_socket():
    line = opened()
    line.server.data_received(Frame(Opcode.BINARY, b"unmasked").serialize(mask=False))
    line.read()
    assert (line.ending, line.client.close_rcvd.code) == ("closed", 1002)
    assert line.server.calls == ["closed"]


@on_virtual_time
async def test_pongs_that_are_never_read_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(websocket, "_MAX_UNSENT_BYTES", 1_000)
    line = opened()
    for _ in range(10):
        assert not line.ending
        line.client.send_ping(bytes(100))
        line.send()
    assert line.ending == "dropped"


@on_virtual_time
async def test_a_client_that_closes_without_reading_counts_until_its_connection_is_gone():
    line = opened()
    line.server.pause_writing()
    assert not line.server.writable
    line.server.resume_writing()
    assert line.server.writable and line.server.calls == ["write"]
    line.server.pause_writing()
    line.client.send_close(1000)
    line.send()
    line.server.resume_writing()
    assert not line.server.writable and line.server.calls == ["write"]
    line.server.connection_lost(None)
    assert line.server.calls == ["write", "closed"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Sec-WebSocket-Version": "8"}, 400),
        ({"Sec-WebSocket-Protocol": "a b"}, 400),
        ({"Transfer-Encoding": "chunked"}, 400),
        ({"Cookie": "x" * 9_000}, 431),
    ],
)
@on_virtual_time
async def test_a_bad_handshake_is_refused(headers, status):
    line = Line(**headers)
    assert line.unread.startswith(b"HTTP/1.1 %d " % status) and line.ending == "closed"
    line.server.connection_lost(None)
    assert not line.server.calls
