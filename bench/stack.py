"""A `riverlog up` of the benchmark's own, and what its processes use."""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from riverlog_cli.local.supervisor import base_environment
from tests.harness.metrics_port import samples
from tests.harness.stack import Stack

# All the players come from one address, and none may go broke. Nothing else is changed.
_SETTINGS = {"requests_per_second": "2000", "welcome_grant": "1000000000"}


class Failed(Exception):
    """The run went wrong, so its figure would mean nothing."""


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


class MeasuredStack(Stack):
    @property
    def processes(self) -> Processes:
        return Processes({name: pid for name, pid in self.record.pids.items() if pid})

    def number(self, query: str) -> int:
        [(found,)] = self.sql(query)
        return int(found)

    def metric(self, process: str, name: str) -> float:
        [value] = (sample.value for sample in samples(self, process) if sample.name == name)
        return value

    def verify(self) -> dict[str, Any]:
        done = self.cli("audit", "verify", "--json")
        if done.returncode:
            raise Failed(f"`audit verify` failed: {done.stdout[:2000]}{done.stderr}")
        report: dict[str, Any] = json.loads(done.stdout)
        return report


@contextmanager
def child(command: list[str], environment: Mapping[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    environment = base_environment() | dict(environment)
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def running_stack(**settings: str) -> Iterator[MeasuredStack]:
    """With a Postgres and a NATS of its own. Keywords are settings, in lower case."""
    with tempfile.TemporaryDirectory(prefix="riverlog-bench-") as folder:
        stack = MeasuredStack(Path(folder, "data"), **_SETTINGS | settings)
        try:
            stack.start()
            yield stack
            if stack.pids() != stack.record.pids:
                raise Failed("A process of the stack ended during the run.")
        finally:
            stack.stop()
