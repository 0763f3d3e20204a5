"""An honest tournament gives no finding, however and whenever it is looked at."""

import json
from contextlib import closing
from types import SimpleNamespace

import pytest

from riverlog.v1.evidence_pb2 import Evidence
from riverlog.verifier.bundle import MAGIC, frame
from riverlog.verifier.findings import GRACE_MS
from riverlog.verifier.verifier import UnreadableEvidence
from riverlog_audit.verify import batches, followed_tournament
from riverlog_cli.verify_workers import SharedTableChecks
from riverlog_runtime.archive.objects import ArchiveUnavailable, DamagedObject
from tests.audit.played_room import ALL
from tests.audit.tournaments.rig import listed, report_on
from tests.audit.tournaments.stored_tournament import (
    BUY_IN,
    ENTRIES,
    FEE,
    GUARANTEE,
    entered,
    finished,
    logs_of,
)
from tests.harness.stack import riverlog
from tests.tournament.field import START_MS, TOURNAMENT_ID

NOTHING = [[], [], []]
HELD = GUARANTEE + ENTRIES * (BUY_IN + FEE)


def in_play(steps):
    field = entered()
    for _ in range(steps):
        field.step()
    return field


async def test_a_finished_tournament_is_checked_whole_and_holds_no_win(store, logs):
    rig = await store(logs)
    await rig.sign()
    assert await rig.every_way() == NOTHING
    for whole_rows in (True, False):
        report = await rig.report(whole_rows=whole_rows)
        assert (report.tournaments, report.tables, report.escrow) == (1, len(logs) - 1, 0)
        assert (report.events, report.findings) == (sum(map(len, logs.values())), [])
        assert [check for check in report.skipped if "kept elsewhere" not in check] == []


async def test_directives_and_reports_may_be_on_their_way(store):
    field, seen = entered(), set()
    assert (await (await store(logs_of(field))).report()).escrow == HELD
    while len(seen) < 3:
        field.step()
        waiting = bool(field.directives), bool(field.reports)
        if any(waiting) and waiting not in seen:
            seen.add(waiting)
            rig = await store(logs_of(field))
            assert await rig.every_way() == NOTHING
            paid = field.moved()["guarantee_returned"] + field.moved()["prize"]
            assert (await rig.report()).escrow == HELD - paid


async def test_a_cancelled_tournament_is_sound(store):
    field = in_play(80)
    field.cancel()
    assert field.play_out().moved()["fee_refunded"]
    assert await (await store(logs_of(field))).every_way() == NOTHING


async def test_tables_may_be_read_later_than_their_tournament(store, logs):
    logs[TOURNAMENT_ID] = in_play(40).log
    rig = await store(logs)
    rig.time_ms = logs[TOURNAMENT_ID][-1].time_ms
    report = await rig.report()
    assert (report.findings, any("newer" in check for check in report.skipped)) == ([], True)


async def test_one_table_comes_with_its_tournament_and_a_tournament_with_its_tables(store, logs):
    rig = await store(logs)
    await rig.sign()
    for log_id in logs:
        report = await rig.report(table_id=log_id)
        tables = len(logs) - 1 if log_id == TOURNAMENT_ID else 1
        assert (report.tournaments, report.tables, report.findings) == (1, tables, [])


@pytest.mark.long
async def test_a_period_may_begin_and_end_anywhere(store, logs):
    rig = await store(logs)
    rig.sql("UPDATE riverlog_tournament.tables SET retired = true")
    end_ms = rig.room.end_ms
    for cut_ms in [START_MS, *range(START_MS + 1, end_ms, (end_ms - START_MS) // 4), end_ms]:
        before, after = await rig.report(to_ms=cut_ms), await rig.report(from_ms=cut_ms)
        assert (before.findings, after.findings, after.escrow) == ([], [], 0)
        assert before.hands + after.hands == sum(t.state.hands for t in finished().tables.values())
    assert (await rig.report(to_ms=START_MS + 1)).escrow == HELD
    assert (await rig.report(from_ms=end_ms + 2 * GRACE_MS)).tournaments == 0


async def test_it_is_followed_in_small_pages_and_then_marked_as_audited(store, logs, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_EVENTS", 25)
    monkeypatch.setattr(followed_tournament, "_ROWS_PER_READ", 3)
    rig = await store(logs)
    rig.sql("UPDATE riverlog_tournament.tables SET retired = true")
    assert await rig.followed() == []
    await rig.sign()
    assert await rig.followed() == []
    assert rig.sql("SELECT audited FROM riverlog_tournament.tables") == [(True,)]
    assert TOURNAMENT_ID not in {
        each.table_id for each in await (await rig.bind()).progress.unaudited(ALL, 9)
    }


@pytest.mark.parametrize("lost", [True, False], ids=["lost", "out of reach"])
async def test_trouble_with_a_tables_archive_is_not_the_tournaments_fault(store, logs, lost):
    rig, table_id = await store(logs), list(logs)[1]
    stores, last_seq = await rig.bind(), rig.room.logs[table_id][5].seq
    entry = SimpleNamespace(table_id=table_id, first_seq=1, last_seq=last_seq, name="object")

    class Archive:
        async def rows(self, wanted, most, kinds=()):
            if any(each.table_id == table_id and each.after_seq < last_seq for each in wanted):
                if lost:
                    raise DamagedObject(entry, "is missing")
                raise ArchiveUnavailable("it is away")
            return await stores.logs.rows(wanted, most, kinds)

    await rig.verifier.round(stores._replace(logs=Archive()))
    assert [(blamed, seq) for blamed, seq, _ in rig.findings()] == [(table_id, 1)] * lost
    verified = dict(rig.sql("SELECT table_id, verified_seq FROM progress"))
    assert (TOURNAMENT_ID in verified) == lost


@pytest.mark.long
async def test_workers_and_a_bundle_give_the_same_findings(store, logs, tmp_path):
    next(e.heard for e in logs[TOURNAMENT_ID] if e.HasField("heard")).seq += 1
    records = await (await store(logs)).evidence()
    with closing(SharedTableChecks(2)) as tables:
        assert (report := report_on(records, tables=tables)) == report_on(records)
    (tmp_path / "b").write_bytes(MAGIC + b"".join(map(frame, records)))
    shown = json.loads(riverlog("audit", "verify", "--bundle", "b", "--json", cwd=tmp_path).stdout)
    assert [tuple(each.values()) for each in shown["findings"]] == listed(report) != []
    assert shown["tournaments"] == 1


async def test_a_tournament_cannot_come_after_a_table(store, logs):
    *records, end = await (await store(logs)).evidence()
    with pytest.raises(UnreadableEvidence, match="out of place"):
        report_on([*records, Evidence(tournament_id=TOURNAMENT_ID), end])
