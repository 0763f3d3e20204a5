"""The folder of a local stack, and the record through which `up` tells other commands of it.

A lock, not a process id, says whether `up` is running: the kernel lets go of it however `up` ends.
"""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from riverlog_cli.errors import CannotRun

DEFAULT_PATH = Path(".riverlog")

# Whoever asks whether `up` is running holds its lock for an instant.
_LOCK_WAIT_S = 0.5


def service_of(process: str) -> str:
    return process.partition("-")[0]


@dataclass
class StackRecord:
    postgres_dsn: str
    nats_url: str
    addresses: dict[str, str]
    """Where each service's process listens, by the process's name."""
    http_address: str
    """The first gateway's."""
    tls_ca_file: str | None
    pids: dict[str, int | None] = field(default_factory=dict)
    """Every process that belongs to the stack; None while it is not running."""
    started: bool = False
    """Whether start-up has finished."""
    metrics_addresses: dict[str, str] = field(default_factory=dict)
    """Where each service's process serves its metrics and probes."""
    other_http_addresses: dict[str, str] = field(default_factory=dict)
    """Those of the gateways after the first."""

    def replicas_of(self, service: str) -> list[str]:
        return [name for name in self.addresses if service_of(name) == service]

    def http_address_of(self, gateway: str) -> str:
        return self.other_http_addresses.get(gateway, self.http_address)

    def http_url_of(self, gateway: str) -> str:
        return f"{'https' if self.tls_ca_file else 'http'}://{self.http_address_of(gateway)}"

    def metrics_url(self, process: str) -> str | None:
        address = self.metrics_addresses.get(process)
        return address and f"http://{address}/metrics"

    @property
    def grpc_address(self) -> str:
        return self.addresses[self.replicas_of("gateway")[0]]

    @property
    def http_url(self) -> str:
        return self.http_url_of(self.replicas_of("gateway")[0])


class NotRunning(CannotRun):
    pass


class DataFolder:
    def __init__(self, path: Path | None) -> None:
        self.path = Path(os.path.abspath(os.path.expanduser(path or DEFAULT_PATH)))
        self.secrets = self.path / "secrets.json"
        self.postgres = self.path / "postgres"
        self.nats = self.path / "nats"
        self.archive = self.path / "archive"
        self.stamp = self.path / "stamp"
        self.logs = self.path / "logs"
        self.processes_lock = self.path / "processes.lock"
        self._lock = self.path / "up.lock"
        self._record = self.path / "stack.json"

    def log(self, name: str) -> Path:
        return self.logs / f"{name}.log"

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Make the folder if need be, and be its only `up`."""
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
            self.logs.mkdir(0o700, exist_ok=True)
            lock = os.open(self._lock, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
            raise CannotRun(f"Cannot keep data in {self.path}: {reason}.") from None
        try:
            if not wait_for_lock(lock, _LOCK_WAIT_S):
                raise CannotRun(
                    f"Another `riverlog up` is running in {self.path}. "
                    "Stop it, or choose another --data-dir."
                )
            self._record.unlink(missing_ok=True)
            try:
                yield
            finally:
                self._record.unlink(missing_ok=True)
        finally:
            os.close(lock)

    def publish(self, record: StackRecord) -> None:
        write_private(self._record, json.dumps(asdict(record), indent=2))

    def running_stack(self) -> StackRecord | None:
        """None if `up` has only just begun. Raises `NotRunning` if there is no `up` at all."""
        if not self._is_claimed():
            raise NotRunning(
                f"No stack is running in {self.path}. "
                "Start one with `riverlog up`, or name its folder with --data-dir."
            )
        try:
            return StackRecord(**json.loads(self._record.read_bytes()))
        except FileNotFoundError:
            return None

    def _is_claimed(self) -> bool:
        try:
            with self._lock.open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except (FileNotFoundError, NotADirectoryError):
            pass
        return False


def wait_for_lock(descriptor: int, timeout_s: float) -> bool:
    deadline = time.monotonic() + timeout_s
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        except BlockingIOError:
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)


def write_private(path: Path, text: str, *, durable: bool = False) -> None:
    """Replace a file in one step, with one that only its owner can read."""
    draft = path.with_name(f"{path.name}.new")
    draft.unlink(missing_ok=True)
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as stream:
        stream.write(text)
        if durable:
            stream.flush()
            os.fsync(stream.fileno())
    draft.replace(path)
    if durable:
        sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
