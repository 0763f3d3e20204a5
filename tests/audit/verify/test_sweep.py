"""The sweep, on Postgres, in steps so small that each stage takes several."""

from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest

from riverlog.ids import partition_of
from riverlog_audit.jobs import Pace
from riverlog_audit.sweep import balances, checkpoints, strays, tables
from riverlog_audit.sweep.ledger import LedgerSweep
from riverlog_audit.sweep.tables import TableSweep
from riverlog_audit.verify import checkpointer
from riverlog_audit.verify.checkpointer import Checkpointer
from riverlog_runtime.crypto.tokens import public_ring
from tests.audit.auditing import audit_json
from tests.audit.played_room import ALL, InPostgres, played
from tests.harness.stack import riverlog
from tests.harness.waiting import eventually

INTERVAL_S = 3_600


@pytest.fixture(scope="module")
def room():
    return played()


class Rig(InPostgres):
    """Each step is made by a new object, as if the service had restarted."""

    def __init__(self, room, *arguments):
        super().__init__(room, *arguments)
        self.room, self.tables = room, list(room.logs)
        self.ms = max(rows[-1].time_ms for rows in room.logs.values())
        self._timing = SimpleNamespace(now_ms=lambda: self.ms), INTERVAL_S, Pace(1e9)
        self.signer = Checkpointer(self.bind, lambda: ALL, room.keys, self._timing[0], 1)

    async def table_step(self, held=ALL):
        sweep = TableSweep(self.bind, lambda: held, self.room.deck_seal, *self._timing)
        return await sweep.step(await self.bind())

    async def ledger_step(self):
        keys = public_ring(self.room.keys).keys
        return await LedgerSweep(self.pool, lambda: ALL, keys, *self._timing).step()

    async def sweep(self):
        for step in (self.table_step, self.ledger_step):
            while await step():
                pass
        return self.findings()

    def spoil_every_table(self):
        self.sql("DELETE FROM findings")
        self.sql("UPDATE events SET hash = sha256(hash) WHERE seq = event_count")

    def tables_found(self):
        return sorted({table_id for table_id, _, _ in self.findings()})


@pytest.fixture
async def rig(room, backends, monkeypatch):
    for module, name, size in [
        (checkpointer, "_TABLES_PER_CHECKPOINT", 1),
        (tables, "_IDS_PER_STEP", 3),
        (tables, "_EVENTS_PER_STEP", 1),
        (checkpoints, "_CHECKPOINTS_PER_STEP", 2),
        (strays, "_TRANSACTIONS_PER_STEP", 20),
        (balances, "ENTRIES_PER_STEP", 40),
        (balances, "_NEWEST_TRANSACTIONS", 3),
        (balances, "_ACCOUNTS_PER_STEP", 12),
    ]:
        monkeypatch.setattr(module, name, size)
    async with AsyncExitStack() as resources:
        rig = Rig(room, backends, resources)
        await rig.signer.sign_now()
        yield rig


async def test_an_honest_room_has_no_finding_and_no_balance_is_summed_in_full(rig, monkeypatch):
    monkeypatch.setattr(balances, "_IN_FULL", "SELECT 1 / 0")
    summed = False
    while await rig.ledger_step():
        summed |= bool(rig.sql("TABLE entry_sums"))
    assert (summed, rig.sql("TABLE entry_sums"), await rig.sweep()) == (True, [], [])


LAST = "table_id = %(t)s"
WALLET = "(SELECT max(account_id) FROM accounts WHERE kind = 'available')"
NO_LOG = [f"DELETE FROM {name} WHERE {LAST}" for name in ("events", "tables")]
FAULTS = {
    "an old row": (
        [f"UPDATE events SET hand = 99 WHERE {LAST} AND seq = event_count"],
        "row's type",
    ),
    "a balance": ([f"UPDATE accounts SET balance = 7 WHERE account_id = {WALLET}"], "holds 7,"),
    "an old entry": (
        ["UPDATE entries SET amount = amount + 1 WHERE transaction_id = 1 AND amount > 0"],
        "but its entries sum to",
    ),
    "an old link": (["UPDATE chain SET hash = sha256(hash) WHERE number = 2"], "has a hash that"),
    "the last link": (
        ["DELETE FROM chain WHERE number = (SELECT max(number) FROM chain)"],
        "the cashier's chain ends at",
    ),
    "a stray transaction": (
        ["INSERT INTO transactions VALUES (-5, 1, NULL, 0, 'deposit', 'x', 'x', NULL, '')"],
        "transaction -5 belongs to no event",
    ),
    "a stray entry": (
        ["INSERT INTO entries VALUES (9000000000000000000, 1, 0, 1)"],
        "transaction 9000000000000000000 belongs to no event",
    ),
    "a log cut short": ([f"DELETE FROM events WHERE {LAST} AND seq > 20"], "log ends at"),
    "a table that only the ledger knows": (
        [*NO_LOG, f"DELETE FROM heads WHERE {LAST}"],
        "is in the ledger but not in the log",
    ),
    "a table that only its head knows": (
        [*NO_LOG, f"DELETE FROM cursors WHERE {LAST}"],
        "the table's log is gone",
    ),
    "a table that only a checkpoint knows": (
        [*NO_LOG, f"DELETE FROM cursors WHERE {LAST}", f"DELETE FROM heads WHERE {LAST}"],
        "but its stored head is gone",
    ),
    "a head moved back": (
        [f"UPDATE heads SET seq = 1 WHERE {LAST}"],
        "not one that checkpoint 4 signed",
    ),
    "a head that names a later checkpoint": (
        ["UPDATE heads SET checkpoint = 4 WHERE checkpoint = 2"],
        "not one that checkpoint 4 signed",
    ),
    "the last checkpoint": (
        ["DELETE FROM checkpoints WHERE number = 4"],
        "not one that checkpoint 4 signed",
    ),
    "a checkpoint between two steps": (
        ["DELETE FROM checkpoints WHERE number = 3"],
        "checkpoint 4 does not follow",
    ),
    "a checkpoint's signature": (
        ["UPDATE checkpoints SET signed = '' WHERE number = 1"],
        "is not signed by",
    ),
    "escrow at a broken table": (
        [
            f"UPDATE events SET payload = '' WHERE {LAST} AND seq = event_count",
            f"UPDATE accounts SET balance = 1 WHERE {LAST} AND kind = 'escrow'",
        ],
        "stranded in escrow: the table's log is broken",
    ),
    "escrow at no table": (
        [f"UPDATE accounts SET balance = 1, table_id = 'x' WHERE {LAST} AND kind = 'escrow'"],
        "stranded in escrow: the log does not have the table",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
async def test_it_finds(rig, fault):
    statements, words = FAULTS[fault]
    for statement in statements:
        rig.sql(statement, {"t": rig.tables[-1]})
    findings = await rig.sweep()
    assert any(words in reason for _, _, reason in findings), findings


async def test_a_transaction_that_commits_behind_the_sums_is_no_finding(rig):
    while not rig.sql("TABLE entry_sums"):
        await rig.ledger_step()
    rig.sql(f"INSERT INTO entries VALUES (1, {WALLET}, 5, 9)")
    rig.sql(f"UPDATE accounts SET balance = balance + 5 WHERE account_id = {WALLET}")
    while await rig.ledger_step():
        pass
    assert rig.findings() == []


async def test_a_pass_goes_on_from_its_mark_and_the_next_waits_for_its_time(rig):
    assert await rig.table_step()
    rig.spoil_every_table()
    await rig.sweep()
    assert rig.tables_found() == rig.tables[1:]
    rig.ms += INTERVAL_S * 1000 - 1
    await rig.sweep()
    assert rig.tables_found() == rig.tables[1:]
    rig.ms += 1
    await rig.sweep()
    assert rig.tables_found() == rig.tables


async def test_a_replica_sweeps_its_own_partitions_and_takes_up_those_of_a_dead_one(rig):
    rig.spoil_every_table()
    ours, theirs = ([partition_of(t) for t in rig.tables[start::2]] for start in (1, 0))
    await rig.table_step(theirs)
    await rig.table_step(ours)
    assert rig.tables_found() == rig.tables[:2]
    rig.sql("DELETE FROM findings")
    while await rig.table_step():
        pass
    assert rig.tables_found() == rig.tables[2:]


async def test_the_service_sweeps_by_itself_and_reports_what_it_finds(start_stack, join):
    stack = start_stack(sweep_interval_s=1)
    player = await join(stack)
    swept = "SELECT FROM riverlog_audit.ledger_sweep WHERE started_ms > 0"
    await eventually(lambda: stack.sql(swept))
    stack.sql("UPDATE riverlog_wallet.accounts SET balance = 7 WHERE name = %s", (player.id,))
    await eventually(lambda: stack.sql("SELECT FROM riverlog_audit.findings"))
    [finding] = audit_json(stack, "findings", status=1)["findings"]
    assert f"{player.id} holds 7" in finding["reason"]


def test_a_missing_bundle_is_named(tmp_path):
    finished = riverlog("audit", "verify", "--bundle", "gone", cwd=tmp_path)
    assert (finished.returncode, finished.stderr) == (2, "gone: No such file or directory.\n")
