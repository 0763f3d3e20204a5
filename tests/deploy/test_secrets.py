import json
import shutil
import stat
import subprocess
from unittest.mock import ANY

import pytest
from psycopg.conninfo import conninfo_to_dict

from riverlog_cli.services import SERVICES
from tests.deploy.manifests import MANAGED_DSN
from tests.harness.manual import blocks, shell
from tests.harness.stack import riverlog


def read(folder):
    return {
        path.stem: dict(line.split("=", 1) for line in path.read_text().splitlines())
        for path in folder.glob("*.env")
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("clone") / "deploy" / "secrets"
    made = riverlog("secrets", path, "--json")
    assert made.returncode == 0, made.stderr
    written = [*path.glob("*.env"), *path.glob("tls/*")]
    assert sorted(json.loads(made.stdout)["files"]) == sorted(map(str, written))
    return path


def test_each_secret_is_only_in_the_files_of_those_who_need_it(folder):
    files = read(folder)

    def holders(owner, setting):
        secret = files[owner][setting]
        return {name for name in files if secret in (folder / f"{name}.env").read_text()}

    assert holders("table", "RIVERLOG_DECK_KEYS") == {"table", "audit"}
    assert holders("table", "RIVERLOG_HOLE_CARD_KEYS") == {"table", "gateway"}
    assert holders("lobby", "RIVERLOG_TOKEN_SIGNING_KEYS") == {"lobby"}
    assert holders("audit", "RIVERLOG_CHECKPOINT_KEYS") == {"audit"}
    assert holders("table", "RIVERLOG_SERVICE_TOKEN") == set(SERVICES)
    assert holders("nats", "NATS_TOKEN") == {"nats", *SERVICES}
    assert holders("nats", "NATS_ROUTE_PASSWORD") == {"nats"}
    assert holders("postgres", "POSTGRES_PASSWORD") == {"postgres", "migrate"}
    for name in ("table", "wallet", "lobby", "tournament", "audit"):
        assert holders("migrate", f"RIVERLOG_{name.upper()}_POSTGRES_PASSWORD") == {name, "migrate"}


def test_an_archive_is_set_up_for_a_new_deployment_or_added_to_an_old_one(folder, tmp_path):
    assert "ARCHIVE" not in str(read(folder))
    settings = {
        "archive_url": "s3://poker/log?region=eu-west-1&endpoint=https://s3.example.com",
        "archive_access_key_id": "key-id",
        "archive_secret_access_key": "a/secret+key",
    }
    access = {f"RIVERLOG_{name.upper()}": value for name, value in settings.items()}
    assert riverlog("secrets", tmp_path / "new", **settings).returncode == 0
    shutil.copytree(folder, tmp_path / "secrets")
    shell(*blocks("archive.md", "Turn it on"), tmp_path, access)
    for files in (read(tmp_path / "new"), read(tmp_path / "secrets")):
        name = "RIVERLOG_ARCHIVER_POSTGRES_PASSWORD"
        password = {name: files["migrate"][name]}
        assert len(password[name]) >= 48
        held = {n: {k: v for k, v in f.items() if "ARCHIVE" in k} for n, f in files.items()}
        assert {n: each for n, each in held.items() if each} == {
            "table": access,
            "audit": access | password,
            "migrate": password,
        }


def test_the_first_releases_folder_gains_what_it_lacks_and_loses_nothing(folder, tmp_path):
    password = "RIVERLOG_TOURNAMENT_POSTGRES_PASSWORD"
    before = read(folder)
    made = before.pop("tournament")
    old_password = before["migrate"].pop(password)
    for name, held in before.items():  # As an editor may leave them: with no end to the last line.
        (tmp_path / f"{name}.env").write_text("\n".join(f"{k}={v}" for k, v in held.items()))

    added = riverlog("secrets", tmp_path, "--add-missing", "--json")
    assert added.returncode == 0, added.stderr
    assert str(tmp_path / "tls" / "tournament.crt") in json.loads(added.stdout)["files"]
    after = read(tmp_path)
    new_password = after["migrate"].pop(password)
    assert new_password != old_password
    assert after.pop("tournament") == made | {"RIVERLOG_POSTGRES_DSN": ANY}
    assert conninfo_to_dict(read(tmp_path)["tournament"]["RIVERLOG_POSTGRES_DSN"]) == (
        conninfo_to_dict(made["RIVERLOG_POSTGRES_DSN"]) | {"password": new_password}
    )
    assert after == before
    assert stat.S_IMODE((tmp_path / "tournament.env").stat().st_mode) == 0o600
    assert "Nothing is missing" in riverlog("secrets", tmp_path, "--add-missing").stdout


def test_neither_other_users_nor_git_see_them(folder):
    assert all(
        stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in (folder, *folder.rglob("*"))
    )
    git = ["git", "-C", folder.parents[1]]
    subprocess.run([*git, "init", "--quiet"], check=True)
    assert subprocess.check_output([*git, "status", "--porcelain"]) == b""


def test_nothing_is_ever_overwritten(folder):
    before = read(folder)
    for target in (folder, folder / "table.env"):
        again = riverlog("secrets", target)
        assert again.returncode == 2
        assert "never overwritten" in again.stderr
    assert read(folder) == before


def test_a_given_postgres_gets_new_roles_and_its_owner_goes_to_the_migration(folder, tmp_path):
    made = riverlog("secrets", tmp_path, postgres_dsn=f"{MANAGED_DSN}?application_name=poker")
    assert made.returncode == 0, made.stderr
    files = read(tmp_path)
    assert set(files) == {*SERVICES, "migrate", "nats"}
    assert files["migrate"]["RIVERLOG_POSTGRES_DSN"].startswith(MANAGED_DSN)
    assert conninfo_to_dict(files["wallet"]["RIVERLOG_POSTGRES_DSN"]) == {
        **conninfo_to_dict(MANAGED_DSN),
        "user": "riverlog_wallet",
        "password": files["migrate"]["RIVERLOG_WALLET_POSTGRES_PASSWORD"],
        "application_name": "poker",
    }
    values = [
        {v for held in each.values() for v in held.values()} for each in (files, read(folder))
    ]
    assert not values[0] & values[1]
    assert not any(value in made.stdout for value in values[0])


@pytest.mark.parametrize(
    "dsn", ["postgresql://owner:hunter2@db", "dbname=riverlog\npassword=hunter2"]
)
def test_a_bad_dsn_is_named_but_not_shown_and_leaves_nothing(tmp_path, dsn):
    refused = riverlog("secrets", tmp_path / "secrets", postgres_dsn=dsn)
    assert refused.returncode == 2
    assert "RIVERLOG_POSTGRES_DSN" in refused.stderr
    assert "hunter2" not in refused.stderr
    assert not list(tmp_path.iterdir())
