"""A card room whose history has gone to the archive: its answers, its faults and its backups.

The tests follow one another, on one stack.
"""

import json
import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from riverlog.v1.history_pb2 import GetProofRequest
from riverlog.v1.history_pb2_grpc import HistoryServiceStub
from riverlog_audit.archive.queue import MIN_ROWS
from riverlog_cli.local.archive import archive_defaults
from riverlog_cli.local.data_dir import DataFolder
from riverlog_cli.local.readiness import channel_to
from riverlog_runtime.archive.objects import Entry
from tests.audit.auditing import audit, audit_json
from tests.harness.backups import commands, dump, restore, secrets_of
from tests.harness.manual import shell
from tests.harness.metrics_port import total
from tests.harness.players import Game, Player
from tests.harness.stack import Stack
from tests.harness.stored_events import rows_of
from tests.harness.waiting import eventually, wait_until

pytestmark = pytest.mark.long

SETTINGS = {"archive_after_s": 1, "checkpoint_interval_s": 3_600, "timing": {"idle_ms": 3_600_000}}
HANDS = 20
ROWS_BEFORE_SNAPSHOT = """
    SELECT count(*) FROM riverlog_table.events e JOIN riverlog_table.snapshots s USING (table_id)
    WHERE table_id = %s AND e.seq < s.seq
"""
FINDINGS = "SELECT reason FROM riverlog_audit.findings"


def entries(stack, table_id):
    columns = ", ".join(Entry._fields)
    query = f"SELECT {columns} FROM riverlog_table.log_objects WHERE table_id = %s ORDER BY 2"
    return list(map(Entry._make, stack.sql(query, [table_id])))


def close(stack, table_id):
    assert stack.cli("admin", "close", table_id, "--why", "It is late").returncode == 0
    retired = "SELECT FROM riverlog_table.tables WHERE retired AND table_id = %s"
    wait_until(lambda: stack.sql(retired, [table_id]))


def answers(stack, table_id):
    verified = audit_json(stack, "verify", "--table", table_id)
    token = (("authorization", f"Bearer {stack.staff_token('auditor')}"),)
    with channel_to(stack.record, "gateway") as channel:
        request = GetProofRequest(hand_id=f"{table_id}-2")
        proof = HistoryServiceStub(channel).GetProof(request, metadata=token)
    return (
        proof,
        audit(stack, "export", "--format", "phh", "--table", table_id),
        audit_json(stack, "show", f"{table_id}-2"),
        audit_json(stack, "table", table_id, "--seq", 100),
        (verified["hands"], verified["events"]),
    )


@contextmanager
def unmounted(folder):
    away = folder.rename(folder.with_name("away"))
    try:
        yield
    finally:
        away.rename(folder)


@pytest.fixture(scope="module")
async def room(start_stack):
    """Nothing is archived until it is signed, so the answers from before can be kept."""
    stack = start_stack(own_servers=True, **SETTINGS)
    played = stack.cli("simulate", "--tables", 1, "--hands", HANDS)
    assert played.returncode == 0, played.stderr
    [(closed,)] = stack.sql("SELECT table_id FROM riverlog_table.tables")
    close(stack, closed)
    before = answers(stack, closed)

    players = [Player(stack), Player(stack)]
    for player in players:
        await player.sign_up("")
    game = await Game.start(players, no_pauses=True)
    while stack.sql(ROWS_BEFORE_SNAPSHOT, [game.id])[0][0] <= MIN_ROWS:
        for _ in range(25):
            await game.check_or_call()
    await game.cash_out()
    for player in players:
        await player.close()

    assert stack.sql("SELECT FROM riverlog_table.objects") == []
    audit(stack, "checkpoints")
    wait_until(lambda: len(rows_of(stack, closed)) == 1 and entries(stack, game.id))
    folder = stack.data_dir / "archive"
    return SimpleNamespace(stack=stack, open=game.id, closed=closed, before=before, folder=folder)


def test_an_auditor_cannot_tell_that_rows_have_moved(room, tmp_path):
    stack = room.stack
    assert answers(stack, room.closed) == room.before
    audit(stack, "bundle", tmp_path / "bundle", "--from", "2020-01-01")
    assert audit_json(stack, "verify", "--bundle", tmp_path / "bundle")["hands"] > HANDS
    size = sum((room.folder / entry.name).stat().st_size for entry in entries(stack, room.closed))
    assert size / room.before[-1][0] < 2_500
    assert total(stack, "audit", "riverlog_archive_bytes_total") > size


async def test_play_goes_on_without_the_archive_and_a_table_loads_through_it(room, join):
    stack, players = room.stack, [await join(room.stack), await join(room.stack)]
    game = await Game.start(players, no_pauses=True)
    await game.turn()
    with unmounted(room.folder):
        stack.sql("TRUNCATE riverlog_table.snapshots")
        stack.kill("table")
        await game.act("FOLD")
        await eventually(lambda: total(stack, "table", "riverlog_table_set_aside_tables"))
        assert "The archive is not available" in audit(stack, "verify", status=2)
    watcher = await join(stack)
    await watcher.record(room.open, after_seq=5)
    [first, *_] = watcher.updates()
    assert (first.first_seq, first.snapshot) == (6, False)
    await watcher.send(room.open, take_seat={"buy_in": first.table.settings.min_buy_in})
    await watcher.send(room.open, leave={})
    await game.cash_out()
    assert stack.sql(FINDINGS) == []


def test_a_damaged_object_is_named_and_the_backup_mends_it(room, tmp_path):
    stack, [entry, *_] = room.stack, entries(room.stack, room.closed)
    variables = {"ARCHIVE": str(room.folder), "BACKUPS": str(tmp_path)}
    shell(*commands("Copy it"), tmp_path, variables)
    (room.folder / entry.name).write_bytes(b"")
    shell(*commands("Copy it"), tmp_path, variables)

    def verified():
        finished = stack.cli("audit", "verify", "--json")
        return finished.returncode == 1 and json.loads(finished.stdout)

    reasons = [finding["reason"] for finding in wait_until(verified)["findings"]]
    assert f"the archive's object {entry.name} is cut short" in reasons
    assert entry.name in audit(stack, "show", f"{room.closed}-2", status=2)
    shutil.rmtree(room.folder)
    shell(*commands("Put it back"), tmp_path, variables)
    assert audit_json(stack, "verify")["findings"] == []


async def test_a_moved_data_folder_takes_its_archive_along(room, join):
    room.dump = dump(room.stack)
    room.stack.stop()
    moved = room.stack.data_dir.rename(room.stack.data_dir.with_name("moved"))
    stack = Stack(moved, **SETTINGS)
    try:
        stack.start()
        close(stack, room.open)
        audit(stack, "checkpoints")
        wait_until(lambda: len(rows_of(stack, room.open)) == 1)
        assert audit_json(stack, "verify")["hands"] > HANDS
        assert (await (await join(stack)).look(room.open)).table.closed
    finally:
        stack.stop()
        moved.rename(room.stack.data_dir)


def test_an_older_dump_runs_beside_the_newer_archive_moved_to_s3(
    room, start_stack, postgres_server, s3
):
    bucket = s3.client("moved")
    for path in filter(lambda path: path.is_file(), room.folder.rglob("*")):
        bucket.put(str(path.relative_to(room.folder)), path.read_bytes())
    stack = start_stack(
        postgres_dsn=restore(postgres_server, room.dump),
        kept_secrets=secrets_of(room.stack),
        **SETTINGS | s3.settings("moved") | {"sweep_interval_s": 1},
    )
    close(stack, room.open)
    audit(stack, "checkpoints")
    wait_until(lambda: len(rows_of(stack, room.open)) == 1)
    assert audit_json(stack, "verify")["hands"] > HANDS
    assert stack.sql(FINDINGS) == []

    name = entries(stack, room.closed)[0].name
    bucket.delete(name)
    wait_until(lambda: (f"the archive's object {name} is missing",) in stack.sql(FINDINGS))
    assert not any(s3.secret in path.read_text() for path in (stack.data_dir / "logs").iterdir())
    holders = [name for name in stack.record.addresses if s3.secret in str(stack.settings(name))]
    assert {name.partition("-")[0] for name in holders} == {"table", "audit"}


def test_no_row_leaves_an_outside_postgres_for_the_data_folder(tmp_path):
    folder, outside = DataFolder(tmp_path), {"RIVERLOG_POSTGRES_DSN": "dbname=elsewhere"}
    assert archive_defaults(folder, outside) == {}
    own = archive_defaults(folder, {})
    assert own == {"RIVERLOG_ARCHIVE_URL": (tmp_path / "archive").as_uri()}
    assert archive_defaults(folder, outside) == {}
    (folder.archive / "archive-id").touch()
    assert archive_defaults(folder, outside) == own | {"RIVERLOG_ARCHIVE_PAUSED": "true"}
