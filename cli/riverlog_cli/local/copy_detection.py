"""Tells a data folder from a copy of it, which Postgres itself cannot.

A copy lacks whatever was played after it was made. While `up` runs, it keeps writing into one file
that file's inode and the time. A copy has another inode or, if it is put back in the same place, a
later time of change, which no tool can set. The first release wrote no such file, so there the
times of Postgres's own files tell.
"""

import os
import time
from pathlib import Path

_INTERVAL_S = 1.0
_SLACK_S = 2.0
_BYTES = 48
_POSTGRES_FILES = ("PG_VERSION", "global/pg_control")
_DOUBT_IF_PLACED_SINCE = """
    UPDATE riverlog_table.serving SET served_at = 'epoch' WHERE served_at < to_timestamp(%s)
"""


def _placed_at_s(postgres: Path) -> float:
    """The latest time at which a copy can have brought these files. Postgres must not be running.

    One of them is written only once. The other is written at every stop, so no tool skips it.
    """
    try:
        version, control = ((postgres / name).stat() for name in _POSTGRES_FILES)
    except FileNotFoundError:
        return 0.0
    was_put_back = control.st_ctime != control.st_mtime
    return max(version.st_ctime, control.st_ctime if was_put_back else 0.0)


class Stamp:
    def __init__(self, path: Path, postgres: Path) -> None:
        self._path = path
        self._placed_at_s = 0.0 if path.exists() else _placed_at_s(postgres)
        self._written_at = 0.0

    def tell_database_if_copied(self, owner_dsn: str) -> bool:
        """The table service then treats the database as a restore. From now on, call `renew`."""
        import psycopg

        with psycopg.connect(owner_dsn, autocommit=True) as connection:
            connection.execute(_DOUBT_IF_PLACED_SINCE, [self._placed_at_s])
            if copied := self.is_copy():
                connection.execute("UPDATE riverlog_table.serving SET origin = 'a copied folder'")
        self.write()
        return copied

    def renew(self) -> None:
        """A tool that skips unchanged files must not skip this one."""
        if self._written_at and time.monotonic() - self._written_at > _INTERVAL_S:
            self.write()

    def is_copy(self) -> bool:
        try:
            status = self._path.stat()
            inode, written_s = self._path.read_text().split()
            return int(inode) != status.st_ino or abs(status.st_ctime - float(written_s)) > _SLACK_S
        except FileNotFoundError:
            return False
        except ValueError:
            return True

    def write(self) -> None:
        with open(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "wb", 0) as file:
            inode = os.fstat(file.fileno()).st_ino
            file.write(f"{inode} {time.time()}".ljust(_BYTES).encode())
            os.fsync(file.fileno())
        self._written_at = time.monotonic()
