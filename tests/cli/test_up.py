"""One stack with its own servers, taken through everything that can happen to it."""

import json
import os
import signal
import socket
import stat
import subprocess
from contextlib import suppress
from urllib.parse import urlsplit

import grpc
import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from riverlog.v1 import account_pb2, account_pb2_grpc
from riverlog_cli.errors import CannotRun
from riverlog_cli.local.data_dir import wait_for_lock
from riverlog_cli.local.ports import claim_port, free_port
from riverlog_cli.local.secrets import POSTGRES_PASSWORD
from tests.harness.servers import create_database, run_sql
from tests.harness.stack import RIVERLOG, environment_with, riverlog
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.long

PROCESSES = {
    "postgres",
    "nats",
    "table-0",
    "table-1",
    "wallet",
    "lobby",
    "tournament",
    "audit",
    "gateway",
    "bots",
}


@pytest.fixture(scope="module")
def port():
    """Free, and so is the next one."""
    while True:
        with suppress(CannotRun):
            return claim_port(free_port() + 1) - 1


@pytest.fixture(scope="module")
def own(start_stack, port):
    arguments = ["--port", port, "--table-replicas", 2, "--bots", 2]
    return start_stack(*arguments, own_servers=True, welcome_grant=777_000, log_levle="debug")


def status(stack):
    result = stack.cli("status", "--json")
    return result.returncode, json.loads(result.stdout)


def all_have_ended(stack, timeout_s=0):
    """Every process of a stack holds this lock, Postgres's own children included."""
    with open(stack.data_dir / "processes.lock") as lock:
        return wait_for_lock(lock.fileno(), timeout_s)


def new_guest(stack):
    with grpc.insecure_channel(stack.grpc_address, [("grpc.enable_http_proxy", 0)]) as channel:
        create = account_pb2_grpc.AccountServiceStub(channel).CreateGuest
        return create(account_pb2.CreateGuestRequest(), timeout=30).session


def pay(stack, direction, player_id, amount, reference, *more):
    return stack.cli("admin", direction, player_id, amount, "--reference", reference, *more)


def test_status_says_where_everything_is(own, port):
    code, report = status(own)
    assert (code, report["ready"], report["http_url"]) == (0, True, f"http://127.0.0.1:{port}")
    assert own.log("up").index(report["http_url"]) < own.log("up").index(report["grpc_address"])
    assert {each["name"]: each["pid"] for each in report["processes"]} == {
        name: own.pid(name) for name in PROCESSES
    }
    assert run_sql(report["postgres_dsn"], "SHOW fsync") == [("on",)]
    assert report["grpc_address"] == f"127.0.0.1:{port + 1}"
    assert report["grpc_address"] in own.log("up")
    assert report["grpc_address"] in own.cli("status").stdout


def test_an_unknown_name_is_warned_of_and_stops_nothing(own):
    warning = "'RIVERLOG_LOG_LEVLE' is not a setting, and is ignored. Is RIVERLOG_LOG_LEVEL meant?"
    assert warning in own.log("up")


def test_the_bots_play(own):
    query = "SELECT FROM riverlog_table.events WHERE hand > 0 LIMIT 1"
    assert wait_until(lambda: own.sql(query)) == [()]


def test_a_process_gets_only_its_own_secrets(own):
    kept = json.loads((own.data_dir / "secrets.json").read_text())
    services = ["table", "wallet", "lobby", "tournament", "audit", "gateway"]
    holders = {
        name: [each for each in services if secret in str(own.settings(each))]
        for name, secret in kept.items()
    }
    assert holders == {
        "operator_password": [],
        "auditor_password": [],
        "operator_totp_secret": [],
        "auditor_totp_secret": [],
        POSTGRES_PASSWORD: [],
        "nats_token": services,
        "RIVERLOG_SERVICE_TOKEN": services,
        "RIVERLOG_TABLE_POSTGRES_PASSWORD": ["table"],
        "RIVERLOG_WALLET_POSTGRES_PASSWORD": ["wallet"],
        "RIVERLOG_LOBBY_POSTGRES_PASSWORD": ["lobby"],
        "RIVERLOG_TOURNAMENT_POSTGRES_PASSWORD": ["tournament"],
        "RIVERLOG_AUDIT_POSTGRES_PASSWORD": ["audit"],
        "RIVERLOG_ARCHIVER_POSTGRES_PASSWORD": ["audit"],
        "RIVERLOG_CHECKPOINT_KEYS": ["audit"],
        "RIVERLOG_DECK_KEYS": ["table", "audit"],
        "RIVERLOG_HOLE_CARD_KEYS": ["table", "gateway"],
        "RIVERLOG_TOKEN_SIGNING_KEYS": ["lobby"],
    }
    logs = "".join(own.log(name) for name in [*PROCESSES, "up"])
    assert [name for name, secret in kept.items() if secret in logs] == []
    for file in ("secrets.json", "stack.json", "nats/nats.conf"):
        assert stat.S_IMODE((own.data_dir / file).stat().st_mode) == 0o600


@pytest.mark.skipif(not os.path.exists("/proc/self/environ"), reason="needs /proc")
def test_the_processes_really_have_those_settings(own):
    for name in PROCESSES - {"postgres"}:
        with open(f"/proc/{own.pid(name)}/environ") as file:
            entries = [each for each in file.read().split("\0") if each.startswith("RIVERLOG_")]
        expected = {} if name in ("nats", "bots") else own.settings(name)
        expected.pop("RIVERLOG_LOG_LEVLE", None)
        assert dict(entry.split("=", 1) for entry in entries) == expected


def test_the_servers_refuse_who_has_no_password(own):
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(make_conninfo(own.postgres_dsn, password="wrong"))
    url = urlsplit(own.nats_url)
    with socket.create_connection((url.hostname, url.port), timeout=30) as connection:
        connection.sendall(b"CONNECT {}\r\nPING\r\n")
        with connection.makefile() as answers:
            assert answers.readline().startswith("INFO")
            assert answers.readline() == "-ERR 'Authorization Violation'\n"


def test_the_operator_deposits_and_withdraws_once_per_reference(own):
    player_id = new_guest(own).account.profile.player_id
    first, retry = (pay(own, "deposit", player_id, 500, "in", "--json") for _ in range(2))
    assert json.loads(first.stdout)["available"] == 777_500
    assert retry.stdout == first.stdout
    remote = ("--address", own.grpc_address, "--token", own.operator_token())
    assert "777,000 WIN available" in pay(own, "withdraw", player_id, 500, "out", *remote).stdout


def test_a_refused_payment_says_why(own):
    guest = new_guest(own)
    player_id = guest.account.profile.player_id
    too_much = pay(own, "withdraw", player_id, 10**7, "much")
    as_player = pay(own, "deposit", player_id, 1, "mine", "--token", guest.access_token)
    assert (too_much.returncode, too_much.stderr.partition(":")[0]) == (2, "NOT_ENOUGH_WIN")
    assert (as_player.returncode, as_player.stderr.partition(":")[0]) == (2, "FORBIDDEN")


def test_a_second_up_in_the_same_folder_is_refused(own):
    result = own.cli("up", "--port", 0)
    assert result.returncode == 2
    assert f"Another `riverlog up` is running in {own.data_dir}" in result.stderr
    own.wait_ready()


def test_status_fails_while_a_process_does_not_answer(own):
    own.kill("wallet", signal.SIGSTOP)
    try:
        code, report = status(own)
    finally:
        own.kill("wallet", signal.SIGCONT)
    assert (code, report["ready"]) == (1, False)
    ready = {each["name"]: each["ready"] for each in report["processes"]}
    assert (ready["wallet"], ready["postgres"]) == (False, True)


def test_whatever_dies_comes_back_on_its_port(own):
    before = {name: own.pid(name) for name in PROCESSES}
    for name in PROCESSES:
        own.kill(name)
    own.wait_ready()
    assert [name for name in PROCESSES if own.pid(name) == before[name]] == []
    assert new_guest(own).access_token
    assert "postgres ended by signal 9, and is restarted" in own.log("up")


@pytest.mark.parametrize(("ending", "code"), [(signal.SIGINT, 0), (signal.SIGKILL, -9)])
def test_however_up_ends_nothing_is_left_and_the_data_is_kept(own, ending, code):
    player_id = new_guest(own).account.profile.player_id
    assert not all_have_ended(own)
    assert own.stop(ending) == code
    assert all_have_ended(own, timeout_s=30 if code else 0)
    assert own.cli("status").returncode == 2
    own.start()
    result = pay(own, "deposit", player_id, 1, f"after-{ending}", "--json")
    assert json.loads(result.stdout)["available"] == 777_001


def test_a_nats_url_with_the_wrong_token_is_refused(own, tmp_path):
    wrong = f"nats://hunter2@{own.nats_url.partition('@')[2]}"
    result = riverlog("up", "--port", 0, data_dir=tmp_path, nats_url=wrong)
    assert result.returncode == 2
    assert result.stderr.endswith("check its address and token.\n")
    assert "hunter2" not in result.stderr


def test_up_stops_while_it_waits_for_another_migration(postgres_server, tmp_path):
    dsn = create_database(postgres_server)
    environment = environment_with(postgres_dsn=dsn, data_dir=tmp_path)
    waiting = "SELECT FROM pg_stat_activity WHERE usename = user AND query ~ 'pg_[t]ry_advisory'"
    with psycopg.connect(dsn) as other:
        other.execute("SELECT pg_advisory_lock(%s)", [int.from_bytes(b"riverlog")])
        with subprocess.Popen([*RIVERLOG, "up", "--port", "0"], env=environment) as up:
            try:
                wait_until(lambda: run_sql(dsn, waiting))
                up.terminate()
                assert up.wait(60) == 0
            finally:
                up.kill()


def test_a_taken_port_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = riverlog("up", "--port", port, data_dir=tmp_path)
    assert result.returncode == 2
    assert f"Cannot listen on port {port}: address already in use" in result.stderr


def test_a_wrong_setting_is_shown_and_ends_up(start_stack):
    with pytest.raises(AssertionError, match=r"wallet cannot start:\s+RIVERLOG_WELCOME_GRANT: "):
        start_stack(welcome_grant="plenty")
