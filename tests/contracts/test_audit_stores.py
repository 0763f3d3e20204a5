"""The stores of the audit service's background jobs, in Postgres and in memory."""

from contextlib import AsyncExitStack

import pytest

from riverlog.ids import partition_of
from riverlog.log import unpack
from riverlog.v1.events_pb2 import Event
from riverlog.v1.evidence_pb2 import ChainHead, Finding
from riverlog_audit.index.entries import entry_of
from riverlog_audit.log.source import Stretch
from riverlog_audit.store.protocols import (
    UNSEEN,
    Advance,
    KnownTable,
    Progress,
    Signed,
    StoredCheckpoint,
    SweepMark,
    Unsigned,
)
from riverlog_audit.verify.ledger_evidence import HoldsWanted, NumbersWanted
from tests.audit.played_room import ALL, InMemory, InPostgres, played
from tests.audit.tournaments.stored_tournament import entered, logs_of, stored
from tests.tournament.field import TOURNAMENT_ID

HASH = bytes(32)


@pytest.fixture(scope="module")
def room():
    return played()


@pytest.fixture(params=["postgres", "memory"])
async def backend(request, room, backends):
    async with AsyncExitStack() as resources:
        yield InMemory(room) if request.param == "memory" else InPostgres(room, backends, resources)


@pytest.fixture
async def stores(backend):
    return await backend.bind()


@pytest.fixture
def heads(room):
    """By table id, in order."""
    return {table_id: rows[-1].seq for table_id, rows in room.logs.items()}


async def progress_of(stores, table_id):
    return {each.table_id: each for each in await stores.progress.unaudited(ALL, 9)}.get(table_id)


async def test_rows_and_the_ledger_read_the_same_in_both(room, backends, heads):
    first, second, *_ = ids = [*heads, "unknown"]

    async def read(stores):
        return [
            await stores.logs.rows([Stretch(second, 3, 20), Stretch("x", 0), Stretch(first, 0)], 9),
            await stores.logs.rows([Stretch(first, 2, heads[first] - 9)], 99, ["hand_settled"]),
            await stores.ledger.marks(ids),
            await stores.ledger.holds([HoldsWanted(t, 4, 999, [2]) for t in ids]),
            await stores.ledger.numbered([NumbersWanted(t, 1, 3) for t in ids]),
            [page async for page in stores.ledger.links(2)],
        ]

    async with AsyncExitStack() as resources:
        real = await read(await InPostgres(room, backends, resources).bind())
    assert await read(await InMemory(room).bind()) == real
    assert all(answer[0] for answer in real)


async def test_a_tournament_reads_the_same_in_both_and_has_no_hands_to_index(backends):
    field = entered()
    field.wait(10)
    field.deliver()
    room = await stored(logs_of(field))
    ids, head = [TOURNAMENT_ID, *room.logs], field.log[-1].seq

    async def read(stores):
        row = room.tournament_logs[TOURNAMENT_ID][1]
        signed = ChainHead(table_id=TOURNAMENT_ID, seq=row.seq, hash=row.hash)
        await stores.checkpoints.append(StoredCheckpoint(1, 5, b""), [signed])
        await stores.progress.save([Advance(TOURNAMENT_ID, 0, 4, 3)], [])
        await stores.checkpoints.note_signed([(TOURNAMENT_ID, 2)])
        assert await progress_of(stores, TOURNAMENT_ID) == (ids[0], head, False, 4, 3, 2, True)
        assert [each.table_id for each in await stores.progress.unindexed("", "", 9)] == ids[1:]
        return [
            await stores.tournament_logs.rows([Stretch(each, 3, 20) for each in ids], 4, ()),
            await stores.ledger.marks(ids),
            await stores.ledger.holds([HoldsWanted(TOURNAMENT_ID, 0, head)]),
            await stores.ledger.numbered([NumbersWanted(TOURNAMENT_ID, 0, 99)]),
            await stores.checkpoints.unsigned(ALL, "", 9),
            await stores.sweeps.table_ids("", 9),
            await stores.sweeps.tables(ids),
            list((await stores.sweeps.escrow(ids)).items()),
        ]

    async with AsyncExitStack() as resources:
        real = await read(await InPostgres(room, backends, resources).bind())
    assert await read(await InMemory(room).bind()) == real
    assert all(answer[0] for answer in real)


async def test_only_the_tables_of_the_given_partitions_are_listed(stores, heads):
    first = next(iter(heads))
    listed = await stores.progress.unaudited([partition_of(first)], 0)
    assert listed == [Progress(first, heads[first], False, UNSEEN, UNSEEN, UNSEEN)]
    assert await stores.progress.unaudited([], 9) == []


async def test_retired_tables_are_limited_and_wait_unlisted_for_their_signature(
    backend, stores, heads
):
    *retired, still_open = heads
    backend.retire(*retired)
    assert [each.retired for each in await stores.progress.unaudited(ALL, 2)] == [False, True, True]
    await stores.progress.save([Advance(t, 0, head, head) for t, head in heads.items()], [])
    await stores.checkpoints.note_signed([(retired[0], heads[retired[0]])])
    listed = await stores.progress.unaudited(ALL, 1)
    assert [(each.table_id, each.finished) for each in listed] == [
        (still_open, False),
        (retired[0], True),
    ]


async def test_marks_never_go_back_and_the_index_mark_leaves_no_gap(stores, heads):
    first = next(iter(heads))
    for advance, expected in [
        (Advance(first, 5, 9, 9), (UNSEEN, 9)),
        (Advance(first, UNSEEN, 7), (7, 9)),
        (Advance(first, 0, 3, 3), (7, 9)),
        (Advance(first, 8, 20, 20), (7, 20)),
        (Advance(first, 7, 20), (20, 20)),
    ]:
        await stores.progress.save([advance], [])
        assert (await progress_of(stores, first))[3:5] == expected
    assert await stores.progress.cashier_verified() == 0
    await stores.progress.save([Advance("", 0, UNSEEN, 6)], [])
    assert await stores.progress.cashier_verified() == 6


async def test_a_hand_is_indexed_once_and_its_table_then_has_nothing_unindexed(
    room, backend, stores, heads
):
    first, second, third, fourth = heads
    events = [Event.FromString(each) for row in room.logs[second] for each in unpack(row)]
    hand = (next(e for e in events if e.HasField(k)) for k in ("hand_started", "hand_settled"))
    entry = entry_of(second, *hand, [])
    for _ in range(2):
        await stores.progress.save([Advance(second, 0, heads[second])], [entry])
    assert backend.indexed() == [(entry.table_id, 1)]
    for asked, expected in [
        (("", "", 2), [first, third]),
        (("", third, 9), [fourth]),
        ((third, "", 9), [third]),
        ((second, "", 9), []),
    ]:
        assert [each.table_id for each in await stores.progress.unindexed(*asked)] == expected


async def test_a_table_is_audited_only_when_retired_and_done_by_every_job(backend, stores, heads):
    done, still_open, unverified, unsigned = heads
    backend.retire(done, unverified, unsigned)
    advances = [Advance(t, 0, head, head - (t == unverified)) for t, head in heads.items()]
    await stores.progress.save(advances, [])
    await stores.checkpoints.note_signed([(t, heads[t]) for t in heads if t != unsigned])
    await stores.progress.finish(list(heads))
    await stores.checkpoints.note_signed([(t, 1) for t in heads])
    left = await stores.checkpoints.unsigned(ALL, "", 9)
    assert [each.table_id for each in left] == [still_open, unverified, unsigned]
    assert await stores.progress.unindexed("", "", 9) == []


async def test_a_checkpoints_number_is_taken_once(room, stores, heads):
    store, (first, second, *_) = stores.checkpoints, heads
    assert await store.last() is None
    for table_id, is_first in ((first, True), (second, False)):
        head = ChainHead(table_id=table_id, seq=3, hash=HASH)
        assert await store.append(StoredCheckpoint(1, 5, table_id.encode()), [head]) is is_first
    assert await store.last() == (1, 5, first.encode())
    assert await stores.sweeps.tables([second, "unknown", first]) == [
        KnownTable(second, heads[second], None),
        KnownTable("unknown", 0, None),
        KnownTable(first, heads[first], Signed(3, HASH, 1)),
    ]


async def test_a_head_comes_with_whether_its_chain_holds_the_last_one_signed(room, stores, heads):
    store, (intact, changed, cut, new) = stores.checkpoints, heads
    row, cashier = room.logs[intact][2], await store.cashier()
    assert cashier[3:] == (None, False)
    signed = {
        intact: (row.seq, row.hash),
        changed: (room.logs[changed][2].seq, HASH),
        cut: (heads[cut] + 1, HASH),
        "": (cashier.seq, cashier.hash),
    }
    given = [ChainHead(table_id=t, seq=seq, hash=digest) for t, (seq, digest) in signed.items()]
    await store.append(StoredCheckpoint(1, 5, b""), given)
    assert await store.unsigned(ALL, "", 9) == [
        Unsigned(t, heads[t], room.logs[t][-1].hash, signed.get(t, [None])[0], t == intact)
        for t in heads
    ]
    assert await store.cashier() == Unsigned("", cashier.seq, cashier.hash, cashier.seq, True)
    await store.note_signed([(changed, heads[changed])])
    assert [each.table_id for each in await store.unsigned(ALL, intact, 1)] == [cut]
    assert [each.table_id for each in await store.unsigned([partition_of(new)], "", 9)] == [new]


async def test_a_finding_is_new_only_once(stores):
    one, other = (Finding(table_id="t", seq=seq, reason="why") for seq in (1, 2))
    assert await stores.findings.record([one]) == [one]
    assert await stores.findings.record([one, other, other]) == [other]
    assert await stores.findings.count() == 2


async def test_a_sweeps_mark_moves_only_forward_and_only_in_its_own_pass(stores):
    sweeps = stores.sweeps
    never = await sweeps.marks([7, 3])
    assert never == [SweepMark(3, 0, None), SweepMark(7, 0, None)]
    await sweeps.begin(never[:1], 100)
    await sweeps.begin(never, 200)
    begun = await sweeps.marks([3, 7])
    assert begun == [SweepMark(3, 100, ""), SweepMark(7, 200, "")]
    await sweeps.advance(begun, "m")
    await sweeps.advance(begun, "c")
    await sweeps.advance(never, None)
    await sweeps.advance(begun[1:], None)
    await sweeps.advance(begun[1:], "z")
    assert await sweeps.marks([3, 7]) == [SweepMark(3, 100, "m"), SweepMark(7, 200, None)]


async def test_the_sweep_is_told_of_every_table_and_its_escrow(backend, stores, heads):
    first, second, third, fourth = heads
    ghosts = [ChainHead(table_id=table_id, seq=1, hash=HASH) for table_id in ("", first + "x")]
    await stores.checkpoints.append(StoredCheckpoint(1, 5, b""), ghosts)
    assert await stores.sweeps.table_ids("", 3) == [first, first + "x", second]
    assert await stores.sweeps.table_ids(second, 3) == [third, fourth]
    backend.fund_escrow(first, 7)
    backend.fund_escrow(third, 8)
    assert await stores.sweeps.escrow([first, second]) == {first: 7}
