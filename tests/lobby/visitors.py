"""Players as the lobby's tests see them: raw gRPC stubs and a token."""

import itertools
import secrets
from contextlib import contextmanager
from functools import partial

import grpc
import jwt
import pytest
from google.protobuf.message_factory import GetMessageClass

from riverlog.internal.v1.directory_pb2 import DESCRIPTOR as DIRECTORY
from riverlog.internal.v1.directory_pb2_grpc import DirectoryServiceStub
from riverlog.status import refusal_of
from riverlog.v1 import (
    account_pb2_grpc,
    admin_pb2_grpc,
    cashier_pb2_grpc,
    errors_pb2,
    lobby_pb2_grpc,
    table_pb2_grpc,
    wallet_pb2_grpc,
)
from riverlog.v1.account_pb2 import DESCRIPTOR as ACCOUNTS
from riverlog.v1.admin_pb2 import DESCRIPTOR as ADMIN
from riverlog.v1.cashier_pb2 import DESCRIPTOR as CASHIER
from riverlog.v1.lobby_pb2 import DESCRIPTOR as LOBBY
from riverlog.v1.table_pb2 import DESCRIPTOR as TABLES
from riverlog.v1.table_pb2 import Command
from riverlog.v1.wallet_pb2 import DESCRIPTOR as WALLET

GRANT = 1_000_000
PASSWORD = "correct horse"

_stakes = itertools.count(702, 2)


def own_stake():
    """A stake that no other test uses, which keeps lists and quick seats apart."""
    return next(_stakes)


def unique(text=""):
    return text + secrets.token_hex(4)


@contextmanager
def refused(reason, **fields):
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        yield
    error = refusal_of(caught.value, "The gateway").error
    assert errors_pb2.Reason.Name(error.reason) == f"REASON_{reason}", error.message
    assert {name: getattr(error, name) for name in fields} == fields


def reason_of(outcome):
    """The name of a gathered failure's reason, or None for an answer."""
    if not isinstance(outcome, Exception):
        return None
    reason = refusal_of(outcome, "The gateway").reason
    return errors_pb2.Reason.Name(reason).removeprefix("REASON_")


class Visitor:
    """`visitor.SignIn(name=..., password=...)` makes that call with that request."""

    def __init__(self, channel, session=None, metadata=None):
        self.channel = channel
        self.session = session
        self.id = session.account.profile.player_id if session else ""
        bearer = (("authorization", f"Bearer {session.access_token}"),) if session else ()
        self._metadata = metadata or bearer

    def __getattr__(self, method):
        for file, stub in _SERVICES:
            (service,) = file.services_by_name.values()
            if method in service.methods_by_name:
                request = GetMessageClass(service.methods_by_name[method].input_type)
                call = getattr(stub(self.channel), method)
                return partial(self._call, call, request)
        raise AttributeError(method)

    def _call(self, call, request, /, **given):
        return call(request(**given), metadata=self._metadata, timeout=60)

    async def guest(self, **given):
        return Visitor(self.channel, (await self.CreateGuest(**given)).session)

    def staff(self, stack, role="operator"):
        bearer = ("authorization", f"Bearer {stack.staff_token(role)}")
        return Visitor(self.channel, metadata=[bearer])

    async def register(self, name=None, password=PASSWORD, **given):
        answer = await self.Register(name=name or unique("P"), password=password, **given)
        return Visitor(self.channel, answer.session)

    async def sign_in(self, name, password=PASSWORD):
        return Visitor(self.channel, (await self.SignIn(name=name, password=password)).session)

    @property
    def name(self):
        return self.session.account.profile.name

    async def create(self, stake=500, **given):
        usual = {"command_id": unique(), "room_id": "binh-dan", "buy_in": 10 * stake}
        return await self.CreateTable(stake=stake, **usual | given)

    async def open_table(self, stake=500, **given):
        return (await self.create(stake, **given)).table_id

    async def quick(self, stake, **given):
        usual = {"command_id": unique(), "room_id": "binh-dan", "buy_in": 10 * stake}
        return (await self.QuickSeat(stake=stake, **usual | given)).table_id

    async def move(self, from_table_id, to_table_id, buy_in, **given):
        tables = {"from_table_id": from_table_id, "to_table_id": to_table_id}
        given = {"command_id": unique()} | given
        return (await self.MoveTable(buy_in=buy_in, **tables, **given)).table_id

    async def send(self, table_id, **kind):
        await self.SendCommand(command=Command(id=unique(), table_id=table_id, **kind))

    async def view(self, table_id, **given):
        return (await self.GetTable(table_id=table_id, **given)).update.table

    async def places(self):
        return {place.table.table_id: place for place in (await self.GetPlaces()).places.places}

    async def listed(self, stake, **wanted):
        wanted = {"min_stake": stake, "max_stake": stake} | wanted
        page = await self.ListTables(filter=wanted, page_size=200)
        return {table.table_id: table for table in page.tables}

    async def available(self):
        return (await self.GetBalance()).balance.available

    async def is_paid_out(self):
        return not (await self.GetBalance()).balance.at_tables and not await self.places()

    async def buy_ins(self):
        entries = (await self.GetStatement(page_size=200)).entries
        return sum(entry.available_change < 0 for entry in entries)


def session_id(visitor):
    return jwt.decode(visitor.session.access_token, options={"verify_signature": False})["sid"]


def inside(channel, stack, visitor=None):
    """A caller on a lobby's own port: a service, or the gateway on behalf of `visitor`."""
    metadata = [("riverlog-token", stack.settings("lobby")["RIVERLOG_SERVICE_TOKEN"])]
    if visitor:
        metadata += [("riverlog-player", visitor.id), ("riverlog-role", "ROLE_PLAYER")]
        metadata += [("riverlog-session", session_id(visitor))]
    return Visitor(channel, visitor and visitor.session, tuple(metadata))


_SERVICES = (
    (ACCOUNTS, account_pb2_grpc.AccountServiceStub),
    (ADMIN, admin_pb2_grpc.AdminServiceStub),
    (LOBBY, lobby_pb2_grpc.LobbyServiceStub),
    (TABLES, table_pb2_grpc.TableServiceStub),
    (WALLET, wallet_pb2_grpc.WalletServiceStub),
    (CASHIER, cashier_pb2_grpc.CashierServiceStub),
    (DIRECTORY, DirectoryServiceStub),
)
