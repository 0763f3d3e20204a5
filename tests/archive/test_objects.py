"""The format of an object, and the settings that say where objects go."""

import zlib
from hashlib import sha256
from pathlib import Path

import pytest

from riverlog.log import FIRST_HASH, unpack
from riverlog_audit.settings import AuditSettings
from riverlog_runtime.archive.objects import ArchiveUnavailable, DamagedObject, decode, encode
from riverlog_runtime.archive.settings import ArchiveSettings
from riverlog_runtime.crypto.keys import KeyRing
from riverlog_runtime.process.settings import SettingsError, load_settings
from tests.archive.logs import made_up_log
from tests.harness.manual import blocks

ROWS = made_up_log("tabletabletablea", 40)
KEYS = {"ARCHIVE_ACCESS_KEY_ID": "key-id", "ARCHIVE_SECRET_ACCESS_KEY": "hunter2"}


def entry_for(entry, data):
    return entry._replace(size=len(data), digest=sha256(data).digest())


@pytest.mark.parametrize("start", [0, 3, 20, 39])
def test_rows_of_both_releases_come_back_as_they_were(start):
    entry, data = encode(ROWS[start - 1].hash if start else FIRST_HASH, ROWS[start:])
    assert decode(entry, data) == ROWS[start:]
    assert entry.name.endswith(sha256(data).hexdigest())
    contents = zlib.decompress(data.partition(b"\n")[2])
    assert not any(row.hash in contents for row in ROWS[start:-1])


def test_the_manual_reads_an_object_with_no_database(tmp_path, monkeypatch):
    (tmp_path / "OBJECT").write_bytes(encode(FIRST_HASH, ROWS)[1])
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(*blocks("archive.md", "The format", "python"), names)
    assert names["events"] == [payload for row in ROWS for payload in unpack(row)]


def test_a_catalogue_that_is_altered_to_fit_an_object_does_not_hide_it():
    entry, data = encode(FIRST_HASH, ROWS)
    heading = data.partition(b"\n")[0] + b"\n"
    others = [
        encode(FIRST_HASH, made_up_log("tabletabletableb", 40))[1],
        encode(FIRST_HASH, ROWS[:-1])[1],
        encode(FIRST_HASH, [*ROWS[:9], ROWS[9]._replace(time_ms=5), *ROWS[10:]])[1],
        heading + b"not compressed",
        heading + zlib.compress(b"\x90"),
        heading + zlib.compress(bytes(20 << 20)),
    ]
    for other in others:
        with pytest.raises(DamagedObject, match="does not hold"):
            decode(entry_for(entry, other), other)


def test_a_later_format_is_not_taken_for_damage():
    entry, data = encode(FIRST_HASH, ROWS)
    later = data.replace(b"archive 1", b"archive 2")
    with pytest.raises(ArchiveUnavailable):
        decode(entry_for(entry, later), later)


@pytest.fixture
def load(monkeypatch):
    def load(kind=ArchiveSettings, **settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"RIVERLOG_{name}", value)
        return load_settings(kind)

    return load


def test_the_forms_of_the_url(load):
    assert load().archive_place() is None
    assert load(ARCHIVE_URL="/srv/a 100%20?").archive_place() == Path("/srv/a 100%20?")
    assert load(ARCHIVE_URL=Path("/srv/Hà Nội#1").as_uri()).archive_place() == Path("/srv/Hà Nội#1")
    url = "s3://poker/a/b/?region=eu-west-1&endpoint=http://127.0.0.1:9/"
    settings = load(ARCHIVE_URL=url, **KEYS)
    assert settings.archive_place()[:4] == ("poker", "a/b", "eu-west-1", "http://127.0.0.1:9")
    assert "hunter2" not in f"{settings!r} {settings.archive_place()!r}"


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "./hunter2",
        "~/hunter2",
        "file://hunter2/archive",
        "file:hunter2",
        "file:///srv/%00hunter2",
        "/srv/hunter2\n",
        "gs://hunter2",
        "s3://",
        "s3://[hunter2",
        "s3://key:hunter2@bucket",
        "s3://key:hun/ter2/hunter2@bucket",
        "s3://bucket/../hunter2",
        "s3://bucket?secret=hunter2",
        "s3://bucket?endpoint=hunter2",
        "s3://bucket?endpoint=http://key:hunter2@127.0.0.1",
    ],
)
def test_a_bad_url_is_named_but_not_shown(load, url):
    with pytest.raises(SettingsError, match="RIVERLOG_ARCHIVE_URL") as refused:
        load(ARCHIVE_URL=url, **KEYS)
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize("keys", [{}, {"ARCHIVE_SECRET_ACCESS_KEY": "hunter2"}])
def test_s3_is_refused_without_both_keys(load, keys):
    with pytest.raises(SettingsError, match="needs RIVERLOG_ARCHIVE_ACCESS_KEY_ID"):
        load(ARCHIVE_URL="s3://bucket?endpoint=http://127.0.0.1:9", **keys)


def test_the_audit_service_needs_the_archivers_password_only_to_move_rows(load):
    addresses = dict.fromkeys(("LISTEN_ADDRESS", "LOBBY_ADDRESS"), "127.0.0.1:9")
    secrets = dict.fromkeys(("SERVICE_TOKEN", "NATS_URL", "POSTGRES_DSN"), "x" * 32)
    load(AuditSettings, CHECKPOINT_KEYS=KeyRing.generate().to_setting(), **addresses, **secrets)
    with pytest.raises(SettingsError, match="RIVERLOG_ARCHIVER_POSTGRES_PASSWORD"):
        load(AuditSettings, ARCHIVE_URL="/srv/archive")
    load(AuditSettings, ARCHIVE_PAUSED="true")
