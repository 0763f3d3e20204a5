"""A local stack's own Postgres and NATS: on loopback, and closed to who has no password."""

import json
import os
import pwd
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

from riverlog_cli.errors import CannotRun
from riverlog_cli.local.data_dir import sync_folder, write_private
from riverlog_cli.local.ports import HOST, free_port
from riverlog_cli.local.programs import find_nats, find_postgres
from riverlog_cli.local.supervisor import Program, Supervisor, base_environment

_OWNER = "riverlog"
_DATABASE = "riverlog"
_CONNECTIONS = 300
_CONNECTIONS_OF_A_REPLICA = 20


class LocalPostgres:
    def __init__(
        self, folder: Path, password: str, resources: ExitStack, replicas: int = 0
    ) -> None:
        """`replicas` counts the processes that will connect."""
        self._max_connections = max(_CONNECTIONS, replicas * _CONNECTIONS_OF_A_REPLICA)
        self._folder = folder
        self._password = password
        self._resources = resources
        self._port = free_port()
        self._user = _unprivileged_user() if os.geteuid() == 0 else None
        version = folder / "PG_VERSION"
        self._programs = find_postgres(version.read_text().strip() if version.exists() else None)
        self.dsn = self._dsn_of(_DATABASE)

    def prepare(self, supervisor: Supervisor) -> Program:
        """Make the cluster if there is none. No earlier server may still be running on it."""
        if not self._folder.exists():
            self._make_cluster(supervisor)
        # Its pid may by now be another process's, which Postgres would take for a live server.
        (self._folder / "postmaster.pid").unlink(missing_ok=True)
        path, descriptors = self._hand_over(self._folder)
        options = {
            "listen_addresses": HOST,
            "port": self._port,
            "unix_socket_directories": "",
            "max_connections": self._max_connections,
            "fsync": "on",
            "synchronous_commit": "on",
            # The usual sizes. With small segments, initdb would choose an eighth of them.
            "min_wal_size": "80MB",
            "max_wal_size": "1GB",
            # Young tables are analysed every minute, and the usual sample takes a core for 0.7 s.
            "default_statistics_target": 10,
        }
        arguments = [f"--{name}={value}" for name, value in options.items()]
        return self._program("postgres", ["-D", path, *arguments], descriptors)

    def ensure_database(self) -> bool:
        """Whether the server takes connections; if so, the database now exists."""
        import psycopg

        try:
            with psycopg.connect(self._dsn_of("postgres"), autocommit=True) as connection:
                query = "SELECT FROM pg_database WHERE datname = %s"
                if not connection.execute(query, [_DATABASE]).rowcount:
                    connection.execute(f"CREATE DATABASE {_DATABASE}")
        except psycopg.OperationalError as error:
            if "password authentication failed" in str(error):
                message = f"The password in secrets.json is not the one of {self._folder}."
                raise CannotRun(message) from None
            return False
        return True

    def _dsn_of(self, database: str) -> str:
        return f"postgresql://{_OWNER}:{self._password}@{HOST}:{self._port}/{database}"

    def _make_cluster(self, supervisor: Supervisor) -> None:
        """In a folder beside the real one, so that an interrupted start leaves no half cluster."""
        draft = self._folder.with_name(f"{self._folder.name}.new")
        shutil.rmtree(draft, ignore_errors=True)
        (draft / "cluster").mkdir(0o700, parents=True)
        write_private(draft / "password", self._password)
        path, descriptors = self._hand_over(draft)
        arguments = [
            *("--pgdata", f"{path}/cluster", "--pwfile", f"{path}/password"),
            *("--username", _OWNER, "--auth", "scram-sha-256"),
            *("--encoding", "UTF8", "--locale", "C"),
            # Commits wait while a new segment is filled with zeros, and the default is 16 MiB.
            "--wal-segsize=2",
        ]
        initdb = self._program("initdb", arguments, descriptors)
        with supervisor.spawn(initdb, subprocess.PIPE) as process:
            output = process.communicate()[0].decode(errors="replace")
        if process.returncode:
            raise CannotRun(f"Postgres could not make {self._folder}:\n{output.strip()}")
        (draft / "cluster").rename(self._folder)
        sync_folder(self._folder.parent)
        shutil.rmtree(draft)

    def _hand_over(self, folder: Path) -> tuple[str, tuple[int, ...]]:
        """A path by which Postgres reaches `folder`, and the descriptors that the path needs.

        Postgres refuses to run as root, and its user may be barred from a folder further up, such
        as root's home. A path through an open descriptor does not pass those folders.
        """
        if self._user is None:
            return str(folder), ()
        if folder.stat().st_uid != self._user.pw_uid:
            for path in (*folder.rglob("*"), folder):
                os.chown(path, self._user.pw_uid, self._user.pw_gid, follow_symlinks=False)
        if not os.path.isdir("/proc/self/fd"):
            return str(folder), ()
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        self._resources.callback(os.close, descriptor)
        return f"/proc/self/fd/{descriptor}", (descriptor,)

    def _program(self, name: str, arguments: list[str], descriptors: tuple[int, ...]) -> Program:
        environment = {k: v for k, v in base_environment().items() if not k.startswith("PG")}
        return Program(
            name,
            [str(self._programs / name), *arguments],
            environment | {"LC_ALL": "C"},
            # To Postgres SIGTERM means waiting for every client to leave.
            stop_signal=signal.SIGINT,
            user=self._user,
            descriptors=descriptors,
            cwd="/",
        )


def _unprivileged_user() -> pwd.struct_passwd:
    for name in ("postgres", "nobody"):
        try:
            return pwd.getpwnam(name)
        except KeyError:
            continue
    raise CannotRun("Postgres does not run as root, and there is no user `postgres` or `nobody`.")


class LocalNats:
    def __init__(self, folder: Path, token: str) -> None:
        self._folder = folder
        self._token = token
        self._port = free_port()
        self._program = find_nats()
        self.url = f"nats://{token}@{HOST}:{self._port}"

    def prepare(self, cert_file: str | None = None, key_file: str | None = None) -> Program:
        # The token goes in a file, because every user can read a command line.
        configuration = {
            "listen": f"{HOST}:{self._port}",
            "authorization": {"token": self._token},
            "jetstream": {"store_dir": "."},
        }
        self._folder.mkdir(0o700, exist_ok=True)
        write_private(self._folder / "nats.conf", json.dumps(configuration, indent=2))
        command = [str(self._program), "--config", "nats.conf"]
        if cert_file and key_file:
            command += ["--tls", "--tlscert", os.path.abspath(cert_file)]
            command += ["--tlskey", os.path.abspath(key_file)]
        return Program("nats", command, base_environment(), signal.SIGINT, cwd=str(self._folder))
