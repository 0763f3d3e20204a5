"""Finding Postgres and NATS, which systems tend to install off the PATH."""

import glob
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from riverlog_cli.errors import CannotRun

_POSTGRES_FOLDERS = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
)
_NATS_FOLDERS = ("/usr/sbin", "/usr/local/sbin", "/opt/homebrew/bin", "/usr/local/bin")


def find_nats() -> Path:
    found = shutil.which("nats-server", path=os.pathsep.join([*_path(), *_NATS_FOLDERS]))
    if found is None:
        raise _missing("NATS", "RIVERLOG_NATS_URL")
    return Path(found).absolute()


def find_postgres(major_version: str | None = None) -> Path:
    """The folder with `postgres` and `initdb`. Data can be read only by the version it is from."""
    installed = [folder for pattern in _POSTGRES_FOLDERS for folder in glob.glob(pattern)]
    installed.sort(key=lambda folder: [int(n) for n in re.findall(r"\d+", folder)], reverse=True)
    folders = [
        Path(folder).absolute()
        for folder in (*_path(), *installed)
        if shutil.which("postgres", path=folder) and shutil.which("initdb", path=folder)
    ]
    if not folders:
        raise _missing("Postgres", "RIVERLOG_POSTGRES_DSN")
    for folder in folders:
        if major_version is None or _major_version(folder) == major_version:
            return folder
    raise CannotRun(f"The data is from Postgres {major_version}, which is not installed.")


def _path() -> list[str]:
    # Without root, `make install` puts the servers beside the virtual environment's Python.
    return [os.path.dirname(sys.executable), *os.get_exec_path()]


def _major_version(folder: Path) -> str | None:
    answer = subprocess.run([folder / "postgres", "--version"], capture_output=True, text=True)
    found = re.search(r"\d+", answer.stdout)
    return found and found.group()


def _missing(server: str, setting: str) -> CannotRun:
    command = (
        "brew install postgresql@17 nats-server"
        if sys.platform == "darwin"
        else "sudo apt-get install postgresql nats-server"
    )
    return CannotRun(f"{server} is not installed. Run `{command}`, or set {setting}.")
