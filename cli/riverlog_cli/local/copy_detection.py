"""Tells a data folder from a copy of it, which Postgres itself cannot.

A copy lacks whatever was played after it was made. While `up` runs, it keeps writing into one file
that file's inode and the time. A copy has another inode or, if it is put back in the same place, a
later time of change, which no tool can set.
"""

import os
import time
from pathlib import Path

_INTERVAL_S = 1.0
_SLACK_S = 2.0
_BYTES = 48


class Stamp:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._written_at = 0.0

    def tell_database_if_copied(self, owner_dsn: str) -> bool:
        """The table service then treats the database as a restore. From now on, call `renew`."""
        import psycopg

        if copied := self.is_copy():
            with psycopg.connect(owner_dsn, autocommit=True) as connection:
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
