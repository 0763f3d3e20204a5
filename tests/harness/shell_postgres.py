"""A Postgres that a test runs as its administrator would: by shell commands, as its own user."""

import os
import pwd
import secrets
import tempfile
from contextlib import contextmanager
from pathlib import Path

from riverlog_cli.local.ports import HOST, free_port
from tests.harness.manual import shell

# Postgres refuses to run as root.
_USER = pwd.getpwnam("nobody") if os.geteuid() == 0 else None


class Server:
    def __init__(self, folder, name, programs, password):
        self.data = folder / name
        self.port = free_port()
        self.dsn = f"postgresql://postgres:{password}@{HOST}:{self.port}/postgres"
        self._programs = programs
        self._variables = {
            "PGDATA": str(self.data),
            "PGHOST": HOST,
            "PGPORT": str(self.port),
            "PGUSER": "postgres",
            "PGPASSWORD": password,
            "HOME": str(folder),
            "LC_ALL": "C",
        }

    def run(self, script, **variables):
        user = {"user": _USER.pw_uid, "group": _USER.pw_gid, "extra_groups": []} if _USER else {}
        variables = self._variables | {name: str(value) for name, value in variables.items()}
        return shell(script, self.data.parent, variables, [self._programs], **user).stdout

    def make(self):
        self.run(
            'echo "$PGPASSWORD" > password\n'
            "initdb -N -U postgres --pwfile password -A scram-sha-256 -E UTF8 --wal-segsize 1\n"
            f"echo \"listen_addresses = '{HOST}'\" >> $PGDATA/postgresql.conf\n"
            "echo \"unix_socket_directories = ''\" >> $PGDATA/postgresql.conf\n"
            "echo 'fsync = off' >> $PGDATA/postgresql.conf"
        )

    def start(self):
        self.run('pg_ctl start --log "$PGDATA.log"')


@contextmanager
def machine():
    """Yields `server(name, programs)`, which gives a Server with no data yet. All are stopped."""
    password, servers = secrets.token_hex(16), []
    with tempfile.TemporaryDirectory(prefix="riverlog-test-") as path:
        if _USER:
            os.chown(path, _USER.pw_uid, _USER.pw_gid)

        def server(name, programs):
            servers.append(Server(Path(path), name, programs, password))
            return servers[-1]

        try:
            yield server
        finally:
            for each in servers:
                each.run("if pg_ctl status; then pg_ctl stop --mode immediate; fi")
