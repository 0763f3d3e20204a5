"""What the command says when it cannot run: one sentence, and exit status 2."""

import json
from importlib.metadata import version

import pytest

from riverlog_cli.connection.tls import gateway_credentials
from tests.harness.stack import riverlog

DEPOSIT = ["admin", "deposit", "someone", "5", "--reference", "r"]
UP = ["up", "--port", "0"]


def test_the_version():
    assert riverlog("--version").stdout == f"riverlog {version('riverlog')}\n"


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["serve", "dealer"], {}, "choose from table, wallet, lobby, tournament, audit, gateway"),
        (["serve", "wallet"], {}, "RIVERLOG_POSTGRES_DSN: Field required"),
        (["serve", "wallet"], {"playmoney": "false"}, "Is RIVERLOG_PLAY_MONEY meant?"),
        (["migrate"], {"postgres_dns": "dbname=x"}, "Is RIVERLOG_POSTGRES_DSN meant?"),
        (["secrets", "new"], {"postgres_dns": "dbname=x"}, "Is RIVERLOG_POSTGRES_DSN meant?"),
        (["migrate"], {}, "Set RIVERLOG_POSTGRES_DSN"),
        (["up", "--port", "65535"], {}, "--port"),
        (["up", "--port", "65533", "--gateway-replicas", "2"], {}, "need 4 ports"),
        ([*UP, "--audit-replicas", "17"], {}, "--audit-replicas"),
        ([*UP, "--data-dir", "file"], {}, "it is a file"),
        ([*UP, "--data-dir", "damaged"], {}, "secrets.json is damaged"),
        ([*UP, "--data-dir", "keyless"], {}, "secrets.json is missing"),
        (UP, {"tls_ca_file": "file"}, "For TLS, set all of"),
        (UP, {"nats_url": "nats://127.0.0.1:port"}, "Cannot connect to RIVERLOG_NATS_URL"),
        (UP, {"postgres_dsn": "nonsense"}, "RIVERLOG_POSTGRES_DSN must be a connection string"),
        (UP, {"token_signing_keys": "short"}, "RIVERLOG_TOKEN_SIGNING_KEYS: key 1"),
        (UP, {"playmoney": "false", "tls_ca_file": "file"}, "Is RIVERLOG_PLAY_MONEY meant?"),
        (DEPOSIT, {}, "No stack is running"),
        ([*DEPOSIT, "--address", "nowhere", "--token", "t"], {}, "is not HOST:PORT"),
        ([*DEPOSIT, "--address", "nowhere"], {}, "give --token"),
    ],
)
def test_a_command_that_cannot_run_names_the_cause(tmp_path, arguments, settings, cause):
    (tmp_path / "file").touch()
    (tmp_path / "keyless/postgres").mkdir(parents=True)
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged/secrets.json").write_text("{")
    result = riverlog(*arguments, cwd=tmp_path, **settings)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("address", "plain_text", "has_tls"),
    [
        ("poker.example:443", "", True),
        ("192.0.2.7:8401", "false", True),
        ("localhost.example:8401", "", True),
        ("poker.example:8401", "true", False),
        ("127.0.0.1:8401", "", False),
        ("[::1]:8401", "", False),
        ("localhost:8401", "", False),
    ],
)
def test_an_address_off_this_machine_gets_tls_unless_told(
    monkeypatch, address, plain_text, has_tls
):
    monkeypatch.delenv("RIVERLOG_TLS_CA_FILE", raising=False)
    monkeypatch.setenv("RIVERLOG_PLAIN_TEXT", plain_text)
    assert (gateway_credentials(None, address) is not None) == has_tls


def test_the_http_port_is_told_from_the_grpc_port(stack):
    address = stack.http_url.removeprefix("http://")
    result = riverlog("admin", "log", "--address", address, "--token", "t")
    assert result.returncode == 2 and "It must be a gRPC port, without TLS." in result.stderr


def test_status_without_a_stack_prints_json_and_makes_no_folder(tmp_path):
    result = riverlog("status", "--json", cwd=tmp_path)
    assert (result.returncode, json.loads(result.stdout)["ready"]) == (2, False)
    assert list(tmp_path.iterdir()) == []
