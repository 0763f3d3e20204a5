"""A tournament that was played in memory, stored as the services would have stored it.

Its hashes are worked out, and the wallet's own code posts its money, from the logs as they are
given. So a forgery made here is consistent with both.
"""

from copy import deepcopy
from functools import cache, reduce
from itertools import groupby
from random import Random
from types import SimpleNamespace

from riverlog.internal.v1 import escrow_pb2
from riverlog.log import FIRST_HASH, link, pack
from riverlog.v1.events_pb2 import Event
from riverlog_runtime.crypto.sealing import DeckSeal
from riverlog_runtime.owned_log.store import Mark, Record
from riverlog_wallet.ledger.posting import Ledger
from riverlog_wallet.payments.cashier import Cashier
from riverlog_wallet.payments.payment import Payment
from riverlog_wallet.payments.play_money import PlayMoney
from riverlog_wallet.payments.restores import LastPayment
from riverlog_wallet.table_money.holds import hold_all
from riverlog_wallet.tournament_money.apply import apply_pool
from riverlog_wallet.tournament_money.guarantees import hold_guarantee
from tests.harness.stored_events import row_of
from tests.simulator.stores.table import Log
from tests.simulator.stores.wallet import MemoryLedgerStore
from tests.simulator.world.database import MemoryDatabase, Session
from tests.tournament.field import KEYS, START_MS, TOURNAMENT_ID, Field, level, player_id

ENTRIES, BUY_IN, FEE, GUARANTEE, FUNDING, GRANT = 7, 100, 7, 1_000, 1_500, 5_000


def entered(seed=1):
    """Seven are in, one has withdrawn, and one had no WIN."""
    plan = {"buy_in": BUY_IN, "fee": FEE, "guarantee": GUARANTEE, "starting_stack": 200}
    levels = [level(20, 0, 3_000), level(30, 30, 3_000) | {"small_blind": 20}]
    field = Field(ENTRIES + 1, seed=seed, seats=3, starts_ms=START_MS + 9, levels=levels, **plan)
    field.withdraw(player_id(0))
    field.answer(field.ask(player_id(99)), held=False)
    return field


@cache
def finished():
    return entered().play_out()


def logs_of(field):
    """Copies, by id, with the tournament's first."""
    return deepcopy({TOURNAMENT_ID: field.log, **field.table_logs})


def _rows(log):
    rows = []
    for _, step in groupby(log, lambda event: (event.time_ms, event.seq // 4)):
        events, digest = list(step), rows[-1].hash if rows else FIRST_HASH
        if isinstance(last := events[-1], Event):
            rows.append(row_of(digest, events))
        else:
            packed, payloads = pack(events)
            columns = last.seq, len(events), 1, "", last.time_ms
            rows.append(Record(TOURNAMENT_ID, *columns, packed, reduce(link, payloads, digest)))
    return rows


class _World:
    """The wallet's clock and bus."""

    time_ms = START_MS

    def now_ms(self):
        return self.time_ms

    def monotonic_s(self):
        return self.time_ms / 1000

    async def announce(self, subject, data):
        pass


async def _post(database, world, log):
    session = Session(database)
    session._delay_s = lambda: 0
    store = MemoryLedgerStore(session)
    await store.set_mode_once(True)
    ledger, price = Ledger(store, world, world), BUY_IN + FEE
    grants = PlayMoney(ledger, SimpleNamespace(welcome_grant=GRANT))
    await grants.open_wallets([player_id(n) for n in range(ENTRIES + 1)], "lobby", 0)
    for reference, amount in (("in", FUNDING + 5), ("out", -5)):
        funding = Payment("house_funding", "operator", reference, "", amount)
        await Cashier(ledger, LastPayment()).fund_house(funding)
    for event in log:
        world.time_ms, hold_id = event.time_ms, f"{TOURNAMENT_ID}-{event.seq}"
        if event.HasField("announced"):
            asked = escrow_pb2.HoldGuaranteeRequest(tournament_id=TOURNAMENT_ID, amount=GUARANTEE)
            await hold_guarantee(ledger, asked, "tournament")
        elif player := event.entry_requested.player_id:
            hold = {"hold_id": hold_id, "sitting_id": hold_id, "player_id": player, "amount": price}
            asked = escrow_pb2.HoldRequest(table_id=TOURNAMENT_ID, buy_in=hold)
            await hold_all(ledger, [asked], "tournament")
        elif event.HasField("money_moved"):
            records = [event.money_moved]
            asked = escrow_pb2.ApplyPoolRequest(tournament_id=TOURNAMENT_ID, records=records)
            assert not (await apply_pool(ledger, asked, "tournament")).fault


async def stored(logs, paid_by=None):
    """As `played` gives a room. The ledger follows `paid_by`, if that is another log."""
    world = _World()
    database = MemoryDatabase(world, Random(0))
    await _post(database, world, paid_by or logs[TOURNAMENT_ID])
    rows = {log_id: _rows(log) for log_id, log in sorted(logs.items())}
    with database.transaction():
        for log_id, own in rows.items():
            service = "tournament" if log_id == TOURNAMENT_ID else "table"
            database.table(f"{service}.tables")[log_id] = Log(Mark(log_id), 0)
            database.table(f"{service}.heads")[log_id] = own[-1].seq
            for row in own:
                database.table(f"{service}.events")[log_id, row.seq] = row
    return SimpleNamespace(
        database=database,
        end_ms=max(own[-1].time_ms for own in rows.values()),
        tournament_logs={TOURNAMENT_ID: rows.pop(TOURNAMENT_ID)} if TOURNAMENT_ID in rows else {},
        logs=rows,
        deck_seal=DeckSeal(KEYS),
        keys=KEYS,
    )
