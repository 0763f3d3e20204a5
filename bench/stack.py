"""A `riverlog up` of the benchmark's own, and what its processes use."""

import asyncio
import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from riverlog.ids import PARTITIONS
from riverlog_cli.local.supervisor import base_environment
from riverlog_runtime.owned_log.store import Record
from tests.harness.metrics_port import samples
from tests.harness.servers import run_sql
from tests.harness.stack import Stack, environment_with
from tests.harness.waiting import wait_until

# All the players come from one address, and none may go broke. Nothing else is changed.
_SETTINGS = {"requests_per_second": "2000", "welcome_grant": "1000000000"}


_WAIT_S = 120
_BYTES = """
    SELECT relnamespace::regnamespace::text, sum(pg_total_relation_size(oid)) FROM pg_class
    WHERE relkind IN ('r', 'm') AND relnamespace::regnamespace::text ~ '^riverlog_' GROUP BY 1
"""
_ROWS = """
    SELECT table_id, seq, event_count, hand, types, time_ms, payload, hash
    FROM riverlog_table.log_rows ORDER BY table_id, seq
"""
_SHARES = """
    SELECT count(*) FROM riverlog_{0}.leases JOIN riverlog_{0}.replicas USING (replica_id)
    WHERE expires_at > now() GROUP BY replica_id
"""


class Failed(Exception):
    """The run went wrong, so its figure would mean nothing."""


async def until(what: str, check: Callable[[], object], timeout_s: float = _WAIT_S) -> None:
    """Looks seldom, and from a thread, so that the players are not held up."""
    deadline = time.monotonic() + timeout_s
    while not await asyncio.to_thread(check):
        if time.monotonic() > deadline:
            raise Failed(f"Waited {timeout_s:.0f} s in vain until {what}.")
        await asyncio.sleep(0.5)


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


def bytes_by_schema(dsn: str) -> dict[str, int]:
    """Tables with their indexes and TOAST, free space included."""
    return {name.removeprefix("riverlog_"): int(size) for name, size in run_sql(dsn, _BYTES)}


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

    def by_replica(self, service: str, name: str) -> list[float]:
        return [self.metric(process, name) for process in self.replicas_of(service)]

    def log_rows(self) -> list[Record]:
        """Those in Postgres, in order."""
        return list(map(Record._make, self.sql(_ROWS)))

    def report_of(self, *command: object) -> dict[str, Any]:
        done = self.cli(*command, "--json")
        if done.returncode:
            raise Failed(f"{command} failed: {done.stdout[:2000]}{done.stderr}")
        report: dict[str, Any] = json.loads(done.stdout)
        return report

    def verify(self, *options: object) -> dict[str, Any]:
        return self.report_of("audit", "verify", *options)

    def restart(self, **settings: str) -> None:
        self.stop()
        self.environment = environment_with(**_SETTINGS | settings)
        self.start()

    async def balanced(self, service: str, replicas: int = 2) -> None:
        shares = [(PARTITIONS // replicas,)] * replicas
        query = _SHARES.format(service)
        await until(f"the {service} replicas had equal shares", lambda: self.sql(query) == shares)

    @asynccontextmanager
    async def killed(self, *names: str) -> AsyncIterator[None]:
        """SIGKILL these. `up` is suspended meanwhile, so they come back only afterwards."""
        old = {name: self.pid(name) for name in names}
        self.process.send_signal(signal.SIGSTOP)
        try:
            for pid in old.values():
                os.kill(pid, signal.SIGKILL)
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)
        for name, pid in old.items():
            self.record.pids[name] = await asyncio.to_thread(self._successor, name, pid)
        await asyncio.to_thread(self.wait_ready)

    def _successor(self, name: str, pid: int) -> int:
        wait_until(lambda: self.pids()[name] != pid)
        return self.pid(name)


@contextmanager
def child(command: list[str], environment: Mapping[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    environment = base_environment() | dict(environment)
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def running_stack(up_args: Sequence[str] = (), /, **settings: str) -> Iterator[MeasuredStack]:
    """With a Postgres and a NATS of its own. Keywords are settings, in lower case."""
    with tempfile.TemporaryDirectory(prefix="riverlog-bench-") as folder:
        stack = MeasuredStack(Path(folder, "data"), *up_args, **_SETTINGS | settings)
        try:
            stack.start()
            yield stack
            if stack.pids() != stack.record.pids:
                raise Failed("A process of the stack ended during the run.")
        finally:
            stack.stop()
