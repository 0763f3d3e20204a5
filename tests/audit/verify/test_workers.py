"""Tables take turns in the evidence, and the report is the same however many processes check it."""

import json
import multiprocessing
from concurrent.futures import BrokenExecutor
from contextlib import closing
from itertools import zip_longest

import pytest

from riverlog.v1.evidence_pb2 import Evidence, Scope
from riverlog.verifier.bundle import MAGIC, frame
from riverlog.verifier.verifier import MAX_OPEN_TABLES, UnreadableEvidence, Verifier
from riverlog_cli import verify_workers
from riverlog_cli.verify_workers import SharedTableChecks
from tests.audit.verify.recorded import Recorded
from tests.cardroom.eventful import eventful_room
from tests.cardroom.room import TABLE_ID
from tests.harness.stack import riverlog

END = Evidence(end=True)


@pytest.fixture
async def records():
    """One sound table, among others that have copied parts of its log."""
    own = await Recorded(eventful_room().log).evidence(whole_rows=True)
    tables = {f"copy{n}": [*own[: 5 - n], own[-1]] for n in range(5)} | {TABLE_ID: own}
    return [
        each
        for turn in zip_longest(*tables.values())
        for table_id, record in zip(tables, turn, strict=True)
        if record is not None
        for each in (Evidence(table_id=table_id), record)
    ] + [Evidence(stray={"transaction_id": 5, "table_id": "copy0"}), Evidence(stray={}), END]


def report_on(records, version=3, **options):
    verifier = Verifier(Scope(version=version), **options)
    for record in records:
        verifier.take(record)
    return verifier.finish()


def test_the_command_gives_one_report_for_any_number_of_jobs(records, tmp_path):
    scope = Evidence(scope={"version": 3, "events": 10**9})
    (tmp_path / "b").write_bytes(MAGIC + b"".join(map(frame, [scope, *records])))
    alone, shared = (
        riverlog("audit", "verify", "--bundle", "b", "--json", "--jobs", jobs, cwd=tmp_path)
        for jobs in ("1", "3")
    )
    assert (shared.returncode, shared.stdout, shared.stderr) == (1, alone.stdout, "")
    report = json.loads(shared.stdout)
    blamed = list(dict.fromkeys(finding["table"] for finding in report["findings"]))
    assert blamed == ["copy4", "copy3", "copy2", "copy1", "copy0", ""]
    assert sum(finding["table"] == "copy0" for finding in report["findings"]) == 21
    assert (report["tables"], bool(report["replacements"])) == (6, True)


def test_the_reader_waits_for_workers_that_are_behind(records, monkeypatch):
    monkeypatch.setattr(verify_workers, "_BATCH_BYTES", 1_000)
    monkeypatch.setattr(verify_workers, "_MAX_SENT_BYTES", 5_000)
    with closing(SharedTableChecks(2)) as tables:
        verifier = Verifier(Scope(version=3), tables=tables)
        for record in records:
            verifier.take(record)
            assert sum(sent.size for sent in tables._sent) <= 5_000
        assert verifier.finish() == report_on(records)


def test_a_worker_that_dies_is_no_clean_report(records, monkeypatch):
    monkeypatch.setattr(verify_workers, "_BATCH_BYTES", 1)
    others = set(multiprocessing.active_children())
    with closing(SharedTableChecks(1)) as tables:
        verifier = Verifier(Scope(version=3), tables=tables)
        verifier.take(records[0])
        [worker] = set(multiprocessing.active_children()) - others
        worker.kill()
        with pytest.raises(BrokenExecutor):
            list(map(verifier.take, records[1:]))


@pytest.mark.parametrize(
    ("version", "kinds", "words"),
    [
        (2, [{"table_id": "a"}, {"table_id": "b"}], "out of place"),
        (3, [{"table_id": str(n)} for n in range(MAX_OPEN_TABLES + 1)], "tables open at once"),
        (3, [{"table_id": "a"}, {"table_id": "b"}, {"table_end": True}], "out of place"),
        (3, [{"table_id": "a"}, {"table_id": "b"}, {"table_end": True}, {"rows": {}}], "rows"),
    ],
)
def test_tables_that_do_not_take_proper_turns(version, kinds, words):
    with pytest.raises(UnreadableEvidence, match=words):
        report_on([*(Evidence(**kind) for kind in kinds), END], version)
