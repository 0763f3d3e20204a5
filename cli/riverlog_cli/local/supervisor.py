"""Child processes: started, restarted when they die, and never left behind.

All children share a process group with a small shell that waits on a pipe from us. However we end,
the pipe closes and the shell ends the group. The children also inherit a lock, so whoever comes
next knows exactly when the last of them has gone.
"""

import os
import pwd
import shutil
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple, Self

from riverlog_cli.errors import CannotRun
from riverlog_cli.local.data_dir import DataFolder, wait_for_lock

MAX_LOG_BYTES = 10 * 1024 * 1024

_FIRST_DELAY_S = 0.1
_MAX_DELAY_S = 2.0
_STEADY_AFTER_S = 5.0
_STOP_WAIT_S = 10.0
_WATCHDOG_WAIT_S = 4.0
_KILL_WAIT_S = 10.0
_TAIL_BYTES = 4096
_WATCHDOG = "trap '' INT TERM HUP; read _; kill -INT 0; sleep 3; kill -KILL 0"


class Program(NamedTuple):
    name: str
    command: list[str]
    environment: dict[str, str]
    stop_signal: signal.Signals = signal.SIGTERM
    user: pwd.struct_passwd | None = None
    descriptors: tuple[int, ...] = ()
    cwd: str | None = None


class Death(NamedTuple):
    name: str
    status: int
    """The exit status, or minus the signal."""
    last_words: str


@dataclass
class _Child:
    program: Program
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0.0
    restart_at: float = 0.0
    delay_s: float = 0.0


def base_environment() -> dict[str, str]:
    """Our environment, without the settings and passwords that are not for every child."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith("RIVERLOG_") and name != "PGPASSWORD"
    }


class Supervisor:
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._children: dict[str, _Child] = {}
        self._log_starts: dict[str, int] = {}

    def __enter__(self) -> Self:
        self._lock = os.open(self._folder.processes_lock, os.O_RDONLY | os.O_CREAT, 0o600)
        self._outlast_leftovers()
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            process_group=0,
        )
        self._folder.processes_lock.write_text(str(self._watchdog.pid))
        return self

    def __exit__(self, *_exception: object) -> None:
        self.stop(list(self._children))
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._watchdog.pid, signal.SIGKILL)
        self._watchdog.communicate()
        os.close(self._lock)

    @property
    def pids(self) -> dict[str, int | None]:
        return {name: c.process.pid if c.process else None for name, c in self._children.items()}

    def start(self, program: Program) -> None:
        self._children[program.name] = child = _Child(program)
        self._launch(child)

    def spawn(self, program: Program, output: int | IO[bytes]) -> subprocess.Popen[bytes]:
        """Run a program once, in the group."""
        user = program.user
        return subprocess.Popen(
            program.command,
            env=program.environment,
            cwd=program.cwd,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            pass_fds=(self._lock, *program.descriptors),
            process_group=self._watchdog.pid,
            user=user.pw_uid if user else None,
            group=user.pw_gid if user else None,
            extra_groups=[] if user else None,
        )

    def tend(self) -> Iterator[Death]:
        """Report who has died since the last call, and restart those whose time has come."""
        for name, child in self._children.items():
            now = time.monotonic()
            if child.process and (status := child.process.poll()) is not None:
                was_steady = now - child.started_at > _STEADY_AFTER_S
                child.delay_s = 0.0 if was_steady else child.delay_s
                child.process, child.restart_at = None, now + child.delay_s
                child.delay_s = min(max(2 * child.delay_s, _FIRST_DELAY_S), _MAX_DELAY_S)
                yield Death(name, status, self.last_words(name))
            if child.process is None and now >= child.restart_at:
                self._launch(child)
            _trim(self._folder.log(name))

    def stop(self, names: Iterable[str]) -> None:
        """Stop these children side by side, and wait for them."""
        children = [self._children.pop(name) for name in names if name in self._children]
        running = [(child.program, child.process) for child in children if child.process]
        for program, process in running:
            process.send_signal(program.stop_signal)
            process.send_signal(signal.SIGCONT)
        deadline = time.monotonic() + _STOP_WAIT_S
        for _, process in running:
            try:
                process.wait(max(0.0, deadline - time.monotonic()))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def last_words(self, name: str) -> str:
        """The end of what a child has written since it was last started."""
        with suppress(OSError), self._folder.log(name).open("rb") as log:
            size = log.seek(0, os.SEEK_END)
            start = self._log_starts[name] if self._log_starts[name] <= size else 0
            log.seek(max(start, size - _TAIL_BYTES))
            return log.read().decode(errors="replace").strip()
        return ""

    def _launch(self, child: _Child) -> None:
        name = child.program.name
        self._folder.logs.mkdir(0o700, exist_ok=True)
        with self._folder.log(name).open("ab") as log:
            self._log_starts[name] = log.tell()
            child.process = self.spawn(child.program, log)
        child.started_at = time.monotonic()

    def _outlast_leftovers(self) -> None:
        if wait_for_lock(self._lock, _WATCHDOG_WAIT_S):
            return
        # The watchdog was killed too. Its group's number is not given out while members live.
        with suppress(ValueError, ProcessLookupError, PermissionError):
            if (group := int(self._folder.processes_lock.read_text())) > 1:
                os.killpg(group, signal.SIGKILL)
        if not wait_for_lock(self._lock, _KILL_WAIT_S):
            raise CannotRun(
                f"Processes of an earlier `riverlog up` still hold {self._folder.processes_lock}."
            )


def _trim(log: Path) -> None:
    """Children append straight to their files, so that they never wait for us to read a pipe."""
    with suppress(OSError):
        if log.stat().st_size > MAX_LOG_BYTES:
            try:
                shutil.copyfile(log, log.with_name(f"{log.name}.1"))
            finally:
                os.truncate(log, 0)
