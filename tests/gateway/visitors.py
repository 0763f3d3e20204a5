"""Clients made of the generated stubs alone, so that tests see exactly what the gateway sends."""

import asyncio
import itertools
import subprocess
import time
from contextlib import contextmanager

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from riverlog.clock import SystemClock
from riverlog.status import refusal_of
from riverlog.v1 import (
    account_pb2,
    account_pb2_grpc,
    cashier_pb2_grpc,
    errors_pb2,
    game_pb2,
    lobby_pb2,
    lobby_pb2_grpc,
    table_pb2,
    table_pb2_grpc,
    wallet_pb2_grpc,
)
from riverlog_cli.local.ports import free_port
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.crypto.tokens import TokenSigner, TokenVerifier
from tests.harness.stack import RIVERLOG, environment_with
from tests.harness.waiting import eventually

STAKE = 500
BUY_IN = 50_000
NO_TABLE = "a" * 16

_ids = itertools.count(1)


def new_id():
    return f"c{next(_ids)}"


def reason(error):
    return errors_pb2.Reason.Name(error.reason).removeprefix("REASON_")


def error_of(failure):
    error = refusal_of(failure, "The gateway").error
    assert (failure.code().name, failure.details()) == (error.code, error.message)
    return error


async def refusal(call):
    """The `Error` in the status of a call that must fail."""
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        await call
    return error_of(caught.value)


def bearer(token):
    return [("authorization", f"Bearer {token}")]


def resigned(stack, token, lasts_s):
    """The same session's token with another expiry, under the stack's own key."""
    verifier = TokenVerifier(key_ring(stack, "gateway", "TOKEN_PUBLIC_KEYS"), SystemClock())
    claims = verifier.verify(token)
    signer = TokenSigner(key_ring(stack, "lobby", "TOKEN_SIGNING_KEYS"))
    return signer.sign(claims._replace(expires_ms=SystemClock().now_ms() + lasts_s * 1000))


def key_ring(stack, process, name):
    return KeyRing.parse(stack.settings(process)[f"RIVERLOG_{name}"])


class Gateway:
    """A connection to one gateway."""

    def __init__(self, address, options=()):
        self.address = address
        options = [("grpc.enable_http_proxy", 0), ("grpc.max_reconnect_backoff_ms", 200), *options]
        self.channel = grpc.aio.insecure_channel(address, options)
        self.accounts = account_pb2_grpc.AccountServiceStub(self.channel)
        self.lobby = lobby_pb2_grpc.LobbyServiceStub(self.channel)
        self.wallet = wallet_pb2_grpc.WalletServiceStub(self.channel)
        self.cashier = cashier_pb2_grpc.CashierServiceStub(self.channel)
        self.tables = table_pb2_grpc.TableServiceStub(self.channel)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.channel.close()

    async def guest(self, name="", bot=False):
        request = account_pb2.CreateGuestRequest(name=name, bot=bot)
        return Visitor(self, (await self.accounts.CreateGuest(request)).session)

    async def health(self):
        check = health_pb2_grpc.HealthStub(self.channel).Check
        answer = await check(health_pb2.HealthCheckRequest(), wait_for_ready=True, timeout=60)
        return health_pb2.HealthCheckResponse.ServingStatus.Name(answer.status)

    async def becomes(self, status):
        async def reached():
            return await self.health() == status

        await eventually(reached)

    def play(self, metadata=()):
        path = "/riverlog.v1.TableService/Play"
        return Stream(self.channel.stream_stream(path)(metadata=metadata))

    async def heads_up(self, **options):
        """Two new players at a new table, each watching it, with the first hand dealt."""
        first, second = await self.guest(), await self.guest()
        created = await first.create_table(**options)
        table_id, code = created.table_id, created.invitation_code
        await second.sit(table_id, code)
        game = Game(table_id, [await p.watching(table_id) for p in (first, second)], code)
        await game.in_turn()
        return game


class Visitor:
    def __init__(self, gateway, session):
        self.gateway = gateway
        self.session = session
        self.id = session.account.profile.player_id
        self.name = session.account.profile.name
        self.token = session.access_token
        self.metadata = bearer(self.token)

    def at(self, gateway):
        return Visitor(gateway, self.session)

    async def create_table(self, **options):
        usual = {"room_id": "binh-dan", "stake": STAKE, "buy_in": BUY_IN, "no_pauses": True}
        request = lobby_pb2.CreateTableRequest(command_id=new_id(), **usual | options)
        return await self.gateway.lobby.CreateTable(request, metadata=self.metadata)

    def send(self, table_id, id=None, **kind):
        command = table_pb2.Command(id=new_id() if id is None else id, table_id=table_id, **kind)
        request = table_pb2.SendCommandRequest(command=command)
        return self.gateway.tables.SendCommand(request, metadata=self.metadata)

    def sit(self, table_id, code="", buy_in=BUY_IN):
        return self.send(table_id, take_seat={"buy_in": buy_in, "invitation_code": code})

    async def look(self, table_id, code=""):
        request = table_pb2.GetTableRequest(table_id=table_id, invitation_code=code)
        return (await self.gateway.tables.GetTable(request, metadata=self.metadata)).update

    def watch(self, table_id, **options):
        request = table_pb2.WatchRequest(table_id=table_id, **options).SerializeToString()
        watch = self.gateway.channel.unary_stream("/riverlog.v1.TableService/Watch")
        return Stream(watch(request, metadata=self.metadata))

    async def play(self):
        stream = self.gateway.play(self.metadata)
        stream.visitor = self
        await stream.until(lambda: stream.seen.authenticated.player_id)
        return stream

    async def watching(self, table_id, **options):
        stream = await self.play()
        await stream.write(watch={"table_id": table_id, **options})
        await stream.until(lambda: stream.updates or stream.seen.watches_ended)
        return stream


class Stream:
    """A `Play` or `Watch` call. It is read only while a test waits on it."""

    def __init__(self, call):
        self.call = call
        self.visitor = None
        self.frames = []
        self.seen = table_pb2.PlayResponse()
        """All frames as one."""
        self.updates = self.seen.updates

    @property
    def seq(self):
        return self.updates[-1].last_seq if self.updates else 0

    async def write(self, **kind):
        await self.call.write(table_pb2.PlayRequest(**kind).SerializeToString())

    async def read(self):
        data = await asyncio.wait_for(self.call.read(), 30)
        if data is grpc.aio.EOF:
            return False
        self.frames.append(table_pb2.PlayResponse.FromString(data))
        self.seen.MergeFromString(data)
        return True

    async def until(self, check):
        deadline = time.monotonic() + 30
        while not (value := check()):
            assert time.monotonic() < deadline, "only heartbeats came"
            assert await self.read(), "the stream has ended"
        return value

    async def reach(self, seq):
        await self.until(lambda: self.seq >= seq)

    async def ending(self):
        """Read to the end, and return its `Error`, or None for OK."""
        try:
            async with asyncio.timeout(30):
                while await self.read():
                    pass
        except grpc.aio.AioRpcError as failure:
            return error_of(failure)
        return None

    async def command(self, table_id, id=None, **kind):
        answered = len(self.seen.results)
        id = new_id() if id is None else id
        await self.write(command={"id": id, "table_id": table_id, **kind})
        return (await self.until(lambda: self.seen.results[answered:]))[0]

    async def error_for(self, data):
        errors = len(self.seen.errors)
        await self.call.write(data)
        return (await self.until(lambda: self.seen.errors[errors:]))[0]

    async def echo(self):
        """Wait until all that the gateway had for this stream has been read."""
        self.seen.ClearField("heartbeat")
        await self.write(heartbeat={})
        await self.until(lambda: self.seen.heartbeat.time_ms)

    def balances(self):
        return [u.balance for u in self.seen.player_updates if u.HasField("balance")]

    def places(self):
        return [u.places for u in self.seen.player_updates if u.HasField("places")]


class Game:
    def __init__(self, table_id, streams, code):
        self.table_id = table_id
        self.streams = streams
        self.code = code

    @property
    def seq(self):
        return max(stream.seq for stream in self.streams)

    async def in_turn(self):
        """The stream of the player who must act, and the turn."""
        first = self.streams[0]
        await first.until(lambda: first.seq >= self.seq and first.updates[-1].table.hand.turn.id)
        turn = first.updates[-1].table.hand.turn
        stream = self.streams[turn.seat - 1]
        await stream.reach(first.seq)
        return stream, turn

    async def act(self, kind=game_pb2.ACTION_KIND_FOLD, times=1):
        for _ in range(times):
            stream, turn = await self.in_turn()
            result = await stream.command(self.table_id, act={"turn": turn.id, "kind": kind})
            assert not result.HasField("error"), result
        return result


def check_unbroken(updates, after_seq=None):
    """Each update starts where the last ended, and tells only of its own sequence numbers."""
    assert updates[0].snapshot == (after_seq is None)
    seq = after_seq or 0
    for number, update in enumerate(updates):
        assert update.first_seq == seq + 1
        assert update.HasField("table")
        assert number == 0 or (update.last_seq > seq and not update.snapshot)
        assert all(update.first_seq <= h.seq <= update.last_seq for h in update.happenings)
        seq = update.last_seq


def free_address():
    return f"127.0.0.1:{free_port()}"


@contextmanager
def another_gateway(stack, log_path, program=RIVERLOG, **settings):
    """One more gateway for a stack, with settings of its own. Gives its address."""
    address = free_address()
    settings = {"listen_address": address, "http_address": "", "metrics_address": "", **settings}
    environment = stack.settings("gateway") | environment_with(**settings)
    with log_path.open("wb") as log:
        process = subprocess.Popen([*program, "serve", "gateway"], env=environment, stderr=log)
    try:
        yield address
    finally:
        process.terminate()
        try:
            assert process.wait(30) == 0
        finally:
            process.kill()
    assert "Traceback" not in log_path.read_text()
