"""Following, signing and indexing on demand, one round at a time, on the stores' stand-ins."""

import asyncio
from types import SimpleNamespace

import pytest

from riverlog.errors import Refusal, unavailable
from riverlog.ids import partition_of
from riverlog.v1.evidence_pb2 import Checkpoint, SignedCheckpoint
from riverlog.verifier.findings import GRACE_MS
from riverlog_audit import jobs
from riverlog_audit.index import indexer
from riverlog_audit.index.packing import pack_id
from riverlog_audit.store.protocols import UNSEEN
from riverlog_audit.verify import batches, checkpointer
from riverlog_audit.verify.checkpointer import Checkpointer
from riverlog_audit.verify.continuous import ContinuousVerifier
from riverlog_runtime.archive.objects import ArchiveUnavailable, DamagedObject
from tests.audit.played_room import ALL, InMemory, played


@pytest.fixture(scope="module")
def room():
    return played()


class Rig(InMemory):
    """Its clock moves only when it is told to, or by `read_s` at each read of the logs."""

    def __init__(self, room):
        super().__init__(room)
        self.room, self.tables, self.held = room, list(room.logs), ALL
        self.time_s, self.read_s, self.reads = 0.0, 0.0, []
        self.before_read = lambda stretch: None
        self._start_ms, self._bind = max(r[-1].time_ms for r in room.logs.values()), self.bind
        self.bind = self._bind_with_own_logs
        self.restart()

    def restart(self):
        self.verifier = ContinuousVerifier(self.bind, lambda: self.held, self.room.deck_seal, self)

    def signer(self):
        return Checkpointer(self.bind, lambda: self.held, self.room.keys, self, 1)

    def now_ms(self):
        return self._start_ms + round(self.time_s * 1000)

    def monotonic_s(self):
        return self.time_s

    async def rows(self, wanted, most, kinds=()):
        self.time_s += self.read_s
        for stretch in wanted:
            self.before_read(stretch)
        self.reads.append(wanted)
        return await (await self._bind()).logs.rows(wanted, most, kinds)

    async def round(self):
        await self.verifier.round(await self.bind())

    def marks(self, table_id):
        return self.database.table("audit.progress").get(table_id, (UNSEEN,) * 3)

    def head(self, table_id):
        return self.room.logs[table_id][-1].seq

    def hands(self, *table_ids):
        return sorted(
            (pack_id(table_id), number + 1)
            for table_id in table_ids
            for number in range(sum("hand_settled" in r.types for r in self.room.logs[table_id]))
        )

    async def _bind_with_own_logs(self):
        return (await self._bind())._replace(logs=self)


@pytest.fixture
def rig(room):
    return Rig(room)


async def test_one_read_verifies_and_indexes_the_tables_of_its_partitions(rig):
    ours, others = rig.tables[:3], rig.tables[3:]
    rig.held = [partition_of(table_id) for table_id in ours]
    await rig.round()
    assert (len(rig.reads), rig.indexed(), rig.findings()) == (1, rig.hands(*ours), [])
    assert [rig.marks(table_id)[:2] for table_id in ours] == [(rig.head(t),) * 2 for t in ours]
    assert [rig.marks(table_id)[:2] for table_id in (*others, "")] == [(UNSEEN, UNSEEN)] * 2


async def test_a_closed_table_is_audited_once_it_is_signed_and_never_read_again(rig):
    rig.retire(*rig.tables)
    for _ in range(2):
        await rig.round()
    assert not rig.database.table("audit.audited")
    await rig.signer().sign_now()
    await rig.round()
    assert sorted(rig.database.table("audit.audited")) == rig.tables
    assert list(rig.database.table("audit.progress")) == [""]
    rig.restart()
    rig.reads.clear()
    await rig.round()
    assert rig.reads == []


async def test_a_write_that_fails_loses_no_hand_and_no_finding(rig):
    table_id = rig.tables[0]
    rig.put_row(rig.room.logs[table_id][-1]._replace(hash=bytes(32)))

    async def fail(*_):
        raise unavailable("The database")

    for part, method in (("findings", "record"), ("progress", "save")):
        stores = await rig.bind()
        setattr(getattr(stores, part), method, fail)
        with pytest.raises(Refusal):
            await rig.verifier.round(stores)
        assert rig.marks(table_id)[1] == UNSEEN
    await rig.round()
    assert (len(rig.reads), rig.indexed()) == (1, rig.hands(*rig.tables))
    assert [found[0] for found in rig.findings()] == [table_id]


async def test_a_long_log_after_a_restart_starves_no_other_table(rig, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_EVENTS", 10)
    old, busy = rig.tables[:2]
    rig.held, rows = [partition_of(old), partition_of(busy)], rig.room.logs[busy]
    rig.cut_log(busy, rows[0].seq)
    rig.read_s = 60  # One read uses up the time for catching up, and money's time to arrive.
    await rig.round()
    for row in rows[1:]:
        rig.put_row(row)
    await rig.round()
    assert rig.marks(busy)[0] == rig.head(busy)
    assert 0 < rig.marks(old)[0] < rig.head(old)
    while rig.marks(old)[1] < rig.head(old):
        await rig.round()
    assert rig.indexed() == rig.hands(old, busy)
    assert [found for found in rig.findings() if found[0] == old] == []


async def test_money_on_its_way_holds_the_mark_back_until_it_is_a_finding(rig):
    table_id = rig.tables[0]
    rig.cut_log(table_id, next(r.seq for r in rig.room.logs[table_id] if "hand_settled" in r.types))
    moved, holds = (rig.database.table(f"wallet.{name}") for name in ("transactions", "holds"))
    head = rig.database.table("table.heads")[table_id]
    with rig.database.transaction():
        for key in [k for k, t in moved.items() if t.table_id == table_id and t.ledger_number]:
            del moved[key]
        for key in [
            k for k, hold in holds.items() if hold.table_id == table_id and hold.seq > head
        ]:
            del holds[key]
    await rig.round()
    assert (rig.marks(table_id)[:2], rig.findings()) == ((head, UNSEEN), [])
    rig.time_s += GRACE_MS / 1000 + 1
    await rig.round()
    assert rig.marks(table_id)[1] == head
    assert ["has not reached the ledger" in reason for *_, reason in rig.findings()] == [True]


async def test_an_archive_that_is_away_holds_up_only_the_table_that_needs_it(rig):
    archived, *others = rig.tables

    def refuse(stretch):
        if stretch.table_id == archived:
            raise ArchiveUnavailable("it is away")

    rig.before_read = refuse
    await rig.round()
    assert (rig.indexed(), rig.findings()) == (rig.hands(*others), [])
    rig.before_read, rig.time_s = id, 61
    await rig.round()
    assert (rig.indexed(), rig.findings()) == (rig.hands(*rig.tables), [])


@pytest.mark.parametrize("job", ["verifying", "indexing"])
async def test_a_damaged_object_costs_only_its_own_hands(rig, job):
    table_id = rig.tables[0]
    starts = [row for row in rig.room.logs[table_id] if "hand_started" in row.types]
    first_seq, last_seq = starts[1].seq + 1, starts[2].seq
    entry = SimpleNamespace(table_id=table_id, first_seq=first_seq, last_seq=last_seq, name="o")

    def refuse(stretch):
        overlaps = stretch.after_seq < last_seq and stretch.last_seq >= first_seq
        if stretch.table_id == table_id and overlaps:
            raise DamagedObject(entry, "is missing")

    rig.before_read = refuse
    if job == "verifying":
        await rig.round()
        assert rig.findings() == [(table_id, first_seq, "the archive's object o is missing")]
    else:
        await caught_up(rig)
    lost = {(pack_id(table_id), 2), (pack_id(table_id), 3)}
    assert rig.indexed() == sorted(set(rig.hands(*rig.tables)) - lost)


async def caught_up(rig, table_id=""):
    on_demand = indexer.Indexer(rig.bind)
    running = asyncio.create_task(on_demand.run())
    await on_demand.caught_up(table_id)
    running.cancel()


async def test_a_search_at_any_moment_has_every_hand_that_has_ended(rig, monkeypatch):
    monkeypatch.setattr(indexer, "_LOOKS_BACK", (1, 64))
    table_id, ended = rig.tables[0], 0
    rig.cut_log(table_id, 0)
    for row in rig.room.logs[table_id]:
        rig.put_row(row)
        ended += "hand_settled" in row.types
        await caught_up(rig, table_id)
        assert rig.indexed() == rig.hands(table_id)[:ended]
    assert rig.marks(table_id)[1] == UNSEEN


async def test_a_search_of_all_tables_goes_through_them_in_pages(rig, monkeypatch):
    monkeypatch.setattr(indexer, "_TABLES_PER_LIST", 3)
    monkeypatch.setattr(indexer, "_ROWS_PER_TABLE", 3)
    await caught_up(rig)
    assert rig.indexed() == rig.hands(*rig.tables)


async def test_an_index_that_is_emptied_under_the_follower_is_filled_again(rig):
    await rig.round()
    with rig.database.transaction():
        rig.database.table("audit.hands").clear()
        rig.database.table("audit.progress").clear()
    await rig.round()
    assert rig.indexed() == rig.hands(*rig.tables)


async def test_replicas_that_sign_at_once_sign_each_head_once(rig, monkeypatch):
    monkeypatch.setattr(checkpointer, "_TABLES_PER_CHECKPOINT", 3)
    await asyncio.gather(*(rig.signer().sign_now() for _ in range(3)))
    stored = rig.database.table("audit.checkpoints").values()
    bodies = [Checkpoint.FromString(SignedCheckpoint.FromString(s.signed).body) for s in stored]
    assert sorted(head.table_id for body in bodies for head in body.heads) == ["", *rig.tables]
    assert rig.findings() == []


async def test_a_log_that_was_cut_is_a_finding_and_is_not_signed(rig):
    table_id = rig.tables[0]
    await rig.signer().sign_now()
    rig.cut_log(table_id, rig.room.logs[table_id][-2].seq)
    await rig.signer().sign_now()
    assert [found[:2] for found in rig.findings()] == [(table_id, rig.head(table_id))]
    assert len(rig.database.table("audit.checkpoints")) == 1


async def test_jobs_that_share_a_pace_rest_in_turn_for_all_their_work(monkeypatch):
    rests, resting, sleep = [], [], asyncio.sleep

    async def rest(seconds):
        assert not resting
        resting.append(seconds)
        await sleep(0)
        rests.append(resting.pop())

    async def work(pace):
        for _ in range(10):
            await pace.spend(100)

    monkeypatch.setattr(jobs, "asyncio", SimpleNamespace(sleep=rest, Lock=asyncio.Lock))
    pace = jobs.Pace(events_per_s=1_000)
    await asyncio.gather(work(pace), work(pace))
    assert rests == [0.2] * 10
