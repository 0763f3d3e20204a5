"""Which services get the archive's settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from riverlog_cli.errors import CannotRun

if TYPE_CHECKING:
    from riverlog_runtime.archive.settings import Bucket

URL = "RIVERLOG_ARCHIVE_URL"
ARCHIVER_PASSWORD = "RIVERLOG_ARCHIVER_POSTGRES_PASSWORD"
ACCESS = (URL, "RIVERLOG_ARCHIVE_ACCESS_KEY_ID", "RIVERLOG_ARCHIVE_SECRET_ACCESS_KEY")

_HELD = {"table": ACCESS, "audit": (*ACCESS, ARCHIVER_PASSWORD), "migrate": (ARCHIVER_PASSWORD,)}


def archive_share(program: str, settings: Mapping[str, str]) -> dict[str, str]:
    """With no archive, nobody gets the password: there is then no role that can drop a row."""
    names = _HELD.get(program, ()) if URL in settings else ()
    return {name: settings[name] for name in names if name in settings}


def checked_place() -> "Path | Bucket | None":
    """The archive that the environment names."""
    from riverlog_runtime.archive.settings import ArchiveSettings
    from riverlog_runtime.process.settings import SettingsError, load_settings

    try:
        return load_settings(ArchiveSettings).archive_place()
    except SettingsError as error:
        raise CannotRun(str(error)) from None
