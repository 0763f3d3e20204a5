import asyncio
import json
import os
import signal
import socket
from contextlib import ExitStack

import psycopg
import pytest

from riverlog_cli.local.data_dir import DataFolder
from riverlog_cli.local.readiness import is_ready
from riverlog_runtime.process.http_server import listen
from riverlog_runtime.process.metrics_server import serve_metrics
from tests.harness.metrics_port import PROCESSES, get, port_of, probe
from tests.harness.stack import riverlog
from tests.harness.waiting import wait_until


@pytest.fixture(scope="module")
def own(start_stack):
    return start_stack(own_servers=True)


def test_every_service_answers_where_status_says(stack):
    listed = json.loads(stack.cli("status", "--json").stdout)["processes"]
    urls = {each["name"].partition("-")[0]: each["metrics_url"] for each in listed}
    assert urls == {name: f"http://{port_of(stack, name)}/metrics" for name in PROCESSES}
    for name in PROCESSES:
        statuses = [probe(stack, name, path) for path in ("/healthz", "/readyz", "/metrics?a=b")]
        assert statuses == [200, 200, 200], name


def test_odd_requests_and_idle_connections_do_not_keep_a_probe_out(stack):
    address = port_of(stack, "wallet")
    assert get(address, "/")[0] == 404
    assert get(address, "/metrics", "POST")[0] == 405
    assert get(address, "/readyz", "HEAD") == (200, "")
    host, port = address.split(":")
    with socket.create_connection((host, port), timeout=30) as endless:
        endless.sendall(b"GET /" + b"x" * 20_000)
        assert endless.recv(100).startswith(b"HTTP/1.1 4")
    with ExitStack() as idle:
        for _ in range(200):
            idle.enter_context(socket.create_connection((host, port)))
        assert get(address, "/healthz")[0] == 200
    assert "Traceback" not in stack.log("wallet")


async def test_a_stuck_event_loop_fails_its_probe():
    with listen("RIVERLOG_METRICS_ADDRESS", "127.0.0.1:0") as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        serving = asyncio.create_task(serve_metrics(listener, lambda: True))
        assert await asyncio.to_thread(get, address, "/healthz") == (200, "alive\n")
        assert get(address, "/healthz", timeout_s=0.2)[0] is None  # This call holds up the loop.
        serving.cancel()


def test_a_taken_port_is_named(stack):
    settings = {k.removeprefix("RIVERLOG_"): v for k, v in stack.settings("wallet").items()}
    result = riverlog("serve", "wallet", **settings | {"LISTEN_ADDRESS": "127.0.0.1:0"})
    assert result.returncode == 2
    assert "RIVERLOG_METRICS_ADDRESS: cannot listen" in result.stderr


def test_a_service_does_nothing_until_its_schema_is_migrated(own):
    record = "riverlog_table._yoyo_migration"
    [(newest,)] = own.sql(f"SELECT max(migration_id) FROM {record}")
    rename = f"UPDATE {record} SET migration_id = %s WHERE migration_id = %s"
    own.sql(rename, ["9999_of_a_later_release", newest])
    own.kill("table", signal.SIGTERM)
    wait_until(lambda: "waiting for `riverlog migrate`" in own.log("table"))
    assert [probe(own, "table", path) for path in ("/healthz", "/readyz")] == [200, 503]
    assert own.sql("SELECT FROM riverlog_table.replicas") == []
    assert probe(own, "gateway", "/readyz") == 200

    own.sql(f"INSERT INTO {record} VALUES ('hash', %s, now())", [newest])
    wait_until(lambda: probe(own, "table", "/readyz") == 200)


def test_a_service_is_alive_but_not_ready_while_it_stops(own):
    own.wait_ready()
    pid = own.pid("table")
    with psycopg.connect(own.postgres_dsn) as obstacle:
        # Its farewell, which gives up the leases, has to wait for this.
        obstacle.execute("LOCK riverlog_table.replicas")
        os.kill(pid, signal.SIGTERM)
        wait_until(lambda: probe(own, "table", "/readyz") == 503)
        assert probe(own, "table", "/healthz") == 200
    wait_until(lambda: own.pid("table") != pid)


def test_the_gateway_takes_traffic_while_all_but_the_tables_and_the_lobby_are_away(own):
    away = ("wallet", "tournament", "audit", "nats")
    own.wait_ready()
    for name in away:
        own.kill(name, signal.SIGSTOP)
    try:
        assert get(port_of(own, "wallet"), "/healthz", timeout_s=0.2)[0] is None
        own.kill("gateway")
        wait_until(lambda: probe(own, "gateway", "/readyz") == 200)
        assert not is_ready(DataFolder(own.data_dir).running_stack(), "gateway")
    finally:
        for name in away:
            own.kill(name, signal.SIGCONT)
