"""A player who has gone leaves nothing behind, even with the cycle collector off."""

import json
import socket
import sys
from collections import Counter
from contextlib import suppress

import pytest

from riverlog_cli.local.ports import free_port
from tests.conformance.players import Streamer, Way, act
from tests.conformance.transports import Grpc, WebSocket
from tests.gateway.visitors import Gateway, another_gateway, free_address
from tests.harness.waiting import eventually

WITH_CENSUS = [sys.executable, "-m", "tests.gateway.census"]
PACKAGES = ("riverlog", "uvicorn", "websockets", "h11")
CACHED = {"riverlog_runtime.crypto.tokens.Claims", "riverlog_gateway.watch.names.Label"}
TABLES = 4


@pytest.fixture(scope="module")
def counted(stack, tmp_path_factory):
    log, http_address, port = (
        tmp_path_factory.mktemp("gateway") / "log",
        free_address(),
        free_port(),
    )
    with another_gateway(
        stack, log, WITH_CENSUS, http_address=http_address, census_port=port
    ) as address:
        yield address, f"http://{http_address}", port


def census(port):
    with socket.create_connection(("127.0.0.1", port)) as asking, asking.makefile() as answer:
        counts = json.load(answer)
    return Counter({kind: n for kind, n in counts.items() if kind.startswith(PACKAGES)})


@pytest.mark.parametrize("name", ["grpc", "websocket"])
async def test_players_who_have_gone_are_freed(counted, name):
    address, url, port = counted
    async with Gateway(address) as gateway:
        await gateway.becomes("SERVING")
    before = census(port)
    for _ in range(TABLES):
        transport = Grpc(address) if name == "grpc" else WebSocket(url)
        async with transport.resources:
            players = await Way(transport, Streamer).heads_up()
            await act(players)
            for player in players:
                await player.hang_up()

    def left():
        return {kind for kind, count in (census(port) - before).items() if count >= TABLES}

    with suppress(AssertionError):
        await eventually(lambda: left() == CACHED)
    assert left() == CACHED
