"""Sets the scene for a page through the API, which is quicker than through a browser."""

import asyncio
import secrets
from contextlib import asynccontextmanager

import grpc

from riverlog.v1 import admin_pb2, cashier_pb2
from riverlog.v1.admin_pb2_grpc import AdminServiceStub
from riverlog.v1.cashier_pb2_grpc import CashierServiceStub


class Operator:
    def __init__(self, channel, token):
        self._admin, self._cashier = AdminServiceStub(channel), CashierServiceStub(channel)
        self._signed = {"metadata": [("authorization", f"Bearer {token}")]}

    async def deposit(self, client, amount):
        request = cashier_pb2.DepositRequest(
            reference=secrets.token_hex(), player_id=client.player_id, amount=amount, note="test"
        )
        await self._cashier.Deposit(request, **self._signed)

    async def set_paused(self, table, paused):
        request = admin_pb2.SetPausedRequest(table_id=table.id, paused=paused, why="test")
        await self._admin.SetPaused(request, **self._signed)

    async def void(self, hand_id):
        request = admin_pb2.VoidHandRequest(hand_id=hand_id, why="test")
        await self._admin.VoidHand(request, **self._signed)

    async def close(self, table):
        request = admin_pb2.CloseTableRequest(table_id=table.id, why="test")
        await self._admin.CloseTable(request, **self._signed)


@asynccontextmanager
async def operator_of(room):
    async with grpc.aio.insecure_channel(room.grpc_address) as channel:
        yield Operator(channel, room.operator_token())


async def open_as(visitor, client, path="#/"):
    """Opens a page in the session of an SDK client. A refresh tells the page the rest."""
    await visitor.page.goto(f"{visitor.url}/icon.svg")
    await visitor.page.evaluate(
        "session => localStorage['riverlog.session'] = JSON.stringify(session)",
        {"id": client.player_id, "name": "", "guest": False, "refreshToken": client.refresh_token},
    )
    await visitor.page.goto(f"{visitor.url}/{path}")
    return visitor


async def seat(client, table, buy_in):
    joined = await client.watch(table.id, table.invitation_code)
    await joined.take_seat(buy_in)
    return joined


async def hand_in_play(table):
    await table.until(lambda table: table.view.hand.turn.seat)
    return table.view.hand.hand_id


async def play_last_hand(tables, *kinds):
    """Each takes the first of `kinds` that is allowed. All sit out, so that no hand follows."""
    hand_id = await hand_in_play(tables[0])

    def is_over(table):
        return table.view.hand.hand_id == hand_id and table.view.hand.over

    async def play(table):
        while await table.until(lambda table: table.turn or is_over(table)) is not True:
            allowed = [action.kind for action in table.turn.actions]
            await table.act(next(kind for kind in kinds if kind in allowed))

    for table in tables:
        await table.sit_out()
    await asyncio.gather(*map(play, tables))
    return hand_id
