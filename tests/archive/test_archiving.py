"""The archiver and both readers, on real Postgres, with a folder and with S3."""

import asyncio
import os
from contextlib import AsyncExitStack, suppress
from random import Random
from types import SimpleNamespace

import psycopg
import pytest
from obstore.store import LocalStore
from prometheus_client import REGISTRY
from psycopg.conninfo import make_conninfo
from pydantic import SecretStr
from structlog.testing import capture_logs

from riverlog.errors import Refusal
from riverlog.ids import PARTITIONS, encode_id, partition_of
from riverlog.log import FIRST_HASH
from riverlog_audit.archive import archiver as archiver_module
from riverlog_audit.archive import queue
from riverlog_audit.archive.archiver import Archiver
from riverlog_audit.archive.dropper import Dropper
from riverlog_audit.log.archived import ArchivedLogSource
from riverlog_audit.log.postgres import PostgresLogSource
from riverlog_audit.log.source import LAST_SEQ, Stretch
from riverlog_cli.deployment.archive import ARCHIVER_PASSWORD
from riverlog_cli.deployment.schemas import migrate_services
from riverlog_runtime.archive import stores
from riverlog_runtime.archive.archive import CACHE_S, ID_NAME, Archive
from riverlog_runtime.archive.objects import ArchiveUnavailable, DamagedObject, Entry, encode
from riverlog_runtime.archive.settings import ArchiveSettings
from riverlog_runtime.postgres.database import Database
from riverlog_table.log.archived import ArchivedLogStore
from tests.archive.logs import START_MS, made_up_log
from tests.harness.proxy import Proxy
from tests.harness.servers import run_sql
from tests.harness.stored_events import INSERT_ROW, rows_of

AGE_S = 3_600
LATER_MS = START_MS + 86_400_000
DROP = "SELECT riverlog_table.drop_archived(%s, %s, %s, %s, %s, %s, 1, sha256(''))"
EMPTY = """
    DELETE FROM riverlog_table.events; DELETE FROM riverlog_table.tables;
    DELETE FROM riverlog_table.snapshots; DELETE FROM riverlog_table.objects;
    DELETE FROM riverlog_table.archive
"""

both_stores = pytest.mark.parametrize("rig", ["folder", "s3"], indirect=True)


class Rig:
    """The tests move its clock. `objects` is the store, as its administrator reaches it."""

    def __init__(self, backends, owner, databases, settings, objects):
        self.backends, self.owner, self.databases = backends, owner, databases
        self.settings, self.objects = settings, objects
        self.store = stores.store_at(ArchiveSettings(**settings).archive_place())
        self.time_ms = LATER_MS
        self.sql(EMPTY)

    def sql(self, query, values=None):
        cursor = self.owner.execute(query, values)
        return [] if cursor.rownumber is None else cursor.fetchall()

    def now_ms(self):
        return self.time_ms

    def monotonic_s(self):
        return self.time_ms / 1000

    def archive(self, settings=None):
        if settings is None:
            return Archive(self.store, self)
        return Archive.from_settings(ArchiveSettings(**settings), self)

    def archiver(self, settings=None, partitions=range(PARTITIONS), dsn=None, password=None):
        dsn = SecretStr(dsn or self.backends.role_dsn("audit"))
        dropper = Dropper(dsn, SecretStr(password or self.backends.role_password))
        parts = (self.databases["audit"], self.archive(settings), dropper, lambda: partitions)
        return Archiver(*parts, self, os.urandom, AGE_S)

    async def catch_up(self):
        """As a new process, once tables that had to wait are due again."""
        self.time_ms += 600_000
        await self.archiver().catch_up()

    def source(self, settings=None):
        return ArchivedLogSource(self.archive(settings), self.databases["audit"])

    def log_store(self, settings=None):
        database = self.databases["table"]
        return ArchivedLogStore(database, database, self.archive(settings))

    async def read(self, table_id, settings=None):
        return (await self.source(settings).rows([Stretch(table_id, 0)], 100_000))[0]

    def add_table(self, count, retired=True, table_id=None, seed=0):
        """Published, paid, saved in a snapshot and cleared by audit, all to its end."""
        table_id = table_id or encode_id(os.urandom(10))
        rows = made_up_log(table_id, count, seed)
        values = {"id": table_id, "seq": rows[-1].seq, "hash": rows[-1].hash, "retired": retired}
        values["partition"] = partition_of(table_id)
        with self.owner.transaction():
            self.owner.cursor().executemany(INSERT_ROW, rows)
            for statement in (
                "INSERT INTO riverlog_table.tables (table_id, partition, published_seq, paid_seq,"
                " retired) VALUES (%(id)s, %(partition)s, %(seq)s, %(seq)s, %(retired)s)",
                "INSERT INTO riverlog_table.snapshots VALUES (%(id)s, %(seq)s, %(hash)s, 'f', '')",
                "DELETE FROM riverlog_audit.heads WHERE table_id = %(id)s",
                "DELETE FROM riverlog_audit.progress WHERE table_id = %(id)s",
                "INSERT INTO riverlog_audit.heads (table_id, seq, hash, checkpoint)"
                " VALUES (%(id)s, %(seq)s, %(hash)s, 1)",
                "INSERT INTO riverlog_audit.progress (table_id, indexed_seq, verified_seq)"
                " VALUES (%(id)s, %(seq)s, %(seq)s)",
            ):
                self.sql(statement, values)
        return table_id, rows

    def entries(self):
        columns = ", ".join(Entry._fields)
        found = self.sql(f"SELECT {columns} FROM riverlog_table.log_objects ORDER BY 1, 2")
        return list(map(Entry._make, found))

    def names(self):
        return {meta["path"] for meta in self.objects.list().collect()} - {ID_NAME}


@pytest.fixture(scope="module")
async def databases(backends):
    migrate_services(backends.postgres_dsn, {ARCHIVER_PASSWORD: backends.role_password})
    async with AsyncExitStack() as resources:
        yield {
            name: Database(
                SecretStr(backends.role_dsn(name)),
                SimpleNamespace(name=name, resources=resources, spawn=id, ready_when=id),
            )
            for name in ("audit", "table")
        }


@pytest.fixture(scope="module")
def owner(backends):
    with psycopg.connect(backends.postgres_dsn, autocommit=True) as connection:
        yield connection


@pytest.fixture
def rig(request, backends, owner, databases, tmp_path, monkeypatch):
    # Small objects, so that short logs make many.
    monkeypatch.setattr(archiver_module, "MAX_ROWS", 50)
    monkeypatch.setattr(archiver_module, "MIN_ROWS", 50)
    monkeypatch.setattr(archiver_module, "_REST_S", 0)
    if getattr(request, "param", "folder") == "folder":
        return Rig(backends, owner, databases, {"archive_url": str(tmp_path)}, LocalStore(tmp_path))
    server, prefix = request.getfixturevalue("s3"), os.urandom(4).hex()
    return Rig(backends, owner, databases, server.settings(prefix), server.client(prefix))


def failures():
    return REGISTRY.get_sample_value("riverlog_archive_failures_total")


@both_stores
async def test_a_closed_table_leaves_only_its_last_row_and_reads_as_before(rig):
    table_id, rows = rig.add_table(500)
    random, head = Random(1), rows[-1].seq
    edges = [
        0,
        1,
        head - 1,
        head,
        head + 5,
        *(rows[n].seq + d for n in (49, 449) for d in (-1, 0, 1)),
    ]
    seqs = edges + random.sample(range(head), 2)
    wanted = [Stretch(table_id, a, b) for a in seqs for b in (*seqs, LAST_SEQ) if a < b]
    wanted.append(Stretch("nosuchtableatall", 0))

    async def readings():
        source, store = rig.source(), rig.log_store()
        kinds = [(), ("hand_started", "deck_replaced")]
        return [
            *[await source.rows(wanted, most, kind) for most in (1, 60) for kind in kinds],
            await source.rows(wanted[:15], 999),
            *[await store.rows(*stretch) for stretch in wanted[::7]],
            *[await store.rows_with(table_id, ["hand_started"], seq, 7) for seq in seqs],
            *[await store.has(table_id, row.seq, row.hash) for row in rows[::33]],
            *[await store.has(table_id, seq, rows[7].hash) for seq in seqs],
            await store.heads([table_id]),
        ]

    before = await readings()
    await rig.catch_up()
    assert rows_of(rig, table_id) == rows[-1:]
    assert rig.sql("SELECT FROM riverlog_table.snapshots") == []
    assert len(rig.names()) == 10
    assert rig.names() == {entry.name for entry in rig.entries()}
    assert await readings() == before


@pytest.mark.parametrize(
    "limit",
    [
        "riverlog_table.tables SET published_seq = %(seq)s",
        "riverlog_table.tables SET paid_seq = %(seq)s",
        "riverlog_table.snapshots SET seq = %(seq)s, hash = %(hash)s",
        "riverlog_audit.progress SET verified_seq = %(seq)s",
        "riverlog_audit.progress SET indexed_seq = %(seq)s",
        "riverlog_audit.heads SET seq = %(seq)s",
        "age",
    ],
)
async def test_an_open_table_keeps_the_row_at_each_limit_and_all_after_it(rig, monkeypatch, limit):
    monkeypatch.undo()
    table_id, rows = rig.add_table(600, retired=False)
    kept = rows[550]
    if limit == "age":
        rig.time_ms = kept.time_ms + AGE_S * 1000 - 1
    else:
        rig.sql(f"UPDATE {limit}", kept._asdict())
    await rig.archiver().catch_up()
    assert rows_of(rig, table_id) == rows[550:]
    assert await rig.read(table_id) == rows
    assert (await rig.log_store().find(table_id, "f")).snapshot


async def test_what_must_wait_is_left_alone_until_it_need_not(rig, monkeypatch):
    monkeypatch.undo()
    short, _ = rig.add_table(499, retired=False)
    unsaved, _ = rig.add_table(520, retired=False)
    doubted, _ = rig.add_table(10)
    rig.sql("UPDATE riverlog_table.snapshots SET hash = '' WHERE table_id = %s", [unsaved])
    finding = "INSERT INTO riverlog_audit.findings VALUES (DEFAULT, now(), %s, 9, 'x', 2)"
    rig.sql(finding, [doubted])
    await rig.catch_up()
    assert rig.names() == set()

    rig.sql("UPDATE riverlog_table.tables SET retired = true WHERE table_id = %s", [short])
    rig.time_ms += AGE_S * 1000
    await rig.catch_up()
    assert {entry.table_id for entry in rig.entries()} == {short}


async def test_a_replica_archives_its_own_partitions(rig):
    ours, theirs = (rig.add_table(9, table_id=letter * 16)[0] for letter in "ab")
    assert partition_of(ours) != partition_of(theirs)
    await rig.archiver(partitions=[partition_of(ours)]).catch_up()
    assert [entry.table_id for entry in rig.entries()] == [ours]


async def test_tables_that_are_done_or_young_are_not_looked_at_again(rig):
    rig.add_table(9)
    young, rows = rig.add_table(30)
    rig.time_ms = rows[20].time_ms + AGE_S * 1000
    await rig.archiver().catch_up()
    waiting = (
        "SELECT table_id, waiting_since_ms FROM riverlog_table.tables WHERE waiting_since_ms > 0"
    )
    assert rig.sql(waiting) == [(young, rows[-1].time_ms)]
    assert await queue.waiting(rig.databases["audit"], range(PARTITIONS), rows[-2].time_ms) == []


async def test_a_very_long_closed_table_keeps_its_snapshot(rig):
    table_id, rows = rig.add_table(3)
    rig.sql("UPDATE riverlog_table.events SET seq = 50000 WHERE seq = 3")
    values = (bytes(16), table_id, 1, 2, rows[1].hash, 2)
    assert run_sql(rig.backends.role_dsn("archiver"), DROP, values) == [(True,)]
    assert rig.sql("SELECT table_id FROM riverlog_table.snapshots") == [(table_id,)]


async def test_an_object_is_cut_at_its_size(rig, monkeypatch):
    table_id, rows = rig.add_table(40)
    monkeypatch.setattr(
        archiver_module, "_MAX_PAYLOAD_BYTES", sum(len(r.payload) for r in rows[:9])
    )
    await rig.catch_up()
    assert rig.entries()[0].last_seq == rows[8].seq
    assert rows_of(rig, table_id) == rows[-1:]
    assert await rig.read(table_id) == rows


async def test_only_the_archiver_drops_rows_and_only_within_the_limits(rig):
    table_id, rows = rig.add_table(20)
    good = (bytes(16), table_id, 1, rows[9].seq, rows[9].hash, 10)
    dsn = rig.backends.role_dsn
    deleting = ("DELETE FROM riverlog_table.events", ()), ("DELETE FROM riverlog_table.objects", ())
    reading = ("TABLE riverlog_table.events", ()), ("SELECT riverlog_table.report_loss()", ())
    for role, statements in {
        "table": [*deleting, (DROP, good)],
        "audit": [
            *deleting,
            (DROP, good),
            ("UPDATE riverlog_table.archive_queue SET retired = true", ()),
        ],
        "archiver": [*deleting, *reading],
    }.items():
        for statement in statements:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                run_sql(dsn(role), *statement)

    def drops(*values):
        return run_sql(dsn("archiver"), DROP, values) == [(True,)]

    assert not drops(bytes(16), table_id, 1, rows[-1].seq, rows[-1].hash, 20)
    assert not drops(bytes(16), table_id, 2, rows[9].seq, rows[9].hash, 9)
    assert not drops(bytes(16), table_id, 1, rows[9].seq, rows[8].hash, 10)
    assert not drops(bytes(16), table_id, 1, rows[9].seq, rows[9].hash, 9)
    assert not drops(bytes(16), table_id, 1, rows[9].seq, rows[9].hash, None)
    assert not drops(bytes(16), "nosuchtableatall", *good[2:])
    assert rows_of(rig, table_id) == rows
    assert drops(*good)
    assert not drops(*good)
    following = (table_id, rows[9].seq + 1, rows[12].seq, rows[12].hash, 3)
    assert not drops(b"another archive.", *following)
    assert drops(bytes(16), *following)
    assert rows_of(rig, table_id) == rows[13:]


class Crash(BaseException):
    """Nothing catches it, as nothing would a kill."""


@both_stores
async def test_a_crash_before_or_after_any_step_loses_nothing(rig, monkeypatch):
    """It runs to the first step and crashes, then to the second, and so on until it finishes."""
    left = 0

    def step():
        nonlocal left
        if (left := left - 1) == 0:
            raise Crash

    def crashing(work):
        async def stepwise(*arguments, **options):
            step()
            result = await work(*arguments, **options)
            step()
            return result

        return stepwise

    for crash_at in range(1, 100):
        rig.sql(EMPTY)
        with suppress(FileNotFoundError):
            rig.objects.delete(ID_NAME)
        table_id, rows = rig.add_table(8)
        left = crash_at
        with monkeypatch.context() as patch, suppress(Crash):
            for kind, name in (
                (stores.ObjectStore, "create"),
                (stores.ObjectStore, "get"),
                (LocalStore, "put_async"),
                (LocalStore, "rename_async"),
                (Dropper, "drop"),
            ):
                patch.setattr(kind, name, crashing(getattr(kind, name)))
            await rig.catch_up()
        assert await rig.read(table_id) == rows
        await rig.catch_up()
        assert rows_of(rig, table_id) == rows[-1:]
        assert await rig.read(table_id) == rows
        assert {name for name in rig.names() if table_id in name} == {rig.entries()[0].name}
        if left > 0:
            break
    assert 14 < crash_at < 99


@pytest.mark.parametrize("keeps", ["request", "answer"])
async def test_a_drop_whose_outcome_is_unknown_loses_nothing(rig, keeps):
    table_id, rows = rig.add_table(80)
    dsn = psycopg.conninfo.conninfo_to_dict(rig.backends.role_dsn("audit"))
    async with Proxy(f"{dsn['host']}:{dsn['port']}") as proxy:
        trap = proxy.trap(b"drop_archived", keeps=keeps)
        through = make_conninfo(**dsn | {"port": proxy.address.split(":")[1], "sslmode": "disable"})
        working = asyncio.create_task(rig.archiver(dsn=through).catch_up())
        await trap.sprung.wait()
        trap.cut_caller()
        with pytest.raises(Refusal):
            await working
        assert await rig.read(table_id) == rows
        await rig.catch_up()
        if keeps == "request":
            await trap.deliver_late()
    assert rows_of(rig, table_id) == rows[-1:]
    assert await rig.read(table_id) == rows


@both_stores
async def test_two_replicas_archive_one_table_while_it_is_read(rig):
    table_id, rows = rig.add_table(400)

    async def archive():
        while len(rows_of(rig, table_id)) > 1:
            with suppress(Refusal):
                await rig.catch_up()

    both = asyncio.gather(archive(), archive())
    while not both.done():
        assert await rig.read(table_id) == rows
    await both
    assert await rig.read(table_id) == rows
    assert rig.names() == {entry.name for entry in rig.entries()}


async def test_rows_that_move_between_the_two_reads_are_given_once(rig, monkeypatch):
    table_id, rows = rig.add_table(120)
    source, read = rig.source(), PostgresLogSource.rows

    async def read_and_then_archive(*arguments):
        found = await read(*arguments)
        monkeypatch.setattr(PostgresLogSource, "rows", read)
        await rig.catch_up()
        return found

    rig.sql("UPDATE riverlog_audit.heads SET seq = %s", [rows[50].seq])
    await rig.catch_up()
    assert rows_of(rig, table_id) == rows[50:]
    rig.sql("UPDATE riverlog_audit.heads SET seq = %s", [rows[-1].seq])
    monkeypatch.setattr(PostgresLogSource, "rows", read_and_then_archive)
    assert await source.rows([Stretch(table_id, 0)], 999) == [rows]
    assert rows_of(rig, table_id) == rows[-1:]


@both_stores
@pytest.mark.parametrize("seed", [0, 1], ids=["the same history", "another history"])
async def test_an_older_database_archives_beside_what_a_newer_one_left(rig, seed):
    table_id, _ = rig.add_table(80)
    await rig.catch_up()
    left = {name: bytes(rig.objects.get(name).bytes()) for name in (*rig.names(), ID_NAME)}
    rig.sql(EMPTY)
    _, rows = rig.add_table(80, table_id=table_id, seed=seed)
    await rig.catch_up()
    assert rows_of(rig, table_id) == rows[-1:]
    assert await rig.read(table_id) == rows
    assert len(rig.names()) == (4 if seed else 2)
    assert {name: bytes(rig.objects.get(name).bytes()) for name in left} == left


async def test_a_database_that_goes_back_before_the_drop_keeps_its_rows(rig, monkeypatch):
    table_id, _ = rig.add_table(5)
    drop, restored = Dropper.drop, []

    async def restore_and_drop(*arguments):
        monkeypatch.setattr(Dropper, "drop", drop)
        rig.sql(EMPTY)
        restored.extend(rig.add_table(5, table_id=table_id, seed=1)[1])
        return await drop(*arguments)

    monkeypatch.setattr(Dropper, "drop", restore_and_drop)
    await rig.catch_up()
    assert (rows_of(rig, table_id), rig.entries()) == (restored, [])


@both_stores
async def test_a_bad_copy_or_tampered_rows_stop_that_table_alone(rig):
    (taken, rows), (tampered, _), (sound, _) = (rig.add_table(20) for _ in range(3))
    name = encode(FIRST_HASH, rows[:-1])[0].name
    rig.objects.put(name, b"not what its name says")
    rig.sql(
        "UPDATE riverlog_table.events SET hash = sha256('') WHERE table_id = %s AND seq = 3",
        [tampered],
    )
    before = failures()
    await rig.catch_up()
    assert [entry.table_id for entry in rig.entries()] == [sound]
    assert len(rows_of(rig, taken)) == len(rows_of(rig, tampered)) == 20
    assert rig.objects.get(name).bytes() == b"not what its name says"
    assert failures() == before + 2

    rig.objects.delete(name)
    await rig.catch_up()
    assert rows_of(rig, taken) == rows[-1:]


@both_stores
@pytest.mark.parametrize(
    ("fault", "damage"),
    [
        ("is missing", None),
        ("is cut short", lambda data: data[:-1]),
        ("is cut short", lambda _: b""),
        ("has been altered", lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:]),
        ("has been altered", lambda data: data + bytes(5 << 20)),
    ],
)
async def test_damage_names_the_object_once_the_cache_has_let_it_go(rig, fault, damage):
    table_id, rows = rig.add_table(120)
    await rig.catch_up()
    source, whole, entry = rig.source(), [Stretch(table_id, 0)], rig.entries()[1]
    assert await source.rows(whole, 999) == [rows]
    data = bytes(rig.objects.get(entry.name).bytes())
    if damage:
        rig.objects.put(entry.name, damage(data), use_multipart=False)
    else:
        rig.objects.delete(entry.name)
    assert await source.rows(whole, 999) == [rows]

    rig.time_ms += CACHE_S * 1000 + 1
    with pytest.raises(DamagedObject) as raised:
        await source.rows(whole, 999)
    assert str(raised.value) == f"the archive's object {entry.name} {fault}"
    around = [Stretch(table_id, 0, entry.first_seq - 1), Stretch(table_id, entry.last_seq)]
    assert await source.rows(around, 999) == [rows[:50], rows[100:]]
    with pytest.raises(ArchiveUnavailable):
        await rig.log_store().rows(table_id, 0, rows[-1].seq)

    rig.objects.put(entry.name, data)
    assert await source.rows(whole, 999) == [rows]


@both_stores
async def test_a_place_that_is_not_the_archive_is_a_refusal_and_gets_nothing(rig, tmp_path_factory):
    table_id, rows = rig.add_table(20)
    await rig.catch_up()
    later, later_rows = rig.add_table(20)
    empty, anothers = tmp_path_factory.mktemp("empty"), tmp_path_factory.mktemp("anothers")
    (anothers / ID_NAME).write_text("ab" * 16)
    url = rig.settings["archive_url"]
    wrong = [{}, *({"archive_url": str(path)} for path in (empty, empty / "gone", anothers))]
    if url.startswith("s3:"):
        wrong = [
            rig.settings | {"archive_url": url.replace("riverlog/", "riverlog/elsewhere/")},
            rig.settings | {"archive_url": url.replace("riverlog/", "no-such-bucket/")},
            rig.settings | {"archive_secret_access_key": "wrong"},
        ]
    for settings in wrong:
        before = failures()
        with pytest.raises(ArchiveUnavailable) as refused:
            await rig.read(table_id, settings)
        assert refused.value.error.retryable
        with pytest.raises(ArchiveUnavailable):
            await rig.archiver(settings).catch_up()
        with pytest.raises(ArchiveUnavailable):
            await rig.archive(settings).check(rig.databases["table"])
        assert failures() == before + 3
        assert REGISTRY.get_sample_value("riverlog_archive_lag_seconds") > 21_600
        assert await rig.read(later, settings) == rows_of(rig, later) == later_rows
        assert await rig.log_store(settings).has(table_id, rows[3].seq, rows[3].hash)
        assert not await rig.log_store(settings).has(table_id, rows[-1].seq + 1, rows[3].hash)
    assert (os.listdir(empty), os.listdir(anothers), len(rig.names())) == ([], [ID_NAME], 1)
    await rig.catch_up()
    assert REGISTRY.get_sample_value("riverlog_archive_lag_seconds") == 0


@both_stores
async def test_a_wrong_setting_shows_before_any_row_is_old_enough(rig):
    url = rig.settings["archive_url"]
    wrong = url.replace("riverlog/", "no-such-bucket/") if "s3:" in url else f"{url}/gone"
    for settings in ({}, rig.settings):
        await rig.archive(settings).check(rig.databases["audit"])
    with pytest.raises(ArchiveUnavailable):
        await rig.archive(rig.settings | {"archive_url": wrong}).check(rig.databases["audit"])


async def test_a_wrong_password_drops_nothing_and_is_not_logged(rig):
    table_id, rows = rig.add_table(20)
    with capture_logs() as logged, pytest.raises(Refusal):
        await rig.archiver(password="hunter2").catch_up()
    assert "archived rows could not be dropped" in str(logged)
    assert "hunter2" not in str(logged)
    assert rows_of(rig, table_id) == rows


@pytest.mark.parametrize("rig", ["s3"], indirect=True)
async def test_a_silent_store_keeps_one_reader_waiting_and_then_recovers(rig, s3, monkeypatch):
    table_id, rows = rig.add_table(20)
    await rig.catch_up()
    async with Proxy(s3.address) as proxy:
        url = rig.settings["archive_url"].replace(s3.address, proxy.address)
        source, whole = rig.source(rig.settings | {"archive_url": url}), [Stretch(table_id, 0)]
        proxy.trap(b"GET", keeps="answer")
        with monkeypatch.context() as patch, pytest.raises(ArchiveUnavailable):
            patch.setattr(stores, "READ_PATIENCE_S", 0.3)
            await source.rows(whole, 99)

        proxy.traps.clear()
        trap = proxy.trap(b"GET", keeps="request")
        waiting = asyncio.create_task(source.rows(whole, 99))
        await trap.sprung.wait()
        with pytest.raises(ArchiveUnavailable):
            await source.rows(whole, 99)
        assert not waiting.done()
        trap.release()
        assert await waiting == [rows]


async def test_keys_that_a_server_quotes_reach_no_log(rig, s3):
    async def refuse(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        body = f"<Error>{s3.key_id} {s3.secret} InvalidAccessKeyId</Error>"
        writer.write(
            f"HTTP/1.1 403 Forbidden\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1") as server:
        address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        with capture_logs() as logged, pytest.raises(ArchiveUnavailable):
            await rig.archive(s3.settings("any", address)).check(rig.databases["audit"])
    assert "*** *** InvalidAccessKeyId" in logged[0]["error"]
