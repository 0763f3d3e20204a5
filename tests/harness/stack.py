"""A running `riverlog up`, as tests and benchmarks see it."""

import json
import os
import signal as signals
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from riverlog.v1 import account_pb2, account_pb2_grpc
from riverlog_cli.connection.staff import local_code
from riverlog_cli.local import secrets
from riverlog_cli.local.archive import archive_defaults
from riverlog_cli.local.data_dir import DataFolder, NotRunning, StackRecord
from riverlog_cli.local.process_settings import process_settings, settings_in
from riverlog_cli.local.readiness import channel_to
from riverlog_cli.local.report import report_on
from riverlog_cli.local.supervisor import base_environment
from riverlog_runtime.postgres.migrate import role_dsn
from tests.harness.servers import run_sql
from tests.harness.waiting import wait_until

RIVERLOG = [sys.executable, "-m", "riverlog_cli"]


def environment_with(**settings: object) -> dict[str, str]:
    """Keywords are settings in lower case and without the prefix. The shell's own are left out."""
    return base_environment() | {
        f"RIVERLOG_{name.upper()}": json.dumps(v) if isinstance(v, list | dict | bool) else str(v)
        for name, v in settings.items()
    }


def riverlog(
    *arguments: object, cwd: Path | None = None, **settings: object
) -> subprocess.CompletedProcess[str]:
    """Run the command to its end."""
    command = [*RIVERLOG, *map(str, arguments)]
    environment = environment_with(**settings)
    return subprocess.run(command, env=environment, cwd=cwd, capture_output=True, text=True)


@dataclass
class Backends:
    """A migrated database and a NATS server, for running one service alone."""

    postgres_dsn: str
    nats_url: str
    role_password: str

    def role_dsn(self, name: str) -> str:
        return role_dsn(self.postgres_dsn, name, self.role_password)

    def sql(self, query: str, params: Any = ()) -> list[tuple[Any, ...]]:
        return run_sql(self.postgres_dsn, query, params)


class Stack:
    process: subprocess.Popen[bytes]
    record: StackRecord
    """As it was when the stack became ready."""

    def __init__(self, data_dir: Path, *up_args: object, **settings: object) -> None:
        self.data_dir = data_dir
        self._folder = DataFolder(data_dir)
        self._output = data_dir.with_name(f"{data_dir.name}.out")
        self._arguments = ["up", "--port", "0", "--data-dir", str(data_dir), *map(str, up_args)]
        self.environment = environment_with(**settings)

    def start(self) -> None:
        """Start `up`, or start it again after `stop`, and wait until all is ready."""
        with self._output.open("ab") as output:
            self.process = subprocess.Popen(
                [*RIVERLOG, *self._arguments], env=self.environment, stdout=output, stderr=output
            )
        self.wait_ready()
        self.record = wait_until(self._folder.running_stack)
        self.grpc_address = self.record.grpc_address
        self.http_url = self.record.http_url
        self.postgres_dsn = self.record.postgres_dsn
        self.nats_url = self.record.nats_url

    def stop(self, signal: int = signals.SIGTERM) -> int:
        """End `up`, and return its exit status."""
        self.process.send_signal(signal)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def wait_ready(self) -> None:
        def is_ready() -> bool:
            assert self.process.poll() is None, f"`riverlog up` has ended:\n{self.log('up')}"
            try:
                record = self._folder.running_stack()
                return bool(record and record.started and report_on(self._folder)["ready"])
            except NotRunning:
                return False

        wait_until(is_ready, timeout_s=120)

    def settings(self, name: str) -> dict[str, str]:
        """The RIVERLOG_* environment of a service's process."""
        given = settings_in(self.environment)
        given |= archive_defaults(self._folder, given)
        kept = secrets.read_secrets(self._folder)
        return process_settings(self._process(name), self.record, kept, given)

    def pids(self) -> dict[str, int | None]:
        """As they are now. A process that waits to be restarted has none."""
        return wait_until(self._folder.running_stack).pids

    def pid(self, name: str) -> int:
        return wait_until(lambda: self.pids()[self._process(name)])

    def kill(self, name: str, signal: int = signals.SIGKILL) -> None:
        """Send a signal. After one that ends the process, wait until `up` has seen it end."""
        pid = self.pid(name)
        os.kill(pid, signal)
        if signal in (signals.SIGKILL, signals.SIGTERM, signals.SIGINT, signals.SIGQUIT):
            wait_until(lambda: self.pids()[self._process(name)] != pid)

    @contextmanager
    def frozen(self, name: str) -> Iterator[None]:
        self.kill(name, signals.SIGSTOP)
        try:
            yield
        finally:
            self.kill(name, signals.SIGCONT)

    def log(self, name: str) -> str:
        """What a process has written; "up" gives the output of `up` itself."""
        name = self._process(name)
        path = self._output if name == "up" else self._folder.log(name)
        return path.read_text(errors="replace")

    def log_tails(self, lines: int = 15) -> dict[str, str]:
        names = ["up", *sorted(path.stem for path in self._folder.logs.glob("*.log"))]
        return {name: "\n".join(self.log(name).splitlines()[-lines:]) for name in names}

    def sql(self, query: str, params: Any = ()) -> list[tuple[Any, ...]]:
        """As the owner, so name the schema: riverlog_table.events."""
        return run_sql(self.postgres_dsn, query, params)

    def cli(self, *args: object) -> subprocess.CompletedProcess[str]:
        return riverlog(*args, data_dir=self.data_dir)

    def operator_token(self) -> str:
        return self.staff_token("operator")

    def staff_password(self, role: str) -> str:
        return secrets.read_secrets(self._folder)[secrets.staff_password(role)]

    def staff_token(self, role: str) -> str:
        password, code = self.staff_password(role), local_code(role, self._folder)
        request = account_pb2.SignInRequest(name=role, password=password, second_factor_code=code)
        with channel_to(self.record, self._process("gateway")) as channel:
            sign_in = account_pb2_grpc.AccountServiceStub(channel).SignIn
            return sign_in(request, timeout=30).session.access_token

    def replicas_of(self, service: str) -> list[str]:
        return self.record.replicas_of(service)

    def _process(self, name: str) -> str:
        """A service's name stands for its first replica."""
        replicas = self.replicas_of(name) if hasattr(self, "record") else []
        return replicas[0] if replicas else name
