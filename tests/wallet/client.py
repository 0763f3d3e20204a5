"""A wallet service in a process of its own, and short ways to call it."""

import asyncio
import secrets
import socket
import subprocess
import sys
from contextlib import asynccontextmanager

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from riverlog.ids import encode_id
from riverlog.internal.v1 import escrow_pb2, escrow_pb2_grpc
from riverlog.status import refusal_of
from riverlog.v1 import care_pb2_grpc, cashier_pb2, cashier_pb2_grpc, wallet_pb2, wallet_pb2_grpc
from riverlog.v1 import events_pb2 as ev
from tests.harness.stack import environment_with
from tests.harness.waiting import eventually

TOKEN = "a-service-token-for-the-wallet-tests"
OPERATOR = "operatoroperator"
STANDINGS = {
    "registered": "password_hash = 'hash', role = 1, suspended = false",
    "guest": "password_hash = NULL",
    "deleted": "name = '', name_key = '', password_hash = NULL, deleted_at = now()",
    "suspended": "suspended = true",
    "on a break": "break_until = now() + '1 hour'",
    "auditor": "role = 2",
    "operator": "role = 3",
}
_REGISTER = """
    INSERT INTO riverlog_lobby.players (player_id, name, name_key, password_hash, role, bot)
    VALUES (%(id)s, %(id)s, %(id)s, 'hash', 1, false) ON CONFLICT DO NOTHING
"""
_RECONNECT_SOON = [
    ("grpc.max_reconnect_backoff_ms", 100),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.enable_http_proxy", 0),
]


def new_id():
    return encode_id(secrets.token_bytes(10))


def metadata(player="", role="ROLE_PLAYER"):
    own = (("riverlog-token", TOKEN), ("riverlog-service", "tests"))
    return (*own, ("riverlog-player", player), ("riverlog-role", role)) if player else own


def settled(table, number, nets, rake=0):
    """`nets` maps sittings to amounts, or lists such pairs."""
    pairs = nets.items() if isinstance(nets, dict) else nets
    hand = ev.HandSettled(
        ledger_number=number,
        hand_id=f"{table}-{number}",
        nets=[ev.PlayerNet(sitting_id=sitting, net=net) for sitting, net in pairs],
        rake=rake,
    )
    return ev.Event(table_id=table, hand_settled=hand)


def released(table, number, player, sitting, amount, kind="cashed_out"):
    fields = {"ledger_number": number, "player_id": player, "sitting_id": sitting, "amount": amount}
    return ev.Event(table_id=table, **{kind: fields})


def hold_request(table, seq, player, amount, sitting=None, instance=None):
    hold_id = f"{table}-{seq}"
    buy_in = ev.BuyInRequested(
        player_id=player, hold_id=hold_id, sitting_id=sitting or hold_id, amount=amount
    )
    return escrow_pb2.HoldRequest(table_id=table, buy_in=buy_in, instance=instance)


async def outcome(call):
    """The call's response, or the `Error` that refused it."""
    try:
        return await call
    except grpc.aio.AioRpcError as failure:
        return refusal_of(failure, "The wallet").error


async def refusal(call):
    answer = await outcome(call)
    assert answer.DESCRIPTOR.name == "Error", f"not refused: {answer}"
    return answer


class WalletClient:
    def __init__(self, channel):
        self.escrow = escrow_pb2_grpc.EscrowServiceStub(channel)
        self.public = wallet_pb2_grpc.WalletServiceStub(channel)
        self.cashier = cashier_pb2_grpc.CashierServiceStub(channel)
        self.limits = care_pb2_grpc.LimitServiceStub(channel)

    async def open(self, player, *more):
        request = escrow_pb2.OpenWalletRequest(player_id=player, more_player_ids=more)
        return await self.escrow.OpenWallet(request, metadata=metadata())

    def new_player_id(self):
        """One that the lobby does not know, which the wallet takes for a guest's."""
        return new_id()

    async def player(self, deposit=0):
        player = self.new_player_id()
        await self.open(player)
        if deposit:
            await self.deposit(player, deposit)
        return player

    async def deposit(self, player, amount, reference=None, note="", by=None):
        fields = {"reference": new_id() if reference is None else reference, "note": note}
        request = cashier_pb2.DepositRequest(player_id=player, amount=amount, **fields)
        by = by or metadata(OPERATOR, "ROLE_OPERATOR")
        return await self.cashier.Deposit(request, metadata=by)

    async def withdraw(self, player, amount, reference=None, note="", by=None, **fields):
        fields |= {"reference": new_id() if reference is None else reference, "note": note}
        request = cashier_pb2.WithdrawRequest(player_id=player, amount=amount, **fields)
        by = by or metadata(OPERATOR, "ROLE_OPERATOR")
        return await self.cashier.Withdraw(request, metadata=by)

    async def fund_house(self, amount, reference=None, why="For guarantees", by=None):
        fields = {"reference": new_id() if reference is None else reference, "why": why}
        request = cashier_pb2.FundHouseRequest(amount=amount, **fields)
        by = by or metadata(OPERATOR, "ROLE_OPERATOR")
        return await self.cashier.FundHouse(request, metadata=by)

    async def house(self):
        by = metadata(OPERATOR, "ROLE_OPERATOR")
        return (await self.cashier.GetHouse(cashier_pb2.GetHouseRequest(), metadata=by)).available

    async def release(self, restore_id):
        request = escrow_pb2.ReleaseWithdrawalsRequest(restore_id=restore_id)
        by = metadata(OPERATOR, "ROLE_OPERATOR")
        return await self.escrow.ReleaseWithdrawals(request, metadata=by)

    async def hold(self, *arguments, **options):
        return await self.escrow.Hold(hold_request(*arguments, **options), metadata=metadata())

    async def hold_many(self, *holds):
        """For each, (held, available), or None if it was not answered."""
        request = escrow_pb2.HoldManyRequest(holds=holds)
        answers = (await self.escrow.HoldMany(request, metadata=metadata())).answers
        found = map(answers.get, range(len(holds)))
        return [None if answer is None else (answer.held, answer.available) for answer in found]

    async def table(self, players, buy_in):
        """A new table's id, and the sittings of the players who bought in there."""
        table = new_id()
        for seq, player in enumerate(players, 1):
            assert (await self.hold(table, seq, player, buy_in)).held
        return table, [f"{table}-{seq + 1}" for seq in range(len(players))]

    async def apply(self, events_by_table):
        """Each table's (ledger number, fault)."""
        tables = [{"table_id": key, "events": events} for key, events in events_by_table.items()]
        request = escrow_pb2.ApplyRequest(tables=tables)
        answer = await self.escrow.Apply(request, metadata=metadata())
        return {cursor.table_id: (cursor.ledger_number, cursor.fault) for cursor in answer.tables}

    async def holdings(self, player):
        request = escrow_pb2.GetHoldingsRequest(player_id=player)
        return await self.escrow.GetHoldings(request, metadata=metadata())

    async def balance(self, player):
        request = wallet_pb2.GetBalanceRequest()
        return (await self.public.GetBalance(request, metadata=metadata(player))).balance

    async def has(self, player):
        """(available, at tables)."""
        balance = await self.balance(player)
        return balance.available, balance.at_tables

    async def page(self, player, size=0, token=""):
        request = wallet_pb2.GetStatementRequest(page_size=size, page_token=token)
        return await self.public.GetStatement(request, metadata=metadata(player))

    async def statement(self, player, size=200):
        pages = [await self.page(player, size)]
        while token := pages[-1].next_page_token:
            pages.append(await self.page(player, size, token))
        return [entry for page in pages for entry in page.entries]

    async def refill(self, player, command_id=None):
        command_id = new_id() if command_id is None else command_id
        request = wallet_pb2.ClaimRefillRequest(command_id=command_id)
        return await self.public.ClaimRefill(request, metadata=metadata(player))


class RunningWallet(WalletClient):
    def __init__(self, channel, backends, log_file):
        super().__init__(channel)
        self.sql = backends.sql
        self.log = log_file.read_text

    def new_player_id(self):
        self.sql(_REGISTER, {"id": (player := new_id())})
        return player

    def make(self, player, standing):
        """Give the lobby's schema this account, with one of `STANDINGS`."""
        self.sql(_REGISTER, {"id": player})
        change = f"UPDATE riverlog_lobby.players SET {STANDINGS[standing]} WHERE player_id = %s"
        self.sql(change, [player])


@asynccontextmanager
async def running_wallet(backends, folder, **settings):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    environment = environment_with(
        listen_address=address,
        service_token=TOKEN,
        nats_url=backends.nats_url,
        postgres_dsn=backends.role_dsn("wallet"),
        **settings,
    )
    log_file = folder / "wallet.log"
    program = "from riverlog_wallet.main import main; raise SystemExit(main())"
    with log_file.open("wb") as log:
        process = subprocess.Popen([sys.executable, "-c", program], env=environment, stderr=log)  # noqa: ASYNC220
    try:
        async with grpc.aio.insecure_channel(address, _RECONNECT_SOON) as channel:

            async def serving():
                assert process.poll() is None, log_file.read_text()
                check = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
                return await outcome(check) == health_pb2.HealthCheckResponse(status="SERVING")

            await eventually(serving)
            yield RunningWallet(channel, backends, log_file)
    finally:
        process.terminate()
        await asyncio.to_thread(process.wait)
