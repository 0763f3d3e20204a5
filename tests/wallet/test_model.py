"""Seeded random calls, sound and unsound, against a model made of dictionaries."""

import asyncio
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from riverlog.v1 import errors_pb2 as errors
from riverlog_wallet.settings import WalletSettings
from tests.harness.waiting import eventually
from tests.simulator.stores.wallet import balances, transactions, wire_in_memory
from tests.simulator.world.host import SimulatedHost, World
from tests.simulator.world.loop import Process, VirtualLoop
from tests.wallet.client import TOKEN, WalletClient, new_id, outcome, released, settled

STEPS = 300


class Model:
    def __init__(self):
        self.available, self.escrow, self.cursor = Counter(), Counter(), Counter()
        self.owner, self.answers = {}, {}
        self.statements = defaultdict(list)
        self.rake = 0

    def once(self, key, contents, judge):
        if key not in self.answers:
            self.answers[key] = contents, judge()
        first_contents, answer = self.answers[key]
        return answer if contents == first_contents else "ID_REUSED"

    def move(self, player, available, escrows):
        self.available[player] += available
        self.escrow.update(escrows)
        if available or any(escrows.values()):
            self.statements[player].insert(0, (available, sum(escrows.values())))

    def pay(self, reference, player, amount):
        def judge():
            if self.available[player] + amount < 0:
                return "NOT_ENOUGH_WIN"
            self.move(player, amount, {})
            return "paid"

        return self.once(reference, (player, amount), judge)

    def hold(self, hold_id, sitting, player, amount):
        def judge():
            if amount > self.available[player]:
                return False, self.available[player]
            self.owner[sitting] = player
            self.move(player, -amount, {sitting: amount})
            return True, 0

        if hold_id not in self.answers and self.owner.get(sitting, player) != player:
            return "INVALID_FIELD"
        return self.once(hold_id, (sitting, player, amount), judge)

    def apply(self, table, number, changes, rake, payee):
        """Whether the record is sound. `payee` is None for a hand."""
        sound = (
            number == self.cursor[table] + 1
            and all(s in self.owner and s.startswith(table) for s in changes)
            and all(self.escrow[s] + change >= 0 for s, change in changes.items())
            and all(self.owner[s] == payee and change < 0 for s, change in changes.items() if payee)
            and (payee or sum(changes.values()) + rake == 0)
        )
        if sound:
            for player in {self.owner[sitting] for sitting in changes}:
                own = {s: change for s, change in changes.items() if self.owner[s] == player}
                self.move(player, -sum(own.values()) if payee else 0, own)
            self.cursor[table], self.rake = number, self.rake + rake
        return sound


class Run:
    def __init__(self, wallet, seed, players):
        self.wallet, self.players, self.random = wallet, players, random.Random(seed)
        self.model, self.seen = Model(), Counter()
        self.tables = [new_id() for _ in range(3)]
        self.sent = []

    def rarely(self):
        return self.random.random() < 0.06

    def sitting_at(self, table):
        """Seat n belongs to player n, but now and then the wrong one is named."""
        seat = self.random.randrange(len(self.players))
        player = self.random.choice(self.players) if self.rarely() else self.players[seat]
        return f"{table}-{seat + 1}", player

    async def step(self):
        await self.random.choice([self.pay, self.hold, self.apply, self.apply, self.repeat])()

    async def repeat(self):
        if self.sent:
            call, request = self.random.choice(self.sent)
            await call(*request[:-1], request[-1] * self.random.choice([1, 1, 2]))

    async def pay(self, *request):
        amount = self.random.choice([1, 1, -1]) * self.random.randint(1, 500)
        request = request or (new_id(), self.random.choice(self.players), amount)
        reference, player, amount = request
        call = self.wallet.deposit if amount > 0 else self.wallet.withdraw
        answer = await outcome(call(player, abs(amount), reference))
        self.compare(answer, lambda: "paid", self.model.pay(*request))
        self.sent.append((self.pay, request))

    async def hold(self, *request):
        table = self.random.choice(self.tables)
        hold_id = f"{table}-{len(self.sent) + 1}"
        request = request or (hold_id, *self.sitting_at(table), self.random.randint(1, 300))
        hold_id, sitting, player, amount = request
        answer = await outcome(self.wallet.hold(*hold_id.split("-"), player, amount, sitting))
        self.compare(answer, lambda: (answer.held, answer.available), self.model.hold(*request))
        self.sent.append((self.hold, request))

    def compare(self, answer, success, expected):
        refused = isinstance(answer, errors.Error)
        got = errors.Reason.Name(answer.reason).removeprefix("REASON_") if refused else success()
        assert got == expected
        self.seen[got[0] if isinstance(got, tuple) else got] += 1

    async def apply(self):
        batch, expected = {}, {}
        for table in self.random.sample(self.tables, self.random.randint(1, 3)):
            batch[table], sound = [], True
            while sound and (not batch[table] or self.random.random() < 0.6):
                event, record = self.record(table, self.model.cursor[table] + 1 + self.rarely())
                batch[table] += [event] * (1 + self.rarely())
                sound = self.model.apply(table, *record)
                self.seen[event.WhichOneof("kind") if sound else "parked"] += 1
            expected[table] = (self.model.cursor[table], not sound)
        cursors = await self.wallet.apply(batch)
        assert {table: (n, bool(fault)) for table, (n, fault) in cursors.items()} == expected

    def record(self, table, number):
        sitting, player = self.sitting_at(
            self.random.choice(self.tables) if self.rarely() else table
        )
        amount = self.random.randint(0, self.model.escrow[sitting]) + self.rarely() * 300
        if self.random.random() < 0.2:
            kind = self.random.choice(["cashed_out", "buy_in_returned"])
            event = released(table, number, player, sitting, amount, kind)
            return event, (number, {sitting: -amount}, 0, player)
        rake, nets = amount // 20, Counter({sitting: -amount})
        nets[self.sitting_at(table)[0]] += amount - rake + self.rarely()
        return settled(table, number, nets, rake), (number, nets, rake, None)


def totals_in_postgres(wallet):
    """What the manual's query says: (total, escrow, rake)."""
    manual = (Path(__file__).parents[2] / "docs/money.md").read_text("utf-8")
    [query] = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    return wallet.sql(query)[0]


def totals_in_memory(database):
    by_account, by_kind = Counter(), Counter()
    for transaction in transactions(database):
        for key, amount in transaction.entries:
            by_account[key] += amount
            by_kind[key[0]] += amount
    assert by_account == Counter(balances(database))
    return by_kind.total(), by_kind["escrow"], by_kind["rake"]


@pytest.mark.parametrize("seed", range(2))
async def test_the_wallet_agrees_with_the_model(wallet, seed):
    await compare_with_the_model(wallet, seed, lambda: totals_in_postgres(wallet))


@pytest.mark.parametrize("seed", range(2))
def test_the_simulated_wallet_agrees_with_the_model(seed):
    # With play money, guests can be paid, so no lobby is needed.
    settings = WalletSettings(
        listen_address="wallet:1",
        service_token=TOKEN,
        nats_url="nats://unused",
        postgres_dsn="unused",
        play_money=True,
        welcome_grant=0,
    )

    async def simulate():
        world = World(seed)
        host = SimulatedHost(world, "wallet", "wallet", settings, world.dice("wallet"))
        host.start(lambda host: wire_in_memory(settings, host))
        await asyncio.sleep(0)
        await eventually(host.is_ready)
        wallet = WalletClient(world.network.channel(Process("tests"), settings.listen_address))
        await compare_with_the_model(wallet, seed, lambda: totals_in_memory(world.database))
        assert host.faults == []
        host.kill()
        await asyncio.sleep(1)

    VirtualLoop().run(simulate())


async def compare_with_the_model(wallet, seed, totals):
    _, escrow_before, rake_before = totals()
    run = Run(wallet, seed, [await wallet.player() for _ in range(4)])
    for _ in range(STEPS):
        await run.step()

    model = run.model
    for player in run.players:
        lines = [
            (e.available_change, e.at_tables_change) for e in await wallet.statement(player, 7)
        ]
        assert lines == model.statements[player]
        balance = await wallet.balance(player)
        assert balance.available == model.available[player]
        assert balance.at_tables == sum(
            model.escrow[s] for s, p in model.owner.items() if p == player
        )
        assert balance.version == sum(available != 0 for available, _ in lines)
    assert totals() == (0, escrow_before + model.escrow.total(), rake_before + model.rake)
    assert run.seen.keys() >= {
        *("paid", "NOT_ENOUGH_WIN", "ID_REUSED", True, False),
        *("hand_settled", "cashed_out", "buy_in_returned", "parked"),
    }
