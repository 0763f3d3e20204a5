"""Players on the bare gRPC API, so that tests see exactly what the gateway sends."""

import asyncio
import uuid

import grpc
import pytest

from riverlog.errors import Refusal
from riverlog.status import refusal_of
from riverlog.v1 import account_pb2, errors_pb2, lobby_pb2, table_pb2, wallet_pb2
from riverlog.v1.account_pb2_grpc import AccountServiceStub
from riverlog.v1.lobby_pb2_grpc import LobbyServiceStub
from riverlog.v1.table_pb2_grpc import TableServiceStub
from riverlog.v1.wallet_pb2_grpc import WalletServiceStub
from tests.harness.waiting import eventually

WELCOME_GRANT = 1_000_000


class Player:
    def __init__(self, stack):
        self.metadata = ()
        self.frames = []
        self._recording = None
        self.connect(stack)

    def connect(self, stack):
        options = [("grpc.max_reconnect_backoff_ms", 200), ("grpc.enable_http_proxy", 0)]
        self.channel = grpc.aio.insecure_channel(stack.grpc_address, options)
        self.tables = TableServiceStub(self.channel)
        self.lobby = LobbyServiceStub(self.channel)

    async def sign_up(self, name):
        request = account_pb2.CreateGuestRequest(name=name)
        self._adopt(await self.call(AccountServiceStub(self.channel).CreateGuest, request))

    async def resume(self, refresh_token):
        request = account_pb2.RefreshRequest(refresh_token=refresh_token)
        self._adopt(await self.call(AccountServiceStub(self.channel).Refresh, request))

    def _adopt(self, answer):
        session = answer.session
        self.refresh_token = session.refresh_token
        self.id = session.account.profile.player_id
        self.metadata = (("authorization", f"Bearer {session.access_token}"),)

    async def close(self):
        if self._recording:
            self._recording.cancel()
        await self.channel.close()

    async def call(self, method, request):
        """Send the same request until it gets a lasting answer."""
        async with asyncio.timeout(60):
            while True:
                try:
                    return await method(request, metadata=self.metadata)
                except grpc.aio.AioRpcError as failure:
                    refusal = refusal_of(failure, "The gateway")
                    if not refusal.error.retryable:
                        raise refusal from None
                await asyncio.sleep(0.05)

    async def create_table(self, **options):
        options = {"room_id": "binh-dan", "stake": 500, "buy_in": 20_000, **options}
        request = lobby_pb2.CreateTableRequest(command_id=uuid.uuid4().hex, **options)
        return (await self.call(self.lobby.CreateTable, request)).table_id

    async def send(self, table_id, id=None, **kind):
        command = table_pb2.Command(id=id or uuid.uuid4().hex, table_id=table_id, **kind)
        request = table_pb2.SendCommandRequest(command=command)
        return (await self.call(self.tables.SendCommand, request)).seq

    async def refused(self, table_id, reason, **kind):
        with pytest.raises(Refusal) as caught:
            await self.send(table_id, **kind)
        assert errors_pb2.Reason.Name(caught.value.reason) == f"REASON_{reason}"
        return caught.value.error

    async def look(self, table_id, invitation_code=""):
        request = table_pb2.GetTableRequest(table_id=table_id, invitation_code=invitation_code)
        return (await self.call(self.tables.GetTable, request)).update

    async def until(self, table_id, condition):
        """The first picture of the table whose public view meets the condition."""

        async def check():
            update = await self.look(table_id)
            return condition(update.table) and update

        return await eventually(check)

    async def balance(self):
        method = WalletServiceStub(self.channel).GetBalance
        return (await self.call(method, wallet_pb2.GetBalanceRequest())).balance

    async def paid_out(self):
        """The available WIN, once none is at a table."""

        async def check():
            balance = await self.balance()
            return not balance.at_tables and [balance.available]

        return (await eventually(check))[0]

    async def record(self, table_id, **watch):
        """Keep the bytes of every frame that `Play` sends from now on."""
        play = self.channel.stream_stream(
            "/riverlog.v1.TableService/Play", table_pb2.PlayRequest.SerializeToString
        )(metadata=self.metadata)
        await play.write(table_pb2.PlayRequest(watch={"table_id": table_id, **watch}))

        async def keep():
            async for frame in play:
                self.frames.append(frame)

        self._recording = asyncio.create_task(keep())
        await eventually(self.updates)

    def updates(self):
        frames = map(table_pb2.PlayResponse.FromString, self.frames)
        return [update for frame in frames for update in frame.updates]


class Game:
    """Some players at one table, in seats 1, 2 and so on."""

    def __init__(self, table_id, players):
        self.id = table_id
        self.players = dict(enumerate(players, 1))

    @classmethod
    async def start(cls, players, buy_ins=None, **options):
        first, *others = buy_ins or [20_000] * len(players)
        table_id = await players[0].create_table(buy_in=first, **options)
        for seat, (player, buy_in) in enumerate(zip(players[1:], others, strict=True), 2):
            await player.send(table_id, take_seat={"seat": seat, "buy_in": buy_in})
        return cls(table_id, players)

    async def until(self, condition):
        return (await self.players[1].until(self.id, condition)).table

    async def view(self):
        return await self.until(lambda _: True)

    async def turn(self):
        return (await self.until(lambda table: table.hand.turn.id)).hand.turn

    async def act(self, kind, amount=0, id=None):
        turn = await self.turn()
        act = {"turn": turn.id, "kind": f"ACTION_KIND_{kind}", "amount": amount}
        return await self.players[turn.seat].send(self.id, id, act=act)

    async def check_or_call(self):
        turn = await self.turn()
        act = {"turn": turn.id, "kind": turn.actions[1].kind}
        await self.players[turn.seat].send(self.id, act=act)

    async def finish_hand(self, play=None):
        number = (await self.view()).hand.number
        while (hand := (await self.view()).hand).number == number and hand.turn.id:
            await (play or self.check_or_call)()

    async def cash_out(self):
        """Everybody leaves. Returns the WIN that they have between them."""
        for seat in (await self.view()).seats:
            await self.players[seat.seat].send(self.id, leave={})
        return sum([await player.paid_out() for player in self.players.values()])


def seat_of(table, number):
    return next((seat for seat in table.seats if seat.seat == number), None)
