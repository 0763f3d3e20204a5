"""Where the players sit down: at Riverlog through its public API, or on the floor."""

import asyncio
import random
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from socket import create_connection

from bench.load.connections import open_channel, open_connection
from bench.load.players import SEATS, Player, Table, Tally
from bench.servers import running_servers
from bench.stack import MeasuredStack, Processes, child, running_stack
from riverlog.ids import encode_id
from riverlog.v1.account_pb2 import CreateGuestRequest
from riverlog.v1.account_pb2_grpc import AccountServiceStub
from riverlog.v1.lobby_pb2 import CreateTableRequest
from riverlog.v1.lobby_pb2_grpc import LobbyServiceStub
from riverlog.v1.table_pb2 import Command, Leave, SetAutoTopUp, TakeSeat
from riverlog_cli.local.ports import HOST, free_port
from tests.harness.waiting import wait_until

_STAKE, _BUY_IN, _TOP_UP_TO = 500, 50_000, 5_000
_SEATING_AT_ONCE = 16
_SEATING_S = 120


def bearer(token: str) -> tuple[tuple[str, str]]:
    return (("authorization", f"Bearer {token}"),)


class Target(ABC):
    def __init__(self, processes: Processes, transport: str, addresses: tuple[str, str]) -> None:
        self.processes = processes
        self.tally = Tally()
        self.tables: list[Table] = []
        self._connection_to = (transport, *addresses)
        self._chance = random.Random(1)

    async def open_tables(self, count: int, interval_s: float) -> list[Table]:
        """Each plays at this pace from when it is full."""
        return await self.fill_tables(count, lambda table: table.play(interval_s))

    async def fill_tables(
        self, count: int, when_full: Callable[[Table], None] = lambda _: None
    ) -> list[Table]:
        seating = asyncio.Semaphore(_SEATING_AT_ONCE)

        async def open_table() -> Table:
            async with seating, asyncio.timeout(_SEATING_S):
                table = await self._fill_table()
            self.tables.append(table)
            when_full(table)
            return table

        try:
            return await asyncio.gather(*(open_table() for _ in range(count)))
        finally:
            self.tally.check()

    async def connect(self) -> Player:
        return Player(await open_connection(*self._connection_to), self.tally)

    async def close_tables(self, tables: list[Table], *, leaving: bool = False) -> None:
        async with asyncio.timeout(_SEATING_S):
            await asyncio.gather(*(table.stop() for table in tables))
            players = [player for table in tables for player in table.players]
            if leaving:
                await asyncio.gather(*(player.ask(Command(leave=Leave())) for player in players))
            self.tally.check()
            await asyncio.gather(*(player.close() for player in players))
        self.tables = [table for table in self.tables if table not in tables]

    def count_events(self) -> tuple[float, float]:
        """How many have been written, and how many verified, where anything verifies."""
        return 0, 0

    @abstractmethod
    async def _fill_table(self) -> Table: ...


class Riverlog(Target):
    def __init__(self, stack: MeasuredStack, transport: str) -> None:
        record = stack.record
        super().__init__(stack.processes, transport, (record.grpc_address, record.http_address))
        self.stack = stack
        self.channel = open_channel(record.grpc_address)
        self.accounts = AccountServiceStub(self.channel)
        self.creators: dict[str, str] = {}
        """The token of one player of each table."""

    async def guest(self) -> str:
        created = await self.accounts.CreateGuest(CreateGuestRequest(bot=True))
        return created.session.access_token

    def count_events(self) -> tuple[float, float]:
        written = self.stack.by_replica("table", "riverlog_table_commit_events_sum")
        verified = self.stack.by_replica("audit", "riverlog_audit_events_verified_total")
        return sum(written), sum(verified)

    def audit_lag_s(self) -> float:
        """How long ago the audit service last finished verifying all that was new."""
        return time.time() - self.stack.metric("audit", "riverlog_audit_verified_timestamp_seconds")

    async def _fill_table(self) -> Table:
        tokens = await asyncio.gather(*(self.guest() for _ in range(SEATS)))
        request = CreateTableRequest(
            command_id="open",
            room_id="binh-dan",
            stake=_STAKE,
            buy_in=_BUY_IN,
            seats=SEATS,
            no_pauses=True,
        )
        opened = await LobbyServiceStub(self.channel).CreateTable(
            request, metadata=bearer(tokens[0])
        )
        table = Table(opened.table_id, self.tally, self._chance)
        self.creators[table.id] = tokens[0]

        async def sit(token: str) -> None:
            table.add(player := await self.connect())
            await player.watch(token, table.id)
            if token != tokens[0]:
                await player.ask(Command(take_seat=TakeSeat(buy_in=_BUY_IN)))
            await player.ask(Command(set_auto_top_up=SetAutoTopUp(to=_TOP_UP_TO)))

        await asyncio.gather(*map(sit, tokens))
        return table


class Floor(Target):
    async def _fill_table(self) -> Table:
        table = Table(encode_id(self._chance.randbytes(10)), self.tally, self._chance)
        for seat in range(1, SEATS + 1):
            table.add(player := await self.connect())
            await player.watch(str(seat), table.id)
        return table


@asynccontextmanager
async def riverlog(transport: str, *up_args: str, **settings: str) -> AsyncIterator[Riverlog]:
    with running_stack(up_args, **settings) as stack:
        async with playing_at(stack, transport) as target:
            yield target


@asynccontextmanager
async def playing_at(stack: MeasuredStack, transport: str) -> AsyncIterator[Riverlog]:
    target = Riverlog(stack, transport)
    async with target.channel:
        yield target
        await target.close_tables(target.tables)


@asynccontextmanager
async def floor(transport: str) -> AsyncIterator[Floor]:
    link, grpc_port, http_port = (f"{HOST}:{free_port()}" for _ in range(3))
    with running_servers() as servers:
        program = [sys.executable, "-m"]
        environment = {"POSTGRES_DSN": servers.postgres_dsn, "NATS_URL": servers.nats_url}
        with (
            child([*program, "bench.floor.table", link], environment) as table,
            child(
                [*program, "bench.floor.gateway", link, grpc_port, http_port], environment
            ) as gateway,
        ):
            wait_until(lambda: _listens(link) and _listens(http_port))
            processes = Processes(servers.pids | {"table-0": table.pid, "gateway": gateway.pid})
            target = Floor(processes, transport, (grpc_port, http_port))
            yield target
            await target.close_tables(target.tables)


def _listens(address: str) -> bool:
    with suppress(OSError), create_connection((HOST, int(address.rpartition(":")[2]))):
        return True
    return False
