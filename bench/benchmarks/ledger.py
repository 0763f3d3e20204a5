"""`ledger`: entries a second, through the wallet's gRPC, settling the hands of 500 tables.

A call holds one hand of each of 100 tables, and each table has one hand on its way at a time. The
peer is pgbench, with one transaction for each two-entry transfer, at its best number of clients.
"""

import asyncio
import os
import random
import re
import subprocess
import time

import grpc
import psycopg

from bench.figures import Figures, ratio
from bench.load.connections import open_channel
from bench.load.players import SEATS
from bench.stack import Failed, MeasuredStack, running_stack
from riverlog.ids import encode_id
from riverlog.internal.v1 import escrow_pb2 as pb
from riverlog.internal.v1.escrow_pb2_grpc import EscrowServiceStub
from riverlog_cli.local.programs import find_postgres

_TABLES, _TABLES_PER_CALL = 500, 100
_CLIENTS = (1, 4, 16)
_NETS = [-500, -500, -250, -1_000, -1_500, 3_750]
_ENTRIES = "SELECT count(*) FROM riverlog_wallet.entries"
_PEER_SCHEMA = f"""
    CREATE TABLE accounts (id bigint PRIMARY KEY, balance bigint NOT NULL CHECK (balance >= 0));
    CREATE TABLE transfers (id bigserial PRIMARY KEY, time timestamptz NOT NULL DEFAULT now());
    CREATE TABLE entries (
        transfer_id bigint REFERENCES transfers,
        account_id bigint REFERENCES accounts,
        amount bigint NOT NULL,
        PRIMARY KEY (transfer_id, account_id)
    );
    CREATE INDEX ON entries (account_id, transfer_id);
    INSERT INTO accounts SELECT generate_series(1, {_TABLES * SEATS}), 1000000000;
    ANALYZE accounts;
"""
# The lower account is always locked first, so no transfer deadlocks.
_PEER_SCRIPT = rf"""
\set a random(1, {_TABLES * SEATS // 2})
\set b :a + random(1, {_TABLES * SEATS // 2})
BEGIN;
UPDATE accounts SET balance = balance - 500 WHERE id = :a;
UPDATE accounts SET balance = balance + 500 WHERE id = :b;
INSERT INTO transfers DEFAULT VALUES RETURNING id \gset
INSERT INTO entries VALUES (:id, :a, -500), (:id, :b, 500);
COMMIT;
"""


class _Wallet:
    def __init__(self, channel: grpc.aio.Channel, service_token: str) -> None:
        self._stub = EscrowServiceStub(channel)
        self._metadata = (("riverlog-token", service_token), ("riverlog-service", "table"))
        self._chance = random.Random(1)

    async def seat_tables(self, count: int) -> list[str]:
        table_ids = [encode_id(os.urandom(10)) for _ in range(count)]
        for table_id in table_ids:
            for seat in range(1, SEATS + 1):
                player_id, sitting_id = encode_id(os.urandom(10)), f"{table_id}-{seat}"
                opening = pb.OpenWalletRequest(player_id=player_id)
                await self._stub.OpenWallet(opening, metadata=self._metadata)
                hold = pb.HoldRequest(table_id=table_id)
                hold.buy_in.player_id, hold.buy_in.amount = player_id, 100_000_000
                hold.buy_in.hold_id = hold.buy_in.sitting_id = sitting_id
                await self._stub.Hold(hold, metadata=self._metadata)
        return table_ids

    async def settle(self, table_ids: list[str], until: float) -> None:
        number = 0
        while time.perf_counter() < until:
            number, request = number + 1, pb.ApplyRequest()
            for table_id in table_ids:
                hand = request.tables.add(table_id=table_id).events.add(table_id=table_id)
                settled = hand.hand_settled
                settled.ledger_number, settled.hand_id = number, f"{table_id}-{number}"
                for seat, net in enumerate(self._chance.sample(_NETS, SEATS), 1):
                    settled.nets.add(seat=seat, sitting_id=f"{table_id}-{seat}", net=net)
            answer = await self._stub.Apply(request, metadata=self._metadata)
            if any(cursor.ledger_number != number for cursor in answer.tables):
                raise Failed(f"The wallet did not apply a hand: {answer.tables[0]}")


async def _ours(stack: MeasuredStack, calls: int, tables_per_call: int, length_s: float) -> float:
    async with open_channel(stack.record.addresses["wallet"]) as channel:
        wallet = _Wallet(channel, stack.settings("wallet")["RIVERLOG_SERVICE_TOKEN"])
        groups = await asyncio.gather(*(wallet.seat_tables(tables_per_call) for _ in range(calls)))
        before, started = stack.number(_ENTRIES), time.perf_counter()
        await asyncio.gather(*(wallet.settle(group, started + length_s) for group in groups))
        elapsed_s = time.perf_counter() - started
    return (stack.number(_ENTRIES) - before) / elapsed_s


def _peer(dsn: str, clients: int, length_s: float) -> float:
    command = [
        str((find_postgres() / "postgres").resolve().with_name("pgbench")),
        *("--no-vacuum", "--protocol=prepared", "--file=-"),
        *(f"--client={clients}", f"--time={max(round(length_s), 1)}", dsn),
    ]
    done = subprocess.run(command, input=_PEER_SCRIPT, capture_output=True, text=True)
    if done.returncode or not (found := re.search(r"^tps = ([\d.]+)", done.stdout, re.MULTILINE)):
        raise Failed(f"pgbench failed: {done.stderr}")
    return 2 * float(found[1])


async def run(scale: float) -> Figures:
    with running_stack() as stack:
        dsn = stack.record.postgres_dsn
        with psycopg.connect(dsn) as connection:
            connection.execute(_PEER_SCHEMA)
        peer = {count: _peer(dsn, count, 5 * scale) for count in _CLIENTS}
        per_call = round(_TABLES_PER_CALL * scale)
        ours = await _ours(stack, _TABLES // _TABLES_PER_CALL, per_call, 15 * scale)
    return ratio(ours, max(peer.values()), peer_by_clients=peer)
