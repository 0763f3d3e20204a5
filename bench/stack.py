"""A `riverlog up` of the benchmark's own, and what its processes use."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import psutil
import psycopg
from prometheus_client.parser import text_string_to_metric_families

from riverlog_cli.local import secrets
from riverlog_cli.local.data_dir import DataFolder, NotRunning
from riverlog_cli.local.process_settings import process_settings
from riverlog_cli.local.report import report_on
from riverlog_cli.local.supervisor import base_environment

_RIVERLOG = [sys.executable, "-m", "riverlog_cli"]
_START_S = 120
# All the players come from one address, and none may go broke. Nothing else is changed.
_SETTINGS = {
    "RIVERLOG_REQUESTS_PER_SECOND": "2000",
    "RIVERLOG_WELCOME_GRANT": "1000000000",
}


class Failed(Exception):
    """The run went wrong, so its figure would mean nothing."""


def wait_until(is_ready: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + _START_S
    while not is_ready():
        if time.monotonic() > deadline:
            raise Failed(f"{what} did not start.")
        time.sleep(0.1)


@dataclass
class Processes:
    """Each is counted with its children, as Postgres has one for every connection."""

    pids: Mapping[str, int]

    def cpu_s(self) -> dict[str, float]:
        used = dict.fromkeys(self.pids, 0.0)
        for name, pid in self.pids.items():
            for process in _family(pid):
                with suppress(psutil.NoSuchProcess):
                    used[name] += sum(process.cpu_times()[:4])  # Ended children's time too.
        return used | {"players": time.process_time()}

    def service_memory_mb(self) -> dict[str, float]:
        return {
            name: psutil.Process(pid).memory_info().rss / 1e6
            for name, pid in self.pids.items()
            if name not in ("postgres", "nats")
        }


def _family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


class Stack:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._folder = DataFolder(path)
        record = self._folder.running_stack()
        assert record is not None
        self.record = record
        self.processes = Processes({name: pid for name, pid in record.pids.items() if pid})

    def settings(self, process: str) -> dict[str, Any]:
        """What the process was started with, as keywords for its settings class."""
        given = process_settings(process, self.record, secrets.read_secrets(self._folder), {})
        return {name.removeprefix("RIVERLOG_").lower(): value for name, value in given.items()}

    def staff_password(self, role: str) -> str:
        return secrets.read_secrets(self._folder)[secrets.staff_password(role)]

    def number(self, query: str) -> int:
        with psycopg.connect(self.record.postgres_dsn) as connection:
            [(found,)] = connection.execute(query).fetchall()
            return int(found)

    def metric(self, process: str, name: str) -> float:
        with closing(HTTPConnection(self.record.metrics_addresses[process])) as connection:
            connection.request("GET", "/metrics")
            families = text_string_to_metric_families(connection.getresponse().read().decode())
        return next(family.samples[0].value for family in families if family.name == name)

    def verify(self) -> dict[str, Any]:
        command = [*_RIVERLOG, "audit", "verify", "--json", "--data-dir", str(self._path)]
        done = subprocess.run(command, capture_output=True, text=True, env=base_environment())
        if done.returncode:
            raise Failed(f"`audit verify` failed: {done.stdout[:2000]}{done.stderr}")
        report: dict[str, Any] = json.loads(done.stdout)
        return report

    def check_nothing_restarted(self) -> None:
        record = self._folder.running_stack()
        if record is None or record.pids != self.record.pids:
            raise Failed("A process of the stack ended during the run.")


@contextmanager
def child(command: list[str], environment: Mapping[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    environment = base_environment() | dict(environment)
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def running_stack(**settings: str) -> Iterator[Stack]:
    """With a Postgres and a NATS of its own. Keywords are settings, in lower case."""
    environment = _SETTINGS | {f"RIVERLOG_{k.upper()}": value for k, value in settings.items()}
    with tempfile.TemporaryDirectory(prefix="riverlog-bench-") as folder:
        path = Path(folder, "data")
        with child([*_RIVERLOG, "up", "--port", "0", "--data-dir", str(path)], environment) as up:
            wait_until(lambda: up.poll() is not None or _is_ready(path), "`riverlog up`")
            if up.poll() is not None:
                raise Failed("`riverlog up` ended as it started.")
            stack = Stack(path)
            yield stack
            stack.check_nothing_restarted()


def _is_ready(path: Path) -> bool:
    with suppress(NotRunning):
        return bool(report_on(DataFolder(path))["ready"])
    return False
